"""Tabu search with restarts.

Hill climbing stops where no move gains. Tabu search walks on downhill, and so that it does not
walk straight back, an edge that has just changed is *taboo* for a while.
"""

import time

import numpy as np

from skbn._network.arrays import Graph
from skbn._network.learning.hill_climb import Walk
from skbn._network.learning.problem import Problem

_TENURE = 10  # moves for which a pair of nodes is left alone once its edge has changed
_PATIENCE = 10  # moves without a new best after which a run ends
_RESTARTS_PER_NODE = 3
_MAX_RESTARTS = 500


def tabu_search(
    problem: Problem, n_restarts: int | None, rng: np.random.Generator, deadline: float = np.inf
) -> Graph:
    """Walk on past hill climbing's optimum, then restart from shaken copies of the best graph."""
    if n_restarts is None:
        n_restarts = min(_RESTARTS_PER_NODE * problem.n_nodes, _MAX_RESTARTS)
    walk = Walk(problem)
    walk.climb()
    best_score, best = _run(walk)
    for _ in range(n_restarts):
        if time.monotonic() > deadline:
            break
        _shake(walk, best, rng)
        score, graph = _run(walk)
        if score > best_score - problem.tolerance:  # a tie moves on to an equivalent graph
            best_score, best = score, graph
    return best


def _run(walk: Walk) -> tuple[float, Graph]:
    """Take the best move that is not taboo, even downhill, and return the best graph seen."""
    best_score, best = sum(walk.scores), list(walk.graph)
    give_up = walk.clock + _PATIENCE
    while walk.clock < give_up:
        gain, parent, child, reverse = walk.best_move()
        if gain == -np.inf:
            break
        walk.move(parent, child, reverse)
        walk.clock += 1
        walk.taboo_until[child, parent] = walk.taboo_until[parent, child] = walk.clock + _TENURE
        score = sum(walk.scores)
        if score > best_score + walk.problem.tolerance:
            best_score, best = score, list(walk.graph)
            give_up = walk.clock + _PATIENCE
    walk.clock += _TENURE  # lifts every taboo
    _go_to(walk, best)
    walk.climb()  # a taboo may have hidden a gain
    return sum(walk.scores), list(walk.graph)


def _shake(walk: Walk, graph: Graph, rng: np.random.Generator) -> None:
    """Take the parents from a few nodes or many, and climb back with one of them kept a root.

    That turns whole chains of edges round, which single moves do only through a deep valley.
    """
    _go_to(walk, graph)
    n_orphans = max(2, int(len(graph) ** rng.uniform(0.4, 1)))
    orphans = rng.permutation(len(graph))[:n_orphans].tolist()
    for child in orphans:
        walk.set_parents(child, walk.problem.required[child])
    walk.taboo_until[orphans[0]] = walk.clock + 1  # climbing does not move the clock
    walk.climb()
    walk.clock += 1


def _go_to(walk: Walk, graph: Graph) -> None:
    for child, parents in enumerate(graph):
        if parents != walk.graph[child]:
            walk.set_parents(child, parents)
