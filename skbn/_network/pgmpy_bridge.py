"""Everything that passes between this package and pgmpy, which is imported only on use."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skbn._network.arrays import Graph, Network, to_arrays, to_graph
from skbn._network.learning.problem import Knowledge


def exported_names(names: list[str], ascii_names: bool = False) -> list[str]:
    """Return distinct names that BIF files can hold. Names that are fine already stay."""

    def is_allowed(character: str) -> bool:
        # Unlike a regular expression's word, an identifier may hold accents and vowel signs.
        return f"_{character}".isidentifier() and (character.isascii() or not ascii_names)

    characters = set("".join(names))
    replacements = {ord(character): "_" for character in characters if not is_allowed(character)}
    safe = [name.translate(replacements) for name in names]
    taken = set(names)
    for i, name in enumerate(names):
        if safe[i] != name:
            while safe[i] in taken:
                safe[i] += "_"
            taken.add(safe[i])
    return safe


def to_model(network: Network, names: list[str], states: list[list[Any]], ascii_names: bool) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    names = exported_names(names, ascii_names)
    states = [[_exported_state(state) for state in own] for own in states]
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(names)
    for child, family in enumerate(to_graph(network.parents)):
        members = [child, *reversed(family)]  # in pgmpy the last parent varies fastest
        name, *parents = (names[member] for member in members)
        n_states, *parents_states = network.n_states[members].tolist()
        state_names = {names[member]: states[member] for member in members}
        table = network.table(child).T.copy()
        model.add_edges_from([(parent, name) for parent in parents])
        model.add_cpds(TabularCPD(name, n_states, table, parents, parents_states, state_names))
    return model


def _exported_state(state: Any) -> Any:
    """Spell an interval without the commas and brackets that BIF files cannot hold."""
    return f"{state.left}_to_{state.right}" if isinstance(state, pd.Interval) else state


def from_model(model: Any) -> tuple[Network, list[str], list[list[Any]]]:
    """Return a pgmpy model's network, and the names of its nodes and of their states."""
    from pgmpy.factors.discrete import TabularCPD

    if not hasattr(model, "cpds") or not all(isinstance(cpd, TabularCPD) for cpd in model.cpds):
        raise TypeError(
            "Expected a pgmpy.models.DiscreteBayesianNetwork with a TabularCPD for each node, but "
            f"got {type(model).__name__}."
        )
    model.check_model()  # every node has a table, and all agree on the order of its states
    places = {node: place for place, node in enumerate(model.nodes)}
    names = list(map(str, places))
    if not names or len(set(names)) < len(names):
        raise ValueError(f"The model needs nodes with distinct names, but has {list(places)}.")

    cpds = sorted(model.cpds, key=lambda cpd: places[cpd.variable])
    graph, tables = [], []
    for cpd in cpds:
        parents = [places[parent] for parent in cpd.variables[1:]]
        graph.append(tuple(sorted(parents)))
        # pgmpy's axis 0 is the node. Here it comes last, after the parents from last to first.
        parent_axes = np.argsort(parents)[::-1] + 1
        table = np.asarray(cpd.values, np.float64).transpose([*parent_axes, 0])
        tables.append((table / table.sum(axis=-1, keepdims=True)).ravel())  # files round them
    states = [np.array(cpd.state_names[cpd.variable], object).tolist() for cpd in cpds]
    n_states = np.array([len(own) for own in states], np.int64)
    parent_array, offsets = to_arrays(graph, n_states)
    return Network(n_states, parent_array, offsets, np.concatenate(tables)[None]), names, states


def read_knowledge(sources: list[Any], names: list[str]) -> Knowledge:
    """Join ``ExpertKnowledge`` objects into arrays. Nodes that a temporal order omits are free."""
    source = "expert_knowledge"
    required = np.zeros((len(names), len(names)), bool)
    allowed = ~required
    for knowledge in sources:
        if not hasattr(knowledge, "temporal_ordering"):
            raise ValueError(
                f"{source} must be a pgmpy.causal_discovery.ExpertKnowledge, got {knowledge!r}."
            )
        own_required = _adjacency(knowledge.required_edges, names, source)
        required |= own_required
        allowed &= ~_adjacency(knowledge.forbidden_edges, names, source)
        if knowledge.search_space:
            allowed &= own_required | _adjacency(knowledge.search_space, names, source)
        ordering = knowledge.temporal_ordering
        tiers = np.full(len(names), np.nan)
        tiers[_indices(ordering, names, source)] = list(ordering.values())
        child_is_earlier = tiers[:, None] < tiers
        allowed &= ~child_is_earlier
    if clashes := _named_edges(required & ~allowed, names):
        raise ValueError(
            f"{source} requires {' -> '.join(clashes[0])}, but also forbids it, by name or by "
            "temporal order."
        )
    return Knowledge(allowed, _graph(required))


