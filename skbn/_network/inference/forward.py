"""Walk down the network with many rows at once: draw nodes, and weigh or count their states.

The states come as ``columns``, of shape ``(n_nodes, n_rows)``. A block of rows then goes through
one node at a time, in loops that are vectorised.
"""

from typing import NamedTuple

import numpy as np

from skbn._jit import kernel, subkernel, unsigned
from skbn._network.arrays import Network
from skbn._network.blocks import row_blocks
from skbn._network.inference.threads import stop_if_asked

_BLOCK_ROWS = 512
_CELLS_PER_CALL = 1 << 26  # Python must get control back often enough to notice Ctrl-C


class _Work(NamedTuple):
    """Memory that every block uses in turn, with an entry for each row."""

    cells: np.ndarray  # of the node in hand
    has_gap: np.ndarray  # in that node's family
    remainders: np.ndarray  # of a uniform number, less the chances of the states so far
    random_words: np.ndarray  # uint64, one for every two rows
    random_halves: np.ndarray  # the same memory as int32


def draw_forward(
    network: Network,
    columns: np.ndarray,
    order: np.ndarray,
    is_drawn: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw some nodes given their parents. ``order`` holds at least those, parents first."""
    order = order[is_drawn[order]]
    work = _make_work()
    for rows in row_blocks(columns.shape[1], len(order) + 1, max_cells=_CELLS_PER_CALL):
        stop_if_asked()
        seed = int(rng.integers(1 << 62))
        _draw_rows(network, order, seed, rows.start, rows.stop, columns, work)


def sum_cells(
    network: Network, values: np.ndarray, columns: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """Sum, for each row, its cells of ``values``, which is shaped as the tables.

    Only the families of ``nodes`` count, and of them only those in which nothing is hidden.
    """
    sums = np.zeros(columns.shape[1])
    _sum_cells(network._replace(tables=values), nodes, columns, sums, _make_work())
    return sums


def count_observed_cells(network: Network, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weight of the rows in each cell of the families in which they hide nothing."""
    counts = np.zeros(network.offsets[-1])
    _count_cells(network, columns, weights, counts, _make_work())
    return counts


def _make_work() -> _Work:
    random_words = np.empty(_BLOCK_ROWS // 2, np.uint64)
    return _Work(
        cells=np.empty(_BLOCK_ROWS, np.uint32),
        has_gap=np.empty(_BLOCK_ROWS, bool),
        remainders=np.empty(_BLOCK_ROWS),
        random_words=random_words,
        random_halves=random_words.view(np.int32),
    )


@kernel
def _draw_rows(
    network: Network,
    order: np.ndarray,
    seed: int,
    start: int,
    stop: int,
    columns: np.ndarray,
    work: _Work,
) -> None:
    """Give each node the state at which its running sum of chances passes a uniform number."""
    cells, remainders = work.cells, work.remainders
    for first_row in range(start, stop, _BLOCK_ROWS):
        n_rows = min(_BLOCK_ROWS, stop - first_row)
        for node in order:
            states = columns[node, first_row : first_row + n_rows]
            for r in range(n_rows):
                states[r] = 0
            _find_cells(network, node, columns, first_row, n_rows, work)
            _draw_uniforms(seed, n_rows, work)
            seed += n_rows
            for state in range(network.n_states[node] - 1):
                chances = network.tables[0, network.offsets[node] + state :]
                for r in range(n_rows):
                    remainders[r] -= chances[cells[r]]
                for r in range(n_rows):
                    states[r] += remainders[r] >= 0


@kernel
def _sum_cells(
    network: Network, nodes: np.ndarray, columns: np.ndarray, sums: np.ndarray, work: _Work
) -> None:
    row_step = 1 if len(network.tables) > 1 else 0  # 0 if all rows share their tables
    for first_row in range(0, len(sums), _BLOCK_ROWS):
        block_sums = sums[first_row : first_row + _BLOCK_ROWS]
        for node in nodes:
            _find_cells(network, node, columns, first_row, len(block_sums), work)
            values = network.tables[first_row * row_step :, network.offsets[node] :]
            for r in range(len(block_sums)):
                if not work.has_gap[r]:
                    block_sums[r] += values[unsigned(r * row_step), work.cells[r]]


@kernel
def _count_cells(
    network: Network, columns: np.ndarray, weights: np.ndarray, counts: np.ndarray, work: _Work
) -> None:
    for first_row in range(0, len(weights), _BLOCK_ROWS):
        n_rows = min(_BLOCK_ROWS, len(weights) - first_row)
        for node in range(len(columns)):
            _find_cells(network, node, columns, first_row, n_rows, work)
            for r in range(n_rows):
                if not work.has_gap[r]:
                    counts[network.offsets[node] + work.cells[r]] += weights[first_row + r]


@subkernel
def _find_cells(
    network: Network, node: int, columns: np.ndarray, first_row: int, n_rows: int, work: _Work
) -> None:
    """Find each row's cell within a node's table, and whether a member of the family is hidden."""
    cells, has_gap = work.cells, work.has_gap
    states = columns[node, first_row : first_row + n_rows]
    for r in range(n_rows):
        cells[r] = states[r]
        has_gap[r] = states[r] < 0
    stride = network.n_states[node]
    for parent in network.parents[node]:
        if parent < 0:
            break
        states = columns[parent, first_row : first_row + n_rows]
        for r in range(n_rows):
            cells[r] += states[r] * stride
            has_gap[r] |= states[r] < 0
        stride *= network.n_states[parent]


@subkernel
def _draw_uniforms(seed: int, n_rows: int, work: _Work) -> None:
    """Set the remainders to numbers between 0 and 1, two from each word of a random generator.

    That is Steele, Lea and Flood's SplitMix64, whose words are scrambled consecutive numbers.
    """
    for i in range((n_rows + 1) // 2):
        word = np.uint64(seed + i) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        work.random_words[i] = word ^ (word >> np.uint64(31))
    for r in range(n_rows):
        centred = (work.random_halves[r] + 0.5) / 2**32  # strictly between -0.5 and 0.5
        work.remainders[r] = centred + 0.5
