"""A network over the labels alone, whose tables depend on the row."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from skbn._classifiers import folds
from skbn._classifiers.blend.weighing import blend_logits, fit_blend
from skbn._classifiers.network_base import NetworkClassifier, probabilities_of_one
from skbn._classifiers.per_label import (
    fit_per_label,
    label_frequencies,
    per_label_logits,
    to_logits,
)
from skbn._classifiers.threads import one_blas_thread
from skbn._network.arrays import Network, binary_network, edges_of, to_arrays, to_graph
from skbn._network.base import check_size, to_seed
from skbn._network.edges import FittedGraph, measure_binary_edges
from skbn._network.learner import Search
from skbn._network.learning.packing import pack
from skbn._network.learning.regression import RegressionScorer, row_tables
from skbn._sklearn import HasMethods, StrOptions, count_rows
from skbn._validation import (
    Matrix,
    all_or_nothing,
    column_names,
    match_columns,
    match_names,
    remember_columns,
    to_dense,
    to_matrix,
    to_weights,
    unmask,
)


class ConditionalBayesianNetworkClassifier(NetworkClassifier):
    """Predict 0/1 labels from many features, with a Bayesian network over the labels.

    A base model predicts each label from X, which may be wide, sparse or continuous. A graph over
    the labels then captures how they still depend on each other. See :doc:`/guide/conditional`.

    Parameters
    ----------
    estimator : classifier or "precomputed", default=None
        Any binary classifier or pipeline with ``predict_proba``, cloned for each label. It gets X
        as it is. None blends logistic regressions and extra trees, with weights learned out of
        fold; that takes any numbers, unscaled and with missing values. To search over a parameter
        such as ``estimator__C``, name the model: ``estimator=LogisticRegression()``. With
        ``"precomputed"``, X is each label's probability from a model of your own; in :meth:`fit`,
        those must be out of fold, and ``cv`` is not used.
    score_metric : {"bic", "aic"}, default="bic"
        How strongly edges are penalised. BIC gives fewer edges than AIC.
    search : {"hill_climb", "tabu"} or list of edges, default="hill_climb"
        As in :class:`BayesianNetwork`. A list of ``(parent, child)`` pairs fixes the graph.
    max_parents : int, default=4
        The most parents a label may have, up to 12.
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, default=None
        Constraints on the edges between the nodes ``y_<label>``.
    n_restarts : int, default=None
        Restarts of ``search="tabu"``. None makes three for each node, up to 500.
    cv : int or cross-validation splitter, default=3
        The folds for the out-of-fold logits that the graph is learned on. A number means shuffled
        folds, the same in every fit. A splitter such as ``GroupKFold`` gets ``groups`` from
        :meth:`fit`.
    inference : str, default="auto"
        As in :class:`BayesianNetworkMultiLabelClassifier`.
    n_draws : int, default=2000
        Draws per row for the samplers.
    threshold : float, dict or array-like of shape (n_labels,), default=0.5
        :meth:`predict` gives the labels whose probability is above it. A dict or a Series is
        matched to the labels by name.
    random_state : int, RandomState instance or None, default=None
        Seeds the samplers and the restarts of ``"tabu"``, but not the base model.
    n_jobs : int, default=None
        Workers for the base models, and threads for prediction.

    Attributes
    ----------
    estimators_ : list of length n_labels
        The fitted clones of ``estimator``, if one was given; for a constant label, its
        probability.
    blend_weights_ : dict
        If ``estimator`` is None, the weight of each model's log odds in the blend.
    edges_ : DataFrame
        As in :class:`BayesianNetworkMultiLabelClassifier`. ``score_gain`` allows for X, while
        the other statistics look at the two labels alone, where both are observed.
    node_names_ : ndarray of shape (n_labels,)
        ``y_<label>``.
    structure_score_ : float
        The graph's score.
    inference_ : str
        The inference method for rows without known labels.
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
    Unlike :class:`~sklearn.multioutput.ClassifierChain`, this averages over the possible values of
    the other labels, instead of plugging in a guess.

    With base logits (log odds) ``z`` and base probabilities ``p``, label ``j`` has the log odds
    ``a[j] + b[j] * z[j] + sum(c[i, j] * y[i] + d[i, j] * p[i] for i in parents[j])``. The search
    scores parents by a quadratic approximation of this model's likelihood. ``b[j]`` is at least
    0.25, so a label without parents ranks rows as its base model does.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from skbn import ConditionalBayesianNetworkClassifier
    >>> X, Y = make_multilabel_classification(300, n_classes=3, random_state=0)
    >>> Y[:, 2] = Y[:, 1]
    >>> model = ConditionalBayesianNetworkClassifier().fit(X[:200], Y[:200])
    >>> sorted(model.edges_.loc[0, ["parent", "child"]])
    ['y_1', 'y_2']
    >>> X, Y = X[200:], Y[200:]
    >>> known = [[None, label, None] for label in Y[:, 1]]
    >>> alone, helped = (model.predict(X, labels)[:, 2] for labels in (None, known))
    >>> bool((helped != Y[:, 2]).sum() < (alone != Y[:, 2]).sum() / 4)
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NetworkClassifier._parameter_constraints,
        "estimator": [HasMethods(["fit", "predict_proba"]), StrOptions({"precomputed"}), None],
        "score_metric": [StrOptions({"bic", "aic"})],
        "search": [StrOptions({"hill_climb", "tabu"}), list],
        "cv": ["cv_object"],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        score_metric: str = "bic",
        search: Any = "hill_climb",
        max_parents: int = 4,
        expert_knowledge: Any = None,
        n_restarts: int | None = None,
        cv: Any = 3,
        inference: str = "auto",
        n_draws: int = 2000,
        threshold: Any = 0.5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.score_metric = score_metric
        self.search = search
        self.max_parents = max_parents
        self.expert_knowledge = expert_knowledge
        self.n_restarts = n_restarts
        self.cv = cv
        self.inference = inference
        self.n_draws = n_draws
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is None:
            tags.input_tags.allow_nan = True
        elif hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def set_params(self, **params: Any) -> Self:
        """Set parameters, those of ``estimator`` as ``estimator__<name>``, and return self."""
        nested = [name for name in params if name.startswith("estimator__")]
        estimator = params.get("estimator", self.estimator)
        if nested and not hasattr(estimator, "set_params"):
            raise ValueError(
                f"Cannot set {nested[0]}, since estimator={estimator!r} has no parameters. "
                "Name the model to tune, as in "
                "ConditionalBayesianNetworkClassifier(estimator=LogisticRegression())."
            )
        return super().set_params(**params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata for :meth:`fit` reaches ``estimator`` and ``cv``."""
        return folds.make_router(self, self.estimator, self.cv).add_self_request(self)

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the base model, and learn the graph on its out-of-fold logits.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Whatever ``estimator`` takes; numbers if it is None.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1, with NaN where a label is not known. One binary target of shape (n_samples,)
            works too.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as, for the graph and the base model.
        **params : dict
            ``groups`` for ``cv``, and anything else for the ``fit`` of ``estimator``. With
            metadata routing switched on, each gets what it has requested.

        Returns
        -------
        self
        """
        self._validate_params()
        X, Y = self._read_training_rows(X, y)
        weights = to_weights(sample_weight, Y)
        check_size(Y.shape[1])
        self._check_threshold(self.threshold)
        self._seed = to_seed(self.random_state)
        self._frequencies = label_frequencies(Y, weights)

        metadata = {"sample_weight": weights, **params}
        fit_params, split_params = folds.route_params(self.get_metadata_routing, metadata)
        splits = self._make_splits(X, Y, weights, split_params)
        rows, row_weights = folds.tested_rows(splits, weights)
        logits = self._fit_base_model(X, Y, weights, splits, fit_params)
        scorer = RegressionScorer(logits, Y[rows], row_weights, self.score_metric)
        self._fit_graph(scorer, Y, weights)
        self._out_of_fold = splits, logits
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_out_of_fold", None)  # it grows with the rows, and only a tuner's fit needs it
        return state

    def _predict_out_of_fold(self) -> tuple[list[folds.Split], np.ndarray]:
        """Return the splits of ``fit``, and the probabilities of their test rows."""
        splits, logits = self._out_of_fold
        return splits, self._query_in_blocks(probabilities_of_one, logits, None, may_sample=True)

    def _read_training_rows(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        self._needs_numbers = self.estimator is None
        if self._needs_numbers:
            X, labels = self._read_numeric_training_rows(X, y)
        else:
            (X,) = indexable(unmask(X))
            labels = self._read_targets(y, count_rows(X), allow_nan=True)
            remember_columns(self, X)
        return X, to_dense(labels).astype(np.float64)

    def _make_splits(
        self, X: Any, Y: np.ndarray, weights: np.ndarray | None, split_params: folds.Params
    ) -> list[folds.Split]:
        if self.estimator == "precomputed":
            no_rows, all_rows = np.arange(0), np.arange(len(Y))
            return [(no_rows, all_rows)]  # X is out of fold already
        splits = folds.make_splits(self.cv, X, Y == 1, split_params)
        return folds.with_every_label(splits, Y, weights)

    def _fit_base_model(
        self,
        X: Any,
        Y: np.ndarray,
        weights: np.ndarray | None,
        splits: list[folds.Split],
        fit_params: folds.Params,
    ) -> np.ndarray:
        """Fit the base model on all the rows, and return its logits for the splits' test rows."""
        for name in ("estimators_", "blend_weights_", "_blend"):  # a refit may change its kind
            self.__dict__.pop(name, None)
        if hasattr(self.estimator, "fit"):
            with one_blas_thread():
                self.estimators_ = fit_per_label(self.estimator, X, Y, fit_params, self.n_jobs)
                by_split = folds.predict_folds(self._fit_fold, X, Y, splits, fit_params)
            return np.vstack(by_split)

        if unused := sorted(set(fit_params) - {"sample_weight"}):
            raise TypeError(
                f"fit got {unused}, but estimator is {self.estimator!r}, so nothing can use them."
            )
        if self.estimator == "precomputed":
            return self._given_logits(X)
        self._blend, logits = fit_blend(X, Y, weights, splits, self.n_jobs)
        self.blend_weights_ = dict(self._blend["weights"])
        return logits

    def _fit_fold(self, X_train: Any, Y_train: Any, X_test: Any, **params: Any) -> np.ndarray:
        models = fit_per_label(self.estimator, X_train, Y_train, params, self.n_jobs)
        return per_label_logits(models, X_test)

    def _fit_graph(self, scorer: RegressionScorer, Y: np.ndarray, weights: Any) -> None:
        """Search for the graph, measure its edges, and fit each label's coefficients."""
        n_states = np.full(Y.shape[1], 2)
        data = pack([Y == 1], len(Y), n_states, weights)
        search = Search(self, self._node_names(), n_states, self._seed)
        problem = search.make_problem(scorer, data, self.max_parents)
        graph = search.given_graph() or search.search_locally(problem)
        self.structure_score_ = problem.score(graph)
        self._parents = to_arrays(graph, n_states)[0]
        edges = zip(*edges_of(self._parents), strict=True)
        counts = np.array([_count_pair(Y[:, [parent, child]], weights) for parent, child in edges])
        self._edge_measures = measure_binary_edges(counts, problem.edge_gains(graph))
        self._check_inference()
        self._coefficients = [
            scorer.fit_coefficients(child, parents) for child, parents in enumerate(graph)
        ]

    def _node_names(self) -> list[str]:
        return [f"y_{name}" for name in self.label_names_]

    def _fitted_graph(self) -> FittedGraph:
        check_is_fitted(self)
        return FittedGraph(self._node_names(), self._parents, self._edge_measures)

    def _shape_of_network(self) -> Network:
        parents = self._fitted_graph().parents
        _, n_table_cells = self._size()
        return binary_network(parents, np.empty((0, n_table_cells)))

    def _size(self) -> tuple[int, int]:
        n_parents = np.count_nonzero(self._parents >= 0, axis=1)
        return len(n_parents), int(np.sum(2**n_parents))

    def _read_evidence(self, X: Any) -> np.ndarray:
        """Return the base model's logits, which are all that the network needs of X."""
        check_is_fitted(self)
        if self._needs_numbers:
            X = self._read_numeric_features(X)
        else:
            X = match_columns(self, unmask(X))
        if hasattr(self, "estimators_"):
            return per_label_logits(self.estimators_, X)
        if hasattr(self, "_blend"):
            return blend_logits(self._blend, X)
        return self._given_logits(X)

    def _given_logits(self, X: Any) -> np.ndarray:
        """Read X as precomputed probabilities, matched to the labels by name if it has names."""
        given = to_dense(to_matrix(X, "X")).astype(np.float64)
        places = match_names(column_names(X, "X"), given.shape[1], self.label_names_.tolist(), "X")
        in_label_order = given[:, np.argsort(places)]
        return to_logits(in_label_order, "With estimator='precomputed', X holds")

    def _condition(self, X: Matrix, rows: slice) -> tuple[Network, np.ndarray]:
        logits = X[rows]
        tables = row_tables(logits, to_graph(self._parents), self._coefficients)
        no_feature_nodes = np.empty((len(logits), 0), np.int8)
        return binary_network(self._parents, tables), no_feature_nodes

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        super()._upgrade(state, version)
        if "estimators_" in state:  # it was fitted
            state["_needs_numbers"] = True  # version 1 fitted every base model on a bare matrix
            state["_coefficients"] = state.pop("_weights")


def _count_pair(pair: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return the 2 x 2 counts of two labels, over the rows in which both are observed."""
    is_observed = ~np.isnan(pair).any(axis=1)
    first, second = pair[is_observed].astype(np.intp).T
    weights = None if weights is None else weights[is_observed]
    return np.bincount(2 * first + second, weights, minlength=4).reshape(2, 2)
