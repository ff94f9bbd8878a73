"""What the classifiers share that learn one network over their features and targets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skbn._classifiers.targets import TargetQueries
from skbn._network.arrays import Network
from skbn._network.base import check_size
from skbn._network.columns import Table, as_table, read_table
from skbn._network.edges import FittedGraph
from skbn._network.encoder import Column, Encoder, learn_columns
from skbn._network.estimator import BayesianNetwork
from skbn._network.learning.tables import state_frequencies
from skbn._network.options import LearningOptions
from skbn._validation import default_names, match_columns

_NETWORK_PARAMETERS = tuple(BayesianNetwork().get_params())


class JointClassifier(TargetQueries, LearningOptions):
    """A classifier whose ``network_`` has a node for each feature, and then for each target."""

    _parameter_constraints = LearningOptions._parameter_constraints
    _climbs_twice = False  # whether hill climbing also starts from a naive Bayes graph
    n_features_in_: int

    def to_pgmpy(self, *, ascii_names: bool = False) -> Any:
        """Return ``network_`` as a pgmpy model: see :meth:`BayesianNetwork.to_pgmpy`.

        Parameters
        ----------
        ascii_names : bool, default=False
            Keep only ASCII letters and digits in the nodes' names.

        Returns
        -------
        pgmpy.models.DiscreteBayesianNetwork
        """
        return self._fitted_network().to_pgmpy(ascii_names=ascii_names)

    @property
    def cut_points_(self) -> list[np.ndarray]:
        """Where each feature is cut. A number at a cut point belongs to the lower interval."""
        return self._fitted_network().cut_points_[: self.n_features_in_]

    def _fit_network(
        self, X: Table, y: Table, target_columns: list[Column], weights: np.ndarray | None
    ) -> np.ndarray:
        """Fit ``network_``, and return the frequencies of the targets' states side by side."""
        check_size(X.shape[1] + y.shape[1])
        if unobserved := y.find_empty_columns():
            raise ValueError(
                f"Column {y.name(unobserved[0])!r} of y holds only missing values, so there is "
                "nothing to learn about it. Drop it."
            )
        targets = (y, Encoder(target_columns))
        features = (X, Encoder(learn_columns(X, weights, self.max_bins, targets)))
        names = name_nodes(X.names or default_names(X.shape[1]), self.label_names_.tolist())

        self.network_ = network = make_network(vars(self))
        n_targets = y.shape[1] if self._climbs_twice else 0
        n_states, _, offsets, counts = network._learn(
            names, [features, targets], weights, n_targets
        )
        self._seed = network._seed
        self.structure_score_ = network.structure_score_
        self.optimality_gap_ = network.optimality_gap_
        self._check_inference()
        frequencies = state_frequencies(counts[0], n_states, offsets, self.smoothing)
        n_feature_states = n_states[: X.shape[1]].sum()
        return frequencies[n_feature_states:]

    def _fitted_network(self) -> BayesianNetwork:
        check_is_fitted(self)
        return self.network_

    def _fitted_graph(self) -> FittedGraph:
        return self._fitted_network()._fitted_graph()

    def _shape_of_network(self) -> Network:
        return self._fitted_network()._arrays

    def _size(self) -> tuple[int, int]:
        n_nodes = self.network_.n_features_in_
        return n_nodes, n_nodes

    def _read_evidence(self, X: Any) -> Table:
        categorical = self._fitted_network()._nodes.categorical
        X = as_table(X)
        if len(X.shape) == 2:  # read_table refuses any other shape
            X = match_columns(self, X)
        return read_table(X, "X", [place for place in categorical if place < self.n_features_in_])

    def _condition(self, X: Table, rows: slice) -> tuple[Network, np.ndarray]:
        return self.network_._arrays, self.network_._nodes.encode(X, rows)


def name_nodes(features: list[str], targets: list[str]) -> list[str]:
    return [f"x_{name}" for name in features] + [f"y_{name}" for name in targets]


def make_network(parameters: Mapping[str, Any]) -> BayesianNetwork:
    """Return an unfitted network with a classifier's parameters."""
    shared = {name: parameters[name] for name in _NETWORK_PARAMETERS}
    shared["categorical_features"] = None  # it speaks of X's columns, not of nodes
    return BayesianNetwork(**shared)
