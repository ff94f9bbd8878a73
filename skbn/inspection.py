"""Ask how far a graph can be trusted, and why a row got its prediction."""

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

from skbn._classifiers.multilabel import BayesianNetworkMultiLabelClassifier
from skbn._unwrap import unwrap
from skbn._validation import default_names, to_dense

__all__ = ["edge_stability", "evidence_effects"]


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


def evidence_effects(estimator: Any, X: Any) -> pd.DataFrame:
    """Say how much each observed feature of one row adds to each label's probability.

    Parameters
    ----------
    estimator : estimator
        A fitted :class:`~skbn.BayesianNetworkMultiLabelClassifier`, or a pipeline, search or
        threshold tuner round one.
    X : sequence of length 1
        One row of what ``estimator`` takes, such as ``[title]`` or ``X.iloc[[0]]``.

    Returns
    -------
    DataFrame
        A column for each label, and a row for each observed feature, indexed by its name and its
        0/1 state. An entry is the label's probability given the row, less that with the feature
        hidden. Features that say the same cover for each other, so the effects need not add up.

    Examples
    --------
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> from skbn.datasets import load_question_entities
    >>> from skbn.inspection import evidence_effects
    >>> X, Y = load_question_entities(return_X_y=True)
    >>> model = BayesianNetworkMultiLabelClassifier().fit(X, Y)
    >>> row = X[X["DEVICE"] == 1].iloc[[0]]
    >>> evidence_effects(model, row)["DEVICE"].idxmax()[0]
    'DEVICE'
    """
    classifier, transformers = unwrap(estimator)
    if not isinstance(classifier, BayesianNetworkMultiLabelClassifier):
        raise TypeError(
            f"{type(classifier).__name__} has no nodes for features, so cannot hide one."
        )
    for transformer in transformers:
        X = transformer.transform(X)
    matrix = classifier._read_features(X)
    if matrix.shape[0] != 1:
        raise ValueError(f"X must hold one row, but has {matrix.shape[0]}.")
    row = to_dense(matrix)[0].astype(np.float64)
    observed = np.flatnonzero(~np.isnan(row))
    rows = np.tile(row, (len(observed) + 1, 1))
    rows[np.arange(len(observed)), observed] = np.nan
    names = classifier._columns
    marginals = classifier._marginals(
        rows if names is None else pd.DataFrame(rows, columns=names), None
    )
    features = np.array(names or default_names(len(row)))[observed]
    states = classifier.network_._nodes.encode(classifier._read_evidence(X), slice(0, 1))[
        0, observed
    ].astype(int)
    index = pd.MultiIndex.from_arrays([features, states], names=["feature", "state"])
    return pd.DataFrame(marginals[-1] - marginals[:-1], index, classifier.label_names_)


def _bootstrap_edges(classifier: Any, X: Any, y: Any, seed: int) -> list[tuple[str, str]]:
    n_samples = _num_samples(X)
    rows = np.random.default_rng(seed).integers(n_samples, size=n_samples)
    fitted = clone(classifier)
    if fitted.random_state is None:
        fitted.random_state = seed
    fitted.fit(_safe_indexing(X, rows), _safe_indexing(y, rows))
    return [(parent, child) for child, parents in fitted.parents_.items() for parent in parents]
