"""Learn an estimator's graph again and again, each time on another choice of the rows."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing, indexable

from skbn._network.columns import as_table, categorical_places
from skbn._sklearn import count_rows
from skbn._unwrap import feature_nodes, shown_names, unwrap
from skbn.inspection._states import as_frame, has_one_target

Edge = tuple[str, str]  # a parent and its child
Pair = tuple[str, str]  # two nodes, in alphabetical order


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
        self.network = self.new_network(seed).fit(self.X, self.y)  # to all the rows
        self.shown_names = shown_names(self.network, self.transformers)
        self._y_to_sample = _as_zero_and_one(self.y, self.network)

        names = np.array(list(self.shown_names.values()), dtype=object)
        n_features = len(feature_nodes(self.network))
        self._features = names[:n_features]
        self._labels = names[n_features:]

    def new_network(self, seed: int) -> Any:
        """Return an unfitted copy of the network, which keeps its own seed if it has one."""
        network = clone(self._template)
        if network.random_state is None:
            network.random_state = seed
        return network

    def learn_edges(
        self, rows: np.ndarray, seed: int, column_shuffler: np.random.Generator | None = None
    ) -> list[Edge]:
        """Return the edges that are learned from some rows, by the names that users see.

        The search breaks ties by the order of the columns, so shuffling them varies its choice.
        """
        network = self.new_network(seed)
        X = _safe_indexing(self.X, rows)
        y = None if self.y is None else _safe_indexing(self._y_to_sample, rows)
        features, labels = self._features, self._labels
        if column_shuffler and len(features) > 1 and _may_shuffle(network, X):
            order = column_shuffler.permutation(len(features))
            _reorder_categorical_features(network, X, order)
            X = _take_columns(X, order)
            features = features[order]
        if column_shuffler and len(labels) > 1 and _may_shuffle(network, y):
            order = column_shuffler.permutation(len(labels))
            y = _take_columns(y, order)
            labels = labels[order]

        parents = network.fit(X, y).parents_
        shown = dict(zip(parents, [*features, *labels], strict=True))
        return [(shown[parent], shown[child]) for child in parents for parent in parents[child]]


def to_pair(edge: Edge) -> Pair:
    """Forget an edge's direction."""
    return min(edge), max(edge)


def spawn_seeds(seed: int, n_seeds: int) -> list[int]:
    """Give each job a seed of its own, so that the result does not depend on ``n_jobs``."""
    return np.random.default_rng(seed).integers(2**31, size=n_seeds).tolist()


def _as_zero_and_one(y: Any, network: Any) -> Any:
    """Recode a target of two classes, since a sample with just one class must be all 0 or all 1."""
    if not (is_classifier(network) and has_one_target(network) and len(network.classes_) == 2):
        return y
    first, second = network.classes_
    return as_frame(y).squeeze("columns").map({first: 0, second: 1}).astype(float)


def _may_shuffle(network: Any, table: Any) -> bool:
    """A column without a name goes by its place, which the network's parameters may refer to."""
    may_refer_to_nodes = not isinstance(network.search, str) or network.expert_knowledge is not None
    return hasattr(table, "columns") or not may_refer_to_nodes


def _reorder_categorical_features(network: Any, X: Any, order: np.ndarray) -> None:
    if places := categorical_places(network.categorical_features, as_table(X)):
        network.categorical_features = np.isin(order, list(places))


def _take_columns(table: Any, order: np.ndarray) -> Any:
    return _safe_indexing(as_table(table), order.tolist(), axis=1)
