"""What the two network classifiers share: search options, queries and the table of edges."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy.special import chdtrc
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from skbn._classifiers.base import MultiLabelClassifier
from skbn._network import pgmpy_bridge
from skbn._network.arrays import (
    HIDDEN,
    MAX_NODES,
    MAX_PARENTS,
    STATE,
    Graph,
    Network,
    binary_network,
    edges_of,
    to_arrays,
)
from skbn._network.binarize import row_blocks
from skbn._network.inference import queries
from skbn._network.learning.counts import PackedData
from skbn._network.learning.hill_climb import hill_climb
from skbn._network.learning.problem import Problem, Scorer, check_demanded
from skbn._network.learning.pruning import association, edge_tables
from skbn._network.learning.tabu import tabu_search
from skbn._validation import Matrix, row_slice

Query = Callable[[Network, np.ndarray, np.ndarray], queries.Answer]


class NetworkClassifier(MultiLabelClassifier):
    """A classifier that answers by inference in a Bayesian network whose last nodes are labels."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "max_parents": [Interval(Integral, 0, MAX_PARENTS, closed="both")],
        "n_restarts": [Interval(Integral, 0, None, closed="left"), None],
        "inference": [StrOptions(set(queries.METHODS))],
        "n_draws": [Interval(Integral, 1, queries.MAX_DRAWS, closed="both")],
        "threshold": [Interval(Real, 0, 1, closed="both"), "array-like", dict],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }
    search: Any
    n_restarts: int | None
    expert_knowledge: Any
    inference: str
    n_draws: int
    threshold: Any
    random_state: Any
    n_jobs: int | None
    _frequencies: np.ndarray

    def predict_proba(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return each label's probability given the row.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : array-like of shape (n_samples, n_labels), default=None
            Labels to condition on as 0 or 1, with NaN for the others.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
            Of shape (n_samples, 2), a column for each class, if y was one-dimensional.
        """
        return self._as_probabilities(self._marginals(X, known_labels))

    def predict(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return the labels whose probability is above ``threshold``.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : array-like of shape (n_samples, n_labels), default=None
            Labels to condition on as 0 or 1, with NaN for the others.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        return self._decide(self._marginals(X, known_labels), self.threshold, known_labels)

    def predict_most_probable(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return each row's most probable set of labels, by exact inference.

        :meth:`predict` decides each label alone, and can give a set that never occurs. This
        decides them together, which is the best guess when only the whole set counts.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : array-like of shape (n_samples, n_labels), default=None
            Labels to condition on as 0 or 1, with NaN for the others.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        return self._as_predictions(self._ask(queries.most_probable, X, known_labels) > 0.5)

    def log_probability(self, X: Any, y: Any) -> np.ndarray:
        """Return the log probability of each row's set of labels, by exact inference.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        y : array-like of shape (n_samples, n_labels)
            The sets as 0 and 1. A label given as NaN is summed out.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        if y is None:
            raise ValueError("log_probability needs the label sets, but y is None.")
        return self._ask(queries.conditional_log_probability, X, y, "y")

    @property
    def edges_(self) -> pd.DataFrame:
        """The edges of the graph, those that the score would miss most first."""
        self._check_fitted()
        names = np.array(self._node_names(), dtype=object)
        order = np.argsort(-self._edge_gains, kind="stable")
        parents, children = edges_of(self._parents)
        tables = self._edge_tables[order]
        correlation, statistic, _ = association(tables)
        return pd.DataFrame(
            {
                "parent": names[parents[order]],
                "child": names[children[order]],
                "score_gain": self._edge_gains[order],
                "chi2": statistic,
                "p_value": chdtrc(1, statistic),
                "correlation": correlation,
                "support": tables[:, 1, 1],
            }
        )

    @property
    def node_names_(self) -> np.ndarray:
        """The names of the nodes, features first."""
        self._check_fitted()
        return np.array(self._node_names(), dtype=object)

    def _node_names(self) -> list[str]:
        return [f"y_{name}" for name in self.label_names_]

    def _condition(self, X: Matrix, rows: slice) -> tuple[Network, np.ndarray]:
        """Return the network for some rows of X, and their evidence on its features."""
        raise NotImplementedError

    def _begin_fit(self, n_nodes: int) -> None:
        if n_nodes > MAX_NODES:
            raise ValueError(
                f"The network would have {n_nodes:,} nodes, and the limit is {MAX_NODES:,}. With "
                "this many features use ConditionalBayesianNetworkClassifier, whose nodes are "
                "the labels alone."
            )
        self._check_threshold(self.threshold)
        if self.random_state is None:  # fresh entropy leaves NumPy's global generator alone
            self._seed = int(np.random.SeedSequence().generate_state(1)[0])
        elif isinstance(self.random_state, Integral):
            self._seed = int(self.random_state)
        else:
            self._seed = int(check_random_state(self.random_state).randint(2**31))

    def _pose(self, scorer: Scorer, data: PackedData, max_parents: int) -> Problem:
        if self.expert_knowledge is None:
            return Problem(scorer, data.varies, max_parents)
        names = self._node_names()
        knowledge = pgmpy_bridge.read_knowledge(self.expert_knowledge, names)
        check_demanded(knowledge.required, names, max_parents, "expert_knowledge")
        return Problem(scorer, data.varies, max_parents, knowledge)

    def _search_locally(self, problem: Problem) -> Graph:
        if self.search == "tabu":
            return tabu_search(problem, self.n_restarts, np.random.default_rng(self._seed))
        return hill_climb(problem)

    def _keep_graph(self, graph: Graph, problem: Problem, data: PackedData) -> None:
        self._parents, offsets = to_arrays(graph, np.full(len(graph), 2))
        self._offsets = offsets // 2
        self._edge_gains = problem.edge_gains(graph)
        self._edge_tables = edge_tables(data, self._parents)
        is_label = np.arange(len(graph)) >= len(graph) - len(self.label_names_)
        network = binary_network(self._parents, np.empty((0, self._offsets[-1])))
        self.inference_ = queries.choose_method(network, is_label, self.inference)

    def _marginals(self, X: Any, known_labels: Any) -> np.ndarray:
        self._check_fitted()

        def query(network: Network, evidence: np.ndarray, targets: np.ndarray) -> queries.Answer:
            answer = queries.marginals(
                network, evidence, targets, self.inference, self.n_draws, self._seed
            )
            return answer._replace(values=answer.values[:, 1::2])

        return self._ask(query, X, known_labels)

    def _ask(self, query: Query, X: Any, labels: Any, role: str = "known_labels") -> np.ndarray:
        X = self._read_features(X, self._predicts_with_nan())
        labels = None if labels is None else self._read_given_labels(labels, X.shape[0], role)

        def answer(rows: slice) -> queries.Answer:
            network, features = self._condition(X, rows)
            first_label = features.shape[1]
            evidence = np.full((len(features), len(network.parents)), HIDDEN, STATE)
            evidence[:, :first_label] = features
            if labels is not None:
                evidence[:, first_label:] = np.nan_to_num(row_slice(labels, rows), nan=HIDDEN)
            part = query(network, evidence, np.arange(first_label, len(network.parents)))
            if part.impossible.any():
                values = part.values.astype(np.float64)
                values[part.impossible] = self._guess(
                    evidence[part.impossible, first_label:], values.ndim
                )
                return part._replace(values=values)
            return part

        n_threads = 1 if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        blocks = list(row_blocks(X.shape[0], self._row_size(), at_least=n_threads))
        if n_threads == 1:
            answers = map(answer, blocks)
        else:
            parallel = Parallel(n_threads, require="sharedmem", return_as="generator")
            answers = parallel(map(delayed(answer), blocks))
        impossible, unsettled = np.empty((2, X.shape[0]), bool)
        for rows, part in zip(blocks, answers, strict=True):
            if rows.start == 0:  # only the query knows the shape of its answers
                values = np.empty((X.shape[0], *part.values.shape[1:]))
            values[rows], impossible[rows], unsettled[rows] = part
        _warn_of_weak_answers(impossible, unsettled)
        return values

    def _predicts_with_nan(self) -> bool:
        return True

    def _row_size(self) -> int:
        """Roughly how many numbers a row of X takes while it is solved."""
        return len(self._parents)

    def _guess(self, labels: np.ndarray, ndim: int) -> np.ndarray:
        """Answer rows that the network rules out from the labels' training frequencies alone."""
        if ndim == 2:
            return np.where(labels == HIDDEN, self._frequencies, labels)
        chances = np.select(
            [labels == 1, labels == 0], [self._frequencies, 1 - self._frequencies], 1
        )
        with np.errstate(divide="ignore"):
            return np.log(chances).sum(axis=1)


def _warn_of_weak_answers(impossible: np.ndarray, unsettled: np.ndarray) -> None:
    n_impossible, n_unsettled = np.count_nonzero(impossible), np.count_nonzero(unsettled)
    if not (n_impossible or n_unsettled):
        return
    problems = []
    if n_impossible:
        problems.append(
            f"{n_impossible} of {len(impossible)} rows hold evidence that the network rules out or "
            "that no draw fitted, and were answered with the labels' training frequencies"
        )
    if n_unsettled:
        problems.append(
            f"{n_unsettled} of {len(unsettled)} rows may be far off, as the sampler did not settle"
        )
    warnings.warn(
        f"{'; '.join(problems)}. To answer every row, use smoothing > 0 and inference='auto'.",
        stacklevel=4,
    )
