"""Cut a column of numbers into intervals: where the targets change, or into equal shares."""

import math
from typing import NamedTuple

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN

# Cuts are sought among at most 1,024 places, and among fewer if the targets have many classes.
_MIN_PLACES, _MAX_PLACES, _MAX_PLACES_BY_CLASSES = 32, 1024, 1 << 15


class Numbers(NamedTuple):
    """The observed values of a column."""

    distinct: np.ndarray  # (n_distinct,) rising
    weights: np.ndarray  # (n_distinct,) of the rows with each
    rows: np.ndarray  # the rows that are listed one by one
    ranks: np.ndarray  # for each of those rows, an index into ``distinct``
    unlisted: int | None  # the index of the value that all other rows have, in a sparse column


class Targets:
    """The states of the targets, with their classes numbered one target after another."""

    def __init__(self, states: np.ndarray, n_states: np.ndarray, weights: np.ndarray) -> None:
        self.states, self.weights = np.ascontiguousarray(states, np.int16), weights
        self.starts = n_states.cumsum() - n_states
        self.n_classes = int(n_states.sum())
        all_rows = np.arange(len(states))
        self.totals = self.count(all_rows, np.zeros_like(all_rows), 1)[0]

    def count(self, rows: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Return the weight of each class in each group of rows."""
        counts = np.zeros((n_groups, self.n_classes))
        _count_classes(self.states, self.starts, self.weights, rows, groups, counts)
        return counts

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """Sum the last axis over each target's classes."""
        return np.add.reduceat(values, self.starts, axis=-1)


def choose_cuts(
    numbers: Numbers, targets: Targets | None, max_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cut points, and the median of each interval."""
    distinct, weights = numbers.distinct, numbers.weights
    if targets is not None:
        # A column that says nothing alone may still matter together with others, so it is halved.
        starts = _split_by_targets(numbers, targets, max_bins) or _split_evenly(weights, 2)
    elif len(distinct) <= max_bins:
        starts = list(range(1, len(distinct)))
    else:
        # The table of a column and two such parents then has ever more rows in each cell.
        n_bins = round(weights.sum() ** 0.25)
        starts = _split_evenly(weights, min(max(n_bins, 2), max_bins))

    below, above = distinct[np.array(starts, int) - 1], distinct[starts]
    middles = below / 2 + above / 2
    cuts = np.where(middles < above, middles, below)  # neighbouring floats have no middle
    medians = []
    for start, stop in zip([0, *starts], [*starts, len(distinct)], strict=True):
        running = weights[start:stop].cumsum()
        medians.append(start + running.searchsorted(running[-1] / 2))
    return cuts, distinct[medians]


def _split_evenly(weights: np.ndarray, n_bins: int) -> list[int]:
    """Return the index at which each interval but the first starts, for near-equal weights."""
    running = weights.cumsum()
    starts, start, done = [], 0, 0.0
    for n_left in range(n_bins, 1, -1):
        if start == len(weights) - 1:
            break
        goal = done + (running[-1] - done) / n_left
        start += int(np.abs(running[start:-1] - goal).argmin()) + 1
        starts.append(start)
        done = running[start - 1]
    return starts


def _split_by_targets(numbers: Numbers, targets: Targets, max_bins: int) -> list[int]:
    """Make the cut that gains most, again and again, while one is worth its cost."""
    groups = _group_values(numbers.weights, targets.n_classes)
    counts = targets.count(numbers.rows, groups[numbers.ranks], groups[-1] + 1)
    if numbers.unlisted is not None:
        counts[groups[numbers.unlisted]] += np.maximum(targets.totals - counts.sum(axis=0), 0)

    best_cuts = {(0, len(counts)): _best_cut(counts, targets)}  # for each interval of groups
    while len(best_cuts) < max_bins:
        (start, stop), (gain, size) = max(best_cuts.items(), key=lambda item: item[1][0])
        if gain <= 0:
            break
        del best_cuts[start, stop]
        for part in ((start, start + size), (start + size, stop)):
            best_cuts[part] = _best_cut(counts[slice(*part)], targets)
    return groups.searchsorted(sorted(start for start, _ in best_cuts)[1:]).tolist()


def _group_values(weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Number the distinct values from 0, giving neighbours one number if there are too many."""
    n_groups = min(max(_MAX_PLACES_BY_CLASSES // n_classes, _MIN_PLACES), _MAX_PLACES)
    if len(weights) <= n_groups:
        return np.arange(len(weights))
    middles = weights.cumsum() - weights / 2
    quantiles = np.floor(middles / weights.sum() * n_groups)
    return np.append(0, np.cumsum(np.diff(quantiles) > 0))


def _best_cut(counts: np.ndarray, targets: Targets) -> tuple[float, int]:
    """Return the gain of the best cut of an interval, and the number of groups below it.

    A target gains log-likelihood from a cut, and pays as in BIC for the class frequencies of one
    more interval, and for the choice of the place. Targets that would lose are left out.
    """
    if len(counts) < 2:
        return 0.0, 0
    running = counts.cumsum(axis=0)
    below, whole = running[:-1], running[-1]

    def log_likelihood(counts: np.ndarray) -> np.ndarray:
        return targets.by_target(_n_log_n(counts)) - _n_log_n(targets.by_target(counts))

    gains = log_likelihood(below) + log_likelihood(whole - below) - log_likelihood(whole)
    n_parameters = np.maximum(targets.by_target((whole > 0).astype(int)) - 1, 1)
    log_rows = np.log(np.maximum(targets.by_target(whole), 2))
    costs = n_parameters * log_rows / 2 + math.log(len(below))
    net_gains = np.maximum(gains - costs, 0).sum(axis=1)
    best = int(net_gains.argmax())
    return float(net_gains[best]), best + 1


def _n_log_n(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1e-300))


@kernel
def _count_classes(
    states: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    counts: np.ndarray,
) -> None:
    for i in range(len(rows)):
        for target in range(len(starts)):
            state = states[rows[i], target]
            if state != HIDDEN:
                counts[groups[i], starts[target] + state] += weights[rows[i]]
