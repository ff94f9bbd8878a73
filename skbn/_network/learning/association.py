"""How strongly the two ends of each edge go together, from the counts of the child's table."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from skbn._jit import kernel, subkernel
from skbn._network.arrays import Network


class Association(NamedTuple):
    """A value for each edge, in the order of ``edges_of``."""

    chi2: np.ndarray
    degrees_of_freedom: np.ndarray
    cramers_v: np.ndarray
    correlation: np.ndarray  # of the states' numbers
    support: np.ndarray  # the count with both ends in their last state

    @property
    def p_value(self) -> np.ndarray:
        return chdtrc(np.maximum(self.degrees_of_freedom, 1), self.chi2)


def associate(counted: Network, conditional: bool = False) -> Association:
    """Measure each edge of a network whose tables hold counts.

    With ``conditional``, each configuration of the child's other parents is measured apart and
    the results are summed, which has a meaning only for the chi-square test.
    """
    measures = np.zeros((np.count_nonzero(counted.parents >= 0), len(Association._fields)))
    n_states, parents, offsets, counts = counted
    _measure_edges(n_states, parents, offsets, counts[0], conditional, measures)
    return Association(*measures.T)


@kernel
def _measure_edges(
    n_states: np.ndarray,
    parents: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
    conditional: bool,
    measures: np.ndarray,
) -> None:
    edge = 0
    for child in range(len(parents)):
        n_child = n_states[child]
        n_configurations = (offsets[child + 1] - offsets[child]) // n_child
        stride = 1
        for parent in parents[child]:
            if parent < 0:
                break
            n_parent = n_states[parent]
            n_strata = n_configurations // n_parent if conditional else 1
            strata = np.zeros((n_strata * n_parent, n_child))
            for configuration in range(n_configurations):
                others = configuration % stride + configuration // (stride * n_parent) * stride
                row = others % n_strata * n_parent + configuration // stride % n_parent
                for state in range(n_child):
                    strata[row, state] += counts[offsets[child] + configuration * n_child + state]
            for start in range(0, len(strata), n_parent):
                _add_measures(strata[start : start + n_parent], measures[edge])
            stride *= n_parent
            edge += 1


@kernel
def _add_measures(table: np.ndarray, measures: np.ndarray) -> None:
    """Add the fields of ``Association`` for one contingency table.

    States that never occur are left out. If two by two remain, chi-square has Yates' correction.
    """
    n_rows, n_columns = table.shape
    row_sums, column_sums, total = np.zeros(n_rows), np.zeros(n_columns), 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            row_sums[i] += table[i, j]
            column_sums[j] += table[i, j]
            total += table[i, j]
    measures[4] += table[-1, -1]
    row_freedom, row_spread = _spread(row_sums, total)
    column_freedom, column_spread = _spread(column_sums, total)
    if row_freedom < 1 or column_freedom < 1:
        return

    # Everything is a share of the total, so that no weight is too large or small to square.
    correction = 0.5 / total if row_freedom * column_freedom == 1 else 0.0
    plain = corrected = covariance = 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            expected = (row_sums[i] / total) * (column_sums[j] / total)
            if expected > 0:
                excess = table[i, j] / total - expected
                beyond = max(abs(excess) - correction, 0.0)
                plain += excess * excess / expected
                corrected += beyond * beyond / expected
                covariance += excess * i * j
    measures[0] += corrected * total
    measures[1] += row_freedom * column_freedom
    measures[2] += math.sqrt(plain / min(row_freedom, column_freedom))
    measures[3] += covariance / (row_spread * column_spread)


@subkernel
def _spread(sums: np.ndarray, total: float) -> tuple[int, float]:
    """Return one less than the number of states that occur, and their standard deviation."""
    freedom, mean, variance = -1, 0.0, 0.0
    for state in range(len(sums)):
        freedom += sums[state] > 0
        mean += state * sums[state] / total
    for state in range(len(sums)):
        variance += (state - mean) * (state - mean) * sums[state] / total
    return freedom, math.sqrt(variance)
