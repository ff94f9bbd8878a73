"""One Bayesian network over the columns of a table."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import DensityMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skbn._network import frames, pgmpy_bridge
from skbn._network.arrays import HIDDEN, STATE, Network, Targets, edges_of, to_graph
from skbn._network.base import Query, check_size, to_seed, warn_of_weak_answers
from skbn._network.blocks import row_blocks
from skbn._network.columns import Table, drop_weightless
from skbn._network.edges import MEASURES, FittedGraph, measure_edges
from skbn._network.encoder import Column, Encoder, learn_columns
from skbn._network.inference import queries
from skbn._network.inference.batches import exact_answer
from skbn._network.inference.threads import answer_in_blocks
from skbn._network.learner import Learner
from skbn._network.nodes import Nodes, RowEncoder
from skbn._network.options import LearningOptions
from skbn._validation import all_or_nothing, default_names


class BayesianNetwork(DensityMixin, LearningOptions):
    """A Bayesian network that learns how the columns of a table depend on each other.

    Each column is a node, and its values are the node's states. An edge says that one node, the
    child, depends on another, its parent. Each node has a table of its probabilities given its
    parents, and together the tables answer questions about any column. Strings, categories, numbers
    and missing values are taken as they come. See :doc:`/guide/first_network` and
    :doc:`/guide/learning`.

    Parameters
    ----------
    score_metric : {"bic", "bdeu", "k2", "aic"}, default="bic"
        How graphs are compared: each score rewards fit and penalises size. BIC gives the fewest
        edges.
    search : str, list of edges, pgmpy DAG or pgmpy structure learner, default="hill_climb"
        How to look for a graph.

        - ``"hill_climb"`` keeps making the change to one edge that improves the score most.
        - ``"tabu"`` searches longer, and usually finds a better score.
        - ``"exact"`` finds the best-scoring graph, and proves that it is the best.
        - ``"chow_liu"`` finds the most likely graph with at most one parent per node, whatever
          ``score_metric`` is.
        - A list of ``(parent, child)`` pairs or a DAG is used as it is, without pruning.
        - A pgmpy learner such as ``PC()`` is cloned and fitted.

        ``max_parents`` does not apply to the last three.
    max_parents : int, default=4
        The most parents a node may have, up to 12.
    max_bins : int, default=16
        The most intervals that a column of numbers is cut into, up to 256.
    categorical_features : array-like of str, int or bool, default=None
        Columns of numbers to treat as categories: their names, their positions, or a mask. Strings,
        categories and booleans always are.
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, default=None
        Required and forbidden edges, search space and temporal order, by node name. Pruning
        keeps the required edges.
    equivalent_sample_size : float, default=5
        The number of imaginary rows in BDeu's prior.
    n_restarts : int, default=None
        Restarts of ``search="tabu"``. None makes three for each node, up to 500.
    time_limit : float, default=60
        Seconds that ``search="exact"`` may take before it settles for its best graph so far.
    pruning : {"conditional_chi2", "chi2"} or None, default="conditional_chi2"
        After the search, drop each edge whose ends a chi-square test does not find dependent:
        given the child's other parents, or by themselves.
    pruning_alpha : float, default=0.05
        An edge is dropped unless its p-value is below this.
    smoothing : float, default=1
        How many imaginary rows are added to each row of a probability table, so that nothing has
        probability 0. They follow the node's overall frequencies. With 0, the tables hold the plain
        proportions.
    inference : str, default="auto"
        ``"variable_elimination"`` (exact), ``"gibbs"``, ``"likelihood_weighting"`` or
        ``"rejection"``. ``"auto"`` is exact wherever the graph allows, and samples the rest.
    n_draws : int, default=2000
        Draws per row for the samplers.
    random_state : int, RandomState instance or None, default=None
        Seeds the samplers, the restarts of ``"tabu"``, and learning with missing values.
    n_jobs : int, default=None
        The number of threads for inference on many rows.

    Attributes
    ----------
    node_names_ : ndarray of shape (n_nodes,)
        The columns' names as strings; columns without names are numbered from 0.
    states_ : dict
        Each node's states: its categories, 0 and 1, or the intervals of a number.
    parents_ : dict
        Each node's parents.
    edges_ : DataFrame
        A row for each edge, from ``parent`` to ``child``, with these columns:

        - ``score_gain``: what the score would lose without the edge.
        - ``chi2`` and ``p_value``: a chi-square test of its two ends, by themselves.
        - ``correlation``: of the two ends, if each has two states or is cut into intervals.
        - ``support``: the number of rows in which both ends are 1, if each has two states.
        - ``cramers_v``: a strength from 0 to 1, for any states.
        - ``directed``: False if a graph with the edge reversed would fit the data equally well.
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
            Numbers, strings, categories and booleans, with or without missing values.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as. The scale matters, because more rows justify more
            edges. Weights that add up to 1 or less are scaled to a mean of 1.

        Returns
        -------
        self
        """
        table = self._read_training_table(X)
        (table,), weights = drop_weightless([table], sample_weight)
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
        parents, children = edges_of(arrays.parents)
        edges = [(names[p], names[c]) for p, c in zip(parents, children, strict=True)]
        nodes = Nodes(names, [Column(own_states) for own_states in states])
        no_measures = np.full((len(edges), len(MEASURES)), np.nan)  # there is no data to measure
        network = cls(search=edges)
        network._adopt(nodes, arrays, no_measures, seed=0)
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
        return {name: nodes.columns[place].states for place, name in enumerate(nodes.names)}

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
            A row for each combination of the parents' states, and a column for each of the
            node's states.
        """
        nodes = self._fitted_nodes()
        (child,) = nodes.find([node])
        (parents,) = to_graph(self._arrays.parents[[child]])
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
        targets = fitted.find(nodes)
        row = fitted.read_evidence(evidence)
        hidden = np.flatnonzero(row == HIDDEN)
        if len(targets) > 1 or self._choose_method(self._arrays, hidden) == queries.EXACT:
            probabilities = queries.joint(self._arrays, row, targets).ravel()
            if not probabilities.any():
                raise ValueError(f"The network rules out the evidence {evidence}.")
        else:
            probabilities = self._answer(queries.marginals, lambda _: row[None], 1, targets)[0]
        return pd.Series(probabilities, frames.state_index(fitted, targets), name="probability")

    def marginals(self, X: Any, nodes: Any = None) -> pd.DataFrame:
        """Return, for each row, the probability of each state of each node given the row.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            The evidence. Values may be missing, and a frame may leave columns out.
        nodes : str or list of str, default=None
            The nodes to answer for. None means all.

        Returns
        -------
        DataFrame
            With the columns ``(node, state)``. An observed state has the probability 1.
        """
        fitted = self._fitted_nodes()
        targets = fitted.find(fitted.names if nodes is None else nodes)
        encode, n_rows = self._read_rows(X)
        values = self._answer(queries.marginals, encode, n_rows, targets)
        columns = frames.node_state_index(fitted, targets)
        return pd.DataFrame(values, frames.row_index(X), columns, copy=False)

    def impute(self, X: Any) -> Any:
        """Fill in each missing value with the most probable one, given the rest of the row.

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
        states = self._read_states(X)
        targets = np.flatnonzero((states == HIDDEN).any(axis=0))
        if len(targets):
            query = queries.likeliest_states
            states[:, targets] = self._answer(
                query, lambda rows: states[rows], len(states), targets
            )
        return frames.fill_gaps(self._nodes, X, states)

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
        states = self._read_states(X)
        return frames.state_frame(self._nodes, states, frames.row_index(X))

    def score_samples(self, X: Any) -> np.ndarray:
        """Return the log probability of each row. The lowest are the most unusual rows.

        A number counts as its interval, so compare only networks with the same intervals.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_nodes)
            The rows. For a missing value, the probabilities of all its states are added up.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        encode, n_rows = self._read_rows(X)

        def answer(rows: slice) -> queries.Answer:
            log_probabilities = queries.log_probability(self._arrays, encode(rows))
            return exact_answer(log_probabilities, log_probabilities)

        return answer_in_blocks(answer, n_rows, self.n_features_in_, self.n_jobs).values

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
        row = nodes.read_evidence(evidence)
        answer = queries.sample(self._arrays, row, int(n_samples), seed)
        if answer.impossible.any():
            raise ValueError(f"The network rules out the evidence {evidence}.")
        warn_of_weak_answers(answer)
        return frames.value_frame(nodes, answer.values)

    def __getstate__(self) -> dict[str, Any]:
        """Keep private classes out of pickles."""
        state = super().__getstate__()
        if "_nodes" in state:
            state["_nodes"] = self._nodes.names, [tuple(column) for column in self._nodes.columns]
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
        sources: list[tuple[Table, Encoder]],
        weights: np.ndarray | None,
        n_targets: int = 0,
    ) -> Network:
        """Fit as ``Learner.learn`` says, and return the network with counts for tables."""
        nodes = Nodes(names, [column for _, encoder in sources for column in encoder.columns])
        seed = to_seed(self.random_state)
        learned = Learner(self, names, nodes.n_states, seed).learn(sources, weights, n_targets)
        is_binned = np.array([column.is_binned for column in nodes.columns])
        measures = measure_edges(learned.counted, learned.score_gains, is_binned)
        self._adopt(nodes, learned.network, measures, seed)
        self.structure_score_ = learned.structure_score
        self.optimality_gap_ = learned.optimality_gap
        return learned.counted

    def _adopt(self, nodes: Nodes, arrays: Network, measures: np.ndarray, seed: int) -> None:
        self._nodes = nodes
        self._arrays = arrays
        self._edge_measures = measures
        self._seed = seed
        self.n_features_in_ = len(nodes.names)

    def _fitted_nodes(self) -> Nodes:
        check_is_fitted(self)
        return self._nodes

    def _fitted_graph(self) -> FittedGraph:
        return FittedGraph(self._fitted_nodes().names, self._arrays.parents, self._edge_measures)

    def _target_frequencies(self, targets: np.ndarray) -> list[np.ndarray]:
        no_evidence = np.full((1, self.n_features_in_), HIDDEN, STATE)
        (marginals,) = queries.marginals(self._arrays, no_evidence, targets).values
        return Targets.of(self._arrays, targets).split(marginals)

    def _read_rows(self, X: Any) -> tuple[RowEncoder, int]:
        return self._fitted_nodes().read_rows(X, type(self).__name__)

    def _read_states(self, X: Any) -> np.ndarray:
        encode, n_rows = self._read_rows(X)
        return np.concatenate([encode(rows) for rows in row_blocks(n_rows, self.n_features_in_)])

    def _answer(
        self, query: Query, encode: RowEncoder, n_rows: int, targets: np.ndarray
    ) -> np.ndarray:
        def condition(rows: slice) -> tuple[Network, np.ndarray]:
            return self._arrays, encode(rows)

        row_size = max(self.n_features_in_, int(self._nodes.n_states[targets].sum()))
        return self._run_query(query, condition, (n_rows, row_size), targets, may_sample=True)
