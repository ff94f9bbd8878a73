"""Weigh the models by their predictions for rows that they were not fitted on."""

from typing import TypedDict

import numpy as np
from scipy.special import logit

from skbn._classifiers import folds
from skbn._classifiers.blend.members import Members, choose_members, fit_members, member_opinions
from skbn._classifiers.blend.scaling import in_best_form
from skbn._classifiers.per_label import label_frequencies
from skbn._network.learning.logistic import Rows, fit_logistic
from skbn._network.learning.regression import MAX_LOGIT
from skbn._validation import Matrix

_MIN_RIDGE_WEIGHT = 0.05  # so that folds that mislead cannot flatten the blend to a constant


class Blend(TypedDict):
    """A fitted blend. A label's log odds are its baseline plus the weighted opinions."""

    members: Members  # only those whose weight is above 0
    weights: dict[str, float]
    baseline: np.ndarray  # (n_labels,)


def fit_blend(
    X: Matrix,
    Y: np.ndarray,
    weights: np.ndarray | None,
    splits: list[folds.Split],
    n_jobs: int | None,
) -> tuple[Blend, np.ndarray]:
    """Return the blend fitted on all the rows, and its log odds for the splits' test rows."""
    X = in_best_form(X)
    names = choose_members(X)

    def fit_and_predict(
        X_train: Matrix, Y_train: np.ndarray, X_test: Matrix, weights: np.ndarray | None
    ) -> np.ndarray:
        return member_opinions(fit_members(names, X_train, Y_train, weights, n_jobs), X_test)

    opinions = np.vstack(folds.predict_folds(fit_and_predict, X, Y, splits, {"weights": weights}))
    rows, row_weights = folds.tested_rows(splits, weights)
    priors = logit(label_frequencies(Y, weights))
    model_weights, baseline = _weigh(opinions, priors, Y[rows], row_weights)

    by_name = dict(zip(names, model_weights.tolist(), strict=True))
    useful = [name for name in names if by_name[name] > 0]
    members = fit_members(useful, X, Y, weights, n_jobs)
    blend = Blend(members=members, weights=by_name, baseline=baseline)
    return blend, _combine(baseline, opinions, model_weights)


def blend_logits(blend: Blend, X: Matrix) -> np.ndarray:
    """Return each label's log odds."""
    model_weights = np.array([weight for weight in blend["weights"].values() if weight > 0])
    return _combine(blend["baseline"], member_opinions(blend["members"], X), model_weights)


def _combine(baseline: np.ndarray, opinions: np.ndarray, model_weights: np.ndarray) -> np.ndarray:
    return np.clip(baseline + opinions @ model_weights, -MAX_LOGIT, MAX_LOGIT)


def _weigh(
    opinions: np.ndarray, priors: np.ndarray, Y: np.ndarray, row_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of each model, and each label's baseline.

    This is a logistic regression of every observed cell of Y on the models' opinions, the log odds
    of the label's frequency (its prior) and an intercept. All the labels share it, since a rare
    one has too few rows to choose among models.
    """
    n_models = opinions.shape[-1]
    rows, labels = np.nonzero(~np.isnan(Y))
    design = np.vstack([opinions[rows, labels].T, priors[labels], np.ones(len(rows))])
    plain_average = np.array([1 / n_models] * n_models + [1, 0])
    lowest = np.zeros(len(design))
    lowest[0], lowest[-1] = _MIN_RIDGE_WEIGHT, -np.inf

    # What is fitted and penalised is the departure from the plain average, so a few rows give that.
    cells = Rows(design, plain_average @ design, Y[rows, labels], row_weights[rows])
    departure = fit_logistic(cells, ridge=np.ones(len(design)), lowest=lowest - plain_average)
    *model_weights, prior_weight, intercept = plain_average + departure
    return np.array(model_weights), prior_weight * priors + intercept
