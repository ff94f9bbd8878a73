"""Have Graphviz place boxes and route the edges between them.

Graphviz is given numbers and sizes alone, so no name can be read as DOT or as markup. ``sizes`` has
each box's width and height in points, and ``edges`` the numbers of each edge's parent and child.
"""

from collections import Counter
from typing import Any

import numpy as np
import pygraphviz

POINTS_PER_INCH = 72

_LARGEST_SMALL_GRAPH = 250  # nodes and edges together
_POINTS_PER_CURVE = 20
_BULGE = 0.15  # of an arc, as a share of its length


def is_small(sizes: np.ndarray, edges: np.ndarray) -> bool:
    """Return whether layers, and edges that avoid the boxes, are quick to find."""
    return len(sizes) + len(_count_repeats(edges)) <= _LARGEST_SMALL_GRAPH


def place_in_layers(sizes: np.ndarray, edges: np.ndarray, direction: str) -> np.ndarray:
    """Return centres with parents before their children: "TB" is top to bottom, "LR" sideways."""
    graph = _make_graph(
        sizes,
        edges,
        rankdir=direction,
        nodesep=0.14,  # inches between the boxes of a layer
        ranksep=0.32,  # and between layers
        pack=6,  # points between the parts of the graph that no edge joins
        packmode="node",
    )
    graph.layout("dot")
    return _read_centres(graph)


def place_by_springs(sizes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return centres at which joined nodes are close together. The boxes may overlap."""
    graph = _make_graph(sizes, edges, splines="none", pack=6)
    for edge in graph.edges():
        edge.attr["len"] = int(edge.attr["weight"]) ** -0.5
    graph.layout("neato")
    return _read_centres(graph)


def push_apart(centres: np.ndarray, sizes: np.ndarray, edges: np.ndarray, gap: int) -> np.ndarray:
    """Move the boxes as little as possible, so that at least ``gap`` lies between any two."""
    graph = _make_graph(sizes, edges, splines="none", overlap="vpsc", sep=f"+{gap / 2}")
    _write_centres(graph, centres)
    graph.layout("nop")
    return _read_centres(graph)


def route_edges(centres: np.ndarray, sizes: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
    """Return close points along each edge, from one box's border to the other's."""
    avoids_boxes = is_small(sizes, edges)
    splines = "true" if avoids_boxes else "line"  # "curved" can take minutes
    graph = _make_graph(sizes, edges, splines=splines, esep="+3")  # points between edge and box
    _write_centres(graph, centres)
    graph.layout("nop")  # keeps the positions, but for a shift
    shift = centres[0] - _read_centres(graph)[0]
    paths = []
    for parent, child in edges.tolist():
        controls = _read_points(graph.get_edge(parent, child).attr["pos"]) + shift
        paths.append(_sample_curve(controls) if avoids_boxes else _arc(controls[0], controls[-1]))
    return paths


def _make_graph(sizes: np.ndarray, edges: np.ndarray, **options: Any) -> Any:
    graph = pygraphviz.AGraph(directed=True, **options)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(dir="none")
    for node, (width, height) in enumerate(sizes / POINTS_PER_INCH):
        graph.add_node(node, width=width, height=height)
    # An edge that several networks share weighs more, and so is kept shorter and straighter.
    for (parent, child), n_repeats in _count_repeats(edges).items():
        graph.add_edge(parent, child, weight=n_repeats)
    return graph


def _count_repeats(edges: np.ndarray) -> Counter[tuple[int, int]]:
    """Count how often each pair is joined, under the direction that it had first."""
    counts: Counter[tuple[int, int]] = Counter()
    for parent, child in edges.tolist():
        ends = (child, parent) if (child, parent) in counts else (parent, child)
        counts[ends] += 1
    return counts


def _write_centres(graph: Any, centres: np.ndarray) -> None:
    for node, (x, y) in enumerate(centres):
        graph.get_node(node).attr["pos"] = f"{x},{-y}"


def _read_centres(graph: Any) -> np.ndarray:
    positions = [graph.get_node(node).attr["pos"] for node in range(len(graph))]
    return _read_points(" ".join(positions))


def _read_points(text: str) -> np.ndarray:
    """Read "x,y x,y ...". Graphviz's y runs upwards, and ours downwards."""
    return np.array([point.split(",") for point in text.split()], float) * (1, -1)


def _sample_curve(controls: np.ndarray) -> np.ndarray:
    """Return points along cubic Bézier curves, each of which starts where the last one ends."""
    t = np.linspace(0, 1, _POINTS_PER_CURVE)
    weights = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    starts = range(0, len(controls) - 1, 3)
    return np.vstack([weights @ controls[start : start + 4] for start in starts])


def _arc(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return points along a slight arc. Straight edges in a row of boxes would cover each other."""
    t = np.linspace(0, 1, _POINTS_PER_CURVE)[:, None]
    forwards = end - start
    sideways = np.array([-forwards[1], forwards[0]])
    return start + t * forwards + 4 * t * (1 - t) * _BULGE * sideways
