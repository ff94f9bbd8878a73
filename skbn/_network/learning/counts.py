"""Weighted counts and family scores on bit-packed columns.

The kernels call each other, so they share a file: numba's cache misses edits to other files.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from skbn._jit import kernel
from skbn._network.arrays import MAX_PARENTS

WORD_SIZE = 64
_LIKELIHOOD, _BDEU, _K2 = range(3)
_MAX_TABULATED_COUNT = 1 << 15


class PackedData(NamedTuple):
    """Binary columns, 64 rows to a word. A last column of ones makes totals a count like any."""

    bits: np.ndarray  # (n_words, n_nodes + 1) uint64
    weights: np.ndarray | None  # (n_samples,) float64, or None if every row weighs 1
    pairs: np.ndarray  # (n_nodes + 1, n_nodes + 1) float64, weight of rows where both are 1

    @property
    def total(self) -> float:
        return float(self.pairs[-1, -1])

    @property
    def ones(self) -> np.ndarray:
        return self.pairs[-1, :-1]

    @property
    def varies(self) -> np.ndarray:
        return (self.ones > 0) & (self.ones < self.total)


def pack(
    blocks: Iterable[np.ndarray], shape: tuple[int, int], weights: np.ndarray | None = None
) -> PackedData:
    """Pack boolean blocks of rows. All but the last must hold a multiple of 64 rows."""
    n_samples, n_nodes = shape
    data = PackedData(
        np.zeros((-(-n_samples // WORD_SIZE), n_nodes + 1), np.uint64),
        None if weights is None else np.array(weights, np.float64),
        np.zeros((n_nodes + 1, n_nodes + 1)),
    )
    start = 0
    for block in blocks:
        stop = start + len(block)
        words = data.bits[start // WORD_SIZE : -(-stop // WORD_SIZE)]
        block = np.ascontiguousarray(block, bool).view(np.uint8)
        _pack_block(
            block, words, None if data.weights is None else data.weights[start:stop], data.pairs
        )
        start = stop
    return data


def count_families(data: PackedData, parents: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the weight of each ``(offset + configuration, state)`` in a network's tables."""
    counts = np.empty(2 * offsets[-1])
    _count_families(*data, parents, offsets, counts)
    return counts.reshape(-1, 2)


class CountScorer:
    """Scores a family, and all the families one parent away from it, from counts.

    ``metric`` is ``"bic"``, ``"aic"``, ``"bdeu"``, ``"k2"`` or ``"log_likelihood"``.
    """

    def __init__(self, data: PackedData, metric: str, equivalent_sample_size: float = 5) -> None:
        code = {"bdeu": _BDEU, "k2": _K2}.get(metric, _LIKELIHOOD)
        self.penalty = {"bic": math.log(max(data.total, 1)) / 2, "aic": 1.0}.get(metric, 0.0)
        n_tabulated = min(int(data.total) + 1, _MAX_TABULATED_COUNT) if data.weights is None else 0
        terms = np.zeros((2 * (MAX_PARENTS + 2) if code == _BDEU else 2, n_tabulated))
        self._n_columns = len(data.pairs)
        self._fixed = (*data, terms, code, float(equivalent_sample_size), self.penalty)

    def __call__(
        self, child: int, parents: tuple[int, ...], grow: bool
    ) -> tuple[float, np.ndarray]:
        members, gains = np.array((child, *parents), np.int32), np.zeros(self._n_columns)
        return _score_family(*self._fixed, members, grow, gains), gains[:-1]


def _popcount(word: Any) -> int:
    return int(word).bit_count()


@intrinsic
def _ctpop(_typing_context: Any, word: Any) -> Any:  # pragma: no cover (runs in the compiler)
    return types.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@overload(_popcount, strict=False)
def _compiled_popcount(word: Any) -> Callable[[Any], int]:  # pragma: no cover
    return lambda word: _ctpop(word)


@kernel
def _pack_block(
    block: np.ndarray, bits: np.ndarray, weights: np.ndarray | None, pairs: np.ndarray
) -> None:
    n_nodes = block.shape[1]
    for row in range(len(block)):
        word, shift = row // WORD_SIZE, np.uint64(row % WORD_SIZE)
        for node in range(n_nodes):
            bits[word, node] |= np.uint64(block[row, node]) << shift
        bits[word, n_nodes] |= np.uint64(1) << shift
    member = np.empty(1, np.int32)
    for node in range(n_nodes + 1):
        member[0] = node
        counts = _count_subsets(bits, weights, member, np.int64(0), np.int64(1))
        for other in range(n_nodes + 1):
            pairs[node, other] += counts[1, other]


@kernel
def _count_subsets(
    bits: np.ndarray, weights: np.ndarray | None, members: np.ndarray, first: Any, smallest: Any
) -> np.ndarray:
    """Weigh the rows where a subset of the members and a column from ``first`` on are all 1.

    Subsets of under ``smallest`` members are left at zero.
    """
    n_subsets, n_columns = 1 << len(members), bits.shape[1] - first
    counts = np.zeros((n_subsets, n_columns))
    if len(members) < smallest:
        return counts
    whole = np.zeros((n_subsets, n_columns), np.int64)  # integer sums vectorise better
    masks = np.empty(n_subsets, np.uint64)
    for word in range(len(bits)):
        masks[0] = bits[word, -1]
        for j in range(len(members)):
            for rest in range(1 << j):
                subset = rest + (1 << j)
                mask = masks[subset] = masks[rest] & bits[word, members[j]]
                if mask == 0 or _popcount(subset) < smallest:
                    continue
                # Unsigned indices spare numba its check for negative ones.
                if weights is None:
                    for i in range(n_columns):
                        whole[subset, i] += _popcount(mask & bits[word, np.uint64(first + i)])
                else:
                    _add_weights(
                        mask, bits[word, first:], weights[word * WORD_SIZE :], counts[subset]
                    )
    for subset in range(n_subsets):
        for i in range(n_columns):
            counts[subset, i] += whole[subset, i]
    return counts


