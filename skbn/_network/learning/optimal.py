"""Find the best-scoring graph, and prove that it is the best.

The method is an integer program, with a 0/1 variable for each useful parent set of each node, in
which each node takes one set. That alone would allow cycles. A graph has none if and only if every
*cluster* (any group of nodes) has a member with no parent inside it. The clusters are too many to
list, so one becomes a constraint, or *cut*, only once a solution breaks it. The *relaxation*, in
which a variable may lie between 0 and 1, is quick to solve and finds most of the cuts.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future
from graphlib import CycleError
from itertools import chain
from threading import Thread
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, linprog, milp

from skbn._network.arrays import Graph, topological_order
from skbn._network.learning.parent_sets import check_parent_sets, useful_parent_sets
from skbn._network.learning.problem import Problem
from skbn._network.learning.tabu import tabu_search

_CLOSED_GAP = 1e-5  # the solver's own tolerances are near this
_SMALLEST_VIOLATION = 1e-3
_MAX_SLACK = 0.1  # a cut that a solution keeps to by more than this is dropped
_CLUSTERS_PER_NODE = 8  # that are grown in the search for new cuts

Families = list[dict[tuple[int, ...], float]]  # for each node, the score of each parent set


def optimal_graph(problem: Problem, penalty: float, time_limit: float) -> tuple[Graph, float]:
    """Return the best graph found in time, and how much more any graph could score."""
    deadline = time.monotonic() + time_limit
    check_parent_sets(problem)
    start = tabu_search(problem, None, np.random.default_rng(0), deadline)
    families: Families = []
    try:
        for child in range(problem.n_nodes):
            families.append(dict(useful_parent_sets(problem, child, penalty, deadline)))
    except TimeoutError:  # scores are log probabilities, so the other nodes add at most 0
        return start, _score_with_cycles(families) - problem.score(start)
    program = _Program(families, start, problem.score(start), deadline)
    program.solve()
    return program.best, program.gap


def _score_with_cycles(families: Families) -> float:
    """Return what each node's best parent set adds up to, which no graph can beat."""
    return sum(max(scores.values()) for scores in families)


