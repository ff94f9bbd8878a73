"""Everything that passes between this package and pgmpy, which is imported only on use."""

import re
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skbn._network.arrays import Graph, Network, to_graph
from skbn._network.learning.problem import Knowledge


def exported_names(names: list[str]) -> list[str]:
    """Return distinct names that BIF files can hold. Names that are fine already stay."""
    safe = [re.sub(r"\W", "_", name, flags=re.ASCII) for name in names]
    taken = set(names)
    for i, name in enumerate(names):
        if safe[i] != name:
            while safe[i] in taken:
                safe[i] += "_"
            taken.add(safe[i])
    return safe


def to_model(network: Network, names: list[str]) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    names = exported_names(names)
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(names)
    for node, family in enumerate(to_graph(network.parents)):
        child = names[node]
        parents = [names[parent] for parent in reversed(family)]  # pgmpy's last parent is our bit 0
        table = network.table(node).T
        model.add_edges_from([(parent, child) for parent in parents])
        states = {name: [0, 1] for name in (child, *parents)}
        model.add_cpds(TabularCPD(child, 2, table, parents, [2] * len(parents), states))
    return model


def read_knowledge(knowledge: Any, names: list[str]) -> Knowledge:
    """Turn an ``ExpertKnowledge`` into arrays. Nodes that its temporal order omits are free."""
    if not hasattr(knowledge, "temporal_ordering"):
        raise ValueError(
            f"expert_knowledge must be a pgmpy.causal_discovery.ExpertKnowledge, got {knowledge!r}."
        )
    source = "expert_knowledge"
    required = _adjacency(knowledge.required_edges, names, source)
    allowed = ~_adjacency(knowledge.forbidden_edges, names, source)
    if knowledge.search_space:
        allowed &= required | _adjacency(knowledge.search_space, names, source)
    tiers = np.full(len(names), np.nan)
    tiers[_indices(knowledge.temporal_ordering, names, source)] = list(
        knowledge.temporal_ordering.values()
    )
    allowed &= ~(tiers[:, None] < tiers)
    if edge := _first_edge(required & ~allowed, names):
        raise ValueError(
            f"expert_knowledge requires {edge}, but also forbids it, by name or by temporal order."
        )
    return Knowledge(allowed, _graph(required))


def read_dag(dag: Any, names: list[str]) -> Graph:
    _indices(dag.nodes, names, "search")
    return _graph(_adjacency(dag.edges(), names, "search"))


def learn_graph(learner: Any, rows: np.ndarray, names: list[str], knowledge: Any) -> Graph:
    """Fit a clone of a pgmpy structure learner on the columns that vary."""
    learner = clone(learner)
    settings = {"return_type": "dag", "show_progress": False}
    frame = pd.DataFrame(rows.astype(np.int8), columns=names)
    if knowledge is None:
        frame = frame.loc[:, frame.nunique() > 1]
    elif "expert_knowledge" in learner.get_params():
        settings["expert_knowledge"] = deepcopy(knowledge)  # learners write to it
    else:
        raise ValueError(f"search={type(learner).__name__} cannot use expert_knowledge.")
    if frame.shape[1] < 2:
        return [()] * len(names)
    learner.set_params(**{name: settings[name] for name in settings.keys() & learner.get_params()})
    learner.fit(frame.astype("category"))  # pgmpy takes plain integers for continuous values
    return read_dag(learner.causal_graph_, names)


def check_kept(graph: Graph, knowledge: Any, names: list[str], source: str) -> None:
    """Refuse a graph from outside that breaks the expert knowledge."""
    allowed, required = read_knowledge(knowledge, names)
    for child, parents in enumerate(graph):
        forbidden = [parent for parent in parents if not allowed[child, parent]]
        missing = [parent for parent in required[child] if parent not in parents]
        if forbidden or missing:
            raise ValueError(
                f"{source} does not keep to expert_knowledge: it "
                f"{'has the forbidden' if forbidden else 'lacks the required'} edge "
                f"{names[(forbidden or missing)[0]]} -> {names[child]}. The named searches all do."
            )


def _indices(nodes: Iterable[Any], names: list[str], source: str) -> list[int]:
    index = {
        name: i for spelling in (exported_names(names), names) for i, name in enumerate(spelling)
    }
    try:
        return [index[node] for node in nodes]
    except KeyError as error:
        shown = names if len(names) <= 6 else [*names[:3], "...", *names[-3:]]
        raise ValueError(
            f"{source} names the node {error}, which the network does not have. Nodes are "
            f"x_<feature> and y_<label>: {', '.join(shown)}."
        ) from None


def _adjacency(edges: Iterable[tuple[Any, Any]], names: list[str], source: str) -> np.ndarray:
    ends = _indices((node for parent, child in edges for node in (parent, child)), names, source)
    adjacency = np.zeros((len(names), len(names)), bool)
    adjacency[ends[1::2], ends[::2]] = True
    return adjacency


def _graph(adjacency: np.ndarray) -> Graph:
    return [tuple(np.flatnonzero(row).tolist()) for row in adjacency]


def _first_edge(adjacency: np.ndarray, names: list[str]) -> str:
    return next(
        (f"{names[parent]} -> {names[child]}" for child, parent in np.argwhere(adjacency)), ""
    )
