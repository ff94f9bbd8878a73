"""How good the graphs are: against peers and published scores, proved, and known ones recovered.

Run as ``python -m benchmarks.search_quality [tabu] [published] [exact] [recovery] [stability]``.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pgmpy.base import DAG

from benchmarks import peers
from benchmarks.common import (
    best_time,
    binary_set,
    draw,
    duration,
    fitted_graph,
    halves,
    known_network,
    print_table,
    questions,
    ratio,
    score_of,
    warm_time,
)
from skbn import BayesianNetwork
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn._network.arrays import Graph, to_graph
from skbn.inspection import edge_stability

PEERS = [
    ("pyAgrum", "hill_climb"),
    ("pyAgrum", "tabu"),
    ("bnlearn", "hill_climb"),
    ("bnlearn", "tabu"),
    ("pgmpy", "hill_climb"),
]
# The best BIC for each training set in the supplement of Scanagatta, Corani, de Campos and
# Zaffalon, "Approximate structure learning for large Bayesian networks", Machine Learning (2018).
PUBLISHED = {"nltcs": -98_489, "plants": -236_006, "dna": -129_976, "bbc": -417_891}


def tabu_rows() -> Iterator[list[str]]:
    sets = {"7,000 questions": questions(7000)}
    sets |= {name: binary_set(name) for name in ("nltcs", "plants", "dna")}
    for name, data in sets.items():
        X, Y = halves(data)
        models = [Classifier(search="tabu", random_state=seed) for seed in range(10)]
        seconds = warm_time(partial(models[0].fit, X, Y))
        scores = [model.fit(X, Y).structure_score_ for model in models]

        results = {f"{peer} {search}": peers.learn(peer, data, search) for peer, search in PEERS}
        finished = {peer: result for peer, result in results.items() if result.graph}
        their_scores = {peer: score_of(data, result.graph) for peer, result in finished.items()}
        best = max(their_scores, key=their_scores.get)
        fastest = min(results, key=lambda peer: results[peer].seconds)
        yield [
            name,
            f"{np.median(scores):,.1f} ({min(scores):,.1f})",
            f"{their_scores[best]:,.1f} ({best})",
            duration(seconds),
            f"{duration(results[fastest].seconds)} ({fastest})",
            ", ".join(sorted(results.keys() - finished.keys())),
        ]


def smoothed_bic(data: np.ndarray, graph: Graph) -> float:
    """Score 0/1 columns as BLIP does, the program of Scanagatta et al. (its ``BIC.java``).

    The penalty is ours. The probabilities are smoothed, which lowers the score of large tables.
    """
    score = 0.0
    for child, parents in enumerate(graph):
        n_cells = 2 ** (1 + len(parents))
        cells = data[:, [child, *parents]] @ 2 ** np.arange(1 + len(parents))
        counts = np.bincount(cells, minlength=n_cells).reshape(-1, 2)
        row_prior = 0.5 if parents else 1
        chances = (counts + 1 / n_cells) / (counts.sum(axis=1, keepdims=True) + row_prior)
        score += (counts * np.log(chances)).sum() - len(counts) * np.log(len(data)) / 2
    return score


def published_rows() -> Iterator[list[str]]:
    # The default gives the two smaller sets fewer restarts, and falls short on nltcs.
    options = {"search": "tabu", "max_parents": 8, "n_restarts": 500, "pruning": None}
    BayesianNetwork().fit(questions(495))  # loads the kernels
    for name, published in PUBLISHED.items():
        data = binary_set(name)
        scores, smoothed_scores, times = [], [], []
        for seed in range(3 if name == "bbc" else 5):
            network = BayesianNetwork(**options, random_state=seed)
            start = time.perf_counter()
            network.fit(data)
            times.append(time.perf_counter() - start)
            scores.append(network.structure_score_)
            smoothed_scores.append(smoothed_bic(data, to_graph(network._arrays.parents)))
        yield [
            name,
            "{:,} x {:,}".format(*data.shape),
            f"{published:,}",
            *(f"{np.median(own):,.0f} ({min(own):,.0f})" for own in (scores, smoothed_scores)),
            duration(np.median(times)),
        ]


def exact_rows() -> Iterator[list[Any]]:
    for n_rows, metric, max_parents in (
        (495, "bic", 2),
        (495, "bic", 3),
        (495, "bic", 4),
        (495, "bdeu", 3),
        (7000, "bic", 3),
    ):
        X, Y = halves(questions(n_rows))
        options = {"score_metric": metric, "max_parents": max_parents, "random_state": 0}
        model = Classifier(search="exact", time_limit=30, **options)
        seconds = best_time(partial(model.fit, X, Y))
        others = [Classifier(search=name, **options).fit(X, Y) for name in ("hill_climb", "tabu")]
        scores = [f"{fitted.structure_score_:,.1f}" for fitted in (*others, model)]
        scores.append(f"{model.optimality_gap_:,.1f}")
        yield [f"{n_rows:,}", metric.upper(), max_parents, *scores, duration(seconds)]


def hamming_distance(*graphs: Graph) -> int:
    """Count the pairs of nodes that two graphs' equivalence classes join differently."""
    patterns = []
    for graph in graphs:
        edges = [(parent, child) for child, parents in enumerate(graph) for parent in parents]
        pattern = DAG(edges).to_pdag()
        patterns.append({*pattern.directed_edges, *map(frozenset, pattern.undirected_edges)})
    return len(set(map(frozenset, patterns[0] ^ patterns[1])))


def recovery_rows() -> Iterator[list[Any]]:
    for name in ("asia", "win95pts", "andes"):
        network = known_network(name)._arrays
        truth = to_graph(network.parents)
        data = draw(network, 5000)
        graphs = [fitted_graph(data, search=search) for search in ("hill_climb", "tabu")]
        graphs += [peers.learn(peer, data, search).graph for peer, search in PEERS]
        distances = [hamming_distance(truth, graph) if graph else "stopped" for graph in graphs]
        yield [name, len(truth), sum(map(len, truth)), *distances]


def stability_rows() -> Iterator[list[str]]:
    data = questions(707)
    ours = warm_time(lambda: edge_stability(Classifier(), *halves(data), random_state=0))
    theirs, graph = peers.learn("pgmpy", data)
    stopped = "" if graph else "over "
    yield [duration(ours), stopped + duration(theirs), stopped + ratio(theirs / ours), "4x"]


SECTIONS = {
    "tabu": (
        ["Input", "Our BIC (worst seed)", "Best peer's", "Our time", "Fastest peer's", "Stopped"],
        tabu_rows,
    ),
    "published": (
        ["Input", "Size", "Published", "Our BIC (worst seed)", "By BLIP's formula", "Our time"],
        published_rows,
    ),
    "exact": (
        ["Rows", "Score", "Parents", "Hill climbing", "Tabu", "Exact", "Gap", "Time"],
        exact_rows,
    ),
    "recovery": (
        ["Network", "Nodes", "Edges", "skbn hill_climb", "skbn tabu", *map(" ".join, PEERS)],
        recovery_rows,
    ),
    "stability": (["200 bootstrap graphs", "One pgmpy fit", "Ratio", "Target"], stability_rows),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for section in sys.argv[1:] or SECTIONS:
        header, rows = SECTIONS[section]
        print_table(header, rows())
