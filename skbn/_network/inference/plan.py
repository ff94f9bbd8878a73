"""Choose the order in which exact inference eliminates the hidden nodes."""

from typing import NamedTuple

import numpy as np

from skbn._jit import kernel

MAX_WIDTH = 24
MAX_ENTRIES = 1 << 25  # 256 MB of float64


class Plan(NamedTuple):
    """A tree of buckets, one for each hidden node in the order of elimination."""

    scopes: np.ndarray  # (n_buckets, MAX_WIDTH): the bucket's own node, then its neighbours
    widths: np.ndarray  # (n_buckets,) how much of each scope is used
    starts: np.ndarray  # (n_buckets + 1,) where each bucket's table starts

    @property
    def n_entries(self) -> int:
        """Table entries for one row of evidence; over ``MAX_ENTRIES`` if planning gave up."""
        return int(self.starts[-1])


def make_plan(parents: np.ndarray, hidden: np.ndarray, first_late: int = 0) -> Plan:
    """Plan by least fill-in. Nodes before ``first_late`` are eliminated before all the others."""
    nodes = np.flatnonzero(hidden)
    n = len(nodes)
    plan = Plan(*(np.zeros(shape, np.int64) for shape in [(n, MAX_WIDTH), n, n + 1]))
    _least_fill_in(parents, nodes, first_late, *plan)
    return plan


@kernel
def _least_fill_in(
    parents: np.ndarray,
    nodes: np.ndarray,
    first_late: int,
    scopes: np.ndarray,
    widths: np.ndarray,
    starts: np.ndarray,
) -> None:
    n = len(nodes)
    linked = _moral_graph(parents, nodes)
    near = np.zeros(n, np.int64)
    costs = np.zeros(n, np.int64)  # 0: out of date; -1: eliminated

    def find_near(i: int) -> int:
        degree = 0
        for j in range(n):
            if linked[i, j] and j != i and costs[j] >= 0:
                near[degree] = j
                degree += 1
        return degree

    for step in range(n):
        best = -1
        for i in range(n):
            if costs[i] == 0:
                degree, fill_in = find_near(i), 0
                for a in range(degree if degree < MAX_WIDTH else 0):
                    for b in range(a):
                        fill_in += 1 - linked[near[a], near[b]]
                rank = 2 * (nodes[i] >= first_late) + (degree >= MAX_WIDTH)
                costs[i] = 1 + degree + (fill_in << 16) + (rank << 32)
            if costs[i] > 0 and (best < 0 or costs[i] < costs[best]):
                best = i
        degree = find_near(best)
        if degree >= MAX_WIDTH:
            starts[n] = MAX_ENTRIES + 1
            break
        costs[best] = -1
        scopes[step, 0], widths[step] = nodes[best], degree + 1
        starts[step + 1] = starts[step] + (2 << degree)
        for a in range(degree):
            scopes[step, a + 1] = nodes[near[a]]
            costs[near[a]] = 0
            for b in range(degree):
                linked[near[a], near[b]] = 1


@kernel
def _moral_graph(parents: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Link the given nodes that share a family."""
    place = np.zeros(len(parents) + 1, np.int64)  # 1-based; the extra entry serves the padding
    for i in range(len(nodes)):
        place[nodes[i]] = i + 1
    linked = np.zeros((len(nodes), len(nodes)), np.int64)
    for node in range(len(parents)):
        for a in range(parents.shape[1]):
            for b in range(-1, a):
                i = place[parents[node, a]] - 1
                j = place[node if b < 0 else parents[node, b]] - 1
                if i >= 0 and j >= 0:
                    linked[i, j] = linked[j, i] = 1
    return linked
