"""Count the rows in each cell of a family's table. A family is a node and its parents.

The data is held as *indicators*: columns of 0 and 1 that say whether a row is in some state. A
node with K states has one for each state but the first, so a 0/1 column stays as it is. A last
column of ones makes a total a count like any other.

The kernels call each other, so they share a file: numba's cache misses edits to other files.
"""

from typing import Any, NamedTuple

import numpy as np

from skbn._jit import kernel, popcount, subkernel, unsigned

WORD_SIZE = 64
_ROWS_PER_PASS = 1 << 15  # few enough for 16-bit counters
_WORDS_IN_CACHE = 1 << 17
_MIN_WORDS_PER_CALL = 32
_ROUNDING = 1e-13  # of the total: what subtracting real weights may leave in an empty cell


class PackedData(NamedTuple):
    """Rows without gaps, in the forms that count fastest."""

    n_states: np.ndarray  # (n_nodes,) int64
    starts: np.ndarray  # (n_nodes + 1,) int64, each node's first indicator column
    bits: np.ndarray  # (n_words, n_columns) uint64, the indicators with 64 rows to a word
    weights: np.ndarray | None  # (n_samples,) float64, or None if all rows weigh the same
    pairs: np.ndarray  # (n_columns, n_columns) float64, the count of rows where both are 1
    # For large families, which are counted row by row. None if the data is binary or very large.
    states: np.ndarray | None  # (n_nodes, n_samples) uint8
    indicators: np.ndarray | None  # (n_samples, n_columns and padding) uint8
    scale: float  # what a count of 1 stands for; under 1 if the rows are copies of each other

    @property
    def arrays(self) -> tuple[Any, Any, Any, Any, Any, Any]:
        """The first arguments of the kernels that count.

        They are passed one by one, as numba then leaves out the code for those that are None.
        """
        return self.starts, self.bits, self.weights, self.pairs, self.states, self.indicators

    @property
    def n_rows(self) -> float:
        """The number of rows, or their weight, with copies counted in full."""
        return float(self.pairs[-1, -1])

    @property
    def total(self) -> float:
        """The size of the sample that the rows stand for."""
        return self.n_rows * self.scale

    @property
    def owners(self) -> np.ndarray:
        """The node of each indicator column."""
        return np.arange(len(self.n_states)).repeat(self.n_states - 1)

    @property
    def varies(self) -> np.ndarray:
        """Whether each node takes more than one state."""
        n_ones = self.pairs[-1, :-1]
        indicator_varies = (n_ones > 0) & (n_ones < self.n_rows)
        varies = np.zeros(len(self.n_states), bool)
        varies[self.owners[indicator_varies]] = True
        return varies


