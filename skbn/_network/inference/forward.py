"""Walk down the network with many rows at once: draw nodes, and weigh or count their states.

The states come as ``columns``, of shape ``(n_nodes, n_rows)``. A block of rows then goes through
one node at a time, in loops that are vectorised.
"""

from typing import NamedTuple

import numpy as np

from skbn._jit import kernel, subkernel
from skbn._network.arrays import Network
from skbn._network.inference.stopping import stop_if_asked

_BLOCK_ROWS = 512
_CELLS_PER_CALL = 1 << 26  # Python must get control back often enough to notice Ctrl-C


class _Block(NamedTuple):
    """Each has an entry for each row of a block."""

    cells: np.ndarray
    has_gap: np.ndarray
    left: np.ndarray  # what is left of a uniform number after the chances of the states so far
    bits: np.ndarray  # uint64, and so half as long
    halves: np.ndarray  # the same memory as int32


def draw_forward(
    network: Network,
    columns: np.ndarray,
    order: np.ndarray,
    is_drawn: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw some nodes given their parents. ``order`` holds at least those, parents first."""
    order = order[is_drawn[order]]
    block, n_rows = _make_block(), columns.shape[1]
    step = _CELLS_PER_CALL // (len(order) + 1)
    for top in range(0, n_rows, step):
        stop_if_asked()
        position = int(rng.integers(1 << 62))
        _draw_rows(network, order, position, top, min(top + step, n_rows), columns, block)


def sum_cells(
    network: Network, values: np.ndarray, columns: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """Sum, for each row, its cells of ``values``, which is shaped as the tables.

    Only the families of ``nodes`` count, and of them only those in which nothing is hidden.
    """
    sums = np.zeros(columns.shape[1])
    _sum_cells(network._replace(tables=values), nodes, columns, sums, _make_block())
    return sums


def count_cells(network: Network, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weight of the rows in each cell of the families in which they hide nothing."""
    counts = np.zeros(network.offsets[-1])
    _count_cells(network, columns, weights, counts, _make_block())
    return counts


def _make_block() -> _Block:
    bits = np.empty(_BLOCK_ROWS // 2, np.uint64)
    return _Block(
        cells=np.empty(_BLOCK_ROWS, np.uint32),
        has_gap=np.empty(_BLOCK_ROWS, bool),
        left=np.empty(_BLOCK_ROWS),
        bits=bits,
        halves=bits.view(np.int32),
    )


@kernel
def _draw_rows(
    network: Network,
    order: np.ndarray,
    position: int,
    start: int,
    stop: int,
    columns: np.ndarray,
    block: _Block,
) -> None:
    cells, left = block.cells, block.left
    for top in range(start, stop, _BLOCK_ROWS):
        n_rows = min(_BLOCK_ROWS, stop - top)
        for node in order:
            states = columns[node, top : top + n_rows]
            for r in range(n_rows):
                states[r] = 0
            _find_cells(network, node, columns, top, n_rows, block)
            _fill_uniforms(position, n_rows, block)
            position += n_rows
            for state in range(network.n_states[node] - 1):
                chances = network.tables[0, network.offsets[node] + state :]
                for r in range(n_rows):
                    left[r] -= chances[cells[r]]
                for r in range(n_rows):
                    states[r] += left[r] >= 0


@kernel
def _sum_cells(
    network: Network, nodes: np.ndarray, columns: np.ndarray, sums: np.ndarray, block: _Block
) -> None:
    row_step = 1 if len(network.tables) > 1 else 0
    for top in range(0, len(sums), _BLOCK_ROWS):
        own_sums = sums[top : top + _BLOCK_ROWS]
        for node in nodes:
            _find_cells(network, node, columns, top, len(own_sums), block)
            values = network.tables[top * row_step :, network.offsets[node] :]
            for r in range(len(own_sums)):
                if not block.has_gap[r]:
                    own_sums[r] += values[np.uint64(r * row_step), block.cells[r]]


@kernel
def _count_cells(
    network: Network, columns: np.ndarray, weights: np.ndarray, counts: np.ndarray, block: _Block
) -> None:
    for top in range(0, len(weights), _BLOCK_ROWS):
        n_rows = min(_BLOCK_ROWS, len(weights) - top)
        for node in range(len(columns)):
            _find_cells(network, node, columns, top, n_rows, block)
            for r in range(n_rows):
                if not block.has_gap[r]:
                    counts[network.offsets[node] + block.cells[r]] += weights[top + r]


@subkernel
def _find_cells(
    network: Network, node: int, columns: np.ndarray, top: int, n_rows: int, block: _Block
) -> None:
    """Find each row's cell within a node's table, and whether a member of the family is hidden."""
    cells, has_gap = block.cells, block.has_gap
    states = columns[node, top : top + n_rows]
    for r in range(n_rows):
        cells[r] = states[r]
        has_gap[r] = states[r] < 0
    stride = network.n_states[node]
    for parent in network.parents[node]:
        if parent < 0:
            break
        states = columns[parent, top : top + n_rows]
        for r in range(n_rows):
            cells[r] += states[r] * stride
            has_gap[r] |= states[r] < 0
        stride *= network.n_states[parent]


@subkernel
def _fill_uniforms(position: int, n_rows: int, block: _Block) -> None:
    """Make numbers between 0 and 1, two from each output of Steele, Lea and Flood's SplitMix64."""
    for i in range((n_rows + 1) // 2):
        bits = np.uint64(position + i) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        block.bits[i] = bits ^ (bits >> np.uint64(31))
    for r in range(n_rows):
        block.left[r] = (block.halves[r] + 0.5) / 2**32 + 0.5
