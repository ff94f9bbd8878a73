"""Learn a network from rows of states: search, prune, and estimate the tables."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skbn._network import pgmpy_bridge
from skbn._network.arrays import HIDDEN, MAX_PARENTS, STATE, Graph, Network
from skbn._network.base import NetworkEstimator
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
        self._options, self._names, self._n_states, self._seed = options, names, n_states, seed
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
        own = getattr(self._options.search, "expert_knowledge", None)
        return [source for source in (self._options.expert_knowledge, own) if source is not None]


class Learner(Search):
    """Learns a network from counts."""

    _options: LearningOptions
    n_targets = 0  # if there are any, hill climbing makes a second start from them

    def learn(
        self, blocks: Iterable[np.ndarray], n_samples: int, weights: np.ndarray | None
    ) -> Learned:
        """Learn from blocks of complete rows."""
        return self._learn(pack(blocks, n_samples, self._n_states, weights))

    def learn_with_gaps(self, states: np.ndarray, weights: np.ndarray | None) -> Learned:
        """Fill the gaps by structural EM, learn from the result, and refine the tables by EM."""
        states = np.ascontiguousarray(states, STATE)
        states[:, self._n_states == 1] = 0
        if not (states == HIDDEN).any():
            return self.learn([states], len(states), weights)

        def pack_completed(completed: em.Completed) -> PackedData:
            rows, own_weights, n_copies = completed
            return pack([rows], len(rows), self._n_states, own_weights, n_copies)

        def learn_quickly(completed: em.Completed) -> Network:
            data = pack_completed(completed)
            graph = self.given_graph() or hill_climb(self._make_count_problem(data)[0])
            return self._estimate(count_network(data, graph))

        def estimate(counts: np.ndarray) -> np.ndarray:
            return self._estimate(learned.counted._replace(tables=counts[None])).tables[0]

        completed = em.complete_rows(states, self._n_states, weights, learn_quickly, self._seed)
        learned = self._learn(pack_completed(completed))
        network = em.refine_tables(learned.network, states, weights, estimate)
        return learned._replace(network=network)

    def _learn(self, data: PackedData) -> Learned:
        options = self._options
        problem, penalty = self._make_count_problem(data)
        given = self.given_graph()
        graph, gap = (given, np.nan) if given else self._search(problem, penalty, data)
        score = problem.score(graph)
        if given or options.pruning is None:
            counted = count_network(data, graph)
        else:
            conditional = options.pruning == "conditional_chi2"
            graph, counted = prune(
                data, graph, problem.required, options.pruning_alpha, conditional
            )
        return Learned(self._estimate(counted), counted, problem.edge_gains(graph), score, gap)

    def _make_count_problem(self, data: PackedData) -> tuple[Problem, float]:
        """Return the problem, and its score's penalty for a parameter."""
        options = self._options
        scorer = CountScorer(data, options.score_metric, options.equivalent_sample_size)
        return self.make_problem(scorer, data, options.max_parents), scorer.penalty

    def _search(self, problem: Problem, penalty: float, data: PackedData) -> tuple[Graph, float]:
        """Return the graph, and how much more any other could score if the search knows that."""
        search = self._options.search
        if not isinstance(search, str):
            return self._ask_pgmpy(data), np.nan
        if search == "exact":
            return self._solve_exactly(problem, penalty)
        if search == "hill_climb" and self.n_targets:
            return climb_twice(problem, self.n_targets), np.nan
        if search != "chow_liu":
            return self.search_locally(problem), np.nan
        problem = self.make_problem(CountScorer(data, "log_likelihood"), data, max_parents=1)
        if self._knowledge is None:  # constraints have a direction, and Prim's algorithm has none
            return chow_liu(problem), np.nan
        return self._solve_exactly(problem, penalty=0)[0], np.nan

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

    def _ask_pgmpy(self, data: PackedData) -> Graph:
        search = self._options.search
        if data.weights is not None:
            raise ValueError(
                f"search={type(search).__name__} cannot use sample_weight. Use one of the named "
                "searches."
            )
        sources = self._sources_of_knowledge()
        return self._checked(pgmpy_bridge.learn_graph(search, unpack(data), self._names, sources))

    def _estimate(self, counted: Network) -> Network:
        n_states, _, offsets, counts = counted
        tables = estimate_tables(counts[0], n_states, offsets, self._options.smoothing)
        return counted._replace(tables=tables[None])
