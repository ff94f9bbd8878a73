"""A Bayesian network over binary variables, as arrays."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

MAX_NODES = 5_000
MAX_PARENTS = 12
HIDDEN = -1  # in a row of evidence, a node that was not observed

Graph = Sequence[tuple[int, ...]]  # each node's parents, in rising order


class Network(NamedTuple):
    """Features come first and labels last.

    A node's table has an entry for each configuration of its parents. Bit ``j`` of a
    configuration is the state of ``parents[node, j]``.
    """

    parents: np.ndarray  # (n_nodes, most parents) int32, padded with -1
    offsets: np.ndarray  # (n_nodes + 1,) int64, where each node's table starts
    tables: np.ndarray  # (1 or n_rows, offsets[-1]) float64, P(node = 1 | configuration)
    first_label: int

    def take(self, rows: np.ndarray | slice) -> "Network":
        """Return the network that goes with some rows of a batch."""
        return self if len(self.tables) == 1 else self._replace(tables=self.tables[rows])

    def log_tables(self) -> np.ndarray:
        """Return log P(state | configuration) at ``2 * (offset + configuration) + state``."""
        both = np.empty((len(self.tables), 2 * self.tables.shape[1]))
        both[:, ::2] = 1 - self.tables
        both[:, 1::2] = self.tables
        with np.errstate(divide="ignore"):
            return np.log(both, out=both)


def to_arrays(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``parents`` and ``offsets`` of a network with this graph."""
    width = max(map(len, graph))
    parents = np.array([family + (-1,) * (width - len(family)) for family in graph], np.int32)
    return parents, np.cumsum([0] + [1 << len(family) for family in graph], dtype=np.int64)


def to_graph(parents: np.ndarray) -> Graph:
    """Return the graph that a ``parents`` array stands for."""
    return [tuple(parent for parent in row if parent >= 0) for row in parents.tolist()]


def edges_of(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the parent and the child of each edge, ordered by child and then by parent."""
    children, slots = np.nonzero(parents >= 0)
    return parents[children, slots], children


def topological_order(graph: Graph) -> list[int]:
    """Return the nodes with parents before children, or raise ``graphlib.CycleError``."""
    return list(TopologicalSorter(dict(enumerate(graph))).static_order())
