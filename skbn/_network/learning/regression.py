"""Families of the conditional network: a small ridge logistic regression for each label.

A label's log odds are its base model's logit plus a correction, which is linear in an intercept,
that logit, its parents' values and its parents' predicted probabilities.
"""

from functools import cache

import numpy as np
from scipy.special import expit

from skbn._network.arrays import Graph

MAX_LOGIT = 16.0
# The ridge pulls every weight to 0, which leaves the base model as it is. The logit's weight is
# held much harder: out-of-fold logits are noisier than the final model's, and those of a very
# rare label point the wrong way.
_RIDGE = 0.3
_LOGIT_RIDGE = 100.0


class RegressionScorer:
    """Scores families by a quadratic model of the likelihood round the parentless fit.

    That prices every candidate parent with one matrix product, and stays a fixed function of the
    parent set, so a climb on it ends.
    """

    def __init__(self, logits: np.ndarray, Y: np.ndarray, metric: str) -> None:
        self._logits, self._Y = np.asfortranarray(logits), np.asfortranarray(Y, np.float64)
        self._evidence = np.stack([self._Y.T, expit(logits).T], axis=1)  # (label, 2, row)
        self._penalty = np.log(len(Y)) if metric == "bic" else 2.0  # for a parent's two weights
        self._expansion = cache(self._expand)

    def __call__(
        self, child: int, parents: tuple[int, ...], grow: bool
    ) -> tuple[float, np.ndarray]:
        likelihood, residuals, variances, own_slopes, own_curvatures = self._expansion(child)
        design = self._design(child, parents)
        weighted = design * variances
        inverse = np.linalg.inv(weighted @ design.T + np.diag(_ridge(len(parents))))
        slopes = design @ residuals
        slopes[:2] = 0  # the parentless fit is at its optimum
        step = inverse @ slopes
        score = likelihood + slopes @ step / 2 - self._penalty * len(parents)

        gains = np.full(len(self._evidence), -np.inf)
        if grow:
            cross = (self._evidence.reshape(-1, design.shape[1]) @ weighted.T).reshape(
                -1, 2, len(design)
            )
            remaining = own_curvatures - cross @ inverse @ cross.transpose(0, 2, 1)
            gains = _half_quadratic(own_slopes - cross @ step, remaining) - self._penalty
            gains[child] = -np.inf
        for slot, parent in enumerate(parents):
            own = slice(2 + 2 * slot, 4 + 2 * slot)
            gains[parent] = self._penalty - _half_quadratic(step[own], inverse[own, own])
        return float(score), gains

    def fit_weights(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        """Return the intercept, the logit's weight, and each parent's two weights."""
        design, offset, y = self._design(child, parents), self._logits[:, child], self._Y[:, child]
        ridge = _ridge(len(parents))

        def loss(weights: np.ndarray) -> float:
            return _log_loss(offset + weights @ design, y) + float(ridge @ weights**2) / 2

        weights = np.zeros(len(design))
        current = loss(weights)
        for _ in range(100):  # Newton's method; scikit-learn's regression has no offset
            fitted = expit(offset + weights @ design)
            curvature = (design * (fitted * (1 - fitted))) @ design.T + np.diag(ridge)
            slopes = design @ (y - fitted) - ridge * weights
            step = np.linalg.solve(curvature, slopes)
            if slopes @ step < 1e-8:
                break
            while (trial := loss(weights + step)) > current + 1e-9:
                step /= 2
            weights, current = weights + step, trial
        weights[0] -= weights[1] * offset.mean()
        return weights

    def _design(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        logit = self._logits[:, child]
        return np.vstack(
            [np.ones(len(logit)), logit - logit.mean(), *self._evidence[list(parents)]]
        )

    def _expand(self, child: int) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        intercept, slope = self.fit_weights(child, ())
        log_odds, y = intercept + (1 + slope) * self._logits[:, child], self._Y[:, child]
        fitted = expit(log_odds)
        residuals, variances = y - fitted, fitted * (1 - fitted)
        curvatures = (self._evidence * variances) @ self._evidence.transpose(
            0, 2, 1
        ) + _RIDGE * np.eye(2)
        return -_log_loss(log_odds, y), residuals, variances, self._evidence @ residuals, curvatures


def row_tables(logits: np.ndarray, graph: Graph, weights: list[np.ndarray]) -> np.ndarray:
    """Return the network's tables for each row of base logits."""
    probabilities, tables = expit(logits), []
    for child, (parents, own) in enumerate(zip(graph, weights, strict=True)):
        by_row = (
            own[0] + (1 + own[1]) * logits[:, child] + probabilities[:, list(parents)] @ own[3::2]
        )
        states = np.arange(1 << len(parents))[:, None] >> np.arange(len(parents)) & 1
        tables.append(by_row[:, None] + states @ own[2::2])
    return expit(np.clip(np.hstack(tables), -2 * MAX_LOGIT, 2 * MAX_LOGIT))


def _ridge(n_parents: int) -> np.ndarray:
    return np.array([_RIDGE, _LOGIT_RIDGE] + [_RIDGE] * 2 * n_parents)


def _log_loss(log_odds: np.ndarray, y: np.ndarray) -> float:
    return float(np.logaddexp(0, log_odds).sum() - y @ log_odds)


def _half_quadratic(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Return v' M^-1 v / 2 over any leading axes."""
    return (vectors * np.linalg.solve(matrices, vectors[..., None])[..., 0]).sum(axis=-1) / 2
