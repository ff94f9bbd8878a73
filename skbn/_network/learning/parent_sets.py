"""List the parent sets that the best graph may use.

A set that scores no more than one of its subsets is of no use: the subset would do as well, and
could close no new cycle.
"""

import math
import time
from collections.abc import Iterator

import numpy as np
from scipy.special import comb

from skbn._network.learning.problem import Problem
from skbn._network.learning.scores import MAX_CELLS

MAX_SETS_PER_NODE = 5_000_000


def check_parent_sets(problem: Problem) -> None:
    """Refuse a problem whose parent sets are too many to list."""
    n_candidates = int(problem.optional.sum(axis=1).max())
    n_sets = sum(math.comb(n_candidates, size) for size in range(problem.max_parents + 1))
    if n_sets > MAX_SETS_PER_NODE:
        raise ValueError(
            f"search='exact' is limited to {MAX_SETS_PER_NODE:,} parent sets a node, but "
            f"{n_candidates} possible parents and max_parents={problem.max_parents} make "
            f"{n_sets:,}. Lower max_parents, or use search='tabu'."
        )


def useful_parent_sets(
    problem: Problem, child: int, penalty: float, deadline: float
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Yield each parent set that beats all of its subsets, with its score, smaller sets first.

    Raises ``TimeoutError`` at the deadline.
    """
    required = problem.required[child]
    required_score, _ = problem.family(child, required)
    yield required, required_score

    candidates = np.flatnonzero(problem.optional[child])
    sets = np.empty((1, 0), np.int64)  # of one size, as rows of rising indices into ``candidates``
    best = np.array([required_score])  # for each, the best score of it and its subsets
    for _ in range(len(required), problem.max_parents):
        can_gain = _can_gain(problem, child, candidates[sets], best, penalty)
        sets, best = sets[can_gain], best[can_gain]
        larger_sets, scores = _extend(problem, child, candidates, sets, deadline)
        if len(larger_sets) == 0:
            return
        best_of_subsets = _best_of_subsets(larger_sets, sets, best, len(candidates))
        for i in np.flatnonzero(scores > best_of_subsets):
            parents = (*required, *candidates[larger_sets[i]].tolist())
            yield tuple(sorted(parents)), float(scores[i])
        sets, best = larger_sets, np.maximum(best_of_subsets, scores)


def _can_gain(
    problem: Problem, child: int, parent_sets: np.ndarray, best: np.ndarray, penalty: float
) -> np.ndarray:
    """Return which sets could beat their best with one more parent, in a table that is allowed.

    One more parent at least doubles the table's rows, and even a perfect fit pays their penalty.
    """
    n_states = problem.n_states.astype(float)
    rows_of_required = n_states[list(problem.required[child])].prod()
    fewest_rows = 2 * rows_of_required * n_states[parent_sets].prod(axis=1)
    highest_score = -penalty * fewest_rows * (n_states[child] - 1)
    return (highest_score > best) & (fewest_rows * n_states[child] <= MAX_CELLS)


def _extend(
    problem: Problem, child: int, candidates: np.ndarray, sets: np.ndarray, deadline: float
) -> tuple[np.ndarray, np.ndarray]:
    """Add to each set each candidate after its last. Return the new sets and their scores."""
    first_to_add = sets.max(axis=1, initial=-1) + 1
    origins, added = np.nonzero(np.arange(len(candidates)) >= first_to_add[:, None])
    scores = [np.empty(0)]
    for members, first in zip(candidates[sets].tolist(), first_to_add, strict=True):
        if time.monotonic() > deadline:
            raise TimeoutError
        score, gains = problem.scorer(child, (*problem.required[child], *members), True)
        scores.append(score + gains[candidates[first:]])
    return np.column_stack([sets[origins], added]), np.concatenate(scores)


def _best_of_subsets(
    larger_sets: np.ndarray, sets: np.ndarray, best: np.ndarray, n_candidates: int
) -> np.ndarray:
    """Return the highest ``best`` among the sets that are each larger set less one member."""
    # A set that is missing could not gain, so nothing that holds it can: infinity rules those out.
    best_by_rank = np.full(math.comb(n_candidates, sets.shape[1]), np.inf)
    best_by_rank[_rank(sets, n_candidates)] = best
    highest = np.full(len(larger_sets), -np.inf)
    for left_out in range(larger_sets.shape[1]):
        subsets = np.delete(larger_sets, left_out, axis=1)
        highest = np.maximum(highest, best_by_rank[_rank(subsets, n_candidates)])
    return highest


def _rank(sets: np.ndarray, n_items: int) -> np.ndarray:
    """Number sets of one size from zero: (0, 1), (0, 2), (1, 2), (0, 3) get 0, 1, 2, 3."""
    places = np.arange(sets.shape[1])
    binomials = np.rint(comb(np.arange(n_items)[:, None], places + 1)).astype(np.int64)
    return binomials[sets, places].sum(axis=1)
