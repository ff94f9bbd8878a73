"""Slow, obvious twins of the fast paths, and small random problems to try them on."""

import itertools
import math
from graphlib import CycleError

import numpy as np

from skbn._network.arrays import HIDDEN, Network, to_arrays, to_graph, topological_order


def random_graph(n_nodes, rng, max_parents=3):
    order = rng.permutation(n_nodes).tolist()
    graph = [()] * n_nodes
    for place, node in enumerate(order):
        size = rng.integers(min(place, max_parents) + 1)
        graph[node] = tuple(sorted(rng.permutation(order[:place])[:size].tolist()))
    return graph


def random_network(n_nodes, n_features, rng, n_rows=1):
    parents, offsets = to_arrays(random_graph(n_nodes, rng))
    return Network(parents, offsets, rng.uniform(0.08, 0.92, (n_rows, offsets[-1])), n_features)


def chance_of_one(network, node, states, row=0):
    parents = to_graph(network.parents)[node]
    configuration = sum(states[:, parent].astype(int) << j for j, parent in enumerate(parents))
    return network.tables[row, network.offsets[node] + configuration]


def draw(network, n_samples, rng):
    states = np.zeros((n_samples, len(network.parents)), np.uint8)
    for node in topological_order(to_graph(network.parents)):
        states[:, node] = rng.random(n_samples) < chance_of_one(network, node, states)
    return states


def random_data(seed, n_features=4, n_labels=3, n_samples=300):
    rng = np.random.default_rng(seed)
    data = draw(random_network(n_features + n_labels, n_features, rng), n_samples, rng)
    return data[:, :n_features], data[:, n_features:]


def all_states(n_nodes):
    return np.array(list(itertools.product([0, 1], repeat=n_nodes)), np.int8)


def posterior(network, evidence, row=0):
    """Return every joint state, and its probability given one row of evidence."""
    states = all_states(len(network.parents))
    joint = ((states == evidence) | (evidence == HIDDEN)).all(axis=1).astype(float)
    for node in range(len(network.parents)):
        one = chance_of_one(network, node, states, row)
        joint *= np.where(states[:, node], one, 1 - one)
    return states, joint / joint.sum()


def enumerate_marginals(network, evidence):
    rows = range(len(evidence)) if len(network.tables) > 1 else [0] * len(evidence)
    answers = map(posterior, itertools.repeat(network), evidence, rows)
    return np.array([joint @ states[:, network.first_label :] for states, joint in answers])


def family_score(data, child, parents, metric, weights=None, equivalent_sample_size=5):
    """The textbook formulas, one configuration at a time."""
    weights = np.ones(len(data)) if weights is None else weights
    n_configurations, score = 2 ** len(parents), 0.0
    for configuration in itertools.product([0, 1], repeat=len(parents)):
        rows = (data[:, list(parents)] == configuration).all(axis=1)
        counts = [weights[rows & (data[:, child] == state)].sum() for state in (0, 1)]
        if metric in ("bdeu", "k2"):
            prior = 1 if metric == "k2" else equivalent_sample_size / n_configurations / 2
            score += math.lgamma(2 * prior) - math.lgamma(2 * prior + sum(counts))
            score += sum(math.lgamma(prior + count) - math.lgamma(prior) for count in counts)
        else:
            score += sum(count * math.log(count / sum(counts)) for count in counts if count)
    penalty = {"bic": math.log(weights.sum()) / 2, "aic": 1}.get(metric, 0)
    return score - penalty * n_configurations


def graph_score(data, graph, metric):
    return sum(family_score(data, child, parents, metric) for child, parents in enumerate(graph))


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


def best_score(data, metric, max_parents, permitted=lambda child, parents: True):
    """Try every order of the nodes, and in it every parent set of each node."""
    nodes = range(data.shape[1])
    scores = [
        {
            frozenset(parents): family_score(data, child, parents, metric)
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
