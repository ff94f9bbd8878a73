"""Have Graphviz place boxes and route the edges between them.

Graphviz is given numbers and sizes alone, so no name can be read as DOT or as markup.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np
import pygraphviz

_POINTS_PER_INCH = 72
_LARGEST_TO_ROUTE = 250  # nodes and edges together; beyond it ranks and curves take many seconds
_CLEARANCE = 9  # around each box of a packed layout, so that arrows have a shaft
_AREAS_PER_BOX = (2.2, 1.8, 1.4, 1.0)  # as multiples of its own; the rest is for the edges


def place_nodes(sizes: np.ndarray, edges: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Return the boxes' centres in the clearest layout that fits the room, or else the smallest."""
    too_large = []
    for centres in _layouts(sizes, edges, room):
        extent = (centres + sizes / 2).max(axis=0) - (centres - sizes / 2).min(axis=0)
        if (extent <= room).all():
            return centres
        too_large.append(((extent / room).max(), centres))
    return min(too_large, key=itemgetter(0))[1]


def route_edges(centres: np.ndarray, sizes: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
    """Return close points along each edge, from one box's border to the other's."""
    splines = "true" if _is_small(sizes, edges) else "line"
    graph = _make_graph(sizes, edges, centres, splines=splines, esep="+3")
    graph.layout("nop")
    shift = centres[0] - _centres_in(graph)[0]
    curves = (graph.get_edge(*ends).attr["pos"] for ends in edges.tolist())
    return [_sample_curve(_read_points(curve)) + shift for curve in curves]


def _layouts(sizes: np.ndarray, edges: np.ndarray, room: np.ndarray) -> Iterator[np.ndarray]:
    """Yield layouts, clearest first: parents above children, left of them, then ever tighter."""
    if _is_small(sizes, edges):
        for direction in ("TB", "LR"):
            spacing: dict[str, Any] = {
                "nodesep": 0.14,
                "ranksep": 0.32,
                "pack": 6,
                "packmode": "node",
            }
            graph = _make_graph(sizes, edges, rankdir=direction, **spacing)
            graph.layout("dot")
            yield _centres_in(graph)

    # Squeeze a spring layout into the shape of the room, and push its boxes apart.
    shares = _spring_layout(sizes, edges, is_wide=room[0] > room[1])
    boxes_area = (sizes + 2 * _CLEARANCE).prod(axis=1).sum()
    for multiple in _AREAS_PER_BOX:
        shape = room * np.sqrt(multiple * boxes_area / room.prod())
        options = {"splines": "none", "overlap": "vpsc", "sep": f"+{_CLEARANCE}"}
        graph = _make_graph(sizes, edges, shares * shape, **options)
        graph.layout("nop")
        yield _centres_in(graph)


def _spring_layout(sizes: np.ndarray, edges: np.ndarray, is_wide: bool) -> np.ndarray:
    """Return centres in a unit square, with the layout's longer side along the room's."""
    graph = _make_graph(sizes, edges, splines="none", pack=6)
    for edge in graph.edges():
        edge.attr["len"] = int(edge.attr["weight"]) ** -0.5
    graph.layout("neato")
    centres = _centres_in(graph)
    width, height = np.ptp(centres, axis=0)
    if (width > height) != is_wide:
        centres = centres[:, ::-1]
    # Springs crowd the middle and leave the rim empty, so each axis is half evened out.
    shares = (centres - centres.min(axis=0)) / (np.ptp(centres, axis=0) + 1)
    ranks = centres.argsort(axis=0, kind="stable").argsort(axis=0)
    return (shares + ranks / len(centres)) / 2


def _is_small(sizes: np.ndarray, edges: np.ndarray) -> bool:
    return len(sizes) + len(np.unique(np.sort(edges), axis=0)) <= _LARGEST_TO_ROUTE


def _make_graph(
    sizes: np.ndarray, edges: np.ndarray, centres: np.ndarray | None = None, **options: Any
) -> Any:
    graph = pygraphviz.AGraph(directed=True, **options)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(dir="none")
    for node, (width, height) in enumerate(sizes / _POINTS_PER_INCH):
        graph.add_node(node, width=width, height=height)
        if centres is not None:
            graph.get_node(node).attr["pos"] = f"{centres[node, 0]},{-centres[node, 1]}"
    for parent, child in edges.tolist():
        # An edge that several networks share is kept the shorter and straighter.
        ends = (child, parent) if graph.has_edge(child, parent) else (parent, child)
        repeats = int(graph.get_edge(*ends).attr["weight"]) if graph.has_edge(*ends) else 0
        graph.add_edge(*ends)
        graph.get_edge(*ends).attr["weight"] = repeats + 1
    return graph


def _centres_in(graph: Any) -> np.ndarray:
    return _read_points(" ".join(graph.get_node(node).attr["pos"] for node in range(len(graph))))


def _read_points(text: str) -> np.ndarray:
    """Read "x,y x,y ...". Graphviz's y runs upwards, and ours downwards."""
    return np.array([point.split(",") for point in text.split()], float) * (1, -1)


def _sample_curve(controls: np.ndarray) -> np.ndarray:
    """Return points along cubic Bézier curves, each of which starts where the last one ends."""
    t = np.linspace(0, 1, 20)
    weights = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ controls[i : i + 4] for i in range(0, len(controls) - 1, 3)])
