"""Conditional probability tables from counts."""

import numpy as np

from skbn._network.learning.counts import PackedData, count_families


def frequencies(ones: np.ndarray, total: float, smoothing: float) -> np.ndarray:
    """Return how often each node is 1; with any smoothing, strictly between never and always."""
    prior = min(smoothing, 1.0)
    return (ones + prior / 2) / (total + prior)


def fit_tables(
    data: PackedData, parents: np.ndarray, offsets: np.ndarray, smoothing: float
) -> np.ndarray:
    """Return P(node = 1 | configuration), shrunk towards the node's own frequency.

    A configuration that never occurs gets that frequency, with or without smoothing.
    """
    zeros, ones = count_families(data, parents, offsets).T
    tables = np.repeat(frequencies(data.ones, data.total, smoothing), np.diff(offsets))
    totals = zeros + ones + smoothing
    return np.divide(ones + smoothing * tables, totals, out=tables, where=totals > 0)