class _Program:
    """Raises the best graph's score and lowers the bound on any graph's, until the two meet."""

    def __init__(self, families: Families, start: Graph, score: float, deadline: float) -> None:
        self.n_nodes = len(families)
        self.deadline = deadline
        self.best, self.best_score = start, score
        self.bound = _score_with_cycles(families)
        self.clusters = np.empty((0, self.n_nodes), bool)  # a row for each cut
        self.rng = np.random.default_rng(0)

        # These three have an entry for each variable: its node, its score and its parents.
        self.children = np.repeat(np.arange(self.n_nodes), [len(sets) for sets in families])
        self.scores = np.array([score for sets in families for score in sets.values()])
        self.members = np.zeros((len(self.scores), self.n_nodes), bool)
        for variable, parents in enumerate(chain.from_iterable(families)):
            self.members[variable, list(parents)] = True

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
        """Return the variables of each node, those of each cut, and each cut's upper limit.

        A cut sums the variables that give a member of its cluster a parent inside the cluster.
        """
        variables = np.arange(len(self.scores))
        choices = sparse.csr_array((np.ones(len(variables)), (self.children, variables)))
        clusters = sparse.csr_array(self.clusters, dtype=float)
        n_parents_inside = clusters @ sparse.csr_array(self.members.T, dtype=float)
        child_is_inside = clusters @ choices
        cuts = n_parents_inside.multiply(child_is_inside).sign()
        return choices, cuts, self.clusters.sum(axis=1) - 1

    def _tighten_relaxation(self) -> bool:
        """Solve the linear relaxation and cut its solution off. Return whether that worked."""
        choices, cuts, limits = self._constraints()
        result = _interruptibly(
            lambda: linprog(
                -self.scores,
                A_ub=cuts,
                b_ub=limits,
                A_eq=choices,
                b_eq=np.ones(self.n_nodes),
                options={"time_limit": self.time_left, "presolve": False},
            )
        )
        if not result.success:
            return False
        relaxed_score = -result.fun
        has_progressed = self.bound - relaxed_score > _SMALLEST_VIOLATION
        self.bound = min(self.bound, relaxed_score)
        self._round_to_graph(result.x)
        if has_progressed:  # dropping cuts only after progress rules out loops
            self.clusters = self.clusters[result.slack < _MAX_SLACK]
        has_new_cuts = self._add_violated_clusters(result.x)

        # A set whose reduced cost exceeds the gap is in no graph better than the best one.
        reduced_costs = result.lower.marginals
        is_useful = reduced_costs <= relaxed_score - self.best_score + _CLOSED_GAP
        self.children = self.children[is_useful]
        self.scores = self.scores[is_useful]
        self.members = self.members[is_useful]
        return has_new_cuts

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
        self._round_to_graph(result.x)
        try:
            topological_order(self._graph(np.flatnonzero(result.x > 0.5)))
        except CycleError as error:
            cycle = np.isin(np.arange(self.n_nodes), error.args[1])
            self.clusters = np.vstack([self.clusters, cycle])
            self._add_violated_clusters(result.x)
            return True
        return False

    def _add_violated_clusters(self, solution: np.ndarray) -> bool:
        """Make cuts of clusters that the solution breaks, and return whether any were found."""
        is_used = solution > 1e-9
        weights = solution[is_used]
        # Both have a row for each used variable, and a column for each node.
        parents = self.members[is_used].astype(float)
        children = np.eye(self.n_nodes)[self.children[is_used]]

        # Each cluster starts as one node. Its copies choose with more and more noise.
        clusters = np.tile(np.eye(self.n_nodes), (_CLUSTERS_PER_NODE, 1))
        noise = self.rng.random(clusters.shape) * np.linspace(0, 1, len(clusters))[:, None]
        violated = np.empty((0, self.n_nodes), bool)
        while len(clusters) and not clusters.all():
            outside = _weight_outside(clusters, weights, parents, children)
            outside[clusters > 0] = np.inf
            rows, added = np.arange(len(clusters)), (outside + noise).argmin(axis=1)
            clusters[rows, added] = 1
            is_violated = outside[rows, added] < 1 - _SMALLEST_VIOLATION
            violated = np.vstack([violated, clusters[is_violated] > 0])
            clusters, noise = clusters[~is_violated], noise[~is_violated]
        self.clusters = np.unique(np.vstack([self.clusters, violated]), axis=0)
        return len(violated) > 0

    def _round_to_graph(self, solution: np.ndarray) -> None:
        """Build a graph that follows the solution, and keep it if it is the best so far.

        The node that others least need as a parent takes its best set, and may be no later node's
        parent. That rules out cycles.
        """
        is_open = np.ones(len(self.scores), bool)
        chosen = np.full(self.n_nodes, -1)  # each node's variable
        for _ in range(self.n_nodes):
            need = (solution * is_open) @ self.members
            node = np.where(chosen < 0, need, np.inf).argmin()
            options = np.flatnonzero(is_open & (self.children == node))
            if len(options) == 0:
                return
            chosen[node] = options[self.scores[options].argmax()]
            is_open &= ~self.members[:, node] & (self.children != node)
        score = float(self.scores[chosen].sum())
        if score > self.best_score:
            self.best, self.best_score = self._graph(chosen), score

    def _graph(self, chosen: np.ndarray) -> Graph:
        return [tuple(np.flatnonzero(members).tolist()) for members in self.members[chosen]]


def _weight_outside(
    clusters: np.ndarray, weights: np.ndarray, parents: np.ndarray, children: np.ndarray
) -> np.ndarray:
    """Return, were each node added to each cluster, the weight of the members' sets outside it.

    In a graph without cycles that is at least 1.
    """
    has_no_parent_inside = clusters @ parents.T == 0
    weights_outside = weights * has_no_parent_inside  # (cluster, variable)
    child_is_inside = clusters @ children.T
    of_members = (weights_outside * child_is_inside) @ (1 - parents)  # sets without the new node
    of_new_node = weights_outside @ children
    return of_members + of_new_node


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
