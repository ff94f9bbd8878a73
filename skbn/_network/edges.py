"""The table of edges that users read as ``edges_``."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from skbn._network.arrays import Network, edges_of, to_arrays, to_graph
from skbn._network.equivalence import compelled_parents
from skbn._network.learning.association import associate

MEASURES = ["score_gain", "chi2", "p_value", "correlation", "support", "cramers_v"]


class FittedGraph(NamedTuple):
    names: list[str]
    parents: np.ndarray  # as in Network
    measures: np.ndarray  # (n_edges, len(MEASURES)), in the order of ``edges_of``

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each edge, those that the score would miss most first."""
        order = np.argsort(-self.measures[:, 0], kind="stable")
        names = np.array(self.names, dtype=object)
        parents, children = edges_of(self.parents)
        ends = {"parent": names[parents[order]], "child": names[children[order]]}
        measures = dict(zip(MEASURES, self.measures[order].T, strict=True))
        compelled = compelled_parents(to_graph(self.parents))
        edges = zip(parents.tolist(), children.tolist(), strict=True)
        directed = np.array([parent in compelled[child] for parent, child in edges], bool)
        return pd.DataFrame(ends | measures | {"directed": directed[order]})


def measure_edges(
    counted: Network, score_gains: np.ndarray, is_binned: np.ndarray | bool = False
) -> np.ndarray:
    """Return the ``MEASURES`` of each edge of a network whose tables hold counts."""
    found = associate(counted)
    if counted.n_states.max() > 2:
        parents, children = edges_of(counted.parents)
        is_binary = counted.n_states == 2
        is_ordered = is_binary | is_binned
        found.correlation[~(is_ordered[parents] & is_ordered[children])] = np.nan
        found.support[~(is_binary[parents] & is_binary[children])] = np.nan
    return np.array(
        [score_gains, found.chi2, found.p_value, found.correlation, found.support, found.cramers_v]
    ).T


def measure_binary_edges(counts: np.ndarray, score_gains: np.ndarray) -> np.ndarray:
    """Return the ``MEASURES`` of edges between 0/1 nodes, from each one's 2 x 2 counts."""
    # The counts are the tables of a star, which has a child for each edge.
    n_states = np.full(len(counts) + 1, 2)
    arrays = to_arrays([(), *[(0,)] * len(counts)], n_states)
    star = Network(n_states, *arrays, np.append([0.0, 0.0], counts)[None])
    return measure_edges(star, score_gains)
