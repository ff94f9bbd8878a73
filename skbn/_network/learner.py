"""Learn a network from a table: search for a graph, prune it, and estimate its tables."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skbn._network import pgmpy_bridge
from skbn._network.arrays import HIDDEN, MAX_PARENTS, STATE, Graph, Network
from skbn._network.base import NetworkEstimator
from skbn._network.blocks import row_blocks
from skbn._network.columns import Table
from skbn._network.encoder import Encoder
from skbn._network.learning import em
from skbn._network.learning.chow_liu import chow_liu
from skbn._network.learning.counts import PackedData
from skbn._network.learning.hill_climb import climb_twice, hill_climb
from skbn._network.learning.optimal import optimal_graph
from skbn._network.learning.packing import pack, unpack
from skbn._network.learning.problem import Problem, Scorer, check_demanded
from skbn._network.learning.pruning import count_network, prune
from skbn._network.learning.scores import CountScorer
from skbn._network.learning.tables import estimate_tables
from skbn._network.learning.tabu import tabu_search
from skbn._network.options import LearningOptions


class Learned(NamedTuple):
    network: Network
    counted: Network  # the same, with the counts of its cells for tables
    score_gains: np.ndarray  # of each edge, in the order of ``edges_of``
    structure_score: float
    optimality_gap: float


class Search:
    """An estimator's way to look for a graph over some nodes, under any score."""

    def __init__(
        self, options: NetworkEstimator, names: list[str], n_states: np.ndarray, seed: int
    ) -> None:
        self._options = options
        self._names = names
        self._n_states = n_states
        self._seed = seed
        self._knowledge = None
        if sources := self._sources_of_knowledge():
            self._knowledge = pgmpy_bridge.read_knowledge(sources, names)

    def make_problem(self, scorer: Scorer, data: PackedData, max_parents: int) -> Problem:
        if self._knowledge is not None:
            required = self._knowledge.required
            check_demanded(required, self._names, self._n_states, max_parents, "expert_knowledge")
        return Problem(scorer, data, max_parents, self._knowledge)

    def search_locally(self, problem: Problem) -> Graph:
        if self._options.search == "tabu":
            rng = np.random.default_rng(self._seed)
            return tabu_search(problem, self._options.n_restarts, rng)
        return hill_climb(problem)

    def given_graph(self) -> Graph | None:
        """Return the graph that ``search`` is, if it is one."""
        search = self._options.search
        if isinstance(search, list) or hasattr(search, "edges"):
            return self._checked(pgmpy_bridge.read_dag(search, self._names))
        return None

    def _checked(self, graph: Graph) -> Graph:
        """Refuse a graph from outside that breaks a limit or the expert knowledge."""
        search = self._options.search
        source = "search" if isinstance(search, list) else f"search={type(search).__name__}"
        check_demanded(graph, self._names, self._n_states, MAX_PARENTS, source)
        if self._knowledge is not None:
            pgmpy_bridge.check_kept(graph, self._knowledge, self._names, source)
        return graph

    def _sources_of_knowledge(self) -> list[object]:
        """Return the estimator's expert knowledge, and that of a pgmpy learner."""
        of_learner = getattr(self._options.search, "expert_knowledge", None)
        sources = (self._options.expert_knowledge, of_learner)
        return [source for source in sources if source is not None]


