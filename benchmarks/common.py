"""Inputs, timing and tables for the benchmarks."""

import gzip
import os
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from skbn import BayesianNetwork, BayesianNetworkMultiLabelClassifier
from skbn._network.arrays import HIDDEN, STATE, Graph, Network, to_graph
from skbn._network.inference import queries
from skbn._network.learning.packing import pack
from skbn._network.learning.scores import CountScorer
from skbn.datasets import load_question_entities

DATA = Path(os.environ.get("SKBN_DATA", "../shared/data"))
MULTILABEL_SETS = ("emotions", "yeast", "medical", "enron", "tmc2007")


class Remembered(ClassifierMixin, BaseEstimator):
    """Keeps a slow model's fits in ``build/``, for the other rows and tables that use them."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> "Remembered":
        self.estimator_ = Memory("build/fits", verbose=0).cache(_fit)(clone(self.estimator), X, y)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X)


def _fit(estimator: Any, X: Any, y: Any) -> Any:
    return estimator.fit(X, y)


def best_time(work: Callable[[], Any], seconds: float = 0.5) -> float:
    """Return the fastest of as many runs as fit in the time, and at least one."""
    times = [0.0]
    while sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def warm_time(work: Callable[[], Any]) -> float:
    work()
    return best_time(work)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def ratio(value: float) -> str:
    return f"{value:,.0f}x" if value >= 10 else f"{value:.2f}x"


def print_table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    header = list(header)
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


@cache
def questions(n_rows: int) -> np.ndarray:
    """Return 50 columns of title and body classes: real up to 31,146 rows, and then sampled."""
    subset = "paper" if n_rows <= 707 else "all"
    data = np.hstack(load_question_entities(subset, return_X_y=True)).astype(np.uint8)
    if n_rows <= len(data):
        return np.random.default_rng(0).permutation(data)[:n_rows]
    model = BayesianNetworkMultiLabelClassifier().fit(*halves(data))
    return draw(model.network_._arrays, n_rows)


def binary_set(name: str) -> np.ndarray:
    return np.load(DATA / "binary" / f"{name}.npz")["train"]


def multilabel_set(name: str) -> list[np.ndarray]:
    saved = np.load(DATA / "multilabel" / f"{name}.npz")
    return [saved[part] for part in ("X_train", "Y_train", "X_test", "Y_test")]


@cache
def known_network(name: str) -> BayesianNetwork:
    """Return one of the networks from bnlearn's repository."""
    from pgmpy.readwrite import BIFReader

    text = gzip.decompress((DATA / "networks" / f"{name}.bif.gz").read_bytes()).decode()
    return BayesianNetwork.from_pgmpy(BIFReader(string=text).get_model())


def real_table(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the features and the targets of mammography, adult or thyroid."""
    table = pd.read_csv(DATA / "tables" / f"{name}.csv.gz")
    targets = [column for column in table if column.startswith(("target", "class_"))]
    return table.drop(columns=targets), table[targets]


def halves(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split columns into features and at most 25 labels."""
    n_labels = min(data.shape[1] // 2, 25)
    return data[:, :-n_labels], data[:, -n_labels:]


def draw(network: Network, n_rows: int) -> np.ndarray:
    nothing = np.full(len(network.n_states), HIDDEN, STATE)
    return queries.sample(network, nothing, n_rows, seed=0).values.astype(np.uint8)


def score_of(data: np.ndarray, graph: Graph, metric: str = "bic") -> float:
    scorer = CountScorer(
        pack([data], len(data), np.maximum(data.max(axis=0).astype(np.int64) + 1, 2)), metric
    )
    return sum(scorer(child, parents, False)[0] for child, parents in enumerate(graph))


def fitted_graph(data: np.ndarray, **options: Any) -> Graph:
    model = BayesianNetworkMultiLabelClassifier(pruning=None, random_state=0, **options)
    return to_graph(model.fit(*halves(data)).network_._arrays.parents)
