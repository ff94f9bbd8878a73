"""Find one label's best threshold, from its probabilities and its truth."""

from typing import NamedTuple

import numpy as np
import pandas as pd

NEVER = 1.0  # no probability lies above this threshold
# With this many positives, a label's own rows and the model's probabilities count equally.
_POSITIVES_FOR_HALF_TRUST = 30


class Candidates(NamedTuple):
    """Every threshold that predicts another set of rows, from the highest to the lowest."""

    thresholds: np.ndarray  # halfway from each distinct probability down to the next, or to 0
    probabilities: np.ndarray  # the lowest that each threshold still predicts
    n_predicted: np.ndarray  # the weight of the rows above it
    n_hits: np.ndarray  # the weight of the positives among them
    n_positives: float  # in all the rows


def list_candidates(probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Candidates:
    """Count what each threshold would predict, in the rows that have a truth and a weight.

    With few positives the best threshold would be mostly chance. So a row counts as a blend of its
    truth and its probability, and the truth's share grows with the number of positives.
    """
    is_counted = ~np.isnan(y) & (weights > 0)
    probabilities, y, weights = probabilities[is_counted], y[is_counted], weights[is_counted]
    n_true = weights @ y
    trust = n_true / (n_true + _POSITIVES_FOR_HALF_TRUST)
    positives = weights * (trust * y + (1 - trust) * probabilities)

    levels, n_predicted, n_hits = count_from_the_top(probabilities, positives, weights)
    next_lower = np.append(levels, 0)[1:]
    # No threshold predicts a probability of 0, and a label that never occurs is never predicted.
    is_reachable = (levels > 0) & (n_true > 0)
    return Candidates(
        thresholds=((levels + next_lower) / 2)[is_reachable],
        probabilities=levels[is_reachable],
        n_predicted=n_predicted[is_reachable],
        n_hits=n_hits[is_reachable],
        n_positives=positives.sum(),
    )


def count_from_the_top(
    scores: np.ndarray, positives: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct scores, falling, and the weight and the positives down to each.

    >>> scores, positives = np.array([0.2, 0.9, 0.2]), np.array([0, 1, 1])
    >>> [part.tolist() for part in count_from_the_top(scores, positives, np.ones(3))]
    [[0.9, 0.2], [1.0, 3.0], [1.0, 2.0]]
    """
    level_of_row, levels = pd.factorize(scores)  # hashing is quick when many rows share a score
    falling = np.argsort(levels)[::-1]
    n_rows = np.cumsum(np.bincount(level_of_row, weights)[falling])
    n_positives = np.cumsum(np.bincount(level_of_row, positives)[falling])
    return levels[falling], n_rows, n_positives


def best_f_score(candidates: Candidates, beta: float) -> float:
    """Return the threshold with the highest F-beta."""
    if len(candidates.thresholds) == 0:
        return NEVER
    denominators = beta**2 * candidates.n_positives + candidates.n_predicted
    scores = (1 + beta**2) * candidates.n_hits / denominators
    return float(candidates.thresholds[scores.argmax()])


def best_recall(candidates: Candidates, min_precision: float, at_least: float = 0) -> float:
    """Return the lowest threshold that gives this precision, but none below ``at_least``."""
    n_allowed = np.count_nonzero(candidates.probabilities > at_least)
    is_precise = candidates.n_hits >= min_precision * candidates.n_predicted
    if at_least > 0 and (n_allowed == 0 or is_precise[n_allowed - 1]):
        return at_least  # it is precise enough as it is
    precise = np.flatnonzero(is_precise[:n_allowed])
    return float(candidates.thresholds[precise[-1]]) if len(precise) else NEVER
