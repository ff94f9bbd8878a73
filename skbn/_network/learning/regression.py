"""How a label of the conditional network depends on its parents: a small logistic regression.

A base model gives each label a logit (its log odds) and so a probability. The regression corrects
that logit::

    log odds = logit + intercept + a * logit + the sum over the parents of
               b * the parent's value + c * the parent's probability

A label's coefficients are stored in that order: the intercept, a, and each parent's b and c.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skbn._network.arrays import Graph
from skbn._network.learning.logistic import Rows, fit_logistic, log_loss

MAX_LOGIT = 16.0

# Places among a label's coefficients.
_INTERCEPT, _LOGIT, _FIRST_PARENT = 0, 1, 2
_PARENT_VALUES = slice(_FIRST_PARENT, None, 2)
_PARENT_PROBABILITIES = slice(_FIRST_PARENT + 1, None, 2)

# The ridge pulls every coefficient to 0, which leaves the base model as it is. The logit's is
# held much harder: out-of-fold logits are noisier than the final model's, and those of a very
# rare label point the wrong way.
_RIDGE = 0.3
_LOGIT_RIDGE = 100.0
# The correction may take away three quarters of the logit. All of it would erase the base model's
# ranking, and more would reverse it.
_MIN_LOGIT_COEFFICIENT = -0.75
_EM_STEPS = 20
_MAX_MISSING_PARENTS = 4  # each one doubles a row, so rows that lack more are left out


class _Expansion(NamedTuple):
    """A label's log likelihood to second order, around its fit without parents."""

    likelihood: float
    residuals: np.ndarray  # (n_rows,)
    variances: np.ndarray  # (n_rows,)
    gradients: np.ndarray  # (n_labels, 2), for the two coefficients of each possible parent
    curvatures: np.ndarray  # (n_labels, 2, 2)


