"""How good the graphs are: tabu against the peers, exact search, and known networks recovered."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from pgmpy.base import DAG

from benchmarks import peers
from benchmarks.common import (
    DATA,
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


def tabu_rows() -> Iterator[list[str]]:
    entities = np.load(DATA / "entities.npz")
    sets = {"entities": np.hstack([entities["title"], entities["body"]])}
    for name, data in (
        sets | {name: binary_set(name) for name in ("nltcs", "plants", "dna")}
    ).items():
        model, (X, Y) = Classifier(search="tabu"), halves(data)
        ours = warm_time(lambda: model.set_params(random_state=0).fit(X, Y))  # noqa: B023
        scores = [
            model.set_params(random_state=seed).fit(X, Y).structure_score_ for seed in range(10)
        ]
        results = {f"{peer} {search}": peers.learn(peer, data, search) for peer, search in PEERS}
        theirs = {
            peer: score_of(data, result.graph) for peer, result in results.items() if result.graph
        }
        best, fastest = (
            max(theirs, key=theirs.__getitem__),
            min(results, key=lambda p: results[p].seconds),
        )
        yield [
            name,
            f"{np.median(scores):,.1f} ({min(scores):,.1f})",
            f"{theirs[best]:,.1f} ({best})",
            duration(ours),
            f"{duration(results[fastest].seconds)} ({fastest})",
            ", ".join(sorted(results.keys() - theirs.keys())),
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
        seconds = best_time(lambda: model.fit(X, Y))  # noqa: B023
        others = [
            Classifier(search=s, **options).fit(X, Y).structure_score_
            for s in ("hill_climb", "tabu")
        ]
        scores = [
            f"{score:,.1f}" for score in (*others, model.structure_score_, model.optimality_gap_)
        ]
        yield [f"{n_rows:,}", metric.upper(), max_parents, *scores, duration(seconds)]


def hamming_distance(*graphs: Graph) -> int:
    """Count the pairs of nodes that two graphs' equivalence classes join differently."""
    patterns = []
    for graph in graphs:
        pattern = DAG(
            [(parent, child) for child, parents in enumerate(graph) for parent in parents]
        ).to_pdag()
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
    theirs = peers.learn("pgmpy", data).seconds
    yield [duration(ours), duration(theirs), ratio(theirs / ours), "4x"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_table(
        ["Input", "Our BIC (worst seed)", "Best peer's", "Our time", "Fastest peer's", "Stopped"],
        tabu_rows(),
    )
    print_table(
        ["Rows", "Score", "Parents", "Hill climbing", "Tabu", "Exact", "Gap", "Time"], exact_rows()
    )
    print_table(
        ["Network", "Nodes", "Edges", "skbn hill_climb", "skbn tabu", *map(" ".join, PEERS)],
        recovery_rows(),
    )
    print_table(["200 bootstrap graphs", "One pgmpy fit", "Ratio", "Target"], stability_rows())
