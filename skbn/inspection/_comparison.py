"""A permutation test of whether two samples have different networks."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.utils import check_consistent_length, check_scalar
from sklearn.utils.parallel import Parallel, delayed

from skbn._network.base import to_seed
from skbn._sklearn import count_rows
from skbn.inspection._dependence import compare_pairs, count_pair, to_z_scores
from skbn.inspection._rows import Refitter, stack_rows

Pair = tuple[str, str]  # two nodes, in alphabetical order

_STRENGTHS = ["correlation_1", "correlation_2", "cramers_v_1", "cramers_v_2"]


@dataclass(frozen=True, eq=False)
class NetworkComparison:
    """What :func:`compare_networks` found. :func:`skbn.plotting.plot_comparison` draws it.

    Attributes
    ----------
    p_value : float
        How often a random split of the same rows differs as much in its dependences.
    pairs : DataFrame
        A row for each pair of nodes that either network joins, the clearest difference first:
        ``node_a`` and ``node_b`` (in alphabetical order), ``p_value`` (corrected for the number
        of pairs), and for samples 1 and 2 whether the network has the edge (``edge_1``,
        ``edge_2``) and ``correlation`` and ``cramers_v`` as in ``edges_``.
    alpha : float
        The highest corrected p-value that counts as a difference.
    n_different_edges : int
        The number of pairs that only one of the two networks joins.
    n_different_edges_by_chance : ndarray of shape (n_permutations,)
        The same number for each random split.
    has_labels : bool
        Whether the nodes are a classifier's, named ``x_<feature>`` and ``y_<label>``.
    """

    p_value: float
    pairs: pd.DataFrame = field(repr=False)
    alpha: float
    n_different_edges: int
    n_different_edges_by_chance: np.ndarray = field(repr=False)
    has_labels: bool = field(repr=False)

    @property
    def differences(self) -> pd.DataFrame:
        """The rows of ``pairs`` whose dependence differs, at the level ``alpha``."""
        return self.pairs[self.pairs["p_value"] <= self.alpha]


def compare_networks(
    estimator: Any,
    first: Any,
    second: Any,
    *,
    n_permutations: int = 1000,
    alpha: float = 0.05,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> NetworkComparison:
    """Test whether nodes depend on each other differently in two samples, and find which do.

    Even random halves of one sample give graphs that differ in many edges. So the rows are pooled
    and split at random many times, both networks are learned again on each split, and the real
    difference is ranked among the random ones.

    Parameters
    ----------
    estimator : estimator
        A network or a network classifier, fitted or not, or a pipeline or fitted search that
        wraps one. It is left as it is. A pipeline's earlier steps are fitted once, on all the rows.
    first, second : tuple of (X, y)
        The two samples, which must share no rows. For a :class:`~skbn.BayesianNetwork`, X alone.
        Columns with names are matched by name.
    n_permutations : int, default=1000
        The number of random splits. No p-value is below ``1 / (n_permutations + 1)``.
    alpha : float, default=0.05
        The chance of listing any pair under ``differences`` if the samples are alike.
    random_state : int, RandomState instance or None, default=None
        Seeds the splits, and a search that has no seed of its own.
    n_jobs : int, default=None
        Workers.

    Returns
    -------
    NetworkComparison

    Notes
    -----
    Each pair of nodes that either network joins gets a likelihood-ratio statistic for having the
    same odds ratios in both samples. A pair's p-value is the share of splits whose *largest*
    statistic is as high as its own, which corrects for the number of pairs and for their choice
    by the search. The overall p-value combines two tests: of the largest statistic, which finds
    one big change, and of their sum, which finds many small ones.

    Examples
    --------
    >>> import pandas as pd
    >>> from skbn import BayesianNetwork
    >>> from skbn.inspection import compare_networks
    >>> coast = pd.DataFrame({"wind": [0, 0, 1, 1] * 25, "rain": [0, 0, 1, 1] * 25})
    >>> inland = pd.DataFrame({"wind": [0, 0, 1, 1] * 25, "rain": [0, 1, 0, 1] * 25})
    >>> result = compare_networks(BayesianNetwork(), coast, inland, n_permutations=99)
    >>> result.p_value
    0.01
    >>> result.differences[["node_a", "node_b", "correlation_1", "correlation_2"]]
      node_a node_b  correlation_1  correlation_2
    0   rain   wind            1.0            0.0
    """
    check_scalar(n_permutations, "n_permutations", Integral, min_val=1)
    check_scalar(alpha, "alpha", Real, min_val=0, max_val=1)
    (X1, y1), (X2, y2) = _read_sample(first, "first"), _read_sample(second, "second")
    if (y1 is None) != (y2 is None):
        raise ValueError("Only one of the samples has a y. Pass both as (X, y).")
    y = None if y1 is None else stack_rows(y1, y2, "y")
    seed = to_seed(random_state)
    pool = _Pool(Refitter(estimator, stack_rows(X1, X2, "X"), y, seed))
    sample_of_row = np.repeat([0, 1], [count_rows(X1), count_rows(X2)])

    real = pool.compare(sample_of_row, seed)
    seeds = np.random.default_rng(seed).integers(2**31, size=n_permutations).tolist()
    by_chance = Parallel(n_jobs)(delayed(pool.shuffle)(sample_of_row, own) for own in seeds)
    # The real split counts as one of the random ones, which keeps the test exact.
    largest, total, n_different = np.transpose([real.summarize(), *by_chance])

    pairs = pd.DataFrame(real.pairs, columns=["node_a", "node_b"])
    pairs["p_value"] = (largest >= real.z_scores[:, None]).mean(axis=1)
    pairs["edge_1"], pairs["edge_2"] = real.is_joined
    strengths = [pool.measure_strengths(pair, sample_of_row) for pair in real.pairs]
    pairs[_STRENGTHS] = np.reshape(strengths, (-1, len(_STRENGTHS)))
    return NetworkComparison(
        p_value=_combine_tests(largest, total),
        pairs=pairs.iloc[np.argsort(-real.z_scores, kind="stable")].reset_index(drop=True),
        alpha=alpha,
        n_different_edges=int(n_different[0]),
        n_different_edges_by_chance=n_different[1:].astype(int),
        has_labels=hasattr(pool.refitter.network, "label_names_"),
    )


class _Difference(NamedTuple):
    """How the two sides of one split differ, in each pair that either side's network joins."""

    pairs: list[Pair]
    is_joined: np.ndarray  # (2, n_pairs)
    z_scores: np.ndarray
    total: float  # the sum of the statistics, less what chance would give

    def summarize(self) -> tuple[float, float, int]:
        n_different_edges = np.count_nonzero(self.is_joined[0] != self.is_joined[1])
        return self.z_scores.max(initial=-np.inf), self.total, int(n_different_edges)


