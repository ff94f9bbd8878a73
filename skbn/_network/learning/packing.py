"""Turn rows of states into the indicator columns that ``counts`` works on."""

import math
from collections.abc import Iterable

import numpy as np

from skbn._jit import kernel, unsigned
from skbn._network.learning.counts import WORD_SIZE, PackedData, count_pairs

MAX_INDICATORS = 16_000  # the counts of their pairs take 2 GB
_MAX_INDICATOR_BYTES = 1 << 28  # larger data is kept as bits alone
_VECTOR_SIZE = 32  # rows of indicators are padded to whole vectors of the processor


def pack(
    blocks: Iterable[np.ndarray],
    n_samples: int,
    n_states: np.ndarray,
    weights: np.ndarray | None = None,
    n_copies: int = 1,
) -> PackedData:
    """Pack blocks of rows, each of shape ``(n_rows, n_nodes)`` and without gaps.

    If each row comes in ``n_copies`` versions, one after another, each counts ``1 / n_copies``.
    """
    n_nodes = len(n_states)
    starts = np.zeros(n_nodes + 1, np.int64)
    np.cumsum(n_states - 1, out=starts[1:])
    n_columns = int(starts[-1]) + 1
    if n_columns - 1 > MAX_INDICATORS:
        raise ValueError(
            f"The nodes have {n_columns - 1:,} states beyond their first ones, and the limit is "
            f"{MAX_INDICATORS:,}. Lower max_bins, merge rare categories, or drop some columns."
        )
    width = math.ceil(n_columns / _VECTOR_SIZE) * _VECTOR_SIZE
    is_binary = bool((n_states == 2).all())

    bits = np.zeros((math.ceil(n_samples / WORD_SIZE), n_columns), np.uint64)
    states = indicators = None
    if not is_binary and n_samples * width <= _MAX_INDICATOR_BYTES:
        states = np.empty((n_nodes, n_samples), np.uint8)
        indicators = np.zeros((n_samples, width), np.uint8)

    start = 0
    for block in blocks:
        rows = slice(start, start + len(block))
        if is_binary:
            block_indicators = np.ascontiguousarray(block, np.uint8)
        else:
            block_states = np.ascontiguousarray(block.T, np.uint8)
            if states is None or indicators is None:
                block_indicators = np.zeros((len(block), width), np.uint8)
            else:
                states[:, rows] = block_states
                block_indicators = indicators[rows]
            _set_indicators(block_states, starts, block_indicators)
        _set_bits(block_indicators, start, bits)
        start = rows.stop

    weights = None if weights is None else np.array(weights, np.float64)
    pairs = count_pairs(bits, weights)
    return PackedData(n_states, starts, bits, weights, pairs, states, indicators, 1 / n_copies)


def unpack(data: PackedData) -> np.ndarray:
    """Return the rows of unweighted data; one copy of each, if there are several."""
    as_bytes = np.ascontiguousarray(data.bits.T, "<u8").view(np.uint8)
    indicators = np.unpackbits(as_bytes, axis=1, count=int(data.n_rows), bitorder="little")
    n_copies = round(1 / data.scale)
    indicators = indicators[:, ::n_copies]
    states = np.zeros((indicators.shape[1], len(data.n_states)), np.uint8)
    for column, node in enumerate(data.owners):
        states[indicators[column] == 1, node] = column - data.starts[node] + 1
    return states


@kernel
def _set_indicators(states: np.ndarray, starts: np.ndarray, indicators: np.ndarray) -> None:
    n_nodes, n_rows = states.shape
    column_of_ones = starts[-1]
    for first_row in range(0, n_rows, WORD_SIZE):  # a few rows at a time, which stay in the cache
        rows = indicators[first_row : first_row + WORD_SIZE]
        for node in range(n_nodes):
            node_states = states[node, first_row:]
            first_column = starts[node]
            for row in range(len(rows)):
                # A first state has no column. It ORs a 0 into a neighbour, which spares a branch.
                column = max(first_column + node_states[row] - 1, 0)
                rows[row, unsigned(column)] |= node_states[row] > 0
        for row in range(len(rows)):
            rows[row, column_of_ones] = 1


@kernel
def _set_bits(indicators: np.ndarray, first_row: int, bits: np.ndarray) -> None:
    column_of_ones = bits.shape[1] - 1
    for row in range(len(indicators)):
        word = unsigned((first_row + row) // WORD_SIZE)
        shift = np.uint64((first_row + row) % WORD_SIZE)
        for column in range(column_of_ones):
            bits[word, column] |= np.uint64(indicators[row, column]) << shift
        bits[word, column_of_ones] |= np.uint64(1) << shift