@kernel
def _add_weights(mask: Any, columns: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    """Add to each column's count the weights of the rows that it shares with the mask."""
    while mask:
        others = mask & (mask - np.uint64(1))
        lowest, mask = mask ^ others, others
        weight = weights[_popcount(lowest - np.uint64(1))]
        for i in range(len(columns)):
            counts[i] += weight if lowest & columns[i] else 0.0


@kernel
def _count_cells(
    bits: np.ndarray, weights: np.ndarray | None, pairs: np.ndarray, members: np.ndarray, first: Any
) -> np.ndarray:
    """Weigh the rows with each configuration of the members and a column from ``first`` on at 1.

    Counting only the rows where members are 1 skips most words of sparse data. The other
    configurations follow by inclusion and exclusion.
    """
    cells = _count_subsets(bits, weights, members, first, np.int64(2))
    n_cells, n_columns = cells.shape
    for i in range(n_columns):
        cells[0, i] = pairs[-1, first + i]
        for j in range(len(members)):
            cells[1 << j, i] = pairs[members[j], first + i]
    rounding = 1e-13 * pairs[-1, -1]  # what subtracting real weights leaves of an empty cell
    for j in range(len(members)):
        for cell in range(n_cells):
            if not cell >> j & 1:
                for i in range(n_columns):
                    count = cells[cell, i] - cells[cell | 1 << j, i]
                    cells[cell, i] = count if count > rounding else 0.0
    return cells


@kernel
def _count_families(
    bits: np.ndarray,
    weights: np.ndarray | None,
    pairs: np.ndarray,
    parents: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
) -> None:
    members = np.empty(parents.shape[1] + 1, np.int32)
    for node in range(len(parents)):
        members[0], size = node, 1
        for parent in parents[node]:
            if parent >= 0:
                members[size] = parent
                size += 1
        cells = _count_cells(bits, weights, pairs, members[:size], len(parents))
        for cell in range(len(cells)):
            counts[2 * offsets[node] + cell] = cells[cell, 0]


@kernel
def _log_term(count: float, level: int, code: int, prior_size: float) -> float:
    """Return a count's share of a score. Odd levels are a table's cells and even ones its rows."""
    if code == _BDEU:
        prior = prior_size / (1 << (level + 1) // 2)
        return math.lgamma(count + prior) - math.lgamma(prior)
    if code == _K2:
        return math.lgamma(count + 2 - level)
    return count * math.log(count)


@kernel
def _add_row_scores(
    counts: np.ndarray,
    n_parents: Any,
    terms: np.ndarray,
    code: int,
    prior_size: float,
    out: np.ndarray,
) -> None:
    """Score a table's row for each column of ``counts``, which weighs the child's two states."""
    row_level = 2 * n_parents if code == _BDEU else 0
    for i in range(counts.shape[1]):
        total = 0.0
        for part in range(3):
            count = counts[part, i] if part < 2 else counts[0, i] + counts[1, i]
            level, term = row_level + (part < 2), 0.0
            if 0 < count < terms.shape[1]:
                term = terms[level, np.uint64(count)]
            if term == 0 and count > 0:
                term = _log_term(count, level, code, prior_size)
                if count < terms.shape[1]:  # the table fills as counts turn up
                    terms[level, np.uint64(count)] = term
            total += term if part < 2 else -term
        out[i] += total


@kernel
def _score_family(
    bits: np.ndarray,
    weights: np.ndarray | None,
    pairs: np.ndarray,
    terms: np.ndarray,
    code: int,
    prior_size: float,
    penalty: float,
    members: np.ndarray,
    grow: bool,
    gains: np.ndarray,
) -> float:
    """Score ``members[0]`` given the rest, and the gain of adding or dropping each parent."""
    n_nodes, n_parents = len(pairs) - 1, len(members) - 1
    cells = _count_cells(bits, weights, pairs, members, 0 if grow else n_nodes)
    own, without = np.zeros(1), np.zeros(n_parents)
    row, merged, rest = np.zeros((2, 1)), np.zeros((2, n_parents)), np.zeros((2, n_nodes + 1))
    for cell in range(0, len(cells), 2):
        for state in range(2):
            row[state, 0] = cells[cell + state, -1]
            for j in range(n_parents):
                twin = (cell ^ 2 << j) + state
                merged[state, j] = 0.0 if cell & 2 << j else row[state, 0] + cells[twin, -1]
            for node in range(cells.shape[1]):
                rest[state, node] = row[state, 0] - cells[cell + state, node]
        _add_row_scores(row, n_parents, terms, code, prior_size, own)
        _add_row_scores(merged, n_parents - 1, terms, code, prior_size, without)
        if grow:
            _add_row_scores(cells[cell : cell + 2], n_parents + 1, terms, code, prior_size, gains)
            _add_row_scores(rest, n_parents + 1, terms, code, prior_size, gains)

    own_penalty = penalty * (1 << n_parents)
    for node in range(n_nodes):
        gains[node] += -own[0] - own_penalty if grow and node != members[0] else -np.inf
    for j in range(n_parents):
        gains[members[j + 1]] = without[j] - own[0] + own_penalty / 2
    return own[0] - own_penalty
