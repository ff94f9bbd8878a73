"""Rows that a network is fitted to again and again, and the states that they are in."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing, indexable

from skbn._network.columns import as_table, categorical_places
from skbn._sklearn import count_rows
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
        self.n_samples = count_rows(X)
        self.network = self.new_network(seed).fit(self.X, self.y)
        self.names = shown_names(self.network, self.transformers)
        self._n_features = len(feature_nodes(self.network))

    def new_network(self, seed: int) -> Any:
        """Return an unfitted copy of the network, which keeps its own seed if it has one."""
        network = clone(self._template)
        if network.random_state is None:
            network.random_state = seed
        return network

    def learn_edges(
        self, rows: np.ndarray, seed: int, shuffler: np.random.Generator | None = None
    ) -> list[Edge]:
        """Return the edges that are learned from some rows, by the names that users see.

        With a ``shuffler`` the columns come in a random order, and so the search breaks its ties
        differently each time.
        """
        network = self.new_network(seed)
        X = _safe_indexing(self.X, rows)
        y = None if self.y is None else _safe_indexing(self.y, rows)
        features, labels = np.split(np.array([*self.names.values()], object), [self._n_features])
        if shuffler and len(features) > 1 and _may_shuffle(network, X):
            X, order = as_table(X), shuffler.permutation(len(features))
            if places := categorical_places(network.categorical_features, X):
                network.categorical_features = np.isin(order, list(places))
            X, features = _safe_indexing(X, order.tolist(), axis=1), features[order]
        if shuffler and len(labels) > 1 and _may_shuffle(network, y):
            order = shuffler.permutation(len(labels))
            y, labels = _safe_indexing(as_table(y), order.tolist(), axis=1), labels[order]

        parents = network.fit(X, y).parents_
        names = dict(zip(parents, [*features, *labels], strict=True))
        return [(names[parent], names[child]) for child in parents for parent in parents[child]]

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


def _may_shuffle(network: Any, table: Any) -> bool:
    """A column without a name goes by its place, which the network's parameters may refer to."""
    names_no_nodes = isinstance(network.search, str) and network.expert_knowledge is None
    return names_no_nodes or hasattr(table, "columns")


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
