"""A whole picture of a graph: boxes, arrows and a key, fitted to the axes."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skbn._drawing.canvas import BLUE, FONT_SIZE, GREY, RED, Arrow
from skbn._drawing.graphviz import POINTS_PER_INCH, route_edges
from skbn._drawing.key import draw_key, draw_listing
from skbn._drawing.kinds import FEATURE, LABEL, PLAIN, Kinds, name_kinds
from skbn._drawing.layout import layered_layout, packed_layout, spring_layout
from skbn._drawing.nodes import Node, make_node

MAX_DRAWN_NODES = 200

Positions = Mapping[str, tuple[float, float]]

_PAGE = np.array([6.5, 8.0]) * POINTS_PER_INCH  # the text area of a page
# Unless the user sets the size of the text:
_SMALLEST_FONT = 7  # what it may shrink to, for the sake of a clearer layout
_PACKED_FONT = 8  # what a packed layout aims at
_LARGEST_FONT = 12  # what it may grow to, in axes with room to spare
_MARGIN = 5
_KEY_WIDTH = 360  # what the key may take under a narrower graph
_KEY_HEIGHT = 80  # what it is expected to take
_UNMEASURED_STRENGTH = 0.15  # of the edges of a network that was not learned from data


class Picture(NamedTuple):
    """What to draw. Nodes with neither edges nor bars nor a position are only listed.

    A picture is laid out in units in which the text has the size ``FONT_SIZE``, and then scaled to
    its axes. A ``room`` is the width and height of those, in points.
    """

    nodes: dict[str, Node]
    edges: pd.DataFrame  # as ``edges_``
    kinds: Kinds = ("feature", "label")

    def draw_on_new_axes(
        self, figure: Any, font_size: float | None = None, positions: Positions | None = None
    ) -> Any:
        """Draw on an empty figure, and give it the size that the text needs."""
        ax = figure.add_axes((0, 0, 1, 1))
        size = self._draw(ax, _PAGE, None, positions)
        _show_area(ax, size, size[0])
        figure.set_size_inches(_to_inches(size, font_size or FONT_SIZE))
        return ax

    def draw_in_axes(
        self, ax: Any, font_size: float | None = None, positions: Positions | None = None
    ) -> Any:
        """Draw with text of the given size, or as large as fits."""
        ax.set_axis_off()
        room = _room_in(ax)
        size = self._draw(ax, room, font_size, positions)
        fitting_size = FONT_SIZE * (room / size).min()
        if font_size is not None and fitting_size < 0.95 * font_size:
            width, height = _to_inches(size, font_size)
            warnings.warn(
                f"The text is {fitting_size:.1f} pt, since at font_size={font_size} this picture "
                f"needs axes of {width:.1f} by {height:.1f} inches. Enlarge them, or draw fewer "
                "nodes with label= or stability=.",
                stacklevel=4,
            )
        # Blank space at the sides keeps the text from growing past its size.
        narrowest, _ = _to_units(room, font_size or _LARGEST_FONT)
        _show_area(ax, size, max(size[0], narrowest))
        return ax

    def place(
        self, room: np.ndarray, font_size: float | None = None
    ) -> dict[str, tuple[float, float]]:
        """Return the centre of each node that must be drawn."""
        names = self._needed_nodes()
        if not names:
            return {}
        sizes = self._sizes(names)
        ends = self._ends(names)
        most_room = _room_for_graph(room, font_size or _SMALLEST_FONT)
        centres = layered_layout(sizes, ends, most_room)
        if centres is None:
            centres = spring_layout(sizes, ends, most_room)
        if centres is None:
            centres = packed_layout(sizes, ends, _room_for_graph(room, font_size or _PACKED_FONT))
        return {name: (x, y) for name, (x, y) in zip(names, centres.tolist(), strict=True)}

    def _draw(
        self, ax: Any, room: np.ndarray, font_size: float | None, positions: Positions | None
    ) -> np.ndarray:
        """Draw from the origin on, and return the size of it all with its margins."""
        positions = self.place(room, font_size) if positions is None else positions
        needed = self._needed_nodes()
        if unplaced := [name for name in needed if name not in positions]:
            raise ValueError(
                f"layout has no position for {unplaced[:10]}. Pass this network to network_layout "
                "with the others."
            )
        drawn = {
            name: node._replace(is_faint=name not in needed)
            for name, node in self.nodes.items()
            if name in positions
        }
        corner = self._draw_graph(ax, drawn, positions) if drawn else np.zeros(2)

        room_width = _to_units(room, font_size or FONT_SIZE)[0] - 2 * _MARGIN
        width = max(corner[0], min(_KEY_WIDTH, room_width))
        key = draw_key(ax, corner[1] + 6, width, self._key_boxes(drawn), self._key_arrows())
        corner = np.maximum(corner, key)
        not_drawn = [node for name, node in self.nodes.items() if name not in drawn]
        for kind, heading in self._headings().items():
            if listed := [node.name for node in not_drawn if node.kind == kind]:
                corner = np.maximum(corner, draw_listing(ax, corner[1], width, heading, listed))
        return corner + 2 * _MARGIN

    def _draw_graph(self, ax: Any, nodes: dict[str, Node], positions: Positions) -> np.ndarray:
        """Draw the boxes and arrows from the origin on, and return their far corner."""
        names = list(nodes)
        sizes = self._sizes(names)
        centres = np.array([positions[name] for name in names], float)
        _check_positions(names, centres, sizes)
        paths = route_edges(centres, sizes, self._ends(names))
        all_points = np.vstack([centres - sizes / 2, centres + sizes / 2, *paths])
        top_left = all_points.min(axis=0)

        for node, centre in zip(nodes.values(), centres, strict=True):
            node.draw(ax, centre - top_left)
        for number, (arrow, path) in enumerate(zip(self._arrows(), paths, strict=True)):
            arrow.draw(ax, path - top_left, gid=f"edge_{number}")
        return all_points.max(axis=0) - top_left

    def _needed_nodes(self) -> list[str]:
        joined = {*self.edges["parent"], *self.edges["child"]}
        names = [name for name, node in self.nodes.items() if name in joined or node.bars]
        check_drawable(len(names))
        return names

    def _sizes(self, names: list[str]) -> np.ndarray:
        return np.array([self.nodes[name].size() for name in names])

    def _ends(self, names: list[str]) -> np.ndarray:
        """Return the places in ``names`` of each edge's parent and child."""
        index = pd.Index(names)
        return np.column_stack([index.get_indexer(self.edges[end]) for end in ("parent", "child")])

    def _arrows(self) -> list[Arrow]:
        return [_to_arrow(edge) for edge in self.edges.itertuples()]

    def _key_boxes(self, drawn: dict[str, Node]) -> list[Node]:
        """Return a sample of each look that the boxes have."""
        present = {node.kind for node in self.nodes.values()}
        named_kinds = zip(self.kinds, (FEATURE, LABEL), strict=True)
        boxes = [Node(name, kind) for name, kind in named_kinds if kind in present]
        first_kind = min(present)
        if any(node.is_observed for node in drawn.values()):
            boxes.append(Node("observed", first_kind, is_observed=True))
        if any(node.is_faint for node in drawn.values()):
            boxes.append(Node("no edges", first_kind, is_faint=True))
        return boxes

    def _key_arrows(self) -> dict[str, Arrow]:
        """Return a sample of each look that the arrows have."""
        arrows = self._arrows()
        colours = {arrow.colour for arrow in arrows}
        samples = {}
        if self.edges["cramers_v"].notna().any():
            samples["strength 0.5"] = Arrow(0.5, GREY)
            samples["0.1"] = Arrow(0.1, GREY)
        if BLUE in colours:
            samples["positive"] = Arrow(0.2, BLUE)
        if RED in colours:
            samples["negative"] = Arrow(0.2, RED)
        if not all(arrow.is_filled for arrow in arrows):
            samples["direction unknown"] = Arrow(0.2, GREY, is_filled=False)
        return samples

    def _headings(self) -> dict[str, str]:
        features, labels = self.kinds
        return {PLAIN: "No edges", FEATURE: f"No edges ({features})", LABEL: f"No edges ({labels})"}


