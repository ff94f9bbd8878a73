"""A network over the labels alone, whose tables depend on the row."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags
from sklearn.utils._param_validation import HasMethods, StrOptions
from sklearn.utils.parallel import Parallel, delayed

from skbn._classifiers.base import to_splitter
from skbn._classifiers.network_base import NetworkClassifier
from skbn._network.arrays import Network, binary_network, to_graph
from skbn._network.base import check_size, to_seed
from skbn._network.edges import FittedGraph, measure_edges
from skbn._network.learner import Search
from skbn._network.learning.packing import pack
from skbn._network.learning.pruning import count_network
from skbn._network.learning.regression import MAX_LOGIT, RegressionScorer, row_tables
from skbn._network.learning.tables import frequencies
from skbn._validation import Matrix, all_or_nothing, to_dense, to_matrix


class ConditionalBayesianNetworkClassifier(NetworkClassifier):
    """A Bayesian network over the labels, conditioned on any features.

    A base classifier predicts each label from X, which may be wide, sparse or continuous. A graph
    over the labels then captures how they still depend on each other. Predictions sum over the
    states of a label's parents; they never put predictions in their place, as a chain does.

    Parameters
    ----------
    estimator : classifier, default=None
        Any binary classifier with ``predict_proba``, cloned for each label. By default
        ``LogisticRegression(max_iter=1000)``.
    score_metric : {"bic", "aic"}, default="bic"
        The price of an edge.
    search : {"hill_climb", "tabu"}, default="hill_climb"
        As in :class:`BayesianNetworkMultiLabelClassifier`.
    max_parents : int, default=4
        The most parents a label may have, up to 12.
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, default=None
        Constraints on the edges between the nodes ``y_<label>``.
    n_restarts : int, default=None
        Restarts of ``search="tabu"``. None makes three for each node, up to 500.
    cv : int or cross-validation splitter, default=3
        The folds for the out-of-fold logits that the graph is learned on. A number means shuffled
        folds, the same in every fit.
    inference : str, default="auto"
        As in :class:`BayesianNetworkMultiLabelClassifier`.
    n_draws : int, default=2000
        Draws a row for the samplers.
    threshold : float or array-like of shape (n_labels,), default=0.5
        :meth:`predict` gives the labels whose probability is above it.
    random_state : int, RandomState instance or None, default=None
        Seeds the samplers and the restarts of ``"tabu"``, but not ``estimator``.
    n_jobs : int, default=None
        Workers for the base models, and threads for prediction.

    Attributes
    ----------
    estimators_ : list of length n_labels
        The fitted base models; for a constant label, its probability.
    edges_ : DataFrame
        As in :class:`BayesianNetworkMultiLabelClassifier`. ``score_gain`` allows for X, while
        the other statistics look at the two labels alone.
    node_names_ : ndarray of shape (n_labels,)
        ``y_<label>``.
    structure_score_ : float
        The graph's score.
    inference_ : str
        The method that answers rows without known labels.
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
    With base logits ``z`` and base probabilities ``p``, label ``j`` has the log odds
    ``a[j] + b[j] * z[j] + sum(c[i, j] * y[i] + d[i, j] * p[i] for i in parents[j])``. The search
    scores families by a quadratic approximation of this model's likelihood.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from skbn import ConditionalBayesianNetworkClassifier
    >>> X, Y = make_multilabel_classification(300, n_classes=3, random_state=0)
    >>> Y[:, 2] = Y[:, 1]
    >>> model = ConditionalBayesianNetworkClassifier().fit(X, Y)
    >>> sorted(model.edges_.loc[0, ["parent", "child"]])
    ['y_1', 'y_2']
    >>> known = [[None, label, None] for label in Y[:, 1]]
    >>> alone, helped = (model.predict(X, labels)[:, 2] for labels in (None, known))
    >>> bool((helped != Y[:, 2]).sum() < (alone != Y[:, 2]).sum() / 4)
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NetworkClassifier._parameter_constraints,
        "estimator": [HasMethods(["fit", "predict_proba"]), None],
        "score_metric": [StrOptions({"bic", "aic"})],
        "search": [StrOptions({"hill_climb", "tabu"})],
        "cv": ["cv_object"],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        score_metric: str = "bic",
        search: str = "hill_climb",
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
        tags, base = super().__sklearn_tags__(), self._base()
        if hasattr(base, "__sklearn_tags__"):
            tags.input_tags = get_tags(base).input_tags
        return tags

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Fit the base models, and learn the graph on their out-of-fold logits.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Any numbers that ``estimator`` takes.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1. One binary target of shape (n_samples,) works too.

        Returns
        -------
        self
        """
        X, labels = self._read_fit_input(X, y, self._predicts_with_nan())
        to_matrix(labels, "y")
        Y = to_dense(labels) != 0
        check_size(Y.shape[1])
        self._check_threshold(self.threshold)
        self._seed = to_seed(self.random_state)

        logits = np.full(Y.shape, np.nan)
        for train, test in to_splitter(self.cv).split(X, Y):
            logits[test] = _logits(self._fit_base_models(X[train], Y[train]), X[test])
        covered = ~np.isnan(logits[:, 0])  # a splitter need not test every row
        scorer = RegressionScorer(logits[covered], Y[covered], self.score_metric)
        self._fit_graph(scorer, Y, None)
        self.estimators_ = self._fit_base_models(X, Y)
        self._frequencies = frequencies(Y.sum(axis=0), len(Y), smoothing=1)
        return self

    def _fit_graph(self, scorer: RegressionScorer, Y: np.ndarray, weights: Any) -> None:
        n_states = np.full(Y.shape[1], 2)
        data = pack([Y == 1], len(Y), n_states, weights)
        search = Search(self, self._node_names(), n_states, self._seed)
        problem = search.make_problem(scorer, data, self.max_parents)
        graph = search.search_locally(problem)
        counted = count_network(data, graph)
        self.structure_score_ = problem.score(graph)
        self._parents = counted.parents
        self._edge_measures = measure_edges(counted, problem.edge_gains(graph))
        self._check_inference()
        self._weights = [scorer.fit_weights(child, parents) for child, parents in enumerate(graph)]

    def _node_names(self) -> list[str]:
        return [f"y_{name}" for name in self.label_names_]

    def _fitted_graph(self) -> FittedGraph:
        self._check_fitted()
        return FittedGraph(self._node_names(), self._parents, self._edge_measures)

    def _shape_of_network(self) -> Network:
        return binary_network(self._fitted_graph().parents, np.empty((0, self._size()[1])))

    def _size(self) -> tuple[int, int]:
        n_parents = np.count_nonzero(self._parents >= 0, axis=1)
        return len(n_parents), int(np.sum(2**n_parents))

    def _base(self) -> Any:
        return LogisticRegression(max_iter=1000) if self.estimator is None else self.estimator

    def _fit_base_models(self, X: Matrix, Y: np.ndarray) -> list[Any]:
        base = self._base()
        return list(Parallel(self.n_jobs)(delayed(_fit_base_model)(base, X, y) for y in Y.T))

    def _condition(self, X: Matrix, rows: slice) -> tuple[Network, np.ndarray]:
        logits = _logits(self.estimators_, X[rows])
        tables = row_tables(logits, to_graph(self._parents), self._weights)
        return binary_network(self._parents, tables), np.empty((len(logits), 0), np.int8)

    def _predicts_with_nan(self) -> bool:
        return bool(get_tags(self).input_tags.allow_nan)

    def _read_evidence(self, X: Any) -> Matrix:
        return self._read_features(X, self._predicts_with_nan())


def _fit_base_model(base: Any, X: Matrix, y: np.ndarray) -> Any:
    if y.all() or not y.any():
        return float(frequencies(y.sum(), len(y), smoothing=1))
    return clone(base).fit(X, y.astype(np.int64))


def _logits(models: list[Any], X: Matrix) -> np.ndarray:
    probabilities = np.empty((X.shape[0], len(models)))
    for label, model in enumerate(models):
        probabilities[:, label] = (
            model if isinstance(model, float) else model.predict_proba(X)[:, 1]
        )
    return np.clip(logit(probabilities), -MAX_LOGIT, MAX_LOGIT)
