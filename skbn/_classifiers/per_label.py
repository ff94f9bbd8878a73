"""One binary classifier for each label."""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from skbn._classifiers.any_model import label_probabilities
from skbn._network.learning.regression import MAX_LOGIT
from skbn._sklearn import count_rows, params_for_rows


def fit_per_label(
    estimator: Any, X: Any, Y: np.ndarray, fit_params: dict[str, Any], n_jobs: int | None
) -> list[Any]:
    """Return a clone fitted on each label's observed rows; for a constant label, its frequency."""
    jobs = (delayed(_fit_label)(estimator, X, y, fit_params) for y in Y.T)
    return list(Parallel(n_jobs)(jobs))


def per_label_logits(models: list[Any], X: Any) -> np.ndarray:
    """Return the log odds that the models of ``fit_per_label`` give, a column for each."""
    probabilities = np.empty((count_rows(X), len(models)))
    for label, model in enumerate(models):
        if isinstance(model, float):
            probabilities[:, label] = model
        else:
            probabilities[:, label] = label_probabilities(model, X, 1)[:, 0]
    return to_logits(probabilities, "The base estimator gave")


def to_logits(probabilities: np.ndarray, origin: str) -> np.ndarray:
    """Return finite log odds. ``origin`` starts the error's sentence."""
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise ValueError(f"{origin} probabilities that are NaN or outside 0 to 1.")
    return np.clip(logit(probabilities), -MAX_LOGIT, MAX_LOGIT)


def label_frequencies(Y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return how often each label is 1 where it is observed, never quite 0 or 1."""
    weights = np.ones(len(Y)) if weights is None else weights
    n_positive, n_observed = weights @ (Y == 1), weights @ ~np.isnan(Y)
    return (n_positive + 0.5) / (n_observed + 1)


def _fit_label(estimator: Any, X: Any, y: np.ndarray, fit_params: dict[str, Any]) -> Any:
    weights = fit_params.get("sample_weight")
    counted = y if weights is None else y[np.asarray(weights) > 0]
    has_both_classes = (counted == 0).any() and (counted == 1).any()
    if not has_both_classes:
        return float(label_frequencies(y, weights))
    observed = np.flatnonzero(~np.isnan(y))
    if len(observed) < len(y):
        fit_params = params_for_rows(X, fit_params, observed)
        X, y = _safe_indexing(X, observed), y[observed]
    return clone(estimator).fit(X, y.astype(np.int64), **fit_params)