class Learner(Search):
    """Learns a network from counts."""

    _options: LearningOptions

    def learn(
        self, sources: list[tuple[Table, Encoder]], weights: np.ndarray | None, n_targets: int
    ) -> Learned:
        """Learn from tables that lie side by side.

        With ``n_targets``, hill climbing makes a second start from that many last nodes.
        """
        n_samples = sources[0][0].shape[0]
        blocks = (
            np.hstack([encoder.encode(table, rows) for table, encoder in sources])
            for rows in row_blocks(n_samples, len(self._names))
        )
        if any(table.has_gaps for table, _ in sources):
            states = np.ascontiguousarray(np.vstack(list(blocks)), STATE)
            return self._learn_with_gaps(states, weights, n_targets)
        return self._learn_from_counts(pack(blocks, n_samples, self._n_states, weights), n_targets)

    def _learn_with_gaps(
        self, states: np.ndarray, weights: np.ndarray | None, n_targets: int
    ) -> Learned:
        """Fill the gaps, learn from the result, and refine the tables: see ``em.py``."""
        states[:, self._n_states == 1] = 0  # a node with one state can be in no other
        if not (states == HIDDEN).any():
            data = pack([states], len(states), self._n_states, weights)
            return self._learn_from_counts(data, n_targets)

        completed = em.complete_rows(
            states, self._n_states, weights, self._learn_quickly, self._seed
        )
        learned = self._learn_from_counts(self._pack_completed(completed), n_targets)

        def estimate(counts: np.ndarray) -> np.ndarray:
            return self._estimate(learned.counted._replace(tables=counts[None])).tables[0]

        network = em.refine_tables(learned.network, states, weights, estimate)
        return learned._replace(network=network)

    def _learn_quickly(self, completed: em.Completed) -> Network:
        """Learn a network that is good enough to fill gaps with, whatever ``search`` is."""
        data = self._pack_completed(completed)
        problem = self.make_problem(self._make_scorer(data), data, self._options.max_parents)
        graph = self.given_graph() or hill_climb(problem)
        return self._estimate(count_network(data, graph))

    def _pack_completed(self, completed: em.Completed) -> PackedData:
        states, weights, n_copies = completed
        return pack([states], len(states), self._n_states, weights, n_copies)

    def _learn_from_counts(self, data: PackedData, n_targets: int) -> Learned:
        options = self._options
        scorer = self._make_scorer(data)
        problem = self.make_problem(scorer, data, options.max_parents)

        given = self.given_graph()
        gap = np.nan  # only the exact search knows how much more another graph could score
        if given:
            graph = given
        elif not isinstance(options.search, str):
            graph = self._search_with_pgmpy(data)
        elif options.search == "exact":
            graph, gap = self._solve_exactly(problem, scorer.penalty)
        elif options.search == "chow_liu":
            graph = self._find_tree(data)
        elif options.search == "hill_climb" and n_targets:
            graph = climb_twice(problem, n_targets)
        else:
            graph = self.search_locally(problem)
        score = problem.score(graph)

        if given or options.pruning is None:
            counted = count_network(data, graph)
        else:
            conditional = options.pruning == "conditional_chi2"
            alpha = options.pruning_alpha
            graph, counted = prune(data, graph, problem.required, alpha, conditional)
        return Learned(self._estimate(counted), counted, problem.edge_gains(graph), score, gap)

    def _make_scorer(self, data: PackedData) -> CountScorer:
        return CountScorer(data, self._options.score_metric, self._options.equivalent_sample_size)

    def _find_tree(self, data: PackedData) -> Graph:
        problem = self.make_problem(CountScorer(data, "log_likelihood"), data, max_parents=1)
        if self._knowledge is None:
            return chow_liu(problem)
        # Constraints have a direction, and Chow and Liu's algorithm has none.
        tree, _ = self._solve_exactly(problem, penalty=0)
        return tree

    def _solve_exactly(self, problem: Problem, penalty: float) -> tuple[Graph, float]:
        time_limit = self._options.time_limit
        graph, gap = optimal_graph(problem, penalty, time_limit)
        if gap:
            warnings.warn(
                f"The search reached time_limit={time_limit} s and kept its best graph. "
                f"Another may score up to {gap:.4g} more. Raise time_limit or lower max_parents.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return graph, gap

    def _search_with_pgmpy(self, data: PackedData) -> Graph:
        search = self._options.search
        if data.weights is not None:
            raise ValueError(
                f"search={type(search).__name__} cannot use sample_weight. Use one of the named "
                "searches."
            )
        sources = self._sources_of_knowledge()
        graph = pgmpy_bridge.learn_graph(search, unpack(data), self._names, sources)
        return self._checked(graph)

    def _estimate(self, counted: Network) -> Network:
        n_states, _, offsets, counts = counted
        tables = estimate_tables(counts[0], n_states, offsets, self._options.smoothing)
        return counted._replace(tables=tables[None])
