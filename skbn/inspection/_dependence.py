"""Measure whether two nodes go together differently in two samples."""

import math

import numpy as np

from skbn._jit import kernel

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-3  # in rows


@kernel
def count_pair(
    a: np.ndarray, b: np.ndarray, n_a: int, n_b: int, sample_of_row: np.ndarray
) -> np.ndarray:
    """Return the counts by sample, state of a and state of b. Rows with a gap are left out."""
    counts = np.zeros((2, n_a, n_b))
    for row in range(len(sample_of_row)):
        if a[row] >= 0 and b[row] >= 0:
            counts[sample_of_row[row], a[row], b[row]] += 1
    return counts


@kernel
def compare_pairs(
    states: np.ndarray, n_states: np.ndarray, pairs: np.ndarray, sample_of_row: np.ndarray
) -> np.ndarray:
    """Return each pair's likelihood-ratio statistic for equal odds ratios, and its freedom.

    The hypothesis lets each node have its own frequencies in each sample, so a node that is merely
    more common in one sample does not count. ``states`` has a row for each node.
    """
    results = np.zeros((2, len(pairs)))
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        counts = count_pair(states[a], states[b], n_states[a], n_states[b], sample_of_row)
        expected = _fit_equal_odds_ratios(counts)
        for cell in np.ndindex(counts.shape):
            if counts[cell] > 0:
                results[0, pair] += 2 * counts[cell] * math.log(counts[cell] / expected[cell])
        results[1, pair] = _degrees_of_freedom(counts)
    return results


def to_z_scores(statistics: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Put chi-square statistics on one scale, by Wilson and Hilferty's cube root.

    Unlike p-values these never underflow, so the strongest differences keep their order.
    """
    variance = 2 / (9 * freedom)
    return (np.cbrt(statistics / freedom) - (1 - variance)) / np.sqrt(variance)


@kernel
def _fit_equal_odds_ratios(counts: np.ndarray) -> np.ndarray:
    """Match the table's three two-way margins by iterative proportional fitting."""
    expected = np.ones(counts.shape)
    for _ in range(_MAX_ITERATIONS):
        error = _match_margin(expected, counts)
        error += _match_margin(expected.transpose(1, 2, 0), counts.transpose(1, 2, 0))
        error += _match_margin(expected.transpose(2, 0, 1), counts.transpose(2, 0, 1))
        if error < _TOLERANCE:
            break
    return expected


@kernel
def _match_margin(expected: np.ndarray, counts: np.ndarray) -> float:
    """Scale ``expected`` to the counts' sums over the last axis. Returns how far off it was."""
    error = 0.0
    for i in range(counts.shape[0]):
        for j in range(counts.shape[1]):
            wanted = present = 0.0
            for k in range(counts.shape[2]):
                wanted += counts[i, j, k]
                present += expected[i, j, k]
            if present > 0:
                for k in range(counts.shape[2]):
                    expected[i, j, k] *= wanted / present
            error = max(error, abs(wanted - present))
    return error


@kernel
def _degrees_of_freedom(counts: np.ndarray) -> int:
    """Count the odds ratios between the states that occur, and at least one."""
    occurs_a, occurs_b = np.zeros(counts.shape[1]), np.zeros(counts.shape[2])
    for i in range(counts.shape[1]):
        for j in range(counts.shape[2]):
            if counts[0, i, j] + counts[1, i, j] > 0:
                occurs_a[i] = occurs_b[j] = 1
    return max(int((occurs_a.sum() - 1) * (occurs_b.sum() - 1)), 1)
