"""List the parent sets that an optimal graph may use."""

import math
import time
from collections.abc import Iterator

import numpy as np
from scipy.special import comb

from skbn._network.learning.problem import Problem
from skbn._network.learning.scores import MAX_CELLS

MAX_SETS_PER_NODE = 5_000_000


def check_size(problem: Problem) -> None:
    """Refuse a problem whose parent sets are too many to list."""
    n_candidates = int(problem.optional.sum(axis=1).max())
    n_sets = sum(math.comb(n_candidates, size) for size in range(problem.max_parents + 1))
    if n_sets > MAX_SETS_PER_NODE:
        raise ValueError(
            f"search='exact' is limited to {MAX_SETS_PER_NODE:,} parent sets a node, but "
            f"{n_candidates} possible parents and max_parents={problem.max_parents} make "
            f"{n_sets:,}. Lower max_parents, or use search='tabu'."
        )


def undominated_sets(
    problem: Problem, child: int, penalty: float, deadline: float
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Yield each parent set that beats all of its subsets, with its score.

    No family scores above ``-penalty`` for each of its free parameters, so a set is not
    extended once it or a subset has reached that. Raises ``TimeoutError`` at the deadline.
    """
    required = problem.required[child]
    candidates = np.flatnonzero(problem.optional[child])
    sets = np.empty((1, 0), np.int64)  # rows of rising indices into ``candidates``
    best = np.array([problem.family(child, required)[0]])  # the best score among a set's subsets
    yield required, float(best[0])
    n_states = problem.n_states.astype(float)
    for _ in range(len(required), problem.max_parents):
        # One more parent at least doubles the configurations.
        n_rows = 2 * n_states[list(required)].prod() * n_states[candidates[sets]].prod(axis=1)
        promising = best < -penalty * n_rows * (n_states[child] - 1)
        promising &= n_rows * n_states[child] <= MAX_CELLS
        sets, best = sets[promising], best[promising]
        last = sets[:, -1] if sets.shape[1] else np.full(len(sets), -1)
        origins, added = np.nonzero(np.arange(len(candidates)) > last[:, None])
        if len(origins) == 0:
            return
        extended = []
        for members, start in zip(candidates[sets].tolist(), last + 1, strict=True):
            if time.monotonic() > deadline:
                raise TimeoutError
            score, gains = problem.scorer(child, (*required, *members), True)
            extended.append(score + gains[candidates[start:]])
        scores = np.concatenate(extended)

        best_by_rank = np.full(math.comb(len(candidates), sets.shape[1]), np.inf)
        best_by_rank[_rank(sets, len(candidates))] = best
        sets = np.column_stack([sets[origins], added])
        subsets = (np.delete(sets, i, axis=1) for i in range(sets.shape[1]))
        best = np.max([best_by_rank[_rank(subset, len(candidates))] for subset in subsets], axis=0)
        for i in np.flatnonzero(scores > best):
            yield tuple(sorted((*required, *candidates[sets[i]].tolist()))), float(scores[i])
        best = np.maximum(best, scores)


def _rank(sets: np.ndarray, n_items: int) -> np.ndarray:
    """Number sets of one size from zero, in the combinatorial number system."""
    places = np.arange(sets.shape[1])
    binomials = np.rint(comb(np.arange(n_items)[:, None], places + 1)).astype(np.int64)
    return binomials[sets, places].sum(axis=1)
