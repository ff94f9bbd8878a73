"""Rows that a network is fitted to again and again, and the states that they are in."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _num_samples

from skbn._unwrap import feature_nodes, shown_names, unwrap
from skbn._validation import column_names, match_names, to_array, to_dense

Edge = tuple[str, str]  # a parent and its child


class Refitter:
    """Learns an estimator's graph on any choice of the rows.

    The steps of a pipeline are fitted once, to all the rows, so every graph has the same nodes.
    The estimator that was passed in is left as it is.
    """

    def __init__(self, estimator: Any, X: Any, y: Any, seed: int) -> None:
        self._template, transformers = unwrap(estimator)
        self.transformers = clone(transformers)
        for transformer in self.transformers:
            X = transformer.fit_transform(X, y)
        self.X, self.y = indexable(X, y)
        self.n_samples = _num_samples(X)
        self.network = self.new_network(seed).fit(self.X, self.y)
        self.names = shown_names(self.network, self.transformers)

    def new_network(self, seed: int) -> Any:
        """Return an unfitted copy of the network, which keeps its own seed if it has one."""
        network = clone(self._template)
        if network.random_state is None:
            network.random_state = seed
        return network

    def learn_edges(self, rows: np.ndarray, seed: int) -> list[Edge]:
        """Return the edges that are learned from some rows, by the names that users see."""
        y = None if self.y is None else _safe_indexing(self.y, rows)
        network = self.new_network(seed).fit(_safe_indexing(self.X, rows), y)
        return [
            (self.names[parent], self.names[child])
            for child, parents in network.parents_.items()
            for parent in parents
        ]

    def states(self) -> pd.DataFrame:
        """Return a categorical column for each node, with the state of each row."""
        states = feature_states(self.network, self.X)
        if is_classifier(self.network):
            labels = _as_frame(self.y).astype("category")
            labels.columns = self.network.node_names_[states.shape[1] :]
            states = pd.concat([states, labels], axis=1)
        return states.rename(columns=self.names)


def feature_states(network: Any, X: Any) -> pd.DataFrame:
    """Return a categorical column for each of a fitted network's feature nodes."""
    if not is_classifier(network):
        return network.discretize(X).reset_index(drop=True)
    nodes = feature_nodes(network)
    if not nodes:
        return pd.DataFrame()
    features, names = _as_frame(X), column_names(X, "X")
    known_names = [node.removeprefix("x_") for node in nodes]
    features.columns = [nodes[i] for i in match_names(names, features.shape[1], known_names, "X")]
    return network.network_.discretize(features)[nodes]


def stack_rows(first: Any, second: Any, role: str) -> Any:
    """Return the rows of two tables, or of two lists of texts, one after the other."""
    if hasattr(first, "columns") or hasattr(second, "columns"):
        return _stack_frames(first, second, role)
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")
    if isinstance(first, pd.Series) and isinstance(second, pd.Series):
        return pd.concat([first, second], ignore_index=True)
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    first, second = to_array(first), to_array(second)
    if first.shape[1:] != second.shape[1:]:
        raise ValueError(
            f"Both samples need the same columns, but {role} has the shapes {first.shape} and "
            f"{second.shape}."
        )
    return np.concatenate([first, second])


def _stack_frames(first: Any, second: Any, role: str) -> pd.DataFrame:
    first, second = _as_frame(first), _as_frame(second)
    if unshared := set(first.columns) ^ set(second.columns):
        raise ValueError(
            f"Both samples need the same columns, but only one {role} has "
            f"{sorted(map(str, unshared))[:10]}."
        )
    # pandas drops the categorical type where the categories differ, and numbers would be binned.
    categorical = first.select_dtypes("category").columns
    stacked = pd.concat([first, second], ignore_index=True)
    return stacked.astype(dict.fromkeys(categorical, "category")) if len(categorical) else stacked


def _as_frame(table: Any) -> pd.DataFrame:
    """Return a new pandas frame whose rows are numbered from 0."""
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    elif not isinstance(table, pd.DataFrame | pd.Series):
        table = to_dense(table) if sparse.issparse(table) else to_array(table)
    return pd.DataFrame(table).reset_index(drop=True)
