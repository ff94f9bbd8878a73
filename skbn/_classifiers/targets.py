"""Query a network's last nodes, the targets, given a row and the targets that are known."""

from typing import Any

import numpy as np

from skbn._network.arrays import HIDDEN, STATE, Network
from skbn._network.base import NetworkEstimator, Query
from skbn._network.inference import queries
from skbn._validation import Matrix, row_slice


class TargetQueries(NetworkEstimator):
    """What the three network classifiers do alike, whatever their targets' states are.

    Each fills in the methods that raise ``NotImplementedError``.
    """

    label_names_: np.ndarray

    def log_probability(self, X: Any, y: Any) -> np.ndarray:
        """Return the log probability of each row's targets together, by exact inference.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        y : dict, data frame or array-like of shape (n_samples, n_labels)
            The targets' values, matched by name if they have names. Missing values are summed out.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        if y is None:
            raise ValueError("log_probability needs the label sets, but y is None.")
        return self._query_targets(queries.conditional_log_probability, X, y, "y")

    @property
    def inference_(self) -> str:
        """The inference method for rows without missing values or known labels."""
        network = self._shape_of_network()
        return self._choose_method(network, self._targets(len(network.n_states)))

    def _check_inference(self) -> None:
        """Refuse in ``fit`` a graph that is too dense for the exact method, if that is named."""
        if self.inference == queries.EXACT:
            _ = self.inference_  # choosing the method raises the error

    def _shape_of_network(self) -> Network:
        """Return the network, though perhaps without tables, or raise ``NotFittedError``."""
        raise NotImplementedError

    def _read_evidence(self, X: Any) -> Any:
        """Return X in the form that ``_condition`` takes, which has a ``shape``."""
        raise NotImplementedError

    def _read_given_labels(self, labels: Any, n_samples: int, role: str) -> Matrix:
        """Return the state of each target in each row, or NaN."""
        raise NotImplementedError

    def _condition(self, X: Any, rows: slice) -> tuple[Network, np.ndarray]:
        """Return the network for some rows of X, and the states of the nodes before the targets."""
        raise NotImplementedError

    def _size(self) -> tuple[int, int]:
        """Return the number of nodes, and roughly how many numbers a row takes to solve."""
        raise NotImplementedError

    def _targets(self, n_nodes: int) -> np.ndarray:
        return np.arange(n_nodes - len(self.label_names_), n_nodes)

    def _query_targets(
        self,
        query: Query,
        X: Any,
        labels: Any,
        role: str = "known_labels",
        may_sample: bool = False,
    ) -> np.ndarray:
        """Answer a query about the targets, for each row of X and the labels given with it."""
        X = self._read_evidence(X)
        known = None if labels is None else self._read_given_labels(labels, X.shape[0], role)
        return self._query_in_blocks(query, X, known, may_sample)

    def _query_in_blocks(
        self, query: Query, X: Any, known: Matrix | None, may_sample: bool
    ) -> np.ndarray:
        """Answer for X and labels that have been read, a block of rows at a time."""
        n_rows = X.shape[0]
        n_nodes, row_size = self._size()

        def condition(rows: slice) -> tuple[Network, np.ndarray]:
            network, features = self._condition(X, rows)
            first_target = features.shape[1]
            evidence = np.full((len(features), n_nodes), HIDDEN, STATE)
            evidence[:, :first_target] = features
            if known is not None:
                evidence[:, first_target:] = np.nan_to_num(row_slice(known, rows), nan=HIDDEN)
            return network, evidence

        return self._run_query(
            query, condition, (n_rows, row_size), self._targets(n_nodes), may_sample
        )
