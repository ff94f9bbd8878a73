"""How often each edge comes back when the rows are resampled."""

from collections import Counter
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_scalar, indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _num_samples

from skbn._unwrap import unwrap


def edge_stability(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_bootstraps: int = 200,
    random_state: int | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Count how often each edge comes back when the graph is learned on bootstrap samples.

    Parameters
    ----------
    estimator : estimator
        A network classifier, fitted or not, or a pipeline or fitted search round one. It is left
        as it is. A pipeline's earlier steps are fitted once, on all the rows.
    X : sequence of length n_samples
        What ``estimator`` takes.
    y : array-like of shape (n_samples, n_labels)
        The labels.
    n_bootstraps : int, default=200
        The number of samples.
    random_state : int, default=None
        Seeds the samples, and a search that has no seed of its own.
    n_jobs : int, default=None
        Workers.

    Returns
    -------
    DataFrame
        A row for each pair of nodes ever joined, the steadiest first: ``parent`` and ``child``
        (the more common way round), ``frequency`` (the share of graphs that join them either
        way) and ``direction`` (the share of those that point this way).

    Notes
    -----
    Graphs in one equivalence class fit any data equally well, and the search's tie-break picks
    among them. So even a steady direction is no evidence of cause.

    Examples
    --------
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> from skbn.datasets import load_question_entities
    >>> from skbn.inspection import edge_stability
    >>> X, Y = load_question_entities("paper", return_X_y=True)
    >>> table = edge_stability(BayesianNetworkMultiLabelClassifier(), X, Y, random_state=0)
    >>> list(table.columns), float(table["frequency"].max())
    (['parent', 'child', 'frequency', 'direction'], 1.0)
    """
    check_scalar(n_bootstraps, "n_bootstraps", Integral, min_val=1)
    classifier, transformers = unwrap(estimator)
    for transformer in transformers:
        X = clone(transformer).fit_transform(X, y)
    X, y = indexable(X, y)
    seeds = np.random.default_rng(random_state).integers(2**31, size=n_bootstraps).tolist()
    graphs = Parallel(n_jobs)(delayed(_bootstrap_edges)(classifier, X, y, seed) for seed in seeds)
    counts = Counter(chain.from_iterable(graphs))
    rows = [
        (parent, child, (count + against) / n_bootstraps, count / (count + against))
        for (parent, child), count in sorted(counts.items())
        if (count, child) > (against := counts[child, parent], parent)
    ]
    table = pd.DataFrame(rows, columns=["parent", "child", "frequency", "direction"])
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


def _bootstrap_edges(classifier: Any, X: Any, y: Any, seed: int) -> list[tuple[str, str]]:
    n_samples = _num_samples(X)
    rows = np.random.default_rng(seed).integers(n_samples, size=n_samples)
    fitted = clone(classifier)
    if fitted.random_state is None:
        fitted.random_state = seed
    fitted.fit(_safe_indexing(X, rows), _safe_indexing(y, rows))
    return [(parent, child) for child, parents in fitted.parents_.items() for parent in parents]
