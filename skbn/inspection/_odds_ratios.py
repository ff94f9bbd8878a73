"""Measure whether two nodes go together differently in two samples.

An odds ratio says how much one node's state changes the odds of the other's. Unlike a correlation,
it stays the same when a node merely becomes more common.
"""

import math

import numpy as np

from skbn._jit import kernel

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-3  # in rows


@kernel
def count_pair(
    states: np.ndarray, n_states: np.ndarray, a: int, b: int, sample_of_row: np.ndarray
) -> np.ndarray:
    """Count the rows by sample, state of node a and state of node b.

    ``states`` has the shape (n_nodes, n_rows). Rows in which a node is missing are left out.
    """
    counts = np.zeros((2, n_states[a], n_states[b]))
    for row in range(len(sample_of_row)):
        if states[a, row] >= 0 and states[b, row] >= 0:
            counts[sample_of_row[row], states[a, row], states[b, row]] += 1
    return counts


@kernel
def compare_odds_ratios(
    states: np.ndarray, n_states: np.ndarray, pairs: np.ndarray, sample_of_row: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's likelihood-ratio statistic, and its degrees of freedom.

    The statistic measures how far the counts are from those that equal odds ratios would give.
    """
    statistics = np.zeros(len(pairs))
    degrees_of_freedom = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        counts = count_pair(states, n_states, pairs[pair, 0], pairs[pair, 1], sample_of_row)
        expected = _fit_equal_odds_ratios(counts)
        for cell in np.ndindex(counts.shape):
            if counts[cell] > 0:
                statistics[pair] += 2 * counts[cell] * math.log(counts[cell] / expected[cell])
        degrees_of_freedom[pair] = _count_odds_ratios(counts)
    return statistics, degrees_of_freedom


def to_z_scores(statistics: np.ndarray, degrees_of_freedom: np.ndarray) -> np.ndarray:
    """Put chi-square statistics on one scale, by Wilson and Hilferty's cube root.

    Unlike p-values these never underflow, so the strongest differences keep their order.
    """
    nearly_normal = np.cbrt(statistics / degrees_of_freedom)
    variance = 2 / (9 * degrees_of_freedom)
    mean = 1 - variance
    return (nearly_normal - mean) / np.sqrt(variance)


@kernel
def _fit_equal_odds_ratios(counts: np.ndarray) -> np.ndarray:
    """Return the nearest counts that have the same odds ratios in both samples.

    This is iterative proportional fitting: starting from ones, scale the table in turn to the
    counts' sums over node b, over the samples, and over node a, until it matches all three.
    """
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
def _count_odds_ratios(counts: np.ndarray) -> int:
    """Count the odds ratios between the states that occur, and at least one."""
    occurs_a = np.zeros(counts.shape[1])
    occurs_b = np.zeros(counts.shape[2])
    for i in range(counts.shape[1]):
        for j in range(counts.shape[2]):
            if counts[0, i, j] + counts[1, i, j] > 0:
                occurs_a[i] = occurs_b[j] = 1
    n_odds_ratios = (occurs_a.sum() - 1) * (occurs_b.sum() - 1)
    return max(int(n_odds_ratios), 1)
