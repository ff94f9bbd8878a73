"""One Bayesian network over the columns of a table."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import DensityMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_scalar

from skbn._network import frames, pgmpy_bridge
from skbn._network.arrays import HIDDEN, STATE, Network, edges_of, to_graph
from skbn._network.base import Condition, check_size, to_seed, warn_of_weak_answers
from skbn._network.blocks import row_blocks
from skbn._network.columns import Table, drop_weightless
from skbn._network.edges import MEASURES, FittedGraph, measure_edges
from skbn._network.encoder import Column, Encoder, learn_columns
from skbn._network.inference import queries
from skbn._network.learner import Learner
from skbn._network.nodes import Nodes
from skbn._network.options import LearningOptions
from skbn._validation import all_or_nothing, default_names


class BayesianNetwork(DensityMixin, LearningOptions):
    """A Bayesian network over the columns of a table, which answers questions about any of them.

    Each column is a node with a few states. An edge says that one node, the child, depends on
    another, its parent, and each node has a table of its probabilities given its parents. Strings,
    categories, numbers and gaps are taken as they come. See :doc:`/guide/tables`.

    Parameters
    ----------
    score_metric : {"bic", "bdeu", "k2", "aic"}, default="bic"
        The score that the search maximises. BIC gives the sparsest graphs.
    search : str, list of edges, pgmpy DAG or pgmpy structure learner, default="hill_climb"
        ``"hill_climb"`` adds, deletes or reverses the best edge until none gains. ``"tabu"``
        walks on from there, with restarts. ``"exact"`` proves the best graph. ``"chow_liu"``
        finds the most likely tree, whatever ``score_metric`` and ``max_parents`` are. A list of
        ``(parent, child)`` pairs or a DAG is used as it is, unpruned. A pgmpy learner such as
        ``PC()`` is cloned and fitted. ``max_parents`` binds none of the last three.
    max_parents : int, default=4
        The most parents a node may have, up to 12.
    max_bins : int, default=16
        The most intervals that a column of numbers is cut into, up to 256.
    categorical_features : array-like of str, int or bool, default=None
        Columns of numbers to treat as categories: their names, their places, or a mask. Strings,
        categories and booleans always are.
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, default=None
        Required and forbidden edges, search space and temporal order, by node name. Pruning
        keeps the required edges.
    equivalent_sample_size : float, default=5
        The weight of BDeu's prior.
    n_restarts : int, default=None
        Restarts of ``search="tabu"``. None makes three for each node, up to 500.
    time_limit : float, default=60
        Seconds that ``search="exact"`` may take before it settles for its best graph so far.
    pruning : {"conditional_chi2", "chi2"} or None, default="conditional_chi2"
        After the search, drop each edge whose ends a chi-square test does not find dependent:
        given the child's other parents, or by themselves.
    pruning_alpha : float, default=0.05
        The level of that test.
    smoothing : float, default=1
        The weight, in rows, that pulls each row of a table towards its node's own frequencies.
        0 gives maximum likelihood.
    inference : str, default="auto"
        ``"variable_elimination"`` (exact), ``"gibbs"``, ``"likelihood_weighting"`` or
        ``"rejection"``. ``"auto"`` is exact wherever the graph allows, and samples the rest.
    n_draws : int, default=2000
        Draws per row for the samplers.
    random_state : int, RandomState instance or None, default=None
        Seeds the samplers, the restarts of ``"tabu"``, and learning with gaps.
    n_jobs : int, default=None
        Threads for questions about many rows.

    Attributes
    ----------
    node_names_ : ndarray of shape (n_nodes,)
        The columns' names as strings; columns without names are numbered from 0.
    states_ : dict
        Each node's states: its categories, 0 and 1, or the intervals of a number.
    parents_ : dict
        Each node's parents.
    edges_ : DataFrame
        A row for each edge: ``parent``, ``child``, ``score_gain`` (what the score would lose
        without it), and for its two ends alone ``chi2``, ``p_value``, ``correlation`` (if both
        have two states or intervals), ``support`` (the rows in which both are 1, if both have two
        states) and ``cramers_v`` (a strength from 0 to 1, for any states). ``directed`` is False
        if the data cannot tell the direction, as a graph with the edge reversed fits as well.
    cut_points_ : list of ndarray
        Where each column is cut: ``[0.5]`` for a 0/1 column, and nowhere for categories.
    structure_score_ : float
        The graph's ``score_metric``, before pruning.
    optimality_gap_ : float
        How much higher any graph could score: 0 once ``search="exact"`` has finished its proof,
        and NaN for the other searches.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns of X, if they are all strings.

    Examples
    --------
    >>> import pandas as pd
    >>> from skbn import BayesianNetwork
    >>> days = pd.DataFrame(
    ...     {"sky": ["sun", "sun", "cloud", "cloud"] * 25, "rain": [0, 0, 0, 1] * 25}
    ... )
    >>> network = BayesianNetwork().fit(days)
    >>> network.states_["sky"]
    ['cloud', 'sun']
    >>> network.query("sky", {"rain": 0}).round(2).to_dict()
    {'cloud': 0.34, 'sun': 0.66}
    """

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the graph, prune it, and estimate its tables.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            Numbers, strings, categories and booleans, with or without gaps.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as. The scale matters, as the sample size does.

        Returns
        -------
        self
        """
        (table,), weights = drop_weightless([self._read_training_table(X)], sample_weight)
        check_size(table.shape[1])
        encoder = Encoder(learn_columns(table, weights, self.max_bins))
        names = table.names or default_names(table.shape[1])
        self._learn(names, [(table, encoder)], weights)
        return self

    @classmethod
    def from_pgmpy(cls, model: Any) -> Self:
        """Return a fitted network with the nodes, states and tables of a pgmpy model.

        Parameters
        ----------
        model : pgmpy.models.DiscreteBayesianNetwork
            A model with a table for each node, such as one read from a BIF file.

        Returns
        -------
        BayesianNetwork
            Its ``search`` is the model's edges, so ``fit`` keeps the graph and learns new tables.
        """
        arrays, names, states = pgmpy_bridge.from_model(model)
        check_size(len(names))
        edges = zip(*edges_of(arrays.parents), strict=True)
        network = cls(search=[(names[parent], names[child]) for parent, child in edges])
        measures = np.full((len(network.search), len(MEASURES)), np.nan)
        network._adopt(Nodes(names, list(map(Column, states))), arrays, measures, seed=0)
        return network

    def to_pgmpy(self, *, ascii_names: bool = False) -> Any:
        """Return a pgmpy model with the same distribution and states.

        So that BIF files read back, anything in a node's name but the letters and digits of any
        script becomes an underscore, and an interval is spelled ``"0.5_to_2.0"``.

        Parameters
        ----------
        ascii_names : bool, default=False
            Keep only ASCII letters and digits in the nodes' names. pyAgrum needs that to read BIF,
            though not XMLBIF.

        Returns
        -------
        pgmpy.models.DiscreteBayesianNetwork
        """
        states = list(self.states_.values())
        return pgmpy_bridge.to_model(self._arrays, self._nodes.names, states, ascii_names)

    @property
    def states_(self) -> dict[str, list[Any]]:
        """The states of each node."""
        nodes = self._fitted_nodes()
        return {name: own.states for name, own in zip(nodes.names, nodes.columns, strict=True)}

    @property
    def cut_points_(self) -> list[np.ndarray]:
        """Where each column is cut. A number at a cut point belongs to the lower interval."""
        return [np.array(column.cuts or []) for column in self._fitted_nodes().columns]

    def table(self, node: str) -> pd.DataFrame:
        """Return a node's probabilities given its parents.

        Parameters
        ----------
        node : str
            The node's name.

        Returns
        -------
        DataFrame
            A row for each combination of the parents' states, and a column for each own state.
        """
        nodes = self._fitted_nodes()
        (child,) = nodes.find([node])
        parents = to_graph(self._arrays.parents[[child]])[0]
        return frames.table_frame(nodes, child, parents, self._arrays.table(child))

    def query(self, nodes: Any, evidence: Mapping[str, Any] | None = None) -> pd.Series:
        """Return the probability of each state of a node, given what is known of others.

        Parameters
        ----------
        nodes : str or list of str
            One node, or several for the probabilities of their combinations, which are exact.
        evidence : dict, default=None
            The value of each known node. A number stands for its interval.

        Returns
        -------
        Series
            Indexed by the states.
        """
        fitted = self._fitted_nodes()
        targets = fitted.find(nodes if pd.api.types.is_list_like(nodes) else [nodes])
        row = fitted.read_evidence(evidence)
        hidden = np.flatnonzero(row == HIDDEN)
        if len(targets) > 1 or self._choose_method(self._arrays, hidden) == queries.EXACT:
            probabilities = queries.joint(self._arrays, row, targets).ravel()
            if not probabilities.any():
                raise ValueError(f"The network rules out the evidence {evidence}.")
        else:
            probabilities = self._marginals(lambda _: (self._arrays, row[None]), 1, targets)[0]
        return pd.Series(probabilities, frames.state_index(fitted, targets), name="probability")

    def marginals(self, X: Any, nodes: Any = None) -> pd.DataFrame:
        """Return, for each row, the probability of each state of each node given the row.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            The evidence. Gaps are not observed, nor are nodes that a frame has no column for.
        nodes : str or list of str, default=None
            The nodes to answer for. None means all.

        Returns
        -------
        DataFrame
            With the columns ``(node, state)``. An observed state has the probability 1.
        """
        fitted = self._fitted_nodes()
        nodes = fitted.names if nodes is None else nodes
        targets = fitted.find(nodes if pd.api.types.is_list_like(nodes) else [nodes])
        values = self._marginals(*self._read_rows(X), targets)
        columns = frames.node_state_index(fitted, targets)
        return pd.DataFrame(values, frames.row_index(X), columns, copy=False)

    def impute(self, X: Any) -> Any:
        """Fill each gap with its most probable value given the rest of the row.

        A number gets the training median of its most probable interval. Cells that hold a value
        keep it.

        Parameters
        ----------
        X : {array-like, data frame} of shape (n_samples, n_nodes)
            The rows. Nodes that a frame has no column for are added to it.

        Returns
        -------
        DataFrame or ndarray of shape (n_samples, n_nodes)
            A pandas frame if X is any frame.
        """
        nodes = self._fitted_nodes()
        condition, n_rows = self._read_rows(X)
        targets = np.arange(len(nodes.names))
        shape = (n_rows, int(nodes.n_states.sum()))
        states = self._run_query(_likeliest_states, condition, shape, targets, may_sample=True)
        return frames.fill_gaps(nodes, X, states)

    def discretize(self, X: Any) -> pd.DataFrame:
        """Return the state that each cell is in, as the network sees it.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            The rows.

        Returns
        -------
        DataFrame
            A categorical column for each node, with NaN where it is not observed.
        """
        condition, n_rows = self._read_rows(X)
        states = condition(slice(0, n_rows))[1]
        return frames.state_frame(self._nodes, states, Column.as_categorical, frames.row_index(X))

    def score_samples(self, X: Any) -> np.ndarray:
        """Return the log probability of what each row shows, by exact inference.

        A number counts as its interval, so compare only networks with the same intervals.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            The rows. Gaps are summed out.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        condition, n_rows = self._read_rows(X)
        blocks = row_blocks(n_rows, len(self._nodes.names))
        return np.concatenate([queries.log_probability(*condition(rows)) for rows in blocks])

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of :meth:`score_samples`.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            The rows.
        y : None
            Ignored.

        Returns
        -------
        float
        """
        return float(self.score_samples(X).mean())

    def sample(
        self,
        n_samples: int = 1,
        evidence: Mapping[str, Any] | None = None,
        random_state: Any = None,
    ) -> pd.DataFrame:
        """Draw rows from the network.

        Parameters
        ----------
        n_samples : int, default=1
            The number of rows.
        evidence : dict, default=None
            Values that every row is to have, as in :meth:`query`.
        random_state : int, RandomState instance or None, default=None
            Seeds the draws. None takes the network's own ``random_state``.

        Returns
        -------
        DataFrame
            A column for each node. A number is the training median of its interval.
        """
        nodes = self._fitted_nodes()
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        seed = to_seed(self.random_state if random_state is None else random_state)
        answer = queries.sample(self._arrays, nodes.read_evidence(evidence), int(n_samples), seed)
        if answer.impossible.any():
            raise ValueError(f"The network rules out the evidence {evidence}.")
        warn_of_weak_answers(answer)
        return frames.state_frame(nodes, answer.values, Column.decode)

    def __getstate__(self) -> dict[str, Any]:
        """Keep private classes out of pickles."""
        state = super().__getstate__()
        if "_nodes" in state:
            state["_nodes"] = self._nodes.names, list(map(tuple, self._nodes.columns))
            state["_arrays"] = tuple(self._arrays)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_nodes" in state:
            names, columns = state["_nodes"]
            self._nodes = Nodes(names, [Column(*column) for column in columns])
            self._arrays = Network(*state["_arrays"])

    def _learn(
        self,
        names: list[str],
        parts: list[tuple[Table, Encoder]],
        weights: np.ndarray | None,
        n_targets: int = 0,
    ) -> Network:
        """Fit to tables that lie side by side. Returns the network with counts for tables."""
        nodes = Nodes(names, [column for _, encoder in parts for column in encoder.columns])
        n_samples, seed = parts[0][0].shape[0], to_seed(self.random_state)

        def blocks() -> Iterator[np.ndarray]:
            for rows in row_blocks(n_samples, len(names)):
                yield np.hstack([encoder.encode(table, rows) for table, encoder in parts])

        learner = Learner(self, names, nodes.n_states, seed)
        learner.n_targets = n_targets
        if any(table.has_gaps for table, _ in parts):
            learned = learner.learn_with_gaps(np.vstack(list(blocks()), dtype=STATE), weights)
        else:
            learned = learner.learn(blocks(), n_samples, weights)
        is_binned = np.array([column.is_binned for column in nodes.columns])
        measures = measure_edges(learned.counted, learned.score_gains, is_binned)
        self._adopt(nodes, learned.network, measures, seed)
        self.structure_score_ = learned.structure_score
        self.optimality_gap_ = learned.optimality_gap
        return learned.counted

    def _adopt(self, nodes: Nodes, arrays: Network, measures: np.ndarray, seed: int) -> None:
        self._nodes, self._arrays, self._edge_measures, self._seed = nodes, arrays, measures, seed
        self.n_features_in_ = len(nodes.names)

    def _fitted_nodes(self) -> Nodes:
        if not hasattr(self, "_nodes"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._nodes

    def _fitted_graph(self) -> FittedGraph:
        return FittedGraph(self._fitted_nodes().names, self._arrays.parents, self._edge_measures)

    def _target_frequencies(self, targets: np.ndarray) -> list[np.ndarray]:
        nothing = np.full((1, self.n_features_in_), HIDDEN, STATE)
        values = queries.marginals(self._arrays, nothing, targets).values[0]
        return np.split(values, self._nodes.n_states[targets].cumsum()[:-1])

    def _read_rows(self, X: Any) -> tuple[Condition, int]:
        encode, n_rows = self._fitted_nodes().read_rows(X, type(self).__name__)
        return lambda rows: (self._arrays, encode(rows)), n_rows

    def _marginals(self, condition: Condition, n_rows: int, targets: np.ndarray) -> np.ndarray:
        shape = (n_rows, self.n_features_in_)
        return self._run_query(queries.marginals, condition, shape, targets, may_sample=True)


def _likeliest_states(
    network: Network, evidence: np.ndarray, targets: np.ndarray, **options: Any
) -> queries.Answer:
    """Return the most probable state of each target by itself."""
    answer = queries.marginals(network, evidence, targets, **options)
    each = np.split(answer.values, network.n_states[targets].cumsum()[:-1], axis=1)
    return answer._replace(values=np.column_stack([own.argmax(axis=1) for own in each]))