class RegressionScorer:
    """Scores a label's parents for the search, and fits the coefficients of those it chooses.

    To fit a regression for every candidate parent would be slow. So the search sees a quadratic
    approximation of the likelihood, in which one matrix product prices all the candidates. In the
    search, a parent's gap is filled with its probability.
    """

    def __init__(self, logits: np.ndarray, Y: np.ndarray, weights: np.ndarray, metric: str) -> None:
        self._logits = np.ascontiguousarray(logits.T)  # like all below, with a row for each label
        self._mean_logits = np.average(logits, axis=0, weights=weights)
        self._weights = weights
        self._gaps = np.isnan(Y.T)
        probabilities = expit(self._logits)
        self._values = np.where(self._gaps, probabilities, Y.T)
        self._as_parents = np.stack([self._values, probabilities], axis=1)  # (n_labels, 2, n_rows)
        # What BIC or AIC charges for a parent's two coefficients.
        self._parent_cost = np.log(max(weights.sum(), 1)) if metric == "bic" else 2.0
        self._expansion = cache(self._expand)

        self._parentless = [self.fit_coefficients(label, ()) for label in range(Y.shape[1])]
        for label, coefficients in enumerate(self._parentless):
            if coefficients[_LOGIT] <= _MIN_LOGIT_COEFFICIENT:
                # The folds misled this label's model. A child that learned from its probabilities
                # would read those of the final model backwards.
                self._as_parents[label, 1] = 0

    def __call__(
        self, child: int, parents: tuple[int, ...], grow: bool
    ) -> tuple[float, np.ndarray]:
        """Return the score of these parents, and the gain of adding or dropping each label.

        Without ``grow``, only drops are priced.
        """
        expansion = self._expansion(child)
        design = self._design(child, parents)
        weighted_design = design * expansion.variances
        covariance = np.linalg.inv(weighted_design @ design.T + np.diag(_ridge(len(parents))))
        gradient = design @ expansion.residuals
        gradient[:_FIRST_PARENT] = 0  # the fit without parents is at its optimum
        step = covariance @ gradient  # Newton's, which reaches the top of a quadratic
        score = expansion.likelihood + gradient @ step / 2 - self._parent_cost * len(parents)

        n_labels, _, n_rows = self._as_parents.shape
        gains = np.full(n_labels, -np.inf)
        if grow:
            # A new parent gains only by what the present parents do not already explain.
            overlap = self._as_parents.reshape(-1, n_rows) @ weighted_design.T
            overlap = overlap.reshape(n_labels, 2, len(design))
            gradients = expansion.gradients - overlap @ step
            curvatures = expansion.curvatures - overlap @ covariance @ overlap.mT
            gains = _half_quadratic_form(gradients, curvatures) - self._parent_cost
            gains[child] = -np.inf
        for slot, parent in enumerate(parents):
            pair = slice(_place_of_value(slot), _place_of_value(slot + 1))
            lost_likelihood = _half_quadratic_form(step[pair], covariance[pair, pair])
            gains[parent] = self._parent_cost - lost_likelihood
        return float(score), gains

    def fit_coefficients(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        """Return the label's coefficients, fitted exactly."""
        rows = self._rows(child, parents)
        gaps = self._gaps[list(parents)]
        coefficients = _regress_with_gaps(rows, gaps) if gaps.any() else _regress(rows)
        # The design holds the logit less its mean, and row_tables takes the logit itself.
        coefficients[_INTERCEPT] -= coefficients[_LOGIT] * self._mean_logits[child]
        return coefficients

    def _rows(self, child: int, parents: tuple[int, ...]) -> Rows:
        return Rows(
            design=self._design(child, parents),
            offset=self._logits[child],
            y=self._values[child],
            weights=np.where(self._gaps[child], 0, self._weights),
        )

    def _design(self, child: int, parents: tuple[int, ...]) -> np.ndarray:
        """Return what each coefficient multiplies, as (n_coefficients, n_rows)."""
        centred_logits = self._logits[child] - self._mean_logits[child]
        ones = np.ones(len(centred_logits))
        return np.vstack([ones, centred_logits, *(self._as_parents[parent] for parent in parents)])

    def _expand(self, child: int) -> _Expansion:
        _, logits, y, weights = self._rows(child, ())
        log_odds = _corrected_logits(logits, self._parentless[child])
        fitted = expit(log_odds)
        residuals = weights * (y - fitted)
        variances = weights * fitted * (1 - fitted)
        curvatures = (self._as_parents * variances) @ self._as_parents.mT
        return _Expansion(
            likelihood=-log_loss(log_odds, y, weights),
            residuals=residuals,
            variances=variances,
            gradients=self._as_parents @ residuals,
            curvatures=curvatures + _RIDGE * np.eye(2),
        )


def row_tables(logits: np.ndarray, graph: Graph, coefficients: list[np.ndarray]) -> np.ndarray:
    """Return the network's probability tables, side by side, for each row of base logits.

    A label's table holds its probability of being 1 for each combination of its parents' values.
    """
    probabilities = expit(logits)
    tables = []
    for child, parents in enumerate(graph):
        own = coefficients[child]
        by_row = _corrected_logits(logits[:, child], own)
        by_row += probabilities[:, list(parents)] @ own[_PARENT_PROBABILITIES]
        by_combination = _value_combinations(len(parents)) @ own[_PARENT_VALUES]
        tables.append(by_row[:, None] + by_combination)
    return expit(np.clip(np.hstack(tables), -2 * MAX_LOGIT, 2 * MAX_LOGIT))


def _corrected_logits(logits: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Return a label's log odds without its parents' terms."""
    return coefficients[_INTERCEPT] + (1 + coefficients[_LOGIT]) * logits


@cache
def _value_combinations(n_parents: int) -> np.ndarray:
    """Return the parents' values in the order of a table, where the first changes fastest.

    >>> _value_combinations(2).tolist()
    [[0, 0], [1, 0], [0, 1], [1, 1]]
    """
    numbers = np.arange(2**n_parents)[:, None]
    return (numbers >> np.arange(n_parents)) & 1


def _regress(rows: Rows, start: np.ndarray | None = None) -> np.ndarray:
    """Return the best coefficients that keep the base model's ranking."""
    n_parents = (len(rows.design) - _FIRST_PARENT) // 2
    lowest = np.full(len(rows.design), -np.inf)
    lowest[_LOGIT] = _MIN_LOGIT_COEFFICIENT
    return fit_logistic(rows, _ridge(n_parents), lowest, start)


def _regress_with_gaps(rows: Rows, parent_gaps: np.ndarray) -> np.ndarray:
    """Fit by expectation-maximisation (EM).

    A row that lacks parents is copied for each way to fill them in. The copies share its weight,
    by how well each explains the label. The shares and the coefficients are updated in turn.
    """
    design, origins, priors = _fill_in_every_way(rows, parent_gaps)
    offset, y, weights = rows.offset[origins], rows.y[origins], rows.weights[origins]
    coefficients = np.zeros(len(design))
    for _ in range(_EM_STEPS):
        log_odds = offset + coefficients @ design
        likelihoods = expit(np.where(y == 1, log_odds, -log_odds))
        shares = priors * likelihoods
        shares /= np.bincount(origins, shares)[origins]
        coefficients = _regress(Rows(design, offset, y, weights * shares), start=coefficients)
    return coefficients


def _fill_in_every_way(
    rows: Rows, parent_gaps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the design of the copies, the row that each copies, and its prior probability."""
    is_usable = (rows.weights > 0) & (parent_gaps.sum(axis=0) <= _MAX_MISSING_PARENTS)
    origins = np.flatnonzero(is_usable)
    design = rows.design[:, origins]
    priors = np.ones(len(origins))
    for slot, gaps in enumerate(parent_gaps):
        place = _place_of_value(slot)
        lacking = np.flatnonzero(gaps[origins])
        probabilities = design[place, lacking]  # they stand in the gaps
        # Each of these rows gets the value 0, and a copy of it gets 1.
        copies = design[:, lacking]
        copies[place] = 1
        priors_of_copies = priors[lacking] * probabilities
        design[place, lacking] = 0
        priors[lacking] *= 1 - probabilities

        design = np.hstack([design, copies])
        origins = np.append(origins, origins[lacking])
        priors = np.append(priors, priors_of_copies)
    return design, origins, priors


def _place_of_value(slot: int) -> int:
    """Return where the two coefficients of the label's ``slot``-th parent start."""
    return _FIRST_PARENT + 2 * slot


def _ridge(n_parents: int) -> np.ndarray:
    return np.array([_RIDGE, _LOGIT_RIDGE] + [_RIDGE, _RIDGE] * n_parents)


def _half_quadratic_form(vectors: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Return ``vector @ inv(matrix) @ vector / 2``, for one pair or for a stack of pairs."""
    solved = np.linalg.solve(matrices, vectors[..., None])[..., 0]
    return (vectors * solved).sum(axis=-1) / 2
