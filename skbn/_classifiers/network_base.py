"""What the two network classifiers of 0/1 labels share."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np

from skbn._classifiers.base import MultiLabelClassifier
from skbn._classifiers.targets import TargetQueries
from skbn._network.edges import measure_binary_edges
from skbn._network.inference import queries
from skbn._sklearn import Interval


class NetworkClassifier(MultiLabelClassifier, TargetQueries):
    """A classifier that answers by inference in a Bayesian network whose last nodes are labels."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **TargetQueries._parameter_constraints,
        "threshold": [Interval(Real, 0, 1, closed="both"), "array-like", dict],
    }
    threshold: Any
    _frequencies: np.ndarray  # how often each label was 1 in training

    def predict_proba(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return each label's probability given the row.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : dict, data frame or array-like, default=None
            Labels that you already know, as 0 or 1, with NaN or None for the others. They help to
            predict the rest. A dict or a data frame is matched by name, and need not have every
            label.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
            Of shape (n_samples, 2), a column for each class, if y was one-dimensional.
        """
        return self._as_probabilities(self._marginals(X, known_labels))

    def predict(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return the labels whose probability is above ``threshold``.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : dict, data frame or array-like, default=None
            As in :meth:`predict_proba`.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        return self._decide(self._marginals(X, known_labels), self.threshold, known_labels)

    def predict_most_probable(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return each row's most probable set of labels, by exact inference.

        :meth:`predict` decides each label alone, and can give a set that never occurs. This
        decides them together, which is the best guess when only the whole set counts.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : dict, data frame or array-like, default=None
            As in :meth:`predict_proba`.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        states = self._query_targets(queries.most_probable, X, known_labels)
        return self._as_predictions(states == 1)

    def _marginals(self, X: Any, known_labels: Any) -> np.ndarray:
        return self._query_targets(probabilities_of_one, X, known_labels, may_sample=True)

    def _target_frequencies(self, targets: np.ndarray) -> list[np.ndarray]:
        return list(np.column_stack([1 - self._frequencies, self._frequencies]))

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        if "_edge_tables" not in state:  # it was not fitted
            return
        del state["inference_"], state["_offsets"]
        counts, gains = state.pop("_edge_tables"), state.pop("_edge_gains")
        state["_edge_measures"] = measure_binary_edges(counts, gains)


def probabilities_of_one(*question: Any, **options: Any) -> queries.Answer:
    """Do what ``queries.marginals`` does, but keep only each label's probability of being 1."""
    answer = queries.marginals(*question, **options)
    of_ones = answer.values[:, 1::2]  # each label has a column for 0, and then one for 1
    return answer._replace(values=np.ascontiguousarray(of_ones))
