"""The Chow-Liu tree: the most likely graph in which no node has two parents."""

import numpy as np

from skbn._network.arrays import Graph
from skbn._network.learning.problem import Problem


def chow_liu(problem: Problem) -> Graph:
    """Grow a maximum spanning forest with Prim's algorithm, each tree from its first node.

    The score must be the log-likelihood, under which an edge gains its mutual information
    whichever way it points.
    """
    graph: list[tuple[int, ...]] = [()] * problem.n_nodes
    outside = np.ones(problem.n_nodes, bool)  # not in the forest yet
    # For each of those, its best edge from a node in the forest. With no gain, it is a new root.
    best_gain = np.full(problem.n_nodes, problem.tolerance)
    best_parent = np.full(problem.n_nodes, -1)
    for _ in range(problem.n_nodes):
        node = int(best_gain.argmax())
        outside[node] = False
        best_gain[node] = -np.inf
        if best_parent[node] >= 0:
            graph[node] = (int(best_parent[node]),)
        _, gains = problem.family(node, ())
        closer = outside & problem.optional[node] & (gains > best_gain)
        best_gain[closer] = gains[closer]
        best_parent[closer] = node
    return graph
