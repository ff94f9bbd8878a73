"""Families of the conditional network: a small ridge logistic regression for each label.

A label's log odds are its base model's logit plus a correction. The correction is linear in an
intercept, that logit, and for each parent its value and its predicted probability. A family's
coefficients are stored in that order.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skbn._network.arrays import Graph

MAX_LOGIT = 16.0
# The ridge pulls every coefficient to 0, which leaves the base model as it is. The logit's is
# held much harder: out-of-fold logits are noisier than the final model's, and those of a very
# rare label point the wrong way.
_RIDGE = 0.3
_LOGIT_RIDGE = 100.0
# The correction may take away three quarters of the logit. All of it would erase the base model's
# ranking, and more would reverse it.
_MIN_LOGIT_COEFFICIENT = -0.75
_MAX_NEWTON_STEPS = 100
_EM_STEPS = 20
_MAX_MISSING_PARENTS = 4  # each one doubles a row, so rows that lack more are left out


class _Rows(NamedTuple):
    """The data of one regression."""

    design: np.ndarray  # (n_coefficients, n_rows)
    offset: np.ndarray  # the base model's logits
    y: np.ndarray
    counts: np.ndarray  # the rows' weights, 0 where y is a gap


class _Expansion(NamedTuple):
    """A label's log likelihood to second order, around its fit without parents."""

    likelihood: float
    residuals: np.ndarray  # (n_rows,)
    variances: np.ndarray  # (n_rows,)
    slopes: np.ndarray  # (n_labels, 2), for the two coefficients of each possible parent
    curvatures: np.ndarray  # (n_labels, 2, 2)