def count_pairs(bits: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return, for every two columns, the count of the rows where both are 1."""
    n_words, n_columns = bits.shape
    pairs = np.zeros((n_columns, n_columns))
    step = max(_WORDS_IN_CACHE // n_columns, _MIN_WORDS_PER_CALL)
    for start in range(0, n_words, step):
        own_weights = None if weights is None else weights[start * WORD_SIZE :]
        _add_pairs(bits[start : start + step], own_weights, pairs)
    return pairs


def count_families(data: PackedData, parents: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the weight of the rows in each cell of a network's tables."""
    counts = np.empty((offsets[-1], 1))
    _count_families(*data.arrays, parents, offsets, counts)
    return counts[:, 0] * data.scale


@kernel
def count_family(
    starts: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray | None,
    pairs: np.ndarray,
    states: np.ndarray | None,
    indicators: np.ndarray | None,
    members: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Count the rows that are in each cell of the members' table and have a 1 in each column.

    The first member's state varies fastest along the cells. ``cells`` has either all the columns,
    which tells how every other node would split the table, or only the last, the table itself.
    """
    n_cells, n_columns = cells.shape
    for cell in range(n_cells):
        for column in range(n_columns):
            cells[cell, column] = 0
    if states is not None and indicators is not None:
        # Measured costs of 64 rows. Words get dearer with every cell, and rows do not.
        cost_by_word = n_cells * (n_columns + 8)
        cost_by_row = 5 * n_columns + 400
        if weights is not None or cost_by_row < cost_by_word:
            _count_by_row(starts, states, indicators, weights, members, cells)
            return
    _count_by_word(starts, bits, weights, pairs, members, cells)
    _isolate_first_states(starts, members, _ROUNDING * pairs[-1, -1], cells)


@kernel
def _count_by_word(
    starts: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray | None,
    pairs: np.ndarray,
    members: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Count 64 rows at a time, with "any state" in the place of each member's first state.

    A cell is then the overlap of a few indicators, which in sparse data is mostly empty.
    """
    n_cells, n_columns = cells.shape
    first_column = len(pairs) - n_columns
    wider = np.zeros(n_cells, np.int64)
    indicator = np.zeros(n_cells, np.int64)
    _describe_cells(starts, members, wider, indicator)

    # A cell of one indicator has been counted among the pairs, so one member needs no words.
    n_words = len(bits) if len(members) > 1 else 0
    masks = np.zeros(n_cells, np.uint64)  # the rows of a word that are in each cell
    integer_counts = np.zeros((n_cells, n_columns), np.int64)  # these add faster than floats
    for word in range(n_words):
        masks[0] = bits[word, -1]
        for cell in range(1, n_cells):
            mask = masks[wider[cell]] & bits[word, indicator[cell]]
            masks[cell] = mask
            if mask == 0 or wider[cell] == 0:
                continue
            if weights is None:
                for i in range(n_columns):
                    column = unsigned(first_column + i)
                    integer_counts[cell, i] += popcount(mask & bits[word, column])
            else:
                columns = bits[word, first_column:]
                _add_weights(mask, columns, weights[word * WORD_SIZE :], cells[cell])

    for cell in range(n_cells):
        for i in range(n_columns):
            if wider[cell] == 0:
                cells[cell, i] = pairs[indicator[cell], unsigned(first_column + i)]
            else:
                cells[cell, i] += integer_counts[cell, i]


@subkernel
def _describe_cells(
    starts: np.ndarray, members: np.ndarray, wider: np.ndarray, indicator: np.ndarray
) -> None:
    """Describe each cell as the rows of an earlier, wider cell that also have one indicator.

    For the binary members a and b, the cells are all rows, a, b, and a and b. So ``wider`` is
    0, 0, 0, 1, and ``indicator`` is the column of ones, a, b, b.
    """
    indicator[0] = starts[-1]
    cell = 1
    for member in members:
        n_earlier = cell
        for column in range(starts[member], starts[member + 1]):
            for earlier in range(n_earlier):
                wider[cell] = earlier
                indicator[cell] = column
                cell += 1


@subkernel
def _isolate_first_states(
    starts: np.ndarray, members: np.ndarray, rounding: float, cells: np.ndarray
) -> None:
    """Turn each member's "any state" into its first state, by subtracting the others."""
    stride = 1
    for member in members:
        n_states = starts[member + 1] - starts[member] + 1
        for cell in range(len(cells)):
            state = cell // stride % n_states
            if state > 0:
                first = cell - state * stride
                for i in range(cells.shape[1]):
                    rest = cells[first, i] - cells[cell, i]
                    cells[first, i] = rest if rest > rounding else 0.0
        stride *= n_states


@kernel
def _count_by_row(
    starts: np.ndarray,
    states: np.ndarray,
    indicators: np.ndarray,
    weights: np.ndarray | None,
    members: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Find each row's cell, and add the row's indicators to it."""
    n_cells, n_columns = cells.shape
    n_samples, width = indicators.shape
    for start in range(0, n_samples, _ROWS_PER_PASS):
        n_rows = min(n_samples - start, _ROWS_PER_PASS)
        cell_of = np.zeros(n_rows, np.uint32)
        stride = 1
        for member in members:
            member_states = states[member, start:]
            for row in range(n_rows):
                cell_of[row] += np.uint32(stride) * member_states[row]
            stride *= starts[member + 1] - starts[member] + 1

        rows = indicators[start:]
        if n_columns == 1:
            for row in range(n_rows):
                cells[cell_of[row], 0] += 1.0 if weights is None else weights[start + row]
        elif weights is not None:
            for row in range(n_rows):
                cell, weight = cell_of[row], weights[start + row]
                for i in range(n_columns):
                    cells[cell, i] += weight * rows[row, i]
        else:
            integer_counts = np.zeros((n_cells, width), np.uint16)
            for row in range(n_rows):
                cell = cell_of[row]
                for i in range(width):
                    integer_counts[cell, i] += rows[row, i]
            for each in range(n_cells):
                for i in range(n_columns):
                    cells[each, i] += integer_counts[each, i]


@subkernel
def _add_weights(mask: Any, columns: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    """Add to each column's count the weights of the rows that it shares with the mask."""
    one = np.uint64(1)
    while mask:
        other_bits = mask & (mask - one)
        lowest_bit = mask ^ other_bits
        row = popcount(lowest_bit - one)  # the bits below it
        weight = weights[row]
        for i in range(len(columns)):
            counts[i] += weight if lowest_bit & columns[i] else 0.0
        mask = other_bits


@kernel
def _add_pairs(bits: np.ndarray, weights: np.ndarray | None, pairs: np.ndarray) -> None:
    """Count each column against itself and those before it, and mirror the result."""
    integer_counts = np.zeros(len(pairs), np.int64)
    for column in range(len(pairs)):
        for word in range(len(bits)):
            mask = bits[word, column]
            if mask == 0:
                continue
            if weights is None:
                for other in range(column + 1):
                    integer_counts[other] += popcount(mask & bits[word, other])
            else:
                others = bits[word, : column + 1]
                _add_weights(mask, others, weights[word * WORD_SIZE :], pairs[column])
        for other in range(column + 1):
            pairs[column, other] += integer_counts[other]
            pairs[other, column] = pairs[column, other]
            integer_counts[other] = 0


@kernel
def _count_families(
    starts: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray | None,
    pairs: np.ndarray,
    states: np.ndarray | None,
    indicators: np.ndarray | None,
    parents: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
) -> None:
    members = np.zeros(parents.shape[1] + 1, np.int64)
    for node in range(len(parents)):
        members[0] = node
        size = 1
        for parent in parents[node]:
            if parent >= 0:
                members[size] = parent
                size += 1
        table = counts[offsets[node] : offsets[node + 1]]
        count_family(starts, bits, weights, pairs, states, indicators, members[:size], table)
