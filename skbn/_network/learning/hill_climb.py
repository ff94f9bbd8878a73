"""Greedy search over graphs by adding, deleting and reversing one edge at a time."""

from copy import copy
from typing import Any

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import Graph
from skbn._network.learning.problem import Problem


class Walk:
    """A graph under search, with the gain of every move from it."""

    def __init__(self, problem: Problem, start: Graph | None = None) -> None:
        n_nodes = problem.n_nodes
        self.problem = problem
        self.graph = list(start or problem.required)
        self.scores = [0.0] * n_nodes
        self.clock = 0
        self.taboo_until = np.zeros((n_nodes, n_nodes), np.int32)
        self._parents = np.full((n_nodes, problem.max_parents + 1), -1, np.int32)
        self._gains = np.empty((n_nodes, n_nodes))  # (child, parent)
        # The most that a child can gain by adding or deleting, so most rows of gains go unread.
        self._bounds = np.full(n_nodes, np.inf)
        # Each node's ancestors and itself as a set of bits, and whose parents have changed since.
        self._ancestors = np.zeros((n_nodes, n_nodes // 64 + 1), np.int64)
        self._changed = np.ones(n_nodes, bool)
        for child, parents in enumerate(self.graph):
            self.scores[child], self._gains[child] = problem.family(child, parents)
            if parents:
                self._parents[child, : len(parents)] = parents

    def best_move(self) -> tuple[float, int, int, bool]:
        """Return the gain, parent and child of the best move, and whether it is a reversal."""
        return _best_move(
            self._parents,
            self._ancestors,
            self._changed,
            self._gains,
            self._bounds,
            self.problem.optional,
            self.taboo_until,
            self.clock,
            self.problem.tolerance,
        )

    def move(self, parent: int, child: int, reverse: bool) -> None:
        """Add the edge if it is absent; otherwise delete it, or turn it round."""
        self.set_parents(child, tuple(sorted({parent}.symmetric_difference(self.graph[child]))))
        if reverse:
            self.move(child, parent, False)

    def set_parents(self, child: int, parents: tuple[int, ...]) -> None:
        self._changed[child] = True
        self.graph[child] = parents
        self._parents[child, : len(parents) + 1] = (*parents, -1)
        self.scores[child], self._gains[child] = self.problem.family(child, parents)

    def climb(self) -> None:
        """Take the best move until none gains."""
        scores = self.scores
        while True:
            gain, parent, child, reverse = self.best_move()
            if gain <= self.problem.tolerance:
                return
            before = scores[parent] + scores[child]
            self.move(parent, child, reverse)
            # A gain may be rounding error. The scores themselves cannot rise in a circle.
            if not scores[parent] + scores[child] > before:
                return


def hill_climb(problem: Problem) -> Graph:
    """Climb from the required edges to a local optimum."""
    walk = Walk(problem)
    walk.climb()
    return walk.graph


def climb_twice(problem: Problem, n_targets: int) -> Graph:
    """Also climb from a naive Bayes graph, and return the better result.

    That graph has edges only from the last nodes, the targets, to the others. A plain climb joins
    like features to each other first, and may then find no way to join them to the targets.
    """
    naive = copy(problem)
    naive.optional = np.zeros_like(problem.optional)
    from_targets = np.s_[:-n_targets, -n_targets:]
    naive.optional[from_targets] = problem.optional[from_targets]
    walk = Walk(problem, start=hill_climb(naive))
    walk.climb()
    plain = hill_climb(problem)
    is_better = problem.score(walk.graph) > problem.score(plain) + problem.tolerance
    return walk.graph if is_better else plain


@kernel
def _best_move(
    parents: np.ndarray,
    ancestors: np.ndarray,
    changed: np.ndarray,
    gains: np.ndarray,
    bounds: np.ndarray,
    optional: np.ndarray,
    taboo_until: np.ndarray,
    clock: int,
    tolerance: float,
) -> tuple[float, int, int, bool]:
    """Find the best legal move. Each row of ``parents`` ends at its first -1.

    Children are taken last to first: a tie goes to the edge that points at a label.
    """
    _update_ancestors(parents, ancestors, changed, bounds)

    def reaches(start: Any, end: Any) -> bool:
        return bool(ancestors[end, start >> 6] >> (int(start) & 63) & 1)

    best, best_parent, best_child, best_reverses = -np.inf, -1, -1, False
    for child in range(len(parents) - 1, -1, -1):
        if bounds[child] > best + tolerance:
            bound, waiting = -np.inf, False
            for parent in range(len(parents)):
                gain = gains[child, parent]
                if gain > bound and optional[child, parent] and not reaches(child, parent):
                    if taboo_until[child, parent] > clock:
                        waiting = True
                        continue
                    bound = gain
                    if gain > best + tolerance:
                        best, best_parent, best_child, best_reverses = gain, parent, child, False
            bounds[child] = np.inf if waiting else bound
        for slot in range(parents.shape[1]):
            parent = int(parents[child, slot])
            if parent < 0:
                break
            gain = gains[child, parent] + gains[parent, child]
            if not gain > best + tolerance or taboo_until[child, parent] > clock:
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


@kernel
def _update_ancestors(
    parents: np.ndarray, ancestors: np.ndarray, changed: np.ndarray, bounds: np.ndarray
) -> None:
    """Work out anew the ancestors of the changed nodes and their descendants, and no others.

    A node that changed has new gains, and one that lost a descendant may take it as a parent, so
    the bounds of both are lifted.
    """
    n_nodes, n_words = ancestors.shape
    stale = np.zeros(n_nodes, np.int64)
    for node in range(n_nodes):
        if changed[node]:
            changed[node], stale[node], bounds[node] = False, 1, np.inf
            for other in range(n_nodes):
                stale[other] |= ancestors[other, node >> 6] >> (node & 63) & 1

    # A depth-first search reaches each stale node after its parents.
    stack, next_slot = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    fresh, lost = np.zeros(n_words, np.int64), np.zeros(n_words, np.int64)
    for start in range(n_nodes):
        stack[0] = start
        depth = stale[start]
        while depth > 0:
            node = stack[depth - 1]
            parent = parents[node, next_slot[node]]
            if parent >= 0:
                next_slot[node] += 1
                if stale[parent]:
                    stack[depth] = parent
                    depth += 1
                continue
            fresh[node >> 6] = 1 << (node & 63)
            for slot in range(next_slot[node]):
                parent = parents[node, slot]
                for word in range(n_words):
                    fresh[word] |= ancestors[parent, word]
            for word in range(n_words):
                lost[word] |= ancestors[node, word] & ~fresh[word]
                ancestors[node, word], fresh[word] = fresh[word], 0
            stale[node] = 0
            depth -= 1

    for node in range(n_nodes):
        if lost[node >> 6] >> (node & 63) & 1:
            bounds[node] = np.inf
