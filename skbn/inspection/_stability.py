"""How often each edge comes back when the rows are resampled, and the graph of those that do."""

from collections import Counter
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_scalar
from sklearn.utils.parallel import Parallel, delayed

from skbn._network.base import to_seed
from skbn.inspection._rows import Edge, Refitter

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
        Workers.

    Returns
    -------
    DataFrame
        A row for each pair of nodes ever joined, the steadiest first. ``node_a`` and ``node_b``
        name the pair in alphabetical order, so tables can be merged on them. ``frequency`` is the
        share of graphs that join the pair either way. ``parent`` and ``child`` are the more common
        way round, and ``direction`` is the share of those graphs that point this way.

    Notes
    -----
    Equivalent graphs fit any data equally well, and the search picks among them by column order.
    So each sample shuffles the columns of X and of y, unless ``search`` or ``expert_knowledge``
    may refer to them by number. Ties between a feature and a label still go towards the label, so
    even a steady direction is no evidence of cause.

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

    The edges of :func:`edge_stability` are added steadiest first, each the more common way round.
    One that would close a cycle or exceed ``max_parents`` is reversed if some sample had it that
    way, and is left out if not.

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
        Workers.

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
    steady = stability[stability["frequency"] >= min_frequency]

    # Some searches are not bound by max_parents.
    most_parents = max(map(len, refitter.network.parents_.values()))
    edges = _acyclic_edges(steady, max(refitter.network.max_parents, most_parents))
    own_names = {shown: own for own, shown in refitter.names.items()}
    network = refitter.new_network(seed)
    network.set_params(search=[(own_names[parent], own_names[child]) for parent, child in edges])
    network.fit(refitter.X, refitter.y)
    return make_pipeline(*refitter.transformers, network) if refitter.transformers else network


def _count_edges(
    refitter: Refitter, n_bootstraps: int, seed: int, n_jobs: int | None
) -> pd.DataFrame:
    seeds = np.random.default_rng(seed).integers(2**31, size=n_bootstraps).tolist()
    graphs = Parallel(n_jobs)(delayed(_bootstrap_edges)(refitter, own) for own in seeds)
    counts = Counter(chain.from_iterable(graphs))
    rows = []
    for a, b in sorted({(min(edge), max(edge)) for edge in counts}):
        n_joined = counts[a, b] + counts[b, a]
        usual = (a, b) if counts[a, b] >= counts[b, a] else (b, a)
        rows.append((a, b, n_joined / n_bootstraps, *usual, counts[usual] / n_joined))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


def _bootstrap_edges(refitter: Refitter, seed: int) -> list[Edge]:
    rng = np.random.default_rng(seed)
    rows = rng.integers(refitter.n_samples, size=refitter.n_samples)
    return refitter.learn_edges(rows, seed, shuffler=rng)


def _acyclic_edges(stability: pd.DataFrame, max_parents: int) -> list[Edge]:
    # Edges that every graph has, such as the required ones, come first and so are always kept.
    ranked = stability.sort_values(["frequency", "direction"], ascending=False)
    parents: dict[str, list[str]] = {node: [] for node in [*ranked["parent"], *ranked["child"]]}
    for row in ranked.itertuples():
        ways = [(row.parent, row.child)]
        if row.direction < 1:  # a way that no sample took may be forbidden
            ways.append((row.child, row.parent))
        for parent, child in ways:
            if len(parents[child]) < max_parents and child not in _ancestors(parent, parents):
                parents[child].append(parent)
                break
    return [(parent, child) for child, family in parents.items() for parent in family]


def _ancestors(node: str, parents: dict[str, list[str]]) -> set[str]:
    found: set[str] = set()
    generation = set(parents[node])
    while generation:
        found |= generation
        generation = {parent for member in generation for parent in parents[member]} - found
    return found
