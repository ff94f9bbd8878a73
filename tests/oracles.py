"""Slow, obvious twins of the fast paths, and small random problems to try them on."""

import itertools
import math
from graphlib import CycleError

import numpy as np

from skbn._network.arrays import (
    HIDDEN,
    STATE,
    Network,
    binary_network,
    to_arrays,
    to_graph,
    topological_order,
)


def random_graph(n_nodes, rng, max_parents=3):
    order = rng.permutation(n_nodes).tolist()
    graph = [()] * n_nodes
    for place, node in enumerate(order):
        size = rng.integers(min(place, max_parents) + 1)
        graph[node] = tuple(sorted(rng.permutation(order[:place])[:size].tolist()))
    return graph


def make_network(graph, tables):
    """Build a network from a table of shape (n_configurations, n_states) for each node."""
    n_states = np.array([np.shape(table)[-1] for table in tables])
    cells = np.concatenate([np.ravel(table) for table in tables]).astype(float)
    return Network(n_states, *to_arrays(graph, n_states), cells[None])


def random_network(n_states, rng, n_rows=1, concentration=2.0):
    """A random graph and tables. The lower the concentration, the more lopsided the tables."""
    n_states = np.array(n_states, np.int64)
    parents, offsets = to_arrays(random_graph(len(n_states), rng), n_states)
    tables = [
        rng.dirichlet([concentration] * count, (n_rows, size // count)).reshape(n_rows, size)
        for count, size in zip(n_states, np.diff(offsets), strict=True)
    ]
    return Network(n_states, parents, offsets, np.hstack(tables))


def configurations(network, node, states):
    """Return the row of a node's table for each row of states."""
    result, stride = np.zeros(len(states), int), 1
    for parent in to_graph(network.parents)[node]:
        result += stride * states[:, parent].astype(int)
        stride *= network.n_states[parent]
    return result


def draw(network, n_samples, rng):
    states = np.zeros((n_samples, len(network.parents)), STATE)
    for node in topological_order(to_graph(network.parents)):
        chances = network.table(node)[configurations(network, node, states)]
        at_least = np.cumsum(chances[:, :0:-1], axis=1)  # P(state >= k), from the last k to 1
        states[:, node] = (rng.random((n_samples, 1)) < at_least).sum(axis=1)
    return states


def random_data(seed, n_features=4, n_labels=3, n_samples=300):
    """Draw 0/1 features and labels from a random network."""
    rng, n_nodes = np.random.default_rng(seed), n_features + n_labels
    parents, offsets = to_arrays(random_graph(n_nodes, rng), np.full(n_nodes, 2))
    network = binary_network(parents, rng.uniform(0.08, 0.92, (1, offsets[-1] // 2)))
    data = draw(network, n_samples, rng).astype(np.uint8)
    return data[:, :n_features], data[:, n_features:]


def all_states(n_nodes):
    return np.array(list(itertools.product([0, 1], repeat=n_nodes)), np.int8)


def enumerate_joint(network, row):
    """Return every joint state that fits a row of evidence, and its probability."""
    choices = [
        range(count) if state == HIDDEN else [state]
        for count, state in zip(network.n_states, row, strict=True)
    ]
    states = np.array(list(itertools.product(*choices)))
    chances = np.ones(len(states))
    for node in range(len(row)):
        chances *= network.table(node)[configurations(network, node, states), states[:, node]]
    return states, chances


def enumerate_posterior(network, row, targets):
    """Return P(targets | row), with an axis for each target."""
    states, chances = enumerate_joint(network, row)
    posterior = np.zeros(network.n_states[targets])
    np.add.at(posterior, tuple(states[:, targets].T), chances / chances.sum())
    return posterior


def enumerate_marginals(network, evidence, targets):
    """Return, for each row, the probabilities of each target's states side by side."""
    return np.array(
        [
            np.concatenate([enumerate_posterior(network.take([i]), row, [t]) for t in targets])
            for i, row in enumerate(evidence)
        ]
    )


def random_problem(seed, own_tables=False, n_rows=6):
    """A network of mixed numbers of states, rows in a few patterns of gaps, and some targets."""
    rng = np.random.default_rng(seed)
    n_states = rng.choice([1, 2, 3, 4], 8, p=[0.05, 0.45, 0.35, 0.15])
    network = random_network(n_states, rng, n_rows if own_tables else 1)
    evidence = rng.integers(n_states, size=(n_rows, 8)).astype(STATE)
    patterns = rng.random((3, 8)) < [[0.3], [0.55], [0.8]]
    evidence[patterns[rng.integers(3, size=n_rows)]] = HIDDEN
    return network, evidence, rng.permutation(8)[:4]


def family_score(data, child, parents, metric, weights=None, n_states=None):
    """The textbook formulas, one configuration at a time. BDeu's prior has the size 5."""
    weights = np.ones(len(data)) if weights is None else weights
    n_states = [2] * data.shape[1] if n_states is None else n_states
    configurations = list(itertools.product(*(range(n_states[parent]) for parent in parents)))
    states = range(n_states[child])
    score = 0.0
    for configuration in configurations:
        rows = (data[:, list(parents)] == configuration).all(axis=1)
        counts = [weights[rows & (data[:, child] == state)].sum() for state in states]
        if metric in ("bdeu", "k2"):
            prior = 1 if metric == "k2" else 5 / len(configurations) / len(states)
            row_prior = len(states) * prior
            score += math.lgamma(row_prior) - math.lgamma(row_prior + sum(counts))
            score += sum(math.lgamma(prior + count) - math.lgamma(prior) for count in counts)
        else:
            score += sum(count * math.log(count / sum(counts)) for count in counts if count)
    penalty = {"bic": math.log(weights.sum()) / 2, "aic": 1}.get(metric, 0)
    return score - penalty * len(configurations) * (len(states) - 1)


def graph_score(data, graph, metric, n_states=None):
    return sum(
        family_score(data, child, parents, metric, n_states=n_states)
        for child, parents in enumerate(graph)
    )


def is_acyclic(graph):
    try:
        topological_order(graph)
    except CycleError:
        return False
    return True


def neighbours(graph, max_parents):
    """Yield every graph that is one addition, deletion or reversal away."""
    for parent, child in itertools.permutations(range(len(graph)), 2):
        toggled = list(graph)
        toggled[child] = tuple(sorted(set(graph[child]) ^ {parent}))
        candidates = [toggled]
        if parent in graph[child]:
            candidates.append(
                [*toggled[:parent], (*toggled[parent], child), *toggled[parent + 1 :]]
            )
        yield from (g for g in candidates if is_acyclic(g) and max(map(len, g)) <= max_parents)


def best_score(data, metric, max_parents, permitted=lambda child, parents: True, n_states=None):
    """Try every order of the nodes, and in it every parent set of each node."""
    nodes = range(data.shape[1])
    scores = [
        {
            frozenset(parents): family_score(data, child, parents, metric, n_states=n_states)
            for size in range(max_parents + 1)
            for parents in itertools.combinations(set(nodes) - {child}, size)
            if permitted(child, parents)
        }
        for child in nodes
    ]
    return max(
        sum(
            max((s for ps, s in scores[child].items() if ps <= set(order[:i])), default=-np.inf)
            for i, child in enumerate(order)
        )
        for order in itertools.permutations(nodes)
    )


def learned_graph(model):
    names, edges = model.node_names_.tolist(), model.edges_
    return [
        tuple(sorted(map(names.index, edges["parent"][edges["child"] == name]))) for name in names
    ]


def edge_set(model):
    return set(zip(model.edges_["parent"], model.edges_["child"], strict=True))
