"""The paper's model: one Bayesian network over the features and the labels."""

import warnings
from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from skbn._classifiers.network_base import NetworkClassifier
from skbn._network import pgmpy_bridge
from skbn._network.arrays import HIDDEN, MAX_PARENTS, Graph, Network, binary_network
from skbn._network.binarize import learn_cut_points, row_blocks
from skbn._network.learning.chow_liu import chow_liu
from skbn._network.learning.counts import WORD_SIZE, CountScorer, PackedData, pack
from skbn._network.learning.optimal import optimal_graph
from skbn._network.learning.problem import Problem, check_demanded
from skbn._network.learning.pruning import prune_conditionally, prune_marginally
from skbn._network.learning.tables import fit_tables, frequencies
from skbn._validation import Matrix, all_or_nothing, default_names, row_slice, to_weights

_PRUNERS = {"chi2": prune_marginally, "conditional_chi2": prune_conditionally}


class BayesianNetworkMultiLabelClassifier(NetworkClassifier):
    """Predict labels by inference in a Bayesian network over features and labels.

    Each column of X and of y is a binary node. The graph is learned from the data, so it can be
    read as well as used, and it answers any query: with features missing, or some labels known.

    Parameters
    ----------
    score_metric : {"bic", "bdeu", "k2", "aic"}, default="bic"
        The score that the search maximises. BIC gives the sparsest graphs.
    search : str, pgmpy structure learner or pgmpy DAG, default="hill_climb"
        ``"hill_climb"`` adds, deletes or reverses the best edge until none gains. ``"tabu"``
        walks on from there, with restarts. ``"exact"`` proves the best graph. ``"chow_liu"``
        finds the most likely tree, whatever ``score_metric`` and ``max_parents`` are. A pgmpy
        learner such as ``PC()`` is cloned and fitted; a DAG over :attr:`node_names_` is used as
        it is, unpruned. ``max_parents`` binds neither.
    max_parents : int, default=4
        The most parents a node may have, up to 12.
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, default=None
        Required and forbidden edges, search space and temporal order, by node name. Pruning
        keeps the required edges.
    equivalent_sample_size : float, default=5
        The weight of BDeu's prior.
    n_restarts : int, default=None
        Restarts of ``search="tabu"``. None makes three for each node, up to 500.
    time_limit : float, default=60
        Seconds that ``search="exact"`` may take before it settles for its best graph so far.
    pruning : {"chi2", "conditional_chi2"} or None, default="chi2"
        After the search, drop each edge whose ends a chi-square test with Yates' correction
        does not find dependent: by themselves, or given the child's other parents.
    pruning_alpha : float, default=0.05
        The level of that test.
    smoothing : float, default=1
        The weight, in rows, that pulls each table entry towards its node's own frequency.
        0 gives the paper's maximum likelihood.
    inference : str, default="auto"
        ``"variable_elimination"`` (exact), ``"gibbs"``, ``"likelihood_weighting"`` or
        ``"rejection"``. ``"auto"`` is exact unless the graph is too dense, and then Gibbs.
    n_draws : int, default=2000
        Draws a row for the samplers: sweeps for Gibbs, accepted draws for rejection.
    threshold : float or array-like of shape (n_labels,), default=0.5
        :meth:`predict` gives the labels whose probability is above it.
    random_state : int, RandomState instance or None, default=None
        Seeds the samplers and the restarts of ``"tabu"``.
    n_jobs : int, default=None
        Threads for prediction.

    Attributes
    ----------
    edges_ : DataFrame
        A row for each edge: ``parent``, ``child``, ``score_gain`` (what the score would lose
        without it), and for its two ends alone ``chi2``, ``p_value``, ``correlation`` and
        ``support`` (the rows in which both are 1).
    node_names_ : ndarray of shape (n_features + n_labels,)
        ``x_<feature>`` and ``y_<label>``; columns without names are numbered from 0.
    structure_score_ : float
        The graph's ``score_metric``, before pruning.
    optimality_gap_ : float
        How much higher any graph could score: 0 once ``search="exact"`` has finished its proof,
        and NaN for the other searches.
    inference_ : str
        The method that answers complete rows.
    cut_points_ : ndarray of shape (n_features,)
        A feature's node is 1 above this: 0.5 for a 0/1 column, otherwise the point that best
        halves the training rows.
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
    NaN in X at prediction time means "not observed", and is summed out.

    The defaults depart from the paper [1]_ in ``smoothing`` and ``max_parents``. Without
    smoothing a row can be impossible; it then gets the labels' training frequencies, with a
    warning.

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
        "score_metric": [StrOptions({"bic", "bdeu", "k2", "aic"})],
        "search": [
            StrOptions({"hill_climb", "chow_liu", "tabu", "exact"}),
            HasMethods(["fit"]),
            HasMethods(["edges"]),
        ],
        "equivalent_sample_size": [Interval(Real, 0, None, closed="neither")],
        "time_limit": [Interval(Real, 0, np.inf, closed="right")],
        "pruning": [StrOptions(set(_PRUNERS)), None],
        "pruning_alpha": [Interval(Real, 0, 1, closed="right")],
        "smoothing": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        score_metric: str = "bic",
        *,
        search: Any = "hill_climb",
        max_parents: int = 4,
        expert_knowledge: Any = None,
        equivalent_sample_size: float = 5,
        n_restarts: int | None = None,
        time_limit: float = 60,
        pruning: str | None = "chi2",
        pruning_alpha: float = 0.05,
        smoothing: float = 1,
        inference: str = "auto",
        n_draws: int = 2000,
        threshold: Any = 0.5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.score_metric = score_metric
        self.search = search
        self.max_parents = max_parents
        self.expert_knowledge = expert_knowledge
        self.equivalent_sample_size = equivalent_sample_size
        self.n_restarts = n_restarts
        self.time_limit = time_limit
        self.pruning = pruning
        self.pruning_alpha = pruning_alpha
        self.smoothing = smoothing
        self.inference = inference
        self.n_draws = n_draws
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the graph, prune it, and estimate its tables.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Numbers without NaN. Columns that are not 0/1 are cut in two.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1. One binary target of shape (n_samples,) works too.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as. The scale matters, as the sample size does.

        Returns
        -------
        self
        """
        X, Y = self._read_fit_input(X, y)
        weights = to_weights(sample_weight, X)
        shape = (X.shape[0], X.shape[1] + Y.shape[1])
        self._begin_fit(n_nodes=shape[1])
        self.cut_points_ = learn_cut_points(X, weights)
        data = pack(self._binary_blocks(X, Y), shape, weights)

        scorer = CountScorer(data, self.score_metric, self.equivalent_sample_size)
        problem = self._pose(scorer, data, self.max_parents)
        self.optimality_gap_ = np.nan
        if isinstance(self.search, str):
            graph, required = self._search(problem, scorer.penalty, data), problem.required
        else:
            graph, required = self._take_from_pgmpy(problem, X, Y, weights)
        self.structure_score_ = problem.score(graph)
        if self.pruning is not None:
            graph = _PRUNERS[self.pruning](data, graph, required, self.pruning_alpha)

        self._keep_graph(graph, problem, data)
        self._tables = fit_tables(data, self._parents, self._offsets, self.smoothing)
        self._frequencies = frequencies(data.ones[X.shape[1] :], data.total, self.smoothing)
        return self

    def to_pgmpy(self) -> Any:
        """Return the fitted network as a pgmpy model with the same distribution.

        Each node has the states 0 and 1. In its name, anything but ASCII letters, digits and
        underscores becomes an underscore, so that BIF files read back.

        Returns
        -------
        pgmpy.models.DiscreteBayesianNetwork
        """
        self._check_fitted()
        return pgmpy_bridge.to_model(self._network(), self._node_names())

    def _search(self, problem: Problem, penalty: float, data: PackedData) -> Graph:
        if self.search in ("hill_climb", "tabu"):
            return self._search_locally(problem)
        if self.search == "chow_liu":
            problem, penalty = self._pose(CountScorer(data, "log_likelihood"), data, 1), 0
            if self.expert_knowledge is None:  # constraints have a direction, and Prim's has none
                return chow_liu(problem)
        graph, gap = optimal_graph(problem, penalty, self.time_limit)
        if self.search == "exact":
            self.optimality_gap_ = gap
        if gap:
            warnings.warn(
                f"The search reached time_limit={self.time_limit} s and kept its best graph. "
                f"Another may score up to {gap:.4g} more. Raise time_limit or lower max_parents.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return graph

    def _take_from_pgmpy(
        self, problem: Problem, X: Matrix, Y: Matrix, weights: np.ndarray | None
    ) -> tuple[Graph, Graph]:
        """Return the graph that ``search`` is or learns, and the edges that pruning must keep."""
        names, source = self._node_names(), f"search={type(self.search).__name__}"
        if hasattr(self.search, "edges"):
            graph = required = pgmpy_bridge.read_dag(self.search, names)
        elif weights is not None:
            raise ValueError(f"{source} cannot use sample_weight. Use one of the named searches.")
        else:
            rows = np.vstack(list(self._binary_blocks(X, Y)))
            graph = pgmpy_bridge.learn_graph(self.search, rows, names, self.expert_knowledge)
            required = problem.required
        check_demanded(graph, names, MAX_PARENTS, source)
        if self.expert_knowledge is not None:
            pgmpy_bridge.check_kept(graph, self.expert_knowledge, names, source)
        return graph, required

    def _binary_blocks(self, X: Matrix, Y: Matrix) -> Iterator[np.ndarray]:
        for rows in row_blocks(X.shape[0], X.shape[1] + Y.shape[1], multiple=WORD_SIZE):
            yield np.hstack([row_slice(X, rows) > self.cut_points_, row_slice(Y, rows) != 0])

    def _node_names(self) -> list[str]:
        columns = self._columns or default_names(self.n_features_in_)
        return [f"x_{name}" for name in columns] + super()._node_names()

    def _network(self) -> Network:
        return binary_network(self._parents, self._tables[None])

    def _condition(self, X: Matrix, rows: slice) -> tuple[Network, np.ndarray]:
        block = row_slice(X, rows)
        evidence = (block > self.cut_points_).view(np.int8)
        if block.dtype.kind == "f":
            evidence[np.isnan(block)] = HIDDEN
        return self._network(), evidence