class _Pool:
    """The rows of both samples, in states that were chosen without regard to the sample."""

    def __init__(self, refitter: Refitter) -> None:
        self.refitter = refitter
        columns = {node: column.cat for node, column in refitter.states().items()}
        self._places = {node: place for place, node in enumerate(columns)}
        self._states = np.array([column.codes for column in columns.values()], np.int16)
        self._n_states = np.array([len(column.categories) for column in columns.values()])
        is_binned = np.array([column.ordered for column in columns.values()])
        self._is_ordered = is_binned | (self._n_states == 2)

    def compare(self, sample_of_row: np.ndarray, seed: int) -> _Difference:
        skeletons = []
        for sample in (0, 1):
            edges = self.refitter.learn_edges(np.flatnonzero(sample_of_row == sample), seed)
            skeletons.append({(min(edge), max(edge)) for edge in edges})
        pairs = sorted(skeletons[0] | skeletons[1])
        is_joined = np.array([[pair in own for pair in pairs] for own in skeletons], bool)
        ends = np.array([self._places[node] for pair in pairs for node in pair], np.int64)
        statistics, freedom = compare_pairs(
            self._states, self._n_states, ends.reshape(-1, 2), sample_of_row
        )
        statistics = statistics.round(9)  # splits that tie must not be told apart by rounding
        total = np.sum((statistics - freedom) / np.sqrt(freedom)).round(6)
        return _Difference(pairs, is_joined, to_z_scores(statistics, freedom), total)

    def shuffle(self, sample_of_row: np.ndarray, seed: int) -> tuple[float, float, int]:
        shuffled = np.random.default_rng(seed).permutation(sample_of_row)
        return self.compare(shuffled, seed).summarize()

    def measure_strengths(self, pair: Pair, sample_of_row: np.ndarray) -> list[float]:
        """Return the pair's ``_STRENGTHS``."""
        a, b = (self._places[node] for node in pair)
        n_a, n_b = self._n_states[[a, b]]
        tables = count_pair(self._states[a], self._states[b], n_a, n_b, sample_of_row)
        correlations, cramers_vs = np.transpose([_strengths_of(table) for table in tables])
        if not self._is_ordered[[a, b]].all():
            correlations[:] = np.nan
        return [*correlations, *cramers_vs]


def _read_sample(sample: Any, role: str) -> tuple[Any, Any]:
    if not isinstance(sample, tuple):
        sample = (sample,)
    if len(sample) not in (1, 2):
        raise ValueError(f"{role} must be X or (X, y), but is a tuple of {len(sample)} items.")
    X, y = sample if len(sample) == 2 else (sample[0], None)
    if count_rows(X) == 0:
        raise ValueError(f"{role} has no rows.")
    check_consistent_length(X, y)
    return X, y


def _strengths_of(table: np.ndarray) -> tuple[float, float]:
    """Return the correlation and Cramér's V of a table of counts; 0 if a node never varies."""
    occurring = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(occurring.shape) < 2:
        return 0.0, 0.0
    covariance = np.cov(np.indices(table.shape).reshape(2, -1), aweights=table.ravel(), ddof=0)
    correlation = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    margins = np.outer(occurring.sum(axis=1), occurring.sum(axis=0))
    chi2_per_row = max(np.sum(occurring**2 / margins) - 1, 0)
    return correlation, np.sqrt(chi2_per_row / (min(occurring.shape) - 1))


def _combine_tests(*statistics: np.ndarray) -> float:
    """Return the share of splits whose best rank, in any statistic, is as good as the first's."""
    best_ranks = rankdata(np.negative(statistics), method="max", axis=1).min(axis=0)
    return float(np.mean(best_ranks <= best_ranks[0]))
