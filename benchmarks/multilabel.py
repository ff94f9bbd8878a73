"""Both network classifiers at their defaults on five Mulan sets, on the standard splits.

The conditional network meets BOOMER, a classifier chain, and its own base model without the graph.
"""

import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from mlrl.boosting import BoomerClassifier
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import train_test_split
from sklearn.multioutput import ClassifierChain
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.common import MULTILABEL_SETS, duration, multilabel_set, print_table, ratio
from benchmarks.scale import measured
from skbn import BayesianNetworkMultiLabelClassifier, ConditionalBayesianNetworkClassifier

BOOMER_SETS = ("emotions", "yeast", "medical", "enron")  # tmc2007 is 14 times the largest
BOOMER_LOSSES = ("decomposable", "non-decomposable")
MODELS = {
    "network": ConditionalBayesianNetworkClassifier,
    "no graph": lambda: ConditionalBayesianNetworkClassifier(max_parents=0),
    "decomposable": lambda: BoomerClassifier(loss="logistic-decomposable"),
    "non-decomposable": lambda: BoomerClassifier(loss="logistic-non-decomposable"),
}


@cache
def load(name: str) -> tuple[Any, np.ndarray, Any, np.ndarray]:
    X, Y, X_test, Y_test = multilabel_set(name)
    if X.dtype == np.uint8:  # words
        X, X_test = sparse.csr_matrix(X, dtype=float), sparse.csr_matrix(X_test, dtype=float)
    return X, Y, X_test, Y_test


@cache
def timed_fit(model_name: str, name: str) -> tuple[Any, float]:
    # BOOMER predicts better from dense arrays than from the same numbers in sparse ones.
    X, Y, _, _ = multilabel_set(name) if model_name in BOOMER_LOSSES else load(name)
    start = time.perf_counter()
    model = MODELS[model_name]().fit(X, Y)
    return model, time.perf_counter() - start


def micro_f1(Y: np.ndarray, predicted: np.ndarray) -> float:
    return f1_score(Y, predicted, average="micro")


