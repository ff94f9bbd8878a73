"""The provably best graph, by an integer program over parent sets with cluster cuts.

Each node takes one parent set. A graph is acyclic if and only if every cluster of nodes has a
member with no parent inside it; those constraints are added as solutions break them.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future
from graphlib import CycleError
from threading import Thread
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, linprog, milp

from skbn._network.arrays import Graph, topological_order
from skbn._network.learning.parent_sets import check_size, undominated_sets
from skbn._network.learning.problem import Problem
from skbn._network.learning.tabu import tabu_search

_CLOSED_GAP = 1e-5  # the solver's own tolerances are near this
_SMALLEST_VIOLATION = 1e-3


def optimal_graph(problem: Problem, penalty: float, time_limit: float) -> tuple[Graph, float]:
    """Return the best graph found in time, and how much more any graph could score."""
    deadline = time.monotonic() + time_limit
    check_size(problem)
    start = tabu_search(problem, None, np.random.default_rng(0), deadline)
    families = []
    try:
        for child in range(problem.n_nodes):
            sets = undominated_sets(problem, child, penalty, deadline)
            families.append(dict(sets))
    except TimeoutError:  # scores are log probabilities, so the other nodes add at most 0
        return start, sum(max(scores.values()) for scores in families) - problem.score(start)
    program = _Program(families, start, problem.score(start), deadline)
    program.solve()
    return program.best, program.gap


class _Program:
    def __init__(
        self,
        families: list[dict[tuple[int, ...], float]],
        start: Graph,
        score: float,
        deadline: float,
    ) -> None:
        self.n_nodes = len(families)
        self.deadline = deadline
        self.children = np.repeat(np.arange(self.n_nodes), [len(sets) for sets in families])
        self.scores = np.array([score for sets in families for score in sets.values()])
        self.members = np.zeros((len(self.scores), self.n_nodes), bool)
        for i, parents in enumerate(parents for sets in families for parents in sets):
            self.members[i, list(parents)] = True
        self.clusters = np.empty((0, self.n_nodes), bool)
        self.best, self.best_score = start, score
        self.bound = sum(max(sets.values()) for sets in families)
        self.rng = np.random.default_rng(0)

    @property
    def gap(self) -> float:
        gap = self.bound - self.best_score
        return gap if gap > _CLOSED_GAP else 0.0

    @property
    def time_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    def solve(self) -> None:
        while self.gap and self.time_left and self._tighten_relaxation():
            pass
        while self.gap and self.time_left and self._solve_in_integers():
            pass

    def _constraints(self) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
        """Return the one-set-a-node matrix, the cuts' matrix and the cuts' upper limits."""
        columns = np.arange(len(self.scores))
        choices = sparse.csr_array((np.ones(len(columns)), (self.children, columns)))
        clusters = sparse.csr_array(self.clusters, dtype=float)
        overlaps = clusters @ sparse.csr_array(self.members.T, dtype=float)
        cuts = overlaps.multiply(clusters @ choices).sign()
        return choices, cuts, self.clusters.sum(axis=1) - 1

    def _tighten_relaxation(self) -> bool:
        """Solve the linear relaxation and cut its solution off. Return whether that worked."""
        choices, cuts, limits = self._constraints()
        result = _interruptibly(
            lambda: linprog(
                -self.scores, cuts, limits, choices, np.ones(self.n_nodes),
                options={"time_limit": self.time_left, "presolve": False},
            )
        )  # fmt: skip
        if not result.success:
            return False
        progress = self.bound + result.fun
        self.bound = min(self.bound, -result.fun)
        self._round(result.x)
        if progress > _SMALLEST_VIOLATION:  # dropping cuts only after progress rules out loops
            self.clusters = self.clusters[result.slack < 0.1]
        found = self._add_violated_clusters(result.x)
        # A set whose reduced cost exceeds the gap is in no graph better than the best one.
        useful = result.lower.marginals <= -result.fun - self.best_score + _CLOSED_GAP
        self.children, self.scores = self.children[useful], self.scores[useful]
        self.members = self.members[useful]
        return found

    def _solve_in_integers(self) -> bool:
        """Solve the program with the cuts so far. Return whether its solution had a cycle."""
        choices, cuts, limits = self._constraints()
        result = _interruptibly(
            lambda: milp(
                -self.scores,
                integrality=1,
                bounds=(0, 1),
                constraints=[LinearConstraint(choices, 1, 1), LinearConstraint(cuts, ub=limits)],
                options={"time_limit": self.time_left, "mip_rel_gap": 0},
            )
        )
        if result.x is None:
            return False
        self.bound = min(self.bound, -result.mip_dual_bound)
        self._round(result.x)
        try:
            topological_order(self._graph(np.flatnonzero(result.x > 0.5)))
        except CycleError as error:
            cycle = np.isin(np.arange(self.n_nodes), error.args[1])
            self.clusters = np.vstack([self.clusters, cycle])
            self._add_violated_clusters(result.x)
            return True
        return False

    def _add_violated_clusters(self, solution: np.ndarray) -> bool:
        """Grow clusters greedily from every node, and keep those that the solution breaks."""
        used = solution > 1e-9
        weights, members = solution[used], self.members[used].astype(float)
        children = np.eye(self.n_nodes)[self.children[used]]
        clusters = np.tile(np.eye(self.n_nodes), (8, 1))
        noise = self.rng.random(clusters.shape) * np.linspace(0, 1, len(clusters))[:, None]
        rows, found = np.arange(len(clusters)), [self.clusters]
        while len(clusters) and not clusters.all():
            # The weight of members' parent sets that lie outside the cluster, were each node added.
            clear = weights * (clusters @ members.T == 0)
            outside = (clear * (clusters @ children.T)) @ (1 - members) + clear @ children
            outside[clusters > 0] = np.inf
            added = (outside + noise).argmin(axis=1)
            clusters[rows, added] = 1
            violated = outside[rows, added] < 1 - _SMALLEST_VIOLATION
            found.append(clusters[violated] > 0)
            clusters, noise, rows = clusters[~violated], noise[~violated], rows[: (~violated).sum()]
        self.clusters = np.unique(np.vstack(found), axis=0)
        return sum(map(len, found[1:])) > 0

    def _round(self, solution: np.ndarray) -> None:
        """Build a graph from the sinks up, following the solution, and keep it if it is better."""
        open_sets, chosen = np.ones(len(self.scores), bool), np.full(self.n_nodes, -1)
        for _ in range(self.n_nodes):
            needed = np.where(chosen < 0, (solution * open_sets) @ self.members, np.inf)
            sink = needed.argmin()
            own = np.flatnonzero(open_sets & (self.children == sink))
            if len(own) == 0:
                return
            chosen[sink] = own[self.scores[own].argmax()]
            open_sets &= ~self.members[:, sink] & (self.children != sink)
        if (score := float(self.scores[chosen].sum())) > self.best_score:
            self.best, self.best_score = self._graph(chosen), score

    def _graph(self, chosen: np.ndarray) -> Graph:
        return [tuple(np.flatnonzero(members).tolist()) for members in self.members[chosen]]


def _interruptibly(solve: Callable[[], Any]) -> Any:
    """Wait for the solver from Python, where Ctrl-C is heard."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(solve())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future.result()
