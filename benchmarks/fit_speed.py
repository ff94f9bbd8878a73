"""Our whole ``fit`` against the peers' search alone, with the same score and parent limit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.common import (
    binary_set,
    duration,
    halves,
    multilabel_set,
    print_table,
    questions,
    ratio,
    score_of,
    warm_time,
)
from skbn import BayesianNetworkMultiLabelClassifier

FAST = ("pyAgrum", "bnlearn")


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


def rows() -> Iterator[list[Any]]:
    for name, data, options, targets in cases():
        model, (X, Y) = BayesianNetworkMultiLabelClassifier(**options), halves(data)
        ours = warm_time(lambda: model.fit(X, Y))  # noqa: B023
        for group, target in targets.items():
            results, limit = {}, peers.TIME_LIMIT
            for peer in group:
                results[peer] = peers.learn(
                    peer, data, model.search, model.score_metric, time_limit=limit
                )
                limit = min(limit, results[peer].seconds + 2)  # only the fastest matters
            peer, theirs = min(results.items(), key=lambda item: item[1].seconds)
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


if __name__ == "__main__":
    print_table(["Input", "skbn", "Fastest peer", "Ratio", "Target", "Our score's lead"], rows())
