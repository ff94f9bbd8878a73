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
        parents, children = edges_of(self.parents)
        compelled = compelled_parents(to_graph(self.parents))
        edges = zip(parents.tolist(), children.tolist(), strict=True)
        is_directed = [parent in compelled[child] for parent, child in edges]

        names = np.array(self.names, dtype=object)
        columns = {"parent": names[parents], "child": names[children]}
        columns |= dict(zip(MEASURES, self.measures.T, strict=True))
        columns["directed"] = np.array(is_directed, bool)
        order = np.argsort(-columns["score_gain"], kind="stable")
        return pd.DataFrame({name: values[order] for name, values in columns.items()})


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
    measures = found.chi2, found.p_value, found.correlation, found.support, found.cramers_v
    return np.column_stack([score_gains, *measures])


def measure_binary_edges(counts: np.ndarray, score_gains: np.ndarray) -> np.ndarray:
    """Return the ``MEASURES`` of edges between 0/1 nodes, from each one's 2 x 2 counts."""
    # Make the counts the tables of a network in which node 0 has a child for each edge.
    graph = [()] + [(0,)] * len(counts)
    n_states = np.full(len(graph), 2)
    parents, offsets = to_arrays(graph, n_states)
    tables = np.append([0.0, 0.0], counts)  # node 0's own counts do not matter
    return measure_edges(Network(n_states, parents, offsets, tables[None]), score_gains)
