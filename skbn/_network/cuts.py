"""Cut a column of numbers into intervals: where the targets change, or into equal shares."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN, STATE
from skbn._network.distinct import Numbers

# A cut is sought between groups of neighbouring values. With many classes there are fewer groups.
_MIN_GROUPS, _MAX_GROUPS = 32, 1024
_MAX_COUNTS = 1 << 15  # groups times classes


class _Cut(NamedTuple):
    gain: float
    n_groups_below: int


class TargetCounter:
    """Counts the classes of all the targets, which are numbered one target after another."""

    def __init__(self, states: np.ndarray, n_states: np.ndarray, weights: np.ndarray) -> None:
        self.states = np.ascontiguousarray(states, STATE)
        self.weights = weights
        self.starts = n_states.cumsum() - n_states
        self.n_classes = int(n_states.sum())
        all_rows = np.arange(len(states))
        self.totals = self.count(all_rows, groups=np.zeros_like(all_rows), n_groups=1)[0]

    def count(self, rows: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Return the weight of each class in each group of rows."""
        counts = np.zeros((n_groups, self.n_classes))
        _count_classes(self.states, self.starts, self.weights, rows, groups, counts)
        return counts

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """Sum the last axis over each target's classes."""
        return np.add.reduceat(values, self.starts, axis=-1)


def choose_cuts(
    numbers: Numbers, targets: TargetCounter | None, max_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cut points, and the median of each interval."""
    distinct, weights = numbers.distinct, numbers.weights
    # ``starts`` holds the index into ``distinct`` at which each interval but the first starts.
    if targets is not None:
        # A column that says nothing alone may still matter together with others, so it is halved.
        starts = _split_by_targets(numbers, targets, max_bins) or _split_evenly(weights, 2)
    elif len(distinct) <= max_bins:
        starts = list(range(1, len(distinct)))
    else:
        # By the fourth root, a table over three such columns has ever more rows in each cell.
        n_bins = round(weights.sum() ** 0.25)
        starts = _split_evenly(weights, min(max(n_bins, 2), max_bins))

    below = distinct[np.array(starts, int) - 1]
    above = distinct[starts]
    middles = below / 2 + above / 2  # their sum could overflow
    cuts = np.where(middles < above, middles, below)  # neighbouring floats have no middle

    medians = []
    for start, stop in pairwise([0, *starts, len(distinct)]):
        running = weights[start:stop].cumsum()
        medians.append(start + running.searchsorted(running[-1] / 2))
    return cuts, distinct[medians]


def _split_evenly(weights: np.ndarray, n_bins: int) -> list[int]:
    """Give each interval in turn as nearly as possible its share of the weight that is left."""
    running = weights.cumsum()
    starts = []
    start = 0
    weight_used = 0.0
    for n_left in range(n_bins, 1, -1):
        if start == len(weights) - 1:
            break
        goal = weight_used + (running[-1] - weight_used) / n_left
        last = start + int(np.abs(running[start:-1] - goal).argmin())
        weight_used = running[last]
        start = last + 1
        starts.append(start)
    return starts


def _split_by_targets(numbers: Numbers, targets: TargetCounter, max_bins: int) -> list[int]:
    """Make the cut that gains most, again and again, while one is worth its cost."""
    groups = _group_values(numbers.weights, targets.n_classes)
    counts = targets.count(numbers.rows, groups[numbers.ranks], groups[-1] + 1)
    if numbers.rank_of_zeros is not None:
        counts_of_zeros = np.maximum(targets.totals - counts.sum(axis=0), 0)
        counts[groups[numbers.rank_of_zeros]] += counts_of_zeros

    best_cuts = {(0, len(counts)): _best_cut(counts, targets)}  # for each interval of groups
    while len(best_cuts) < max_bins:
        start, stop = max(best_cuts, key=lambda interval: best_cuts[interval].gain)
        if best_cuts[start, stop].gain <= 0:
            break
        middle = start + best_cuts.pop((start, stop)).n_groups_below
        best_cuts[start, middle] = _best_cut(counts[start:middle], targets)
        best_cuts[middle, stop] = _best_cut(counts[middle:stop], targets)
    first_groups = sorted(start for start, _ in best_cuts)
    return groups.searchsorted(first_groups[1:]).tolist()


def _group_values(weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Number the distinct values from 0, giving neighbours one number if there are too many."""
    n_groups = min(max(_MAX_COUNTS // n_classes, _MIN_GROUPS), _MAX_GROUPS)
    if len(weights) <= n_groups:
        return np.arange(len(weights))
    middles = weights.cumsum() - weights / 2
    quantiles = np.floor(middles / weights.sum() * n_groups)
    starts_group = np.diff(quantiles) > 0
    return np.append(0, starts_group.cumsum())


def _best_cut(counts: np.ndarray, targets: TargetCounter) -> _Cut:
    """Return the best cut of an interval, given the counts of its groups.

    A target gains log-likelihood from a cut, and pays as in BIC for the class frequencies of one
    more interval, and for the choice of the place. Targets that would lose are left out.
    """
    if len(counts) < 2:
        return _Cut(0.0, 0)
    running = counts.cumsum(axis=0)
    below, whole = running[:-1], running[-1]

    def log_likelihood(counts: np.ndarray) -> np.ndarray:
        return targets.by_target(_n_log_n(counts)) - _n_log_n(targets.by_target(counts))

    gains = log_likelihood(below) + log_likelihood(whole - below) - log_likelihood(whole)
    n_classes_seen = targets.by_target((whole > 0).astype(int))
    n_parameters = np.maximum(n_classes_seen - 1, 1)
    log_rows = np.log(np.maximum(targets.by_target(whole), 2))
    costs = n_parameters * log_rows / 2 + math.log(len(below))
    net_gains = np.maximum(gains - costs, 0).sum(axis=1)
    best = int(net_gains.argmax())
    return _Cut(float(net_gains[best]), best + 1)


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
