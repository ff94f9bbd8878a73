"""Chi-square tests of a graph's edges."""

import numpy as np
from scipy.special import chdtrc

from skbn._network.arrays import Graph, edges_of, to_arrays
from skbn._network.learning.counts import PackedData, count_families


def edge_tables(data: PackedData, parents: np.ndarray) -> np.ndarray:
    """Return the weights of ``(edge, parent's state, child's state)``, edges as in ``edges_of``."""
    parent, child = edges_of(parents)
    both, parent_ones, child_ones = data.pairs[parent, child], data.ones[parent], data.ones[child]
    cells = [
        data.total - parent_ones - child_ones + both,
        child_ones - both,
        parent_ones - both,
        both,
    ]
    return np.maximum(cells, 0).T.reshape(-1, 2, 2)


def association(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the correlation, Yates' chi-square and degrees of freedom of 2 x 2 tables.

    A table with an empty row or column says nothing, and has zero for all three.
    """
    a, b, c, d = tables.reshape(-1, 4).T
    total, excess = a + b + c + d, a * d - b * c
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    informative = margins > 0
    margins[~informative] = np.inf
    statistic = total * np.maximum(np.abs(excess) - total / 2, 0) ** 2 / margins
    return excess / np.sqrt(margins), statistic, informative


def prune_marginally(data: PackedData, graph: Graph, required: Graph, alpha: float) -> Graph:
    """Drop the edges whose two ends may be independent."""
    _, statistic, _ = association(edge_tables(data, to_arrays(graph, np.full(len(graph), 2))[0]))
    dependent = iter((chdtrc(1, statistic) < alpha).tolist())
    return [
        tuple([parent for parent in parents if next(dependent) or parent in kept])
        for parents, kept in zip(graph, required, strict=True)
    ]


def prune_conditionally(data: PackedData, graph: Graph, required: Graph, alpha: float) -> Graph:
    """Drop the edges whose ends may be independent given the child's other parents.

    A child loses one parent a round, so that two parents that say the same do not both go.
    """
    graph = list(graph)
    changed = True
    while changed:
        changed = False
        parents, offsets = to_arrays(graph, np.full(len(graph), 2))
        offsets //= 2
        counts = count_families(data, parents, offsets)
        for child, family in enumerate(graph):
            table = counts[offsets[child] : offsets[child + 1]]
            p_values = {
                parent: _conditional_p_value(table, slot)
                for slot, parent in enumerate(family)
                if parent not in required[child]
            }
            if p_values and max(p_values.values()) >= alpha:
                weakest = max(p_values, key=p_values.__getitem__)
                graph[child] = tuple(parent for parent in family if parent != weakest)
                changed = True
    return graph


def _conditional_p_value(table: np.ndarray, slot: int) -> float:
    strata = table.reshape(-1, 2, 1 << slot, 2).transpose(0, 2, 1, 3)
    _, statistic, informative = association(strata)
    return float(chdtrc(max(informative.sum(), 1), statistic.sum()))
