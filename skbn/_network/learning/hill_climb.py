"""Greedy search over graphs by adding, deleting and reversing one edge at a time."""

from typing import Any

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import Graph
from skbn._network.learning.problem import Problem

# Equivalent graphs tie but for rounding, which must not decide between them.
TOLERANCE = 1e-7


class Walk:
    """A graph under search, with the gain of every move from it."""

    def __init__(self, problem: Problem) -> None:
        n_nodes = problem.n_nodes
        self.problem = problem
        self.graph: list[tuple[int, ...]] = [()] * n_nodes
        self.scores = [0.0] * n_nodes
        self.clock = 0
        self.taboo_until = np.zeros((n_nodes, n_nodes), np.int32)
        self._parents = np.full((n_nodes, problem.max_parents + 1), -1, np.int32)
        self._gains = np.empty((n_nodes, n_nodes))
        self._bounds = np.full(n_nodes, np.inf)
        for child, parents in enumerate(problem.required):
            self.set_parents(child, parents)

    def best_move(self) -> tuple[float, int, int, bool]:
        """Return the gain, parent and child of the best move, and whether it is a reversal."""
        return _best_move(
            self._parents,
            self._gains,
            self._bounds,
            self.problem.optional,
            self.taboo_until,
            self.clock,
        )

    def move(self, parent: int, child: int, reverse: bool) -> None:
        """Add the edge if it is absent; otherwise delete it, or turn it round."""
        self.set_parents(child, tuple(sorted({parent}.symmetric_difference(self.graph[child]))))
        if reverse:
            self.move(child, parent, False)

    def set_parents(self, child: int, parents: tuple[int, ...]) -> None:
        if not set(parents).issuperset(self.graph[child]):
            self._bounds.fill(np.inf)  # edges that closed a cycle may be legal again
        self._bounds[child] = np.inf
        self.graph[child] = parents
        self._parents[child, : len(parents) + 1] = (*parents, -1)
        self.scores[child], self._gains[child] = self.problem.family(child, parents)

    def climb(self) -> None:
        """Take the best move until none gains."""
        while (best := self.best_move())[0] > TOLERANCE:
            self.move(*best[1:])


def hill_climb(problem: Problem) -> Graph:
    """Climb from the required edges to a local optimum."""
    walk = Walk(problem)
    walk.climb()
    return walk.graph


@kernel
def _ancestors(parents: np.ndarray) -> np.ndarray:
    """Return each node's ancestors and itself as a bit set, by depth-first search."""
    n_nodes = len(parents)
    ancestors = np.zeros((n_nodes, n_nodes // 32 + 1), np.int64)
    next_slot = np.zeros(n_nodes, np.int64)
    stack = np.zeros(n_nodes, np.int64)
    for start in range(n_nodes):
        stack[0], depth = start, 0
        while depth >= 0:
            node = stack[depth]
            parent = parents[node, next_slot[node]]
            if parent < 0:
                ancestors[node, node >> 5] |= 1 << (node & 31)
                depth -= 1
            elif parents[parent, next_slot[parent]] >= 0:
                depth += 1
                stack[depth] = parent
            else:
                for word in range(ancestors.shape[1]):
                    ancestors[node, word] |= ancestors[parent, word]
                ancestors[node, parent >> 5] |= 1 << (int(parent) & 31)
                next_slot[node] += 1
    return ancestors


@kernel
def _best_move(
    parents: np.ndarray,
    gains: np.ndarray,
    bounds: np.ndarray,
    optional: np.ndarray,
    taboo_until: np.ndarray,
    clock: int,
) -> tuple[float, int, int, bool]:
    """Find the best legal move. Each row of ``parents`` ends at its first -1.

    ``bounds`` caps what a child can gain by adding or deleting, so most rows of ``gains``
    go unread. Children are taken last to first: a tie goes to the edge that points at a label.
    """
    ancestors = _ancestors(parents)

    def reaches(start: Any, end: Any) -> bool:
        return bool(ancestors[end, start >> 5] >> (int(start) & 31) & 1)

    best, best_parent, best_child, best_reverses = -np.inf, -1, -1, False
    for child in range(len(parents) - 1, -1, -1):
        if bounds[child] > best + TOLERANCE:
            bound, waiting = -np.inf, False
            for parent in range(len(parents)):
                gain = gains[child, parent]
                if gain > bound and optional[child, parent] and not reaches(child, parent):
                    if taboo_until[child, parent] > clock:
                        waiting = True
                        continue
                    bound = gain
                    if gain > best + TOLERANCE:
                        best, best_parent, best_child, best_reverses = gain, parent, child, False
            bounds[child] = np.inf if waiting else bound
        for slot in range(parents.shape[1]):
            parent = int(parents[child, slot])
            if parent < 0:
                break
            gain = gains[child, parent] + gains[parent, child]
            if gain <= best + TOLERANCE or taboo_until[child, parent] > clock:
                continue
            legal = optional[child, parent] and optional[parent, child]
            for other_slot in range(parents.shape[1]):
                other = parents[child, other_slot]
                if other < 0:
                    break
                legal = legal and (other == parent or not reaches(parent, other))
            if legal:
                best, best_parent, best_child, best_reverses = gain, parent, child, True
    return best, best_parent, best_child, best_reverses
