"""How strongly the two ends of each edge go together, from the counts of the child's table."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from skbn._jit import kernel, subkernel
from skbn._network.arrays import Network

_CHI2, _DEGREES_OF_FREEDOM, _CRAMERS_V, _CORRELATION, _SUPPORT = range(5)  # as in Association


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

    With ``conditional``, each configuration of the child's other parents (a *stratum*) is measured
    apart and the results are summed, which has a meaning only for the chi-square test.
    """
    n_states, parents, offsets, counts = counted
    n_edges = np.count_nonzero(parents >= 0)
    measures = np.zeros((n_edges, len(Association._fields)))
    _measure_edges(n_states, parents, offsets, counts[0], conditional, measures)
    return Association(*measures.T)


def associate_table(counts: np.ndarray) -> Association:
    """Measure one contingency table. Each field is then a single number."""
    measures = np.zeros(len(Association._fields))
    _add_measures(counts, measures)
    return Association(*measures)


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
        table = counts[offsets[child] : offsets[child + 1]]
        n_child_states = n_states[child]
        n_configurations = len(table) // n_child_states
        stride = 1
        for parent in parents[child]:
            if parent < 0:
                break
            # A contingency table of the parent by the child for each stratum, one below another.
            n_parent_states = n_states[parent]
            n_strata = n_configurations // n_parent_states if conditional else 1
            strata = np.zeros((n_strata * n_parent_states, n_child_states))
            for configuration in range(n_configurations):
                earlier_parents = configuration % stride
                parent_state = configuration // stride % n_parent_states
                later_parents = configuration // (stride * n_parent_states)
                stratum = earlier_parents + stride * later_parents if conditional else 0
                row = stratum * n_parent_states + parent_state
                for state in range(n_child_states):
                    strata[row, state] += table[configuration * n_child_states + state]

            for start in range(0, len(strata), n_parent_states):
                _add_measures(strata[start : start + n_parent_states], measures[edge])
            stride *= n_parent_states
            edge += 1


@kernel
def _add_measures(table: np.ndarray, measures: np.ndarray) -> None:
    """Add the fields of ``Association`` for one contingency table.

    States that never occur are left out. If two by two remain, chi-square has Yates' correction.
    """
    n_rows, n_columns = table.shape
    row_sums, column_sums = np.zeros(n_rows), np.zeros(n_columns)
    total = 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            row_sums[i] += table[i, j]
            column_sums[j] += table[i, j]
            total += table[i, j]
    measures[_SUPPORT] += table[-1, -1]
    row_freedom, row_spread = _spread(row_sums, total)
    column_freedom, column_spread = _spread(column_sums, total)
    if row_freedom < 1 or column_freedom < 1:
        return

    # Everything is a share of the total, so that no weight is too large or small to square.
    correction = 0.5 / total if row_freedom * column_freedom == 1 else 0.0
    plain_chi2 = corrected_chi2 = covariance = 0.0
    for i in range(n_rows):
        for j in range(n_columns):
            expected = (row_sums[i] / total) * (column_sums[j] / total)
            if expected > 0:
                excess = table[i, j] / total - expected
                corrected_excess = max(abs(excess) - correction, 0.0)
                plain_chi2 += excess * excess / expected
                corrected_chi2 += corrected_excess * corrected_excess / expected
                covariance += excess * i * j
    measures[_CHI2] += corrected_chi2 * total
    measures[_DEGREES_OF_FREEDOM] += row_freedom * column_freedom
    measures[_CRAMERS_V] += math.sqrt(plain_chi2 / min(row_freedom, column_freedom))
    measures[_CORRELATION] += covariance / (row_spread * column_spread)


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