def read_dag(dag: Any, names: list[str]) -> Graph:
    """Read a pgmpy DAG, or a list of ``(parent, child)`` pairs."""
    if not isinstance(dag, list):
        _indices(dag.nodes, names, "search")
        dag = list(dag.edges())
    for edge in dag:
        if isinstance(edge, str) or np.shape(edge) != (2,):
            raise ValueError(f"search must list pairs of a parent and a child, but has {edge!r}.")
    return _graph(_adjacency(dag, names, "search"))


def learn_graph(learner: Any, rows: np.ndarray, names: list[str], sources: list[Any]) -> Graph:
    """Fit a clone of a pgmpy structure learner, which is told all the expert knowledge."""
    learner = clone(learner)
    settings = {"return_type": "dag", "show_progress": False}
    frame = pd.DataFrame(rows, columns=names)
    if not sources:
        frame = frame.loc[:, frame.nunique() > 1]
    elif "expert_knowledge" in learner.get_params():
        settings["expert_knowledge"] = _join_knowledge(sources, names)
    else:
        raise ValueError(f"search={type(learner).__name__} cannot use expert_knowledge.")
    if frame.shape[1] < 2:
        return [()] * len(names)
    known = learner.get_params()
    learner.set_params(**{name: value for name, value in settings.items() if name in known})
    learner.fit(frame.astype("category"))  # pgmpy takes plain integers for continuous values
    return read_dag(learner.causal_graph_, names)


def _join_knowledge(sources: list[Any], names: list[str]) -> Any:
    """Return one new ``ExpertKnowledge`` that says all that the sources say.

    pgmpy needs every node in a temporal order, so a partial one is passed as forbidden edges.
    """
    from pgmpy.causal_discovery import ExpertKnowledge

    allowed, graph = read_knowledge(sources, names)
    required = [(names[parent], names[child]) for child, own in enumerate(graph) for parent in own]
    order = None
    for knowledge in sources:
        orders_every_node = len(knowledge.temporal_ordering) == len(names)
        if orders_every_node and len(knowledge.temporal_order) > 1:
            tiers = (_indices(tier, names, "expert_knowledge") for tier in knowledge.temporal_order)
            order = [[names[node] for node in tier] for tier in tiers]
    forbidden = _named_edges(~allowed & ~np.eye(len(names), dtype=bool), names)
    return ExpertKnowledge(forbidden, required, order)


def check_kept(graph: Graph, knowledge: Knowledge, names: list[str], source: str) -> None:
    """Refuse a graph from outside that breaks the expert knowledge."""
    allowed, required = knowledge
    for child, parents in enumerate(graph):
        forbidden = [parent for parent in parents if not allowed[child, parent]]
        missing = [parent for parent in required[child] if parent not in parents]
        for fault, culprits in (("has the forbidden", forbidden), ("lacks the required", missing)):
            if culprits:
                raise ValueError(
                    f"{source} does not keep to expert_knowledge: it {fault} edge "
                    f"{names[culprits[0]]} -> {names[child]}. The named searches all do."
                )


def _indices(nodes: Iterable[Any], names: list[str], source: str) -> list[int]:
    """Find nodes by their own names, or by those that ``to_pgmpy`` gives them."""
    spellings = (exported_names(names, ascii_names=True), exported_names(names), names)
    index = {name: i for spelling in spellings for i, name in enumerate(spelling)}
    try:
        return [index[str(node)] for node in nodes]
    except KeyError as error:
        shown = names if len(names) <= 6 else [*names[:3], "...", *names[-3:]]
        raise ValueError(
            f"{source} names the node {error}, which the network does not have. Its nodes are "
            f"{', '.join(shown)}."
        ) from None


def _adjacency(edges: Iterable[tuple[Any, Any]], names: list[str], source: str) -> np.ndarray:
    """Return a matrix, indexed by child and parent, that marks these edges."""
    edges = list(edges)
    parents = _indices([parent for parent, _ in edges], names, source)
    children = _indices([child for _, child in edges], names, source)
    adjacency = np.zeros((len(names), len(names)), bool)
    adjacency[children, parents] = True
    return adjacency


def _graph(adjacency: np.ndarray) -> Graph:
    return [tuple(np.flatnonzero(row).tolist()) for row in adjacency]


def _named_edges(adjacency: np.ndarray, names: list[str]) -> list[tuple[str, str]]:
    return [(names[parent], names[child]) for child, parent in np.argwhere(adjacency)]
