"""Scores of a family, and of every family that is one parent away from it.

A score says how well a node's parents explain it, and a graph scores the sum over its nodes. Each
score is a *fit* less a penalty for each free parameter. The fit is a sum of one *term* for each
cell of the table, less one for each of its rows (a configuration of the parents). For a count ``n``
the term is ``n log n`` in a likelihood, and ``lgamma(n + prior) - lgamma(prior)`` in BDeu and K2.
"""

import math
from typing import NamedTuple

import numpy as np

from skbn._jit import inlined, kernel, subkernel, unsigned
from skbn._network.learning.counts import PackedData, count_family

MAX_CELLS = 1 << 16  # of a learned table
_LIKELIHOOD, _BDEU, _K2 = range(3)
_MAX_REMEMBERED_COUNT = 1 << 15
_MAX_REMEMBERED_PRIOR = 128


class _Formula(NamedTuple):
    """How a table of counts turns into a score."""

    kind: int  # _LIKELIHOOD, _BDEU or _K2
    equivalent_sample_size: float
    scale: float  # what a count of 1 stands for
    penalty: float  # for each free parameter
    known_terms: np.ndarray  # (prior, whole count), with 0 for a term that has not turned up yet


class CountScorer:
    """A ``Scorer`` for ``"bic"``, ``"aic"``, ``"bdeu"``, ``"k2"`` or ``"log_likelihood"``."""

    def __init__(self, data: PackedData, metric: str, equivalent_sample_size: float = 5) -> None:
        kind = {"bdeu": _BDEU, "k2": _K2}.get(metric, _LIKELIHOOD)
        self.penalty = {"bic": math.log(max(data.total, 1)) / 2, "aic": 1.0}.get(metric, 0.0)

        # Whole counts recur, so their terms are remembered. Weighted counts are not whole.
        highest_prior = {_BDEU: _MAX_REMEMBERED_PRIOR, _K2: data.n_states.max()}.get(kind, 0)
        n_counts = min(int(data.n_rows) + 1, _MAX_REMEMBERED_COUNT) if data.weights is None else 0
        known_terms = np.zeros((highest_prior + 1, n_counts))
        formula = _Formula(
            kind, float(equivalent_sample_size), data.scale, self.penalty, known_terms
        )
        self._formula_fields = tuple(formula)  # a plain tuple enters a kernel twice as fast

        self._arrays = data.arrays
        self._n_states = data.n_states
        self._sizes = data.n_states.tolist()  # Python reads a list faster
        self._n_columns = len(data.pairs)
        # The node of each indicator column, and then of each node's first state.
        self._owners = np.concatenate([data.owners, np.arange(len(data.n_states))])

    def __call__(
        self, child: int, parents: tuple[int, ...], grow: bool
    ) -> tuple[float, np.ndarray]:
        n_cells = self._sizes[child]
        for parent in parents:
            n_cells *= self._sizes[parent]
        can_grow = grow and 2 * n_cells <= MAX_CELLS
        members = np.array((child, *parents), np.int64)
        cells = np.empty((n_cells, self._n_columns if can_grow else 1))
        count_family(*self._arrays, members, cells)

        gains = np.empty(len(self._sizes))
        score = _score_family(
            self._formula_fields, self._n_states, self._owners, members, cells, gains
        )
        return score, gains


