"""Sum up a dense or sparse column of numbers by its distinct values, ready to be cut."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skbn._validation import Matrix


class Numbers(NamedTuple):
    """The observed values of a column."""

    distinct: np.ndarray  # (n_distinct,) rising
    weights: np.ndarray  # (n_distinct,) of the rows with each
    rows: np.ndarray  # the rows that are listed one by one
    ranks: np.ndarray  # for each of those rows, an index into ``distinct``
    rank_of_zeros: int | None  # likewise for the rows that a sparse column does not list


def observed_numbers(matrix: Matrix, weights: np.ndarray) -> Iterator[Numbers]:
    """Yield each column without its gaps. The zeros of a sparse column are not spelled out."""
    n_rows = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        for values in matrix.T:
            yield _summarise(np.arange(n_rows), values, weights, weight_of_zeros=None)
        return

    by_column = matrix.tocsc()
    total = weights.sum()
    for start, stop in pairwise(by_column.indptr):
        rows = by_column.indices[start:stop].astype(np.int64)
        weight_of_zeros = max(total - weights[rows].sum(), 0) if len(rows) < n_rows else None
        yield _summarise(rows, by_column.data[start:stop], weights, weight_of_zeros)


def _summarise(
    rows: np.ndarray, values: np.ndarray, weights: np.ndarray, weight_of_zeros: float | None
) -> Numbers:
    is_observed = ~np.isnan(values)
    rows = rows[is_observed]
    values = values[is_observed].astype(np.float64)
    value_weights = weights[rows]
    if weight_of_zeros is not None:  # one more value stands for all the zeros
        values = np.append(values, 0)
        value_weights = np.append(value_weights, weight_of_zeros)

    distinct, ranks = np.unique(values, return_inverse=True)
    rank_of_zeros = None if weight_of_zeros is None else ranks[-1]
    return Numbers(
        distinct, np.bincount(ranks, value_weights), rows, ranks[: len(rows)], rank_of_zeros
    )
