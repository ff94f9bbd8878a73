"""Drop the edges that a chi-square test does not support."""

import numpy as np

from skbn._network.arrays import Graph, Network, edges_of, to_arrays
from skbn._network.learning.association import associate
from skbn._network.learning.counts import PackedData, count_families


def count_network(data: PackedData, graph: Graph) -> Network:
    """Return a network with this graph whose tables hold the counts of their cells."""
    parents, offsets = to_arrays(graph, data.n_states)
    return Network(data.n_states, parents, offsets, count_families(data, parents, offsets)[None])


def prune(
    data: PackedData, graph: Graph, required: Graph, alpha: float, conditional: bool
) -> tuple[Graph, Network]:
    """Drop the edges whose ends may be independent, alone or given the child's other parents.

    In the conditional test a child loses one parent a round, so that two parents that say the
    same do not both go. Returns the graph that is left, and its ``count_network``.
    """
    graph = list(graph)
    while True:
        counted = count_network(data, graph)
        p_values = associate(counted, conditional).p_value
        doubtful = np.flatnonzero(p_values >= alpha)
        if len(doubtful) == 0:
            return graph, counted
        weakest_first = doubtful[np.argsort(-p_values[doubtful], kind="stable")]
        parents, children = edges_of(counted.parents)
        pruned_children = set()
        for edge in weakest_first:
            parent, child = int(parents[edge]), int(children[edge])
            must_wait = conditional and child in pruned_children
            if parent not in required[child] and not must_wait:
                graph[child] = tuple(other for other in graph[child] if other != parent)
                pruned_children.add(child)
        if not pruned_children:
            return graph, counted
