"""A small ridge logistic regression, with what scikit-learn's lacks: an offset, and bounds."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

_MAX_STEPS = 100
_ROUNDING = 1e-11  # the relative error of a computed loss


class Rows(NamedTuple):
    """The data of a regression whose log odds are ``offset + coefficients @ design``."""

    design: np.ndarray  # (n_coefficients, n_rows)
    offset: np.ndarray
    y: np.ndarray
    weights: np.ndarray


def fit_logistic(
    rows: Rows, ridge: np.ndarray, lowest: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    """Return the coefficients with the least penalised log loss, by Newton's method.

    Each coefficient has its own ``ridge`` penalty, and may not fall below its ``lowest`` value.
    """
    design, offset, y, weights = rows

    def penalised_loss(coefficients: np.ndarray) -> float:
        penalty = float(ridge @ coefficients**2) / 2
        return log_loss(offset + coefficients @ design, y, weights) + penalty

    coefficients = np.zeros(len(design)) if start is None else start
    loss = penalised_loss(coefficients)
    for _ in range(_MAX_STEPS):
        fitted = expit(offset + coefficients @ design)
        gradient = design @ (weights * (fitted - y)) + ridge * coefficients
        variances = weights * fitted * (1 - fitted)
        hessian = (design * variances) @ design.T + np.diag(ridge)

        # A coefficient stays at its bound for as long as the gradient pushes it there.
        is_free = (coefficients > lowest) | (gradient < 0)
        step = np.zeros(len(design))
        step[is_free] = -np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient[is_free])
        tolerance = _ROUNDING * (1 + loss)
        if -gradient @ step < 10 * tolerance:  # too little is left to gain
            break

        while True:  # halve a step that goes too far
            trial = np.maximum(coefficients + step, lowest)
            trial_loss = penalised_loss(trial)
            if not trial_loss > loss + tolerance:
                break
            step /= 2
        coefficients, loss = trial, trial_loss
    return coefficients


def log_loss(log_odds: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """Return the summed log loss of weighted rows."""
    # This is log(1 + exp(log_odds)) without overflow, several times quicker than np.logaddexp.
    softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
    return float(weights @ (softplus - y * log_odds))
