"""What a structure search is given: a score, and the graphs it may choose from."""

import math
from collections.abc import Callable
from graphlib import CycleError
from typing import NamedTuple

import numpy as np

from skbn._network.arrays import Graph, topological_order
from skbn._network.learning.counts import PackedData
from skbn._network.learning.scores import MAX_CELLS

# (child, parents, grow) -> the family's score, and for each node what adding it as a parent, or
# dropping it, would gain. Without ``grow``, additions are not scored and gain -inf.
Scorer = Callable[[int, tuple[int, ...], bool], tuple[float, np.ndarray]]

_REMEMBERED_GAINS = 1 << 22


class Knowledge(NamedTuple):
    """What the user demands of the graph."""

    allowed: np.ndarray  # (child, parent) bool
    required: Graph


class Problem:
    """A score to maximise over the graphs that keep to the knowledge and the parent limit."""

    def __init__(
        self,
        scorer: Scorer,
        data: PackedData,
        max_parents: int,
        knowledge: Knowledge | None = None,
    ) -> None:
        varies = data.varies
        self.n_nodes = len(varies)
        self.n_states = data.n_states
        # Equivalent graphs tie but for rounding, which grows with the weight of the data and must
        # not decide between them.
        self.tolerance = max(1e-7, 1e-11 * data.total)
        self.max_parents = max_parents
        self.scorer = scorer
        self._remembered: dict[tuple, tuple[float, np.ndarray]] = {}  # by the scorer's arguments
        # (child, parent): the edges that a search may add and remove. Constant nodes get none.
        self.optional = varies[:, None] & varies
        np.fill_diagonal(self.optional, False)
        self.required: Graph = [()] * self.n_nodes
        if knowledge is not None:
            self.required = knowledge.required
            self.optional &= knowledge.allowed
            for child, parents in enumerate(self.required):
                self.optional[child, list(parents)] = False

    def family(self, child: int, parents: tuple[int, ...]) -> tuple[float, np.ndarray]:
        """Return a family's score, and the gain of adding or dropping each parent."""
        return self._recall(child, parents, grow=len(parents) < self.max_parents)

    def score(self, graph: Graph) -> float:
        return sum(self._finished_family(child, parents)[0] for child, parents in enumerate(graph))

    def edge_gains(self, graph: Graph) -> np.ndarray:
        """Return what the score would lose without each edge, in the order of ``edges_of``."""
        losses = []
        for child, parents in enumerate(graph):
            if parents:
                _, gains = self._finished_family(child, parents)
                losses += [-gains[parent] for parent in parents]
        return np.array(losses)

    def _finished_family(self, child: int, parents: tuple[int, ...]) -> tuple[float, np.ndarray]:
        """Score a family that will not grow: from memory, or else without the costly additions."""
        grown = self._remembered.get((child, parents, True))
        return grown or self._recall(child, parents, grow=False)

    def _recall(self, child: int, parents: tuple[int, ...], grow: bool) -> tuple[float, np.ndarray]:
        scored = self._remembered.get((child, parents, grow))
        if scored is None:
            if len(self._remembered) * self.n_nodes >= _REMEMBERED_GAINS:
                self._remembered.clear()
            scored = self.scorer(child, parents, grow)
            self._remembered[child, parents, grow] = scored
        return scored


def check_demanded(
    graph: Graph, names: list[str], n_states: np.ndarray, max_parents: int, source: str
) -> None:
    """Refuse edges that no network within the limits on parents and cells can have."""
    try:
        topological_order(graph)
    except CycleError as error:
        cycle = " -> ".join(names[node] for node in error.args[1])
        raise ValueError(f"{source} demands a cycle: {cycle}. Remove one of its edges.") from None
    sizes = n_states.tolist()
    for name, size, parents in zip(names, sizes, graph, strict=True):
        if len(parents) > max_parents:
            raise ValueError(
                f"{source} gives {name} {len(parents)} parents, but the limit is {max_parents}. "
                "Remove some edges, or raise max_parents if that sets the limit."
            )
        n_cells = size * math.prod(sizes[parent] for parent in parents)
        if n_cells > MAX_CELLS:
            raise ValueError(
                f"{source} gives {name} a table of {n_cells:,} cells, but the limit is "
                f"{MAX_CELLS:,}. Remove some of its parents, or merge some of their states."
            )
