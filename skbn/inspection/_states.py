"""The state that each row is in at each node of a fitted network."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from skbn._sklearn import count_rows
from skbn._unwrap import feature_nodes
from skbn._validation import column_names, match_names, to_array


def node_states(network: Any, X: Any, y: Any) -> pd.DataFrame:
    """Return a categorical column for each node, given the rows that the network was fitted to."""
    features = feature_states(network, X)
    if not is_classifier(network):
        return features
    labels = as_frame(y).astype("category")
    labels.columns = network.node_names_[features.shape[1] :]
    return pd.concat([features, labels], axis=1)


def feature_states(network: Any, X: Any) -> pd.DataFrame:
    """Return a categorical column for each feature node. A conditional network has none."""
    if not is_classifier(network):
        return network.discretize(X).reset_index(drop=True)
    nodes = feature_nodes(network)
    if not nodes:
        return pd.DataFrame()
    features = as_frame(X)
    expected_names = [node.removeprefix("x_") for node in nodes]
    places = match_names(column_names(X, "X"), features.shape[1], expected_names, "X")
    features.columns = [nodes[place] for place in places]
    return network.network_.discretize(features)[nodes]


def observed_states(network: Any, row: Any) -> dict[str, Any]:
    """Return the state of each feature node that one row has a known value for."""
    states = feature_states(network, row)
    return {node: column.item() for node, column in states.items() if not column.hasnans}


def has_one_target(classifier: Any) -> bool:
    """Return whether y was one-dimensional, so that ``predict_proba`` has a column per class."""
    return isinstance(classifier.classes_, np.ndarray) and classifier.classes_.ndim == 1


def transform_row(transformers: list[Any], X: Any) -> Any:
    """Pass one row through the steps of a pipeline."""
    for transformer in transformers:
        X = transformer.transform(X)
    if count_rows(X) != 1:
        raise ValueError(f"X must hold one row, but has {count_rows(X)}.")
    return X


def as_frame(table: Any) -> pd.DataFrame:
    """Return a new pandas frame whose rows are numbered from 0."""
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    elif not isinstance(table, pd.DataFrame | pd.Series):
        table = to_array(table)
    return pd.DataFrame(table).reset_index(drop=True)
