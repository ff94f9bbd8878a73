"""Greedy search over graphs by adding, deleting and reversing one edge at a time."""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from skbn._jit import inlined, kernel, subkernel
from skbn._network.arrays import Graph
from skbn._network.learning.problem import Problem


class _Arrays(NamedTuple):
    """What the kernels read of a walk. The square ones are indexed by child and parent."""

    parents: np.ndarray  # a row for each node, which ends at its first -1
    optional: np.ndarray  # whether the edge may be added and deleted
    gains: np.ndarray  # of adding the edge, or of deleting it if it is there
    taboo_until: np.ndarray  # the edge is left alone until the walk's clock reaches this
    bounds: np.ndarray  # (n_nodes,) the most that a child can gain, so most gains go unread
    ancestors: np.ndarray  # a row for each node: a set of bits for the node and its ancestors
    changed: np.ndarray  # (n_nodes,) whose parents have changed since ``ancestors`` was updated


class Walk:
    """A graph under search, with the gain of every move from it."""

    def __init__(self, problem: Problem, start: Graph | None = None) -> None:
        n_nodes = problem.n_nodes
        self.problem = problem
        self.graph = list(start or problem.required)
        self.scores = [0.0] * n_nodes
        self.clock = 0
        self.taboo_until = np.zeros((n_nodes, n_nodes), np.int32)
        self._arrays = arrays = _Arrays(
            parents=np.full((n_nodes, problem.max_parents + 1), -1),
            optional=problem.optional,
            gains=np.empty((n_nodes, n_nodes)),
            taboo_until=self.taboo_until,
            bounds=np.full(n_nodes, np.inf),
            ancestors=np.zeros((n_nodes, math.ceil(n_nodes / 64)), np.int64),
            changed=np.ones(n_nodes, bool),
        )
        self._fields = tuple(arrays)  # a plain tuple enters a kernel twice as fast
        for child, parents in enumerate(self.graph):
            self.scores[child], arrays.gains[child] = problem.family(child, parents)
            if parents:
                arrays.parents[child, : len(parents)] = parents

    def best_move(self) -> tuple[float, int, int, bool]:
        """Return the gain, parent and child of the best move, and whether it is a reversal."""
        return _best_move(self._fields, self.clock, self.problem.tolerance)

    def move(self, parent: int, child: int, reverse: bool) -> None:
        """Add the edge if it is absent; otherwise delete it, or turn it round."""
        toggled = set(self.graph[child]) ^ {parent}
        self.set_parents(child, tuple(sorted(toggled)))
        if reverse:
            self.move(child, parent, reverse=False)

    def set_parents(self, child: int, parents: tuple[int, ...]) -> None:
        self.graph[child] = parents
        self._arrays.changed[child] = True
        self._arrays.parents[child, : len(parents) + 1] = (*parents, -1)
        self.scores[child], self._arrays.gains[child] = self.problem.family(child, parents)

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
def _best_move(fields: tuple, clock: int, tolerance: float) -> tuple[float, int, int, bool]:
    """Find the best move that makes no cycle and is not taboo.

    Children are taken last to first: a tie goes to the edge that points at a label.
    """
    arrays = _Arrays(*fields)
    _update_ancestors(arrays)
    best, best_parent, best_child, best_reverses = -np.inf, -1, -1, False
    for child in range(len(arrays.parents) - 1, -1, -1):
        # Additions and deletions, which also bring the child's bound up to date.
        if arrays.bounds[child] > best + tolerance:
            bound = -np.inf
            has_taboo = False
            for parent in range(len(arrays.parents)):
                gain = arrays.gains[child, parent]
                if not (gain > bound and arrays.optional[child, parent]):
                    continue
                if _contains(arrays.ancestors[parent], child):  # the edge would close a cycle
                    continue
                if arrays.taboo_until[child, parent] > clock:
                    has_taboo = True
                    continue
                bound = gain
                if gain > best + tolerance:
                    best, best_parent, best_child, best_reverses = gain, parent, child, False
            arrays.bounds[child] = np.inf if has_taboo else bound

        # Reversals, which are a deletion and an addition.
        for parent in arrays.parents[child]:
            if parent < 0:
                break
            gain = arrays.gains[child, parent] + arrays.gains[parent, child]
            if gain > best + tolerance and _can_reverse(arrays, parent, child, clock):
                best, best_parent, best_child, best_reverses = gain, parent, child, True
    return best, best_parent, best_child, best_reverses


@subkernel
def _can_reverse(arrays: _Arrays, parent: int, child: int, clock: int) -> bool:
    """An edge can be turned round unless another path leads from the parent to the child."""
    if arrays.taboo_until[child, parent] > clock:
        return False
    for other in arrays.parents[child]:
        if other < 0:
            break
        if other != parent and _contains(arrays.ancestors[other], parent):
            return False
    return arrays.optional[child, parent] and arrays.optional[parent, child]


@kernel
def _update_ancestors(arrays: _Arrays) -> None:
    """Work out anew the ancestors of the changed nodes and their descendants, and no others.

    A node that changed has new gains, and one that lost a descendant may take it as a parent, so
    the bounds of both are lifted.
    """
    parents, ancestors = arrays.parents, arrays.ancestors
    n_nodes, n_words = ancestors.shape
    is_stale = np.zeros(n_nodes, np.int64)
    for node in range(n_nodes):
        if arrays.changed[node]:
            arrays.changed[node] = False
            arrays.bounds[node] = np.inf
            is_stale[node] = True
            for other in range(n_nodes):
                is_stale[other] |= _contains(ancestors[other], node)

    # A depth-first search reaches each stale node after its parents.
    stack = np.zeros(n_nodes, np.int64)
    n_parents_seen = np.zeros(n_nodes, np.int64)
    fresh = np.zeros(n_words, np.int64)  # the new ancestors of the node in hand
    lost = np.zeros(n_words, np.int64)  # the nodes that have lost a descendant
    for start in range(n_nodes):
        stack[0] = start
        depth = 1 if is_stale[start] else 0
        while depth > 0:
            node = stack[depth - 1]
            parent = parents[node, n_parents_seen[node]]
            if parent >= 0:
                n_parents_seen[node] += 1
                if is_stale[parent]:
                    stack[depth] = parent
                    depth += 1
                continue

            _add(fresh, node)
            for slot in range(n_parents_seen[node]):
                parent = parents[node, slot]
                for word in range(n_words):
                    fresh[word] |= ancestors[parent, word]
            for word in range(n_words):
                lost[word] |= ancestors[node, word] & ~fresh[word]
                ancestors[node, word] = fresh[word]
                fresh[word] = 0
            is_stale[node] = False
            depth -= 1

    for node in range(n_nodes):
        if _contains(lost, node):
            arrays.bounds[node] = np.inf


@inlined
def _contains(bit_set: np.ndarray, node: int) -> bool:
    """Look a node up in a set that has a bit for each node, 64 to a word."""
    word, bit = _place_in_set(node)
    return bit_set[word] & bit != 0


@subkernel
def _add(bit_set: np.ndarray, node: int) -> None:
    word, bit = _place_in_set(node)
    bit_set[word] |= bit


@inlined
def _place_in_set(node: int) -> tuple[int, int]:
    """Return word ``node // 64``, and a mask of bit ``node % 64``, without a slow division."""
    return node >> 6, 1 << (node & 63)
