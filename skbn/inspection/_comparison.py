"""A permutation test of whether two samples have different networks."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from skbn._network.base import to_seed
from skbn.inspection._refit import Refitter, spawn_seeds
from skbn.inspection._samples import pool_samples
from skbn.inspection._splits import STRENGTHS, SplitComparer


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
    """Test whether the columns depend on each other differently in two samples.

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
        The number of parallel jobs.

    Returns
    -------
    NetworkComparison

    Notes
    -----
    An odds ratio says how much one node's state changes the odds of another's. Each pair of nodes
    that either network joins gets a likelihood-ratio statistic, which grows with the difference
    between its odds ratios in the two samples.

    A pair's p-value is the share of splits whose *largest* statistic is as high as its own. That
    corrects for the number of pairs, and for their choice by the search. The overall p-value
    combines two tests: of the largest statistic, which finds one big change, and of their sum,
    which finds many small ones.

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
    X, y, sample_of_row = pool_samples(first, second)
    seed = to_seed(random_state)
    refitter = Refitter(estimator, X, y, seed)
    comparer = SplitComparer(refitter)

    real = comparer.compare(sample_of_row, seed)
    by_chance = Parallel(n_jobs)(
        delayed(comparer.compare_at_random)(sample_of_row, split_seed)
        for split_seed in spawn_seeds(seed, n_permutations)
    )
    # The real split counts as one of the random ones, which keeps the test exact.
    splits = pd.DataFrame([real.summary, *by_chance])
    largest_z_scores = splits["largest_z_score"].to_numpy()

    pairs = pd.DataFrame(real.pairs, columns=["node_a", "node_b"])
    pairs["p_value"] = np.array([np.mean(largest_z_scores >= z) for z in real.z_scores])
    pairs["edge_1"], pairs["edge_2"] = real.is_edge
    strengths = [comparer.measure_strengths(pair, sample_of_row) for pair in real.pairs]
    pairs[STRENGTHS] = np.reshape(strengths, (-1, len(STRENGTHS)))
    clearest_first = np.argsort(-real.z_scores, kind="stable")
    return NetworkComparison(
        p_value=_combined_p_value(splits[["largest_z_score", "total_excess"]]),
        pairs=pairs.iloc[clearest_first].reset_index(drop=True),
        alpha=alpha,
        n_different_edges=real.summary.n_different_edges,
        n_different_edges_by_chance=splits["n_different_edges"].to_numpy()[1:],
        has_labels=is_classifier(refitter.network),
    )


def _combined_p_value(statistics: pd.DataFrame) -> float:
    """Return the share of splits whose best rank, in any statistic, is as good as the first's."""
    ranks = statistics.rank(ascending=False, method="max")  # 1 for the largest
    best_ranks = ranks.min(axis="columns")
    return float(np.mean(best_ranks <= best_ranks.iloc[0]))
