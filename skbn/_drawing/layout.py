"""Place nodes in the cells of a brick wall, one to a cell, so that no two names can overlap."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial import KDTree

from skbn._jit import kernel

_CELLS_A_NODE = 4
_MOVES_A_NODE = 12_000
_N_TEMPERATURES = 50
_CROSSING_COST = 1.0
_COVERING_COST = 14.0  # an edge that runs behind a third node looks like two edges


def lay_out(
    edges: np.ndarray, n_nodes: int, cell: np.ndarray, box: np.ndarray, aspect: float
) -> np.ndarray:
    """Return the centre of each node, with connected components apart and the largest first.

    ``cell`` and ``box`` are the width and height of a cell and of the shape inside it, and
    ``aspect`` is the width over the height that the whole should have.
    """
    graph = sparse.csr_matrix(
        (np.ones(len(edges)), tuple(edges.T.astype(np.int32))), (n_nodes, n_nodes)
    )
    _, component_of = connected_components(graph, directed=False)
    hops = shortest_path(graph, directed=False, unweighted=True)
    centres, ink = np.empty((n_nodes, 2)), np.empty((0, 2))
    for component in np.argsort(-np.bincount(component_of), kind="stable"):
        nodes = np.flatnonzero(component_of == component)
        own = np.searchsorted(nodes, edges[np.isin(edges[:, 0], nodes)])
        shape = _arrange(own, hops[np.ix_(nodes, nodes)], cell, box, aspect)
        shape -= shape.min(axis=0)
        centres[nodes] = shape = shape + _free_corner(shape.max(axis=0), ink, cell, aspect)
        ink = np.vstack([ink, *np.linspace(shape[own[:, 0]], shape[own[:, 1]], 6)])
    return centres


def _free_corner(size: np.ndarray, ink: np.ndarray, cell: np.ndarray, aspect: float) -> np.ndarray:
    """Find where a rectangle stays clear of the points drawn so far and adds the least to them."""
    if len(ink) == 0:
        return np.zeros(2)
    extent, margin = ink.max(axis=0), cell * (1.2, 1.4)
    steps = (np.arange(0, far + 3 * step, step / 2) for far, step in zip(extent, cell, strict=True))
    corners = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    half = size / 2 + margin
    clearance, _ = KDTree(ink / half).query((corners + size / 2) / half, p=np.inf)
    corners = corners[clearance >= 1]
    grown = np.maximum(corners + size, extent) / (aspect, 1)
    return corners[np.argmin(grown.max(axis=1) * grown.sum(axis=1))]


def _arrange(
    edges: np.ndarray, hops: np.ndarray, cell: np.ndarray, box: np.ndarray, aspect: float
) -> np.ndarray:
    n_nodes = len(hops)
    if n_nodes == 2:
        return np.array([[0.0, 0.0], [0.0, cell[1]]])
    n_columns = math.ceil(math.sqrt(_CELLS_A_NODE * n_nodes * aspect * cell[1] / cell[0]))
    rows, columns = np.divmod(
        np.arange(math.ceil(_CELLS_A_NODE * n_nodes / n_columns) * n_columns), n_columns
    )
    cells = np.column_stack([columns + rows % 2 / 2, rows]) * cell
    unit = math.sqrt(cell.prod())
    n_moves = _MOVES_A_NODE * n_nodes * 150 // max(len(edges), 150) // (1 if n_nodes > 10 else 10)
    rng = np.random.default_rng(0)
    places, xy = np.arange(len(cells)), cells / unit  # past the nodes come the empty cells
    edges, reach = np.ascontiguousarray(edges), box / unit * 0.58
    for temperature in np.geomspace(6, 0.1, _N_TEMPERATURES):
        draws = rng.random((n_moves // _N_TEMPERATURES + 1, 3))
        _anneal(edges, hops, reach, temperature, draws, xy, places)
    return cells[places[:n_nodes]]


@kernel
def _anneal(
    edges: np.ndarray,
    hops: np.ndarray,
    reach: np.ndarray,
    temperature: float,
    draws: np.ndarray,
    xy: np.ndarray,
    places: np.ndarray,
) -> None:
    """Swap the contents of random cells if that costs little enough for the temperature."""
    for move in range(len(draws)):
        a, b = int(draws[move, 0] * len(hops)), int(draws[move, 1] * len(xy))
        if math.hypot(xy[a, 0] - xy[b, 0], xy[a, 1] - xy[b, 1]) > 3 + temperature:
            continue
        change = temperature * math.log(1 - draws[move, 2])
        for sign in (-1, 1):
            change += sign * (_cost(a, xy, edges, hops, reach) + _cost(b, xy, edges, hops, reach))
            if sign < 0 or change > 0:  # the first swap tries the move, and the second undoes it
                places[a], places[b] = places[b], places[a]
                for axis in range(2):
                    xy[a, axis], xy[b, axis] = xy[b, axis], xy[a, axis]


@kernel
def _cost(
    node: int, xy: np.ndarray, edges: np.ndarray, hops: np.ndarray, reach: np.ndarray
) -> float:
    """Return all that is ugly about one node's place and its edges."""
    if node >= len(hops):
        return 0.0

    def side(a: Any, b: Any, point: Any) -> float:
        return (xy[b, 0] - xy[a, 0]) * (xy[point, 1] - xy[a, 1]) - (xy[b, 1] - xy[a, 1]) * (
            xy[point, 0] - xy[a, 0]
        )

    def covers(point: Any, a: Any, b: Any) -> bool:
        dx, dy = abs(xy[b, 0] - xy[a, 0]), abs(xy[b, 1] - xy[a, 1])
        return (
            abs(side(a, b, point)) < reach[0] * dy + reach[1] * dx
            and point != a
            and point != b
            and abs(xy[point, 0] - (xy[a, 0] + xy[b, 0]) / 2) < dx / 2 + reach[0]
            and abs(xy[point, 1] - (xy[a, 1] + xy[b, 1]) / 2) < dy / 2 + reach[1]
        )

    cost = 0.0
    for other in range(len(hops)):
        if other != node:
            distance = math.sqrt(
                (xy[node, 0] - xy[other, 0]) ** 2 + (xy[node, 1] - xy[other, 1]) ** 2
            )
            cost += (distance / hops[node, other] - 1.1) ** 2 / hops[node, other]
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        if a != node and b != node:
            cost += _COVERING_COST * covers(node, a, b)
            continue
        for other in range(len(hops)):
            cost += _COVERING_COST * covers(other, a, b)
        for other in range(len(edges)):
            c, d = edges[other, 0], edges[other, 1]
            if side(a, b, c) * side(a, b, d) < -1e-9 and side(c, d, a) * side(c, d, b) < -1e-9:
                cost += _CROSSING_COST
    return cost