class RegressionScorer:
    """Scores families by a quadratic model of the likelihood around the parentless fit.

    That prices every candidate parent with one matrix product, and stays a fixed function of the
    parent set, so a climb on it ends. In the search, a parent's gap stands at its probability.
    """

    def __init__(self, logits: np.ndarray, Y: np.ndarray, weights: np.ndarray, metric: str) -> None:
        self._logits = np.asfortranarray(logits)
        self._weights = weights
        self._gaps = np.isnan(Y).T
        probabilities = expit(logits).T
        values = np.where(self._gaps, probabilities, Y.T)
        self._evidence = np.stack([values, probabilities], axis=1)  # (label, 2, row)
        # The price of a parent's two coefficients.
        self._penalty = np.log(max(weights.sum(), 1)) if metric == "bic" else 2.0
        self._parentless = [self.fit_weights(label, ()) for label in range(Y.shape[1])]
        for label, (_, logit_coefficient) in enumerate(self._parentless):
            if logit_coefficient <= _MIN_LOGIT_COEFFICIENT:
                # The folds misled this label's model. A child that learned from its probabilities
                # would read those of the final model backwards.
                self._evidence[label, 1] = 0
        self._expansion = cache(self._expand)

    def __call__(
        self, child: int, parents: tuple[int, ...], grow: bool
    ) -> tuple[float, np.ndarray]:
        """Return the family's score, and the gain of adding or dropping each parent."""
        expansion = self._expansion(child)
        design = self._design(child, parents)
        weighted = design * expansion.variances
        inverse = np.linalg.inv(weighted @ design.T + np.diag(_ridge(len(parents))))
        slopes = design @ expansion.residuals
        slopes[:2] = 0  # the parentless fit is at its optimum
        step = inverse @ slopes
        score = expansion.likelihood + slopes @ step / 2 - self._penalty * len(parents)

        n_labels, _, n_rows = self._evidence.shape
        gains = np.full(n_labels, -np.inf)
        if grow:
            # A new parent gains by the part of its evidence that the family does not yet explain.
            overlap = (self._evidence.reshape(-1, n_rows) @ weighted.T).reshape(n_labels, 2, -1)
            new_slopes = expansion.slopes - overlap @ step
            new_curvatures = expansion.curvatures - overlap @ inverse @ overlap.mT
            gains = _half_quadratic(new_slopes, new_curvatures) - self._penalty
            gains[child] = -np.inf
        for slot, parent in enumerate(parents):
            own = slice(2 + 2 * slot, 4 + 2 * slot)
            gains[parent] = self._penalty - _half_quadratic(step[own], inverse[own, own])
        return float(score), gains

    def fit_weights(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        """Return the intercept, the logit's coefficient, and each parent's two coefficients."""
        rows = self._rows(child, parents)
        gaps = self._gaps[list(parents)]
        if gaps.any():
            coefficients = _regress_with_gaps(rows, gaps)
        else:
            coefficients = _regress(rows, start=np.zeros(len(rows.design)))
        coefficients[0] -= coefficients[1] * self._mean_logit(child)  # undo the centring
        return coefficients

    def _rows(self, child: int, parents: tuple[int, ...]) -> _Rows:
        counts = self._weights * ~self._gaps[child]
        design = self._design(child, parents)
        return _Rows(design, self._logits[:, child], self._evidence[child, 0], counts)

    def _design(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        centred = self._logits[:, child] - self._mean_logit(child)
        return np.vstack([np.ones(len(centred)), centred, *self._evidence[list(parents)]])

    def _mean_logit(self, label: int) -> float:
        return self._weights @ self._logits[:, label] / self._weights.sum()

    def _expand(self, child: int) -> _Expansion:
        _, logits, y, counts = self._rows(child, ())
        intercept, logit_coefficient = self._parentless[child]
        log_odds = intercept + (1 + logit_coefficient) * logits
        fitted = expit(log_odds)
        residuals = counts * (y - fitted)
        variances = counts * fitted * (1 - fitted)
        curvatures = (self._evidence * variances) @ self._evidence.mT + _RIDGE * np.eye(2)
        likelihood = -log_loss(log_odds, y, counts)
        return _Expansion(likelihood, residuals, variances, self._evidence @ residuals, curvatures)


def row_tables(logits: np.ndarray, graph: Graph, weights: list[np.ndarray]) -> np.ndarray:
    """Return the network's tables for each row of base logits."""
    probabilities = expit(logits)
    tables = []
    for child, (parents, coefficients) in enumerate(zip(graph, weights, strict=True)):
        intercept, of_logit = coefficients[:2]
        of_values, of_probabilities = coefficients[2::2], coefficients[3::2]
        by_row = intercept + (1 + of_logit) * logits[:, child]
        by_row += probabilities[:, list(parents)] @ of_probabilities
        # Parent j is bit j of a configuration.
        configurations = np.arange(2 ** len(parents))[:, None]
        states = (configurations >> np.arange(len(parents))) & 1
        tables.append(by_row[:, None] + states @ of_values)
    return expit(np.clip(np.hstack(tables), -2 * MAX_LOGIT, 2 * MAX_LOGIT))


def log_loss(log_odds: np.ndarray, y: np.ndarray, counts: np.ndarray) -> float:
    """Return the summed log loss of weighted rows."""
    return float(counts @ (np.logaddexp(0, log_odds) - y * log_odds))


def _regress(rows: _Rows, start: np.ndarray) -> np.ndarray:
    """Return the best coefficients that keep the base model's ranking."""
    free = np.ones(len(start), bool)
    coefficients = _newton(rows, start, free)
    if coefficients[1] >= _MIN_LOGIT_COEFFICIENT:
        return coefficients
    # The loss is convex, so the best that is allowed lies on the bound.
    coefficients[1], free[1] = _MIN_LOGIT_COEFFICIENT, False
    return _newton(rows, coefficients, free)


def _newton(rows: _Rows, coefficients: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Minimise the ridge log loss over the free coefficients; scikit-learn's has no offset."""
    design, offset, y, counts = rows
    ridge = _ridge(len(design) // 2 - 1)

    def loss(trial: np.ndarray) -> float:
        return log_loss(offset + trial @ design, y, counts) + float(ridge @ trial**2) / 2

    current = loss(coefficients)
    for _ in range(_MAX_NEWTON_STEPS):
        fitted = expit(offset + coefficients @ design)
        curvature = (design * (counts * fitted * (1 - fitted))) @ design.T + np.diag(ridge)
        slopes = design @ (counts * (y - fitted)) - ridge * coefficients
        step = np.zeros(len(design))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slopes[free])
        rounding = 1e-11 * (1 + current)  # of the loss, whose size follows the weights
        if slopes @ step < 10 * rounding:
            break
        while (lowered := loss(coefficients + step)) > current + rounding:
            step /= 2
        coefficients, current = coefficients + step, lowered
    return coefficients


def _regress_with_gaps(rows: _Rows, gaps: np.ndarray) -> np.ndarray:
    """Fit by EM, in which a row counts for every state of its missing parents in turn."""
    origins = np.flatnonzero((rows.counts > 0) & (gaps.sum(axis=0) <= _MAX_MISSING_PARENTS))
    design = rows.design[:, origins]
    priors = np.ones(len(origins))
    for slot, parent_gaps in enumerate(gaps):
        # Split each row that lacks this parent in two: it keeps state 0, and a copy gets state 1.
        value = 2 + 2 * slot
        lacking = np.flatnonzero(parent_gaps[origins])
        copies = design[:, lacking]
        chances = design[value, lacking]
        copies[value], design[value, lacking] = 1, 0
        design = np.hstack([design, copies])
        origins = np.append(origins, origins[lacking])
        priors = np.append(priors, priors[lacking] * chances)
        priors[lacking] *= 1 - chances

    offset, y, counts = rows.offset[origins], rows.y[origins], rows.counts[origins]
    coefficients = np.zeros(len(design))
    for _ in range(_EM_STEPS):
        log_odds = offset + coefficients @ design
        shares = priors * expit(np.where(y == 1, log_odds, -log_odds))
        shares /= np.bincount(origins, shares)[origins]
        coefficients = _regress(_Rows(design, offset, y, counts * shares), start=coefficients)
    return coefficients


def _ridge(n_parents: int) -> np.ndarray:
    return np.array([_RIDGE, _LOGIT_RIDGE] + [_RIDGE] * 2 * n_parents)


def _half_quadratic(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Return v' M^-1 v / 2 over any leading axes."""
    solved = np.linalg.solve(matrices, vectors[..., None])[..., 0]
    return (vectors * solved).sum(axis=-1) / 2
