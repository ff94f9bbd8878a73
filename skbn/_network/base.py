"""What every estimator with a network shares: its graph, and asking it about many rows."""

import secrets
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from skbn._network.arrays import MAX_NODES, MAX_PARENTS, Network, to_arrays, to_graph
from skbn._network.edges import FittedGraph
from skbn._network.inference import queries
from skbn._network.inference.threads import answer_in_blocks
from skbn._saved import Versioned
from skbn._sklearn import Interval, StrOptions, validate_parameter_constraints

# (network, evidence, targets, and perhaps a sampler's options) -> the answer for each row
Query = Callable[..., queries.Answer]
# some rows -> the network for them, and their evidence
Condition = Callable[[slice], tuple[Network, np.ndarray]]

_QUERY_CONSTRAINTS = {
    "inference": [StrOptions(set(queries.METHODS))],
    "n_draws": [Interval(Integral, 1, queries.MAX_DRAWS, closed="both")],
}


class NetworkEstimator(Versioned, BaseEstimator):
    """An estimator that has a graph, and answers by inference in it."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **_QUERY_CONSTRAINTS,
        "max_parents": [Interval(Integral, 0, MAX_PARENTS, closed="both")],
        "n_restarts": [Interval(Integral, 0, None, closed="left"), None],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }
    search: Any
    max_parents: int
    n_restarts: int | None
    expert_knowledge: Any
    inference: str
    n_draws: int
    random_state: Any
    n_jobs: int | None
    _seed: int

    @property
    def edges_(self) -> pd.DataFrame:
        """The edges of the graph, those that the score would miss most first."""
        return self._fitted_graph().to_frame()

    @property
    def node_names_(self) -> np.ndarray:
        """The names of the nodes. A classifier's features come first."""
        return np.array(self._fitted_graph().names, dtype=object)

    @property
    def parents_(self) -> dict[str, tuple[str, ...]]:
        """The parents of each node."""
        names, parents, _ = self._fitted_graph()
        return {
            names[child]: tuple(names[parent] for parent in own)
            for child, own in enumerate(to_graph(parents))
        }

    def _html_repr(self) -> str:
        """Show the fitted graph in a notebook, above scikit-learn's diagram."""
        diagram = super()._html_repr()
        try:
            edges = self.edges_
        except NotFittedError:
            return diagram
        from skbn._drawing.notebook import graph_html  # loads matplotlib and Graphviz

        return graph_html(self.node_names_.tolist(), edges, is_classifier(self)) + diagram

    def _fitted_graph(self) -> FittedGraph:
        """Return the graph, or raise ``NotFittedError``."""
        raise NotImplementedError

    def _target_frequencies(self, targets: np.ndarray) -> list[np.ndarray]:
        """Return how often each target takes each state, when nothing else is known."""
        raise NotImplementedError

    def _sampler_options(self) -> dict[str, Any]:
        """Return the options of ``queries.marginals``, which may have been set since ``fit``."""
        options = {"inference": self.inference, "n_draws": self.n_draws}
        validate_parameter_constraints(_QUERY_CONSTRAINTS, options, type(self).__name__)
        return {"method": self.inference, "n_draws": int(self.n_draws), "seed": self._seed}

    def _choose_method(self, network: Network, targets: np.ndarray) -> str:
        """Return the method that answers rows in which just the targets are hidden."""
        hidden = np.isin(np.arange(len(network.n_states)), targets)
        return queries.choose_method(network, hidden, self._sampler_options()["method"])

    def _run_query(
        self,
        query: Query,
        condition: Condition,
        shape: tuple[int, int],
        targets: np.ndarray,
        may_sample: bool,
    ) -> np.ndarray:
        """Answer a query block by block. ``shape`` counts the rows, and the numbers each needs."""
        options = self._sampler_options() if may_sample else {}

        def answer(rows: slice) -> queries.Answer:
            network, evidence = condition(rows)
            found = query(network, evidence, targets, **options)
            if found.impossible.any():
                given = evidence[found.impossible][:, targets]
                found.values[found.impossible] = self._answer_without_edges(query, given, targets)
            return found

        n_rows, row_size = shape
        whole = answer_in_blocks(answer, n_rows, row_size, self.n_jobs)
        warn_of_weak_answers(whole)
        return whole.values

    def _answer_without_edges(
        self, query: Query, given: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Answer rows that the network rules out, from the targets' own frequencies alone."""
        frequencies = self._target_frequencies(targets)
        n_states = np.array([len(own) for own in frequencies])
        parents, offsets = to_arrays([()] * len(targets), n_states)
        independent = Network(n_states, parents, offsets, np.concatenate(frequencies)[None])
        return query(independent, np.ascontiguousarray(given), np.arange(len(targets))).values


def check_size(n_nodes: int) -> None:
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"The network would have {n_nodes:,} nodes, and the limit is {MAX_NODES:,}. With "
            "this many features use ConditionalBayesianNetworkClassifier, whose nodes are "
            "the labels alone."
        )


def to_seed(random_state: Any) -> int:
    if random_state is None:  # fresh entropy leaves NumPy's global generator alone
        return secrets.randbits(32)
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def warn_of_weak_answers(answer: queries.Answer) -> None:
    n_rows = len(answer.values)
    problems = []
    if n_impossible := np.count_nonzero(answer.impossible):
        problems.append(
            f"{n_impossible} of {n_rows} rows hold evidence that the network rules out or that no "
            "draw fitted, and were answered with the training frequencies"
        )
    if n_unsettled := np.count_nonzero(answer.unsettled):
        problems.append(
            f"{n_unsettled} of {n_rows} rows may be far off, as the sampler did not settle"
        )
    if problems:
        warnings.warn(
            f"{'; '.join(problems)}. To answer every row, use smoothing > 0 and inference='auto', "
            "or raise n_draws.",
            stacklevel=5,
        )