def log_losses(Y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(np.where(Y, probabilities, 1 - probabilities))


def against_boomer(name: str) -> list[float]:
    """Return our figure and BOOMER's for micro F1, subset accuracy and the time to fit."""
    _, _, X, Y = load(name)
    network, seconds = timed_fit("network", name)
    _, _, dense_X, _ = multilabel_set(name)
    boomers = [timed_fit(loss, name)[0].predict(dense_X) for loss in BOOMER_LOSSES]
    return [
        micro_f1(Y, network.predict(X)),
        max(micro_f1(Y, predicted) for predicted in boomers),
        accuracy_score(Y, network.predict_most_probable(X)),
        max(accuracy_score(Y, predicted) for predicted in boomers),
        seconds,
        timed_fit("non-decomposable", name)[1],
    ]


def boomer_rows() -> Iterator[list[Any]]:
    figures = np.array([against_boomer(name) for name in BOOMER_SETS])
    for name, row in zip(BOOMER_SETS, figures, strict=True):
        yield [name, *row[:4], *map(duration, row[4:])]
    ours, theirs = figures[:, 4:].sum(axis=0)
    totals = [f"{duration(ours)} ({ratio(ours / theirs)})", duration(theirs)]
    yield ["Mean; total time", *figures[:, :4].mean(axis=0), *totals]


class Chain:
    """scikit-learn's chain on the labels that vary; the others get the network's smoothing."""

    def __init__(self, scaler: Any, base: LogisticRegression) -> None:
        self.pipeline: Pipeline = make_pipeline(scaler, ClassifierChain(base))

    def fit(self, X: Any, Y: np.ndarray) -> "Chain":
        self.varies = np.ptp(Y, axis=0) > 0
        self.frequencies = (Y.sum(axis=0) + 0.5) / (len(Y) + 1)
        self.pipeline.fit(X, Y[:, self.varies])
        return self

    def predict(self, X: Any) -> np.ndarray:
        predicted = np.tile(self.frequencies > 0.5, (X.shape[0], 1))
        predicted[:, self.varies] = self.pipeline.predict(X)
        return predicted

    def joint_log_loss(self, X: Any, Y: np.ndarray) -> float:
        """Apply the chain rule: each link is given the true labels before it."""
        scaler, chain = self.pipeline
        columns = sparse.hstack([sparse.csr_matrix(scaler.transform(X)), Y[:, self.varies]]).tocsr()
        probabilities = np.tile(self.frequencies, (len(Y), 1))
        for label, link in zip(np.flatnonzero(self.varies), chain.estimators_, strict=True):
            probabilities[:, label] = link.predict_proba(columns[:, : link.n_features_in_])[:, 1]
        return log_losses(Y, probabilities).sum(axis=1).mean()


def best_chain(X: Any, Y: np.ndarray) -> Chain:
    """Give the chain our scaling and our penalties, chosen on a third of the training rows."""
    if sparse.issparse(X):
        lasso = LogisticRegression(
            C=5, l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0
        )
        chains = [Chain(Normalizer(), LogisticRegression(C=C, max_iter=1000)) for C in (1, 3, 10)]
        chains.append(Chain(FunctionTransformer(), lasso))
    else:
        chains = [
            Chain(StandardScaler(), LogisticRegression(C=C, max_iter=1000)) for C in (0.01, 0.1, 1)
        ]
    X_fit, X_held, Y_fit, Y_held = train_test_split(X, Y, test_size=1 / 3, random_state=0)
    with threadpool_limits(1):
        losses = [chain.fit(X_fit, Y_fit).joint_log_loss(X_held, Y_held) for chain in chains]
        return chains[np.argmin(losses)].fit(X, Y)


def graph_row(name: str) -> list[str]:
    X_train, Y_train, X, Y = load(name)
    networks = [timed_fit(model_name, name)[0] for model_name in ("network", "no graph")]
    chain = best_chain(X_train, Y_train)
    f1_scores = [micro_f1(Y, model.predict(X)) for model in (*networks, chain)]
    sets = [*(network.predict_most_probable(X) for network in networks), chain.predict(X)]
    joint_losses = [-network.log_probability(X, Y).mean() for network in networks]
    joint_losses.append(chain.joint_log_loss(X, Y))

    every_other = np.tile(np.arange(Y.shape[1]) % 2 == 0, (len(Y), 1))
    known = np.random.default_rng(0).permuted(every_other, axis=1)
    before = networks[0].predict_proba(X)[~known]
    after = networks[0].predict_proba(X, known_labels=np.where(known, Y, np.nan))[~known]
    return [
        name,
        " / ".join(f"{score:.3f}" for score in f1_scores),
        " / ".join(f"{accuracy_score(Y, predicted):.3f}" for predicted in sets),
        " / ".join(f"{loss:.2f}" for loss in joint_losses),
        " / ".join(f"{f1_score(Y[~known], chances > 0.5):.3f}" for chances in (before, after)),
    ]


def main_rows() -> Iterator[list[Any]]:
    for name in MULTILABEL_SETS:
        X, Y, X_test, Y_test = multilabel_set(name)
        model = BayesianNetworkMultiLabelClassifier()
        cost = measured(lambda: model.fit(X, Y).predict(X_test))  # noqa: B023
        f1 = micro_f1(Y_test, model.predict(X_test))
        yield [name, f"{len(X):,} x {X.shape[1] + Y.shape[1]:,}", *cost, model.inference_, f1]


def main() -> None:
    ConditionalBayesianNetworkClassifier().fit(np.eye(9), np.eye(9))  # compiles before the timing
    header = ["Set", "Micro F1", "BOOMER's", "Subset accuracy", "BOOMER's", "Fit", "BOOMER's"]
    print_table(header, boomer_rows())
    print(
        "\nTargets: both means above BOOMER's, no figure over 0.02 below it, and at most 0.5x its "
        "time."
    )
    header = [
        "Set",
        "Micro F1: network / no graph / chain",
        "Subset accuracy, the same",
        "Joint log loss, the same",
        "F1 on half the labels: before / after the rest are known",
    ]
    print_table(header, map(graph_row, MULTILABEL_SETS))
    header = ["Set", "Training data", "`fit` and `predict`", "Memory added", "Inference"]
    print_table([*header, "Micro F1"], main_rows())


if __name__ == "__main__":
    main()
