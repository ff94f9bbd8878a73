"""A Bayesian network over discrete variables, as arrays.

Each variable is a *node*, and its values are *states*, numbered from 0. A node and its parents are
a *family*. One state for each parent is a *configuration*. A node's *table* has a row for each
configuration, with a *cell* for each of the node's own states.
"""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

MAX_NODES = 5_000
MAX_PARENTS = 12
STATE = np.int16  # the type of a node's state, in rows of data or of evidence
HIDDEN = -1  # in such a row, a node that was not observed

Graph = Sequence[tuple[int, ...]]  # each node's parents, in rising order


class Network(NamedTuple):
    """A graph, and a table of P(state | configuration of the parents) for each node.

    The tables lie end to end. Within one, the node's own state varies fastest, then that of its
    first parent, and so on. With 3 states, and parents of 2 and 4 states, a cell is at
    ``offset + state + 3 * (first + 2 * second)``.
    """

    n_states: np.ndarray  # (n_nodes,) int64
    parents: np.ndarray  # (n_nodes, most parents) int32, padded with -1
    offsets: np.ndarray  # (n_nodes + 1,) int64, where each node's table starts
    tables: np.ndarray  # (1, offsets[-1]) float64, or a row for each row of a batch

    def take(self, rows: np.ndarray | slice) -> "Network":
        """Return the network that goes with some rows of a batch."""
        return self if len(self.tables) == 1 else self._replace(tables=self.tables[rows])

    def table(self, node: int) -> np.ndarray:
        """Return a view of a node's table, of shape (n_configurations, n_states)."""
        cells = self.tables[0, self.offsets[node] : self.offsets[node + 1]]
        return cells.reshape(-1, self.n_states[node])

    def log_tables(self) -> np.ndarray:
        """Return the logarithms of the tables, with -inf for what cannot happen."""
        with np.errstate(divide="ignore"):
            return np.log(self.tables)

    def parents_first(self) -> np.ndarray:
        """Return the nodes in an order in which each comes after its parents."""
        return np.array(topological_order(to_graph(self.parents)), np.int64)

    def families_touching(self, is_member: np.ndarray) -> np.ndarray:
        """Return, for each node, whether it or a parent is among some nodes."""
        padded = np.append(is_member, False)  # for the -1 that pads ``parents``
        return is_member | padded[self.parents].any(axis=1)

    def families(self) -> np.ndarray:
        """Return a row for each node: the node and then its parents, padded with -1."""
        nodes = np.arange(len(self.parents), dtype=np.int32)
        return np.concatenate([nodes[:, None], self.parents], axis=1)


class Targets(NamedTuple):
    """Nodes to answer for. Their marginals have a column for each state, node after node."""

    nodes: np.ndarray
    mask: np.ndarray  # (n_nodes,) bool
    columns: np.ndarray  # (n_nodes,) each target's first column, and -1 for the other nodes
    n_columns: int

    @classmethod
    def of(cls, network: Network, nodes: np.ndarray) -> "Targets":
        n_states = network.n_states[nodes]
        stops = np.add.accumulate(n_states)  # cumsum, less its overhead
        columns = np.full(len(network.n_states), -1)
        columns[nodes] = stops - n_states
        return cls(nodes, columns >= 0, columns, n_columns=int(stops[-1]) if len(stops) else 0)

    def split(self, marginals: np.ndarray) -> list[np.ndarray]:
        """Return each target's own columns."""
        return np.split(marginals, self.columns[self.nodes[1:]], axis=-1)


def to_arrays(graph: Graph, n_states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``parents`` and ``offsets`` of a network with this graph."""
    width = max(map(len, graph))
    padding = (-1,) * width
    parents = np.array([(own + padding)[:width] for own in graph], np.int32)
    return parents, _offsets(parents, n_states)


def _offsets(parents: np.ndarray, n_states: np.ndarray) -> np.ndarray:
    n_configurations = np.where(parents >= 0, n_states[parents], 1).prod(axis=1)
    offsets = np.zeros(len(parents) + 1, np.int64)
    offsets[1:] = (n_states * n_configurations).cumsum()
    return offsets


def binary_network(parents: np.ndarray, chances_of_one: np.ndarray) -> Network:
    """Return the network of 0/1 nodes that has these rows of P(node = 1 | configuration)."""
    n_states = np.full(len(parents), 2, np.int64)
    offsets = _offsets(parents, n_states)
    tables = np.empty((len(chances_of_one), offsets[-1]))
    tables[:, 0::2] = 1 - chances_of_one
    tables[:, 1::2] = chances_of_one
    return Network(n_states, parents, offsets, tables)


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
