"""Scores of a family, and of every family that is one parent away from it.

Each score is a sum of one term for each cell of the table, less one for each of its rows (a
configuration of the parents), less a penalty for each free parameter. For a count ``n`` the term
is ``n log n`` in a likelihood, and ``lgamma(n + prior) - lgamma(prior)`` in BDeu and K2.
"""

import math

import numpy as np

from skbn._jit import kernel, subkernel
from skbn._network.learning.counts import PackedData, count_cells

MAX_CELLS = 1 << 16  # of a learned table
_LIKELIHOOD, _BDEU, _K2 = range(3)
_MAX_REMEMBERED_COUNT = 1 << 15
_MAX_REMEMBERED_PRIOR = 128


class CountScorer:
    """A ``Scorer`` for ``"bic"``, ``"aic"``, ``"bdeu"``, ``"k2"`` or ``"log_likelihood"``."""

    def __init__(self, data: PackedData, metric: str, equivalent_sample_size: float = 5) -> None:
        code = {"bdeu": _BDEU, "k2": _K2}.get(metric, _LIKELIHOOD)
        self.penalty = {"bic": math.log(max(data.total, 1)) / 2, "aic": 1.0}.get(metric, 0.0)

        # Whole counts recur, so their terms are remembered as they turn up.
        n_priors = {_BDEU: _MAX_REMEMBERED_PRIOR, _K2: data.n_states.max()}.get(code, 0) + 1
        n_counts = min(int(data.pairs[-1, -1]) + 1, _MAX_REMEMBERED_COUNT)
        terms = np.zeros((n_priors, n_counts if data.weights is None else 0))

        self._counted = data.arrays
        self._n_states = data.n_states.tolist()
        self._n_columns = len(data.pairs)
        # The node of each indicator column, and then of each node's first state.
        owners = np.concatenate([data.owners, np.arange(len(data.n_states))])
        formula = (code, float(equivalent_sample_size), data.scale)
        self._fixed = (data.n_states, owners, terms, *formula, self.penalty)

    def __call__(
        self, child: int, parents: tuple[int, ...], grow: bool
    ) -> tuple[float, np.ndarray]:
        n_cells = self._n_states[child]
        for parent in parents:
            n_cells *= self._n_states[parent]
        grow = grow and 2 * n_cells <= MAX_CELLS
        members = np.array((child, *parents), np.int64)
        cells = np.empty((n_cells, self._n_columns if grow else 1))
        gains = np.empty(len(self._n_states))
        count_cells(*self._counted, members, cells)
        return _score_family(*self._fixed, members, cells, gains), gains


