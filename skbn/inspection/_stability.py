"""How often each edge comes back when the rows are resampled, and the graph of those that do."""

from collections import Counter
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from skbn._network.base import to_seed
from skbn.inspection._refit import Edge, Refitter, spawn_seeds, to_pair

_COLUMNS = ["node_a", "node_b", "frequency", "parent", "child", "direction"]


def edge_stability(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    n_bootstraps: int = 200,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Count how often each edge comes back when the graph is learned on bootstrap samples.

    A bootstrap sample has as many rows as the data, drawn from them with replacement. An edge that
    few samples bring back is likely to be an accident of these rows.

    Parameters
    ----------
    estimator : estimator
        A network or a network classifier, fitted or not, or a pipeline or fitted search that
        wraps one. It is left as it is. A pipeline's earlier steps are fitted once, on all the rows.
    X : sequence of length n_samples
        What ``estimator`` takes.
    y : array-like of shape (n_samples,) or (n_samples, n_labels), default=None
        A classifier's targets.
    n_bootstraps : int, default=200
        The number of samples.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples, and a search that has no seed of its own.
    n_jobs : int, default=None
        The number of parallel jobs.

    Returns
    -------
    DataFrame
        A row for each pair of nodes ever joined, the most stable first.

        - ``node_a``, ``node_b``: the pair in alphabetical order, so tables can be merged on them.
        - ``frequency``: the share of graphs that join the pair, in either direction.
        - ``parent``, ``child``: the more common direction.
        - ``direction``: among the graphs that join the pair, the share with that direction.

    Notes
    -----
    Often an edge fits the data equally well in either direction, and the search then decides by
    column order. So each sample shuffles the columns of X and of y, unless ``search`` or
    ``expert_knowledge`` may refer to them by number. Ties between a feature and a label still go
    towards the label, so even a stable direction is no evidence of cause.

    Examples
    --------
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> from skbn.datasets import load_question_entities
    >>> from skbn.inspection import edge_stability
    >>> X, Y = load_question_entities("paper", return_X_y=True)
    >>> table = edge_stability(BayesianNetworkMultiLabelClassifier(), X, Y, random_state=0)
    >>> list(table.columns)
    ['node_a', 'node_b', 'frequency', 'parent', 'child', 'direction']
    """
    check_scalar(n_bootstraps, "n_bootstraps", Integral, min_val=1)
    seed = to_seed(random_state)
    return _count_edges(Refitter(estimator, X, y, seed), n_bootstraps, seed, n_jobs)


def averaged_network(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    min_frequency: float = 0.5,
    n_bootstraps: int = 200,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Any:
    """Fit a network whose edges are those that come back in most bootstrap samples.

    The edges of :func:`edge_stability` are added, the most stable first, each in its more common
    direction. One that would close a cycle or exceed ``max_parents`` is reversed if some sample had
    it that way, and is left out if not.

    Parameters
    ----------
    estimator : estimator
        As in :func:`edge_stability`. It is left as it is.
    X : sequence of length n_samples
        What ``estimator`` takes.
    y : array-like of shape (n_samples,) or (n_samples, n_labels), default=None
        A classifier's targets.
    min_frequency : float, default=0.5
        The lowest share of samples in which an edge must occur.
    n_bootstraps : int, default=200
        The number of samples.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples, and a search that has no seed of its own.
    n_jobs : int, default=None
        The number of parallel jobs.

    Returns
    -------
    estimator
        A copy of the network, fitted to all the rows, in a pipeline if steps came before it. Its
        ``search`` is the list of edges, so another ``fit`` keeps the graph.

    Examples
    --------
    >>> import pandas as pd
    >>> from skbn import BayesianNetwork
    >>> from skbn.inspection import averaged_network
    >>> days = pd.DataFrame(
    ...     {"sky": ["sun", "sun", "cloud", "cloud"] * 25, "rain": [0, 0, 0, 1] * 25}
    ... )
    >>> network = averaged_network(BayesianNetwork(), days, n_bootstraps=20, random_state=0)
    >>> [sorted(edge) for edge in network.search]
    [['rain', 'sky']]
    """
    check_scalar(min_frequency, "min_frequency", Real, min_val=0, max_val=1)
    check_scalar(n_bootstraps, "n_bootstraps", Integral, min_val=1)
    seed = to_seed(random_state)
    refitter = Refitter(estimator, X, y, seed)
    stability = _count_edges(refitter, n_bootstraps, seed, n_jobs)
    stable = stability[stability["frequency"] >= min_frequency]

    # Some searches are not bound by max_parents.
    most_parents_learned = max(len(parents) for parents in refitter.network.parents_.values())
    max_parents = max(refitter.network.max_parents, most_parents_learned)
    node_of = {shown: node for node, shown in refitter.shown_names.items()}
    edges = [(node_of[a], node_of[b]) for a, b in _acyclic_edges(stable, max_parents)]

    network = refitter.new_network(seed).set_params(search=edges)
    network.fit(refitter.X, refitter.y)
    return make_pipeline(*refitter.transformers, network) if refitter.transformers else network


def _count_edges(
    refitter: Refitter, n_bootstraps: int, seed: int, n_jobs: int | None
) -> pd.DataFrame:
    graphs = Parallel(n_jobs)(
        delayed(_bootstrap_edges)(refitter, sample_seed)
        for sample_seed in spawn_seeds(seed, n_bootstraps)
    )
    counts = Counter(edge for graph in graphs for edge in graph)
    rows = []
    for a, b in sorted({to_pair(edge) for edge in counts}):
        n_joined = counts[a, b] + counts[b, a]
        parent, child = (a, b) if counts[a, b] >= counts[b, a] else (b, a)
        frequency = n_joined / n_bootstraps
        direction = counts[parent, child] / n_joined
        rows.append((a, b, frequency, parent, child, direction))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


def _bootstrap_edges(refitter: Refitter, seed: int) -> list[Edge]:
    rng = np.random.default_rng(seed)
    rows = rng.integers(refitter.n_samples, size=refitter.n_samples)
    return refitter.learn_edges(rows, seed, column_shuffler=rng)


def _acyclic_edges(stability: pd.DataFrame, max_parents: int) -> list[Edge]:
    """Add the edges one by one, each in the first direction that keeps the graph valid."""
    # Edges that every graph has, such as the required ones, come first and so are always kept.
    ranked = stability.sort_values(["frequency", "direction"], ascending=False)
    parents: dict[str, list[str]] = {node: [] for node in [*ranked["parent"], *ranked["child"]]}
    for row in ranked.itertuples():
        directions = [(row.parent, row.child)]
        if row.direction < 1:  # a direction that no sample took may be forbidden
            directions.append((row.child, row.parent))
        for parent, child in directions:
            has_room = len(parents[child]) < max_parents
            closes_cycle = child in _ancestors(parent, parents)
            if has_room and not closes_cycle:
                parents[child].append(parent)
                break
    return [(parent, child) for child in parents for parent in parents[child]]


def _ancestors(node: str, parents: dict[str, list[str]]) -> set[str]:
    found: set[str] = set()
    generation = set(parents[node])
    while generation:
        found |= generation
        generation = {parent for member in generation for parent in parents[member]} - found
    return found
