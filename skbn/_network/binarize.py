"""Cut numeric columns in two, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np

from skbn._validation import Matrix, is_binary

_BLOCK_CELLS = 1 << 21


def row_blocks(n_rows: int, row_size: int, multiple: int = 1, at_least: int = 1) -> Iterator[slice]:
    """Split rows into ``at_least`` blocks of a few megabytes or less, in whole multiples."""
    step = -(-min(_BLOCK_CELLS // row_size + 1, -(-n_rows // at_least)) // multiple) * multiple
    return (slice(start, start + step) for start in range(0, n_rows, step))


def learn_cut_points(X: Matrix, weights: np.ndarray | None) -> np.ndarray:
    """Return 0.5 for each 0/1 column, and for any other the cut that best halves the rows."""
    if is_binary(X):
        return np.full(X.shape[1], 0.5)
    weights = np.ones(X.shape[0]) if weights is None else weights
    if isinstance(X, np.ndarray):
        return np.array([_halving_cut(column, weights) for column in X.T])
    columns, cuts, total = X.tocsc(), [], weights.sum()
    for start, stop in zip(columns.indptr[:-1], columns.indptr[1:], strict=True):
        stored = weights[columns.indices[start:stop]]
        of_zeros = total - stored.sum()
        values = np.append(columns.data[start:stop], 0)
        cuts.append(_halving_cut(values, np.append(stored, of_zeros * (of_zeros > 1e-12 * total))))
    return np.array(cuts)


def _halving_cut(column: np.ndarray, weights: np.ndarray) -> float:
    counted = weights > 0
    column, weights = column[counted].astype(np.float64), weights[counted]
    if is_binary(column):
        return 0.5
    values, which = np.unique(column, return_inverse=True)
    if len(values) == 1:
        return float(values[0])
    below = np.cumsum(np.bincount(which, weights))
    i = np.abs(2 * below[:-1] - below[-1]).argmin()
    middle = values[i] / 2 + values[i + 1] / 2
    return float(middle if middle < values[i + 1] else values[i])  # neighbouring floats have none
