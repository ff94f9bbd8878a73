"""Both network classifiers at their defaults on the five Mulan sets, on the standard splits."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain

from benchmarks.common import MULTILABEL_SETS, best_time, multilabel_set, print_table, ratio
from benchmarks.scale import measured
from skbn import BayesianNetworkMultiLabelClassifier, ConditionalBayesianNetworkClassifier


def log_loss(Y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return -np.log(np.where(Y, probabilities, 1 - probabilities))


def conditional_row(name: str) -> list[Any]:
    X, Y, X_test, Y_test = multilabel_set(name)
    if X.dtype == np.uint8:
        X, X_test = sparse.csr_array(X, dtype=float), sparse.csr_array(X_test, dtype=float)
    base, varies = LogisticRegression(max_iter=1000), Y.any(axis=0)
    model, independent = ConditionalBayesianNetworkClassifier(), OneVsRestClassifier(base)
    model.fit(X[:50], Y[:50]).predict(X[:1])
    slowdown = best_time(lambda: model.fit(X, Y)) / best_time(lambda: independent.fit(X, Y))
    chained = np.zeros_like(Y_test)
    chained[:, varies] = ClassifierChain(base).fit(X, Y[:, varies]).predict(X_test)
    predictions = (model.predict(X_test), independent.predict(X_test), chained)
    # One-vs-rest gives a label that it never saw probability 0; it gets our smoothing, to be fair.
    marginals = np.where(varies, independent.predict_proba(X_test), 0.5 / (len(Y) + 1))
    joint_losses = -model.log_probability(X_test, Y_test), log_loss(Y_test, marginals).sum(axis=1)

    known = np.random.default_rng(0).permuted(
        np.tile(np.arange(Y.shape[1]) % 2 == 0, (len(Y_test), 1)), axis=1
    )
    halves = [
        model.predict_proba(X_test, given)[~known]
        for given in (None, np.where(known, Y_test, np.nan))
    ]
    return [
        name,
        " / ".join(
            f"{f1_score(Y_test, predicted, average='micro'):.3f}" for predicted in predictions
        ),
        " / ".join(f"{losses.mean():.2f}" for losses in joint_losses),
        " \u2192 ".join(f"{log_loss(Y_test[~known], half).mean():.4f}" for half in halves),
        " \u2192 ".join(f"{f1_score(Y_test[~known], half > 0.5):.3f}" for half in halves),
        ratio(slowdown),
    ]


def main_rows() -> Iterator[list[Any]]:
    for name in MULTILABEL_SETS:
        X, Y, X_test, Y_test = multilabel_set(name)
        model = BayesianNetworkMultiLabelClassifier()
        cost = measured(lambda: model.fit(X, Y).predict(X_test))  # noqa: B023
        f1 = f1_score(Y_test, model.predict(X_test), average="micro")
        yield [name, f"{len(X):,} x {X.shape[1] + Y.shape[1]:,}", *cost, model.inference_, f1]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "lbfgs failed to converge")  # emotions is not scaled
    warnings.filterwarnings("ignore", "Label not .* is present in all")
    header = ["Set", "Micro F1: ours / one-vs-rest / chain", "Joint log loss: ours / one-vs-rest"]
    header += [
        "Log loss on half, as the other half becomes known",
        "F1, the same",
        "Fit time over one-vs-rest's",
    ]
    print_table(header, map(conditional_row, MULTILABEL_SETS))
    print_table(
        ["Set", "Training data", "`fit` and `predict`", "Memory added", "Inference", "Micro F1"],
        main_rows(),
    )