def make_picture(
    names: list[str], edges: pd.DataFrame, has_labels: bool, kinds: Kinds | None = None
) -> Picture:
    nodes = {name: make_node(name, has_labels) for name in names}
    return Picture(nodes, edges, name_kinds(kinds, names))


def check_drawable(n_nodes: int) -> None:
    if n_nodes > MAX_DRAWN_NODES:
        raise ValueError(
            f"The picture would have {n_nodes} nodes, and at most {MAX_DRAWN_NODES} can be drawn. "
            "Pass label= for one node's neighbourhood."
        )


def _to_arrow(edge: Any) -> Arrow:
    # A dependence that rises and then falls is strong, but has hardly any correlation.
    has_sign = abs(edge.correlation) >= edge.cramers_v / 2
    if not has_sign:
        colour = GREY
    elif edge.correlation < 0:
        colour = RED
    else:
        colour = BLUE
    strength = _UNMEASURED_STRENGTH if np.isnan(edge.cramers_v) else edge.cramers_v
    return Arrow(strength, colour, is_filled=edge.directed)


def _check_positions(names: list[str], centres: np.ndarray, sizes: np.ndarray) -> None:
    if centres.shape != sizes.shape or not np.isfinite(centres).all():
        raise ValueError("layout must give each node two finite numbers, (x, y).")
    # Both have the shape (n_nodes, n_nodes, 2), for each two boxes along x and along y.
    distances = np.abs(centres[:, None] - centres)
    distances_if_touching = (sizes[:, None] + sizes) / 2
    overlaps = (distances < distances_if_touching + 1).all(axis=2)
    np.fill_diagonal(overlaps, False)
    if overlaps.any():
        a, b = np.argwhere(overlaps)[0]
        raise ValueError(
            f"layout puts {names[a]!r} on top of {names[b]!r}. Positions are in points for text "
            f"of {FONT_SIZE} pt, so nodes need to be about 70 apart."
        )


def _to_units(points: np.ndarray, font_size: float) -> np.ndarray:
    return points * FONT_SIZE / font_size


def _to_inches(units: np.ndarray, font_size: float) -> np.ndarray:
    return units * font_size / FONT_SIZE / POINTS_PER_INCH


def _room_for_graph(room: np.ndarray, font_size: float) -> np.ndarray:
    """Return in units what the margins and the key leave, and at least half."""
    whole = _to_units(room, font_size)
    return np.maximum(whole - (2 * _MARGIN, _KEY_HEIGHT), whole / 2)


def _room_in(ax: Any) -> np.ndarray:
    """Return the size of the axes in points, once the figure has arranged them."""
    figure = ax.get_figure(root=True)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    pixels = ax.get_position(original=True).size * ax.figure.bbox.size
    return pixels * POINTS_PER_INCH / figure.dpi


def _show_area(ax: Any, size: np.ndarray, width: float) -> None:
    """Show a picture at the top of the axes, in the middle of a strip of the given width."""
    left = -_MARGIN - (width - size[0]) / 2
    ax.set(xlim=(left, left + width), ylim=(size[1] - _MARGIN, -_MARGIN))
    ax.set(aspect="equal", anchor="N")
    ax.set_axis_off()
