"""The paper's model: one Bayesian network over the features and the labels."""

import math
from typing import Any, ClassVar, Self

from skbn._classifiers.joint import JointClassifier, make_network, name_nodes
from skbn._classifiers.network_base import NetworkClassifier
from skbn._network.arrays import binary_network
from skbn._network.columns import Table, drop_weightless
from skbn._network.encoder import FLAG, Column
from skbn._network.nodes import Nodes
from skbn._validation import all_or_nothing, default_names


class BayesianNetworkMultiLabelClassifier(JointClassifier, NetworkClassifier):
    """Predict 0/1 labels by inference in a Bayesian network over features and labels.

    Each column of X and of y is a node. The graph is learned from the data, so it can be read as
    well as used, and it answers any query: with features missing, or some labels known. For
    targets with more than two classes, use :class:`BayesianNetworkClassifier`.

    Parameters
    ----------
    score_metric, search, max_parents, max_bins, categorical_features, expert_knowledge
        How the graph is found, as in :class:`BayesianNetwork`. The nodes are named
        ``x_<feature>`` and ``y_<label>``, and numbers are cut where the labels change.
    equivalent_sample_size, n_restarts, time_limit, pruning, pruning_alpha, smoothing
        As in :class:`BayesianNetwork`.
    inference, n_draws, random_state, n_jobs
        How probabilities are computed, as in :class:`BayesianNetwork`.
    threshold : float, dict or array-like of shape (n_labels,), default=0.5
        :meth:`predict` gives the labels whose probability is above it. Thresholds with names are
        matched by name.

    Attributes
    ----------
    network_ : BayesianNetwork
        The fitted network, over the features and then the labels.
    edges_, node_names_, parents_, structure_score_, optimality_gap_
        Those of ``network_``.
    inference_ : str
        The inference method for rows without missing values.
    cut_points_ : list of ndarray
        Where each feature is cut: ``[0.5]`` for a 0/1 column, and nowhere for categories.
    label_names_ : ndarray of shape (n_labels,)
        The columns of y.
    classes_ : ndarray of shape (n_labels, 2)
        ``[0, 1]`` for each label; the two classes if y was one-dimensional.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns of X, if they are all strings.

    Notes
    -----
    A missing value in X or y means "not observed", and so does a category that training never saw.

    The defaults depart from the paper [1]_ in ``smoothing``, ``max_parents`` and ``pruning``.
    Without smoothing a row can be impossible; it then gets the labels' training frequencies, with
    a warning.

    References
    ----------
    .. [1] A. Gorbatovski and S. Kovalchuk, "Bayesian Networks for Named Entity Prediction in
       Programming Community Question Answering", arXiv:2302.13253, 2023.

    Examples
    --------
    >>> import pandas as pd
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> X = pd.DataFrame({"rain": [1, 1, 1, 1, 0, 0, 0, 0] * 10})
    >>> Y = pd.DataFrame({"wet": [1, 1, 1, 0, 0, 0, 0, 0] * 10, "late": [0, 1] * 40})
    >>> model = BayesianNetworkMultiLabelClassifier().fit(X, Y)
    >>> model.edges_[["parent", "child"]].head(1)
       parent  child
    0  x_rain  y_wet
    >>> model.predict_proba(pd.DataFrame({"rain": [0, 1]})).round(1)
    array([[0. , 0.5],
           [0.7, 0.5]])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NetworkClassifier._parameter_constraints,
        **JointClassifier._parameter_constraints,
    }

    def __init__(
        self,
        score_metric: str = "bic",
        *,
        search: Any = "hill_climb",
        max_parents: int = 4,
        max_bins: int = 16,
        categorical_features: Any = None,
        expert_knowledge: Any = None,
        equivalent_sample_size: float = 5,
        n_restarts: int | None = None,
        time_limit: float = 60,
        pruning: str | None = "conditional_chi2",
        pruning_alpha: float = 0.05,
        smoothing: float = 1,
        inference: str = "auto",
        n_draws: int = 2000,
        threshold: Any = 0.5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            score_metric,
            search=search,
            max_parents=max_parents,
            max_bins=max_bins,
            categorical_features=categorical_features,
            expert_knowledge=expert_knowledge,
            equivalent_sample_size=equivalent_sample_size,
            n_restarts=n_restarts,
            time_limit=time_limit,
            pruning=pruning,
            pruning_alpha=pruning_alpha,
            smoothing=smoothing,
            inference=inference,
            n_draws=n_draws,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.threshold = threshold

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the graph, prune it, and estimate its tables.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Numbers, strings, categories and booleans, with or without missing values.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1, with NaN where a label is not known. One binary target of shape (n_samples,)
            works too.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as. The scale matters, because more rows justify more
            edges. Weights that add up to 1 or less are scaled to a mean of 1.

        Returns
        -------
        self
        """
        features = self._read_training_table(X)
        Y = self._read_targets(y, features.shape[0], allow_nan=True)
        self._check_threshold(self.threshold)
        labels = Table(self.label_names_.tolist(), Y, {})
        (features, labels), weights = drop_weightless([features, labels], sample_weight)
        frequencies = self._fit_network(features, labels, [FLAG] * Y.shape[1], weights)
        self._frequencies = frequencies[1::2]  # each label has one for 0, and then one for 1
        return self

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        if "_tables" not in state:  # it was not fitted
            return
        # Version 1 cut every feature once, and kept no medians; the cut stands in for them.
        columns = [
            FLAG if cut == 0.5 else Column([cut, math.nextafter(cut, math.inf)], [cut], True)
            for cut in state.pop("cut_points_").tolist()
        ]
        labels = state["label_names_"].tolist()
        names = name_nodes(state["_columns"] or default_names(len(columns)), labels)
        nodes = Nodes(names, columns + [FLAG] * len(labels))
        arrays = binary_network(state.pop("_parents"), state.pop("_tables")[None])
        network = state["network_"] = make_network(state)
        network._adopt(nodes, arrays, state.pop("_edge_measures"), state["_seed"])
        network.structure_score_ = state["structure_score_"]
        network.optimality_gap_ = state["optimality_gap_"]