@kernel
def _score_family(
    formula_fields: tuple,
    n_states: np.ndarray,
    owners: np.ndarray,
    members: np.ndarray,
    cells: np.ndarray,
    gains: np.ndarray,
) -> float:
    """Score ``members[0]`` given the rest, and set the gain of adding or dropping each parent."""
    formula = _Formula(*formula_fields)
    child = members[0]
    n_child_states = n_states[child]
    n_cells = len(cells)
    table = np.zeros(n_cells)
    for cell in range(n_cells):
        table[cell] = cells[cell, -1]
    cost = formula.penalty * (n_child_states - 1) * (n_cells // n_child_states)
    score = _fit_of_table(formula, table, n_child_states) - cost

    # One more parent multiplies the cost by its number of states, and brings a new fit.
    can_grow = cells.shape[1] > 1
    for node in range(len(gains)):
        has_room = can_grow and n_cells * n_states[node] <= MAX_CELLS
        gains[node] = -cost * n_states[node] - score if has_room else -np.inf
    if can_grow:
        _add_fits_of_splits(formula, cells, n_child_states, n_states, owners, gains)
    gains[child] = -np.inf

    # Dropping a parent merges the cells that differ only in its state.
    stride = n_child_states
    for parent in members[1:]:
        merged = np.zeros(n_cells // n_states[parent])
        for cell in range(n_cells):
            earlier_members = cell % stride
            later_members = cell // (stride * n_states[parent])
            merged[earlier_members + stride * later_members] += table[cell]
        fit = _fit_of_table(formula, merged, n_child_states)
        gains[parent] = fit - cost / n_states[parent] - score
        stride *= n_states[parent]
    return score


@subkernel
def _fit_of_table(formula: _Formula, table: np.ndarray, n_child_states: int) -> float:
    n_rows = len(table) // n_child_states
    cell_prior, row_prior = _priors(formula, n_rows, n_child_states)
    fit = 0.0
    for row in range(n_rows):
        row_count = 0.0
        for cell in range(row * n_child_states, (row + 1) * n_child_states):
            fit += _term(formula, table[cell], cell_prior)
            row_count += table[cell]
        fit -= _term(formula, row_count, row_prior)
    return fit


@kernel
def _add_fits_of_splits(
    formula: _Formula,
    cells: np.ndarray,
    n_child_states: int,
    n_states: np.ndarray,
    owners: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Add to each node's gain the fit that the table would have with it as one more parent.

    A node's states split each count into *shares*. All nodes' shares lie side by side, as in
    ``owners``: first those of the indicators, and then those of the first states.
    """
    n_rows = len(cells) // n_child_states
    n_indicators = cells.shape[1] - 1
    n_shares = len(owners)
    cell_priors, row_priors = np.zeros(n_shares, np.int64), np.zeros(n_shares, np.int64)
    for i in range(n_shares):
        n_split_rows = n_rows * n_states[owners[i]]
        cell_priors[i], row_priors[i] = _priors(formula, n_split_rows, n_child_states)

    cell_shares, row_shares = np.zeros(n_shares), np.zeros(n_shares)
    cell_terms, row_terms = np.zeros(n_shares), np.zeros(n_shares)
    for row in range(n_rows):
        is_empty = True
        for cell in range(row * n_child_states, (row + 1) * n_child_states):
            if cells[cell, -1] == 0:
                continue
            is_empty = False
            # A first state has no indicator. Its share is what the node's other states leave.
            for i in range(n_indicators, n_shares):
                cell_shares[unsigned(i)] = cells[cell, -1]
            for i in range(n_indicators):
                cell_shares[i] = cells[cell, i]
                cell_shares[unsigned(n_indicators + owners[i])] -= cell_shares[i]
            for i in range(n_shares):
                cell_terms[i] += _term(formula, cell_shares[i], cell_priors[i])
                row_shares[i] += cell_shares[i]
        if not is_empty:
            for i in range(n_shares):
                row_terms[i] += _term(formula, row_shares[i], row_priors[i])
                row_shares[i] = 0
    for i in range(n_shares):
        gains[owners[i]] += cell_terms[i] - row_terms[i]


@subkernel
def _priors(formula: _Formula, n_rows: int, n_child_states: int) -> tuple[int, int]:
    """Name the priors of a table's cells and rows by whole numbers, which ``_term`` reads.

    K2's priors are whole. BDeu's are the equivalent sample size divided by these numbers.
    """
    if formula.kind == _BDEU:
        return n_rows * n_child_states, n_rows
    if formula.kind == _K2:
        return 1, n_child_states
    return 0, 0


@inlined
def _term(formula: _Formula, count: float, prior: int) -> float:
    """Return a count's term, from memory if it can be remembered."""
    n_priors, n_counts = formula.known_terms.shape
    if not (prior < n_priors and 0 <= count < n_counts):
        return _compute_term(formula, count, prior)
    place = unsigned(prior), unsigned(np.int64(count))
    if formula.known_terms[place] == 0:
        # The tiny addition tells a term of 0 from one that has not turned up yet.
        formula.known_terms[place] = _compute_term(formula, count, prior) + 1e-300
    return formula.known_terms[place]


@subkernel
def _compute_term(formula: _Formula, count: float, prior: int) -> float:
    weight = count * formula.scale
    if weight <= 0:
        return 0.0
    if formula.kind == _LIKELIHOOD:
        return weight * math.log(weight)
    prior_weight = formula.equivalent_sample_size / prior if formula.kind == _BDEU else prior
    return math.lgamma(weight + prior_weight) - math.lgamma(prior_weight)
