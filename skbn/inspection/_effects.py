"""Why a row got its prediction."""

from typing import Any

import numpy as np
import pandas as pd

from skbn._classifiers.multilabel import BayesianNetworkMultiLabelClassifier
from skbn._unwrap import unwrap
from skbn._validation import default_names, to_dense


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
