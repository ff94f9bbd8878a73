"""Measure how the networks of two samples differ, for any split of the same rows into two."""

from typing import NamedTuple

import numpy as np

from skbn._network.learning.association import associate_table
from skbn.inspection._odds_ratios import compare_odds_ratios, count_pair, to_z_scores
from skbn.inspection._refit import Pair, Refitter, to_pair
from skbn.inspection._states import node_states

STRENGTHS = ["correlation_1", "correlation_2", "cramers_v_1", "cramers_v_2"]


class Summary(NamedTuple):
    """What the real split is ranked by among the random ones."""

    largest_z_score: float
    total_excess: float  # the sum of the pairs' statistics, less what chance would give
    n_different_edges: int


class Difference(NamedTuple):
    """How the two sides of one split differ, in each pair that either side's network joins."""

    pairs: list[Pair]
    is_edge: np.ndarray  # (2, n_pairs)
    z_scores: np.ndarray  # (n_pairs,)
    summary: Summary


class SplitComparer:
    """Holds the rows of both samples, in states that were chosen without regard to the sample."""

    def __init__(self, refitter: Refitter) -> None:
        self._refitter = refitter
        states = node_states(refitter.network, refitter.X, refitter.y)
        columns = [column.cat for _, column in states.items()]
        self._places = {refitter.shown_names[node]: place for place, node in enumerate(states)}
        self._states = np.array([column.codes for column in columns], np.int16)  # -1 if missing
        self._n_states = np.array([len(column.categories) for column in columns])
        is_binned = np.array([column.ordered for column in columns])
        self._is_ordered = is_binned | (self._n_states == 2)

    def compare(self, sample_of_row: np.ndarray, seed: int) -> Difference:
        first = self._learn_pairs(sample_of_row == 0, seed)
        second = self._learn_pairs(sample_of_row == 1, seed)
        pairs = sorted(first | second)
        is_edge = np.array([(pair in first, pair in second) for pair in pairs], bool)

        ends = np.array([(self._places[a], self._places[b]) for a, b in pairs], np.int64)
        statistics, degrees_of_freedom = compare_odds_ratios(
            self._states, self._n_states, ends.reshape(-1, 2), sample_of_row
        )
        # Both are rounded, so that floating-point noise does not tell apart splits that tie.
        statistics = statistics.round(9)
        excess = (statistics - degrees_of_freedom) / np.sqrt(degrees_of_freedom)
        total_excess = excess.sum().round(6)

        z_scores = to_z_scores(statistics, degrees_of_freedom)
        summary = Summary(z_scores.max(initial=-np.inf), total_excess, len(first ^ second))
        return Difference(pairs, is_edge.reshape(-1, 2).T, z_scores, summary)

    def compare_at_random(self, sample_of_row: np.ndarray, seed: int) -> Summary:
        """Deal the rows at random into samples of the same sizes, and compare those."""
        shuffled = np.random.default_rng(seed).permutation(sample_of_row)
        return self.compare(shuffled, seed).summary

    def measure_strengths(self, pair: Pair, sample_of_row: np.ndarray) -> list[float]:
        """Return the pair's ``STRENGTHS``."""
        a, b = self._places[pair[0]], self._places[pair[1]]
        tables = count_pair(self._states, self._n_states, a, b, sample_of_row)
        has_correlation = self._is_ordered[a] and self._is_ordered[b]
        by_sample = [associate_table(table) for table in tables]
        correlations = [float(own.correlation) if has_correlation else np.nan for own in by_sample]
        return correlations + [float(own.cramers_v) for own in by_sample]

    def _learn_pairs(self, is_chosen: np.ndarray, seed: int) -> set[Pair]:
        edges = self._refitter.learn_edges(np.flatnonzero(is_chosen), seed)
        return {to_pair(edge) for edge in edges}
