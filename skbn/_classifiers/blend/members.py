"""The models in a blend: up to three logistic regressions for each label, and a forest."""

from typing import Any, TypedDict

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from skbn._classifiers.blend.forest import Forest, fit_forest, forest_probabilities
from skbn._classifiers.blend.scaling import Scaling, fit_scaling, scale_columns, to_unit_rows
from skbn._classifiers.per_label import fit_per_label, label_frequencies
from skbn._validation import Matrix

_PENALTIES = {
    "ridge": {"C": 1},
    "light_ridge": {"C": 10},
    "lasso": {"C": 5, "l1_ratio": 1},
}
# Neither solver is the default, L-BFGS, which default threads slow down: see threads.py.
_DENSE_SOLVER = {"solver": "newton-cg"}
# liblinear penalises the intercept too, which a large intercept_scaling all but undoes.
_SPARSE_SOLVER = {"solver": "liblinear", "intercept_scaling": 10, "tol": 1e-3, "random_state": 0}
_MAX_CELLS = 2**24  # a larger table gets "ridge" alone, as the others would take minutes
_TREE_SMOOTHING = 0.05  # the share of a label's frequency in the trees' probability


class Members(TypedDict):
    """The fitted models."""

    scaling: Scaling
    frequencies: np.ndarray  # (n_labels,), in the training rows
    linear: dict[str, np.ndarray]  # (n_features + 1, n_labels), with the intercepts last
    forest: Forest | None


def choose_members(X: Matrix) -> list[str]:
    """Name the models that are worth their time on this table."""
    if X.shape[0] * X.shape[1] > _MAX_CELLS:
        return ["ridge"]
    if sparse.issparse(X):
        return ["ridge", "light_ridge", "lasso", "trees"]
    return ["ridge", "light_ridge", "trees"]


def fit_members(
    names: list[str], X: Matrix, Y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None
) -> Members:
    """Fit the named models, of which "ridge" must be one."""
    scaling = fit_scaling(X, weights)
    scaled = scale_columns(scaling, X)
    unit_rows = to_unit_rows(scaled)
    solver = _SPARSE_SOLVER if sparse.issparse(X) else _DENSE_SOLVER

    linear = {}
    for name in names:
        if name == "trees":
            continue
        estimator = LogisticRegression(**_PENALTIES[name], **solver)
        table = scaled if name == "lasso" else unit_rows
        models = fit_per_label(estimator, table, Y, {"sample_weight": weights}, n_jobs)
        linear[name] = _stack_coefficients(models, X.shape[1])

    forest = None
    if "trees" in names:
        # One forest serves all the labels, so it needs a guess for each gap in Y.
        guesses = expit(_linear_logits(linear["ridge"], unit_rows))
        forest = fit_forest(scaled, np.where(np.isnan(Y), guesses, Y), weights, n_jobs)
    frequencies = label_frequencies(Y, weights)
    return Members(scaling=scaling, frequencies=frequencies, linear=linear, forest=forest)


def member_opinions(members: Members, X: Matrix) -> np.ndarray:
    """Return how far each model moves each label's log odds, as (n_samples, n_labels, n_models).

    The move is measured from the label's frequency in the training rows. Folds differ in that
    frequency, and the difference says nothing about a row.
    """
    scaled = scale_columns(members["scaling"], X)
    unit_rows = to_unit_rows(scaled)
    frequencies = members["frequencies"]
    logits = [
        _linear_logits(coefficients, scaled if name == "lasso" else unit_rows)
        for name, coefficients in members["linear"].items()
    ]
    if members["forest"] is not None:
        probabilities = forest_probabilities(members["forest"], scaled)
        smoothed = (1 - _TREE_SMOOTHING) * probabilities + _TREE_SMOOTHING * frequencies
        logits.append(logit(smoothed))
    return np.stack(logits, axis=-1) - logit(frequencies)[:, None]


def _stack_coefficients(models: list[Any], n_features: int) -> np.ndarray:
    coefficients = np.zeros((n_features + 1, len(models)))
    for label, model in enumerate(models):
        if isinstance(model, float):  # the frequency of a constant label
            coefficients[-1, label] = logit(model)
        else:
            coefficients[:, label] = np.append(model.coef_, model.intercept_)
    return coefficients


def _linear_logits(coefficients: np.ndarray, X: Matrix) -> np.ndarray:
    return X @ coefficients[:-1] + coefficients[-1]
