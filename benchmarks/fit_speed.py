"""Our whole ``fit`` against the peers' search alone, with the same score and parent limit."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.common import (
    binary_set,
    duration,
    halves,
    known_network,
    multilabel_set,
    print_table,
    questions,
    ratio,
    score_of,
    warm_time,
)
from skbn import BayesianNetwork, BayesianNetworkMultiLabelClassifier

FAST = ("pyAgrum", "bnlearn")
KNOWN_NETWORKS = [  # the name, the rows to draw, and the target
    ("alarm", 5000, 10),
    ("insurance", 20_000, 10),
    ("hailfinder", 20_000, 10),
    ("alarm", 100_000, 50),
    ("hepar2", 20_000, 50),
    ("pigs", 5000, 50),
]


def cases() -> Iterator[tuple[str, np.ndarray, dict[str, str], dict[tuple[str, ...], int]]]:
    """Yield a name, the data, the options, and the target against the fastest of some peers."""
    yield "495 x 50, BIC", questions(495), {}, {FAST: 15, ("pgmpy",): 1000}
    for metric in ("bdeu", "k2", "aic"):
        yield f"495 x 50, {metric.upper()}", questions(495), {"score_metric": metric}, {FAST: 15}
    yield "7,000 x 50", questions(7000), {}, {FAST: 50, ("pgmpy",): 1000}
    yield "100,000 x 50", questions(100_000), {}, {FAST: 100}
    for name in ("plants", "dna", "bbc"):
        yield name, binary_set(name), {}, {FAST: 100}
    yield "tmc2007", np.hstack(multilabel_set("tmc2007")[:2]), {}, {FAST: 100}
    for n_rows in (495, 7000):
        name = f"Chow-Liu, {n_rows:,} x 50"
        yield name, questions(n_rows), {"search": "chow_liu"}, {("pgmpy",): 20, ("bnlearn",): 0}


def fastest(group: tuple[str, ...], data: np.ndarray, *options: str) -> tuple[str, peers.Result]:
    results, limit = {}, peers.TIME_LIMIT
    for peer in group:
        results[peer] = peers.learn(peer, data, *options, time_limit=limit)
        limit = min(limit, results[peer].seconds + 2)  # only the fastest matters
    return min(results.items(), key=lambda item: item[1].seconds)


def rows() -> Iterator[list[Any]]:
    for name, data, options, targets in cases():
        model, (X, Y) = BayesianNetworkMultiLabelClassifier(**options), halves(data)
        ours = warm_time(lambda: model.fit(X, Y))  # noqa: B023
        for group, target in targets.items():
            peer, theirs = fastest(group, data, model.search, model.score_metric)
            stopped, lead = "over " * (theirs.graph is None), ""
            if theirs.graph is not None and model.search != "chow_liu":
                score = score_of(data, theirs.graph, model.score_metric)
                lead = f"{1 - model.structure_score_ / score:+.2%}"
            yield [
                name,
                duration(ours),
                f"{'both' if stopped else peer}, {stopped}{duration(theirs.seconds)}",
                stopped + ratio(theirs.seconds / ours),
                f"{target}x" if target else "",
                lead,
            ]


def rows_with_more_states(chosen: list[str]) -> Iterator[list[Any]]:
    for name, n_rows, target in KNOWN_NETWORKS:
        if chosen and f"{name}:{n_rows}" not in chosen:
            continue
        categories = known_network(name).sample(n_rows, random_state=0)
        categories = categories.apply(lambda column: column.cat.remove_unused_categories())
        codes = np.column_stack([categories[node].cat.codes for node in categories])
        network = BayesianNetwork()
        ours = [warm_time(partial(network.fit, X)) for X in (categories, categories.astype(str))]
        peer, theirs = fastest(FAST, codes, "hill_climb", "bic")
        stopped, lead = "over " * (theirs.graph is None), ""
        if theirs.graph is not None:
            lead = f"{1 - network.structure_score_ / score_of(codes, theirs.graph):+.2%}"
        yield [
            f"{name}, {n_rows:,}",
            *map(duration, ours),
            f"{'both' if stopped else peer}, {stopped}{duration(theirs.seconds)}",
            *(stopped + ratio(theirs.seconds / seconds) for seconds in ours),
            f"{target}x",
            lead,
        ]


if __name__ == "__main__":
    # Arguments such as alarm:5000 choose rows of the second table, and skip the first.
    if not sys.argv[1:]:
        print_table(
            ["Input", "skbn", "Fastest peer", "Ratio", "Target", "Our score's lead"], rows()
        )
    columns = ["Categories", "Strings", "Fastest peer", "Ratio", "For strings", "Target"]
    print_table(["Input", *columns, "Our score's lead"], rows_with_more_states(sys.argv[1:]))