@kernel
def _score_family(
    n_states: np.ndarray,
    owners: np.ndarray,
    terms: np.ndarray,
    code: int,
    prior_size: float,
    scale: float,
    penalty: float,
    members: np.ndarray,
    cells: np.ndarray,
    gains: np.ndarray,
) -> float:
    """Score ``members[0]`` given the rest, and set the gain of adding or dropping each parent."""
    formula = (code, prior_size, scale)
    n_cells, n_child = len(cells), n_states[members[0]]
    cost = penalty * (n_child - 1) * (n_cells // n_child)
    table = np.zeros(n_cells)
    for cell in range(n_cells):
        table[cell] = cells[cell, -1]
    score = _fit_of_table(table, n_child, terms, formula) - cost

    for node in range(len(gains)):
        fits = cells.shape[1] > 1 and n_cells * n_states[node] <= MAX_CELLS
        gains[node] = -cost * n_states[node] - score if fits else -np.inf
    if cells.shape[1] > 1:
        _add_fits_of_splits(cells, n_child, n_states, owners, terms, formula, gains)
    gains[members[0]] = -np.inf

    stride = n_child
    for parent in members[1:]:
        n_parent = n_states[parent]
        merged = np.zeros(n_cells // n_parent)
        for cell in range(n_cells):
            earlier, later = cell % stride, cell // (stride * n_parent)
            merged[earlier + stride * later] += table[cell]
        gains[parent] = _fit_of_table(merged, n_child, terms, formula) - cost / n_parent - score
        stride *= n_parent
    return score


@kernel
def _fit_of_table(table: np.ndarray, n_child: int, terms: np.ndarray, formula: tuple) -> float:
    """Return a table's score without the penalty."""
    n_cells, n_rows = len(table), len(table) // n_child
    size = n_cells + n_rows  # the cells are followed by the sums of their rows
    counts, priors, own_terms = np.zeros(size), np.zeros(size, np.int64), np.zeros(size)
    for cell in range(n_cells):
        row = n_cells + cell // n_child
        counts[cell] = table[cell]
        counts[row] += table[cell]
        priors[cell], priors[row] = _priors(formula[0], n_rows, n_child)
    _add_terms(counts, priors, terms, formula, own_terms)
    fit = 0.0
    for i in range(size):
        fit += own_terms[i] if i < n_cells else -own_terms[i]
    return fit


@kernel
def _add_fits_of_splits(
    cells: np.ndarray,
    n_child: int,
    n_states: np.ndarray,
    owners: np.ndarray,
    terms: np.ndarray,
    formula: tuple,
    out: np.ndarray,
) -> None:
    """Add to each node the fit that the table would have with that node as one more parent.

    The node's states split each cell into parts, which are laid out as ``owners`` is.
    """
    n_rows, n_indicators, n_parts = len(cells) // n_child, cells.shape[1] - 1, len(owners)
    cell_priors, row_priors = np.zeros(n_parts, np.int64), np.zeros(n_parts, np.int64)
    for i in range(n_parts):
        cell_priors[i], row_priors[i] = _priors(formula[0], n_rows * n_states[owners[i]], n_child)

    parts, row_parts = np.zeros(n_parts), np.zeros(n_parts)
    cell_terms, row_terms = np.zeros(n_parts), np.zeros(n_parts)
    for row in range(n_rows):
        is_empty = True
        for cell in range(row * n_child, (row + 1) * n_child):
            if cells[cell, -1] == 0:
                continue
            is_empty = False
            for i in range(n_indicators, n_parts):
                parts[np.uint64(i)] = cells[cell, -1]
            for i in range(n_indicators):
                parts[i] = cells[cell, i]
                parts[np.uint64(n_indicators + owners[i])] -= parts[i]
            for i in range(n_parts):
                row_parts[i] += parts[i]
            _add_terms(parts, cell_priors, terms, formula, cell_terms)
        if not is_empty:
            _add_terms(row_parts, row_priors, terms, formula, row_terms)
            for i in range(n_parts):
                row_parts[i] = 0
    for i in range(n_parts):
        out[owners[i]] += cell_terms[i] - row_terms[i]


@subkernel
def _priors(code: int, n_rows: int, n_child: int) -> tuple[int, int]:
    """Name the priors of a table's cells and rows by whole numbers, which ``_term`` reads.

    K2's priors are whole. BDeu's are the equivalent sample size divided by these numbers.
    """
    if code == _BDEU:
        return n_rows * n_child, n_rows
    if code == _K2:
        return 1, n_child
    return 0, 0


@subkernel
def _add_terms(
    counts: np.ndarray, priors: np.ndarray, terms: np.ndarray, formula: tuple, out: np.ndarray
) -> None:
    """Add each count's term to ``out``. ``terms`` remembers them, with 0 for "not yet"."""
    n_priors, n_counts = terms.shape
    for i in range(len(counts)):
        if priors[i] < n_priors and 0 <= counts[i] < n_counts:
            at = np.uint64(priors[i]), np.uint64(np.int64(counts[i]))
            if terms[at] == 0:
                terms[at] = _term(counts[i], priors[i], formula) + 1e-300
            out[i] += terms[at]
        else:
            out[i] += _term(counts[i], priors[i], formula)


@subkernel
def _term(count: float, prior: int, formula: tuple) -> float:
    code, prior_size, scale = formula
    weight = count * scale
    if weight <= 0:
        return 0.0
    if code == _LIKELIHOOD:
        return weight * math.log(weight)
    prior_weight = prior_size / prior if code == _BDEU else prior
    return math.lgamma(weight + prior_weight) - math.lgamma(prior_weight)
