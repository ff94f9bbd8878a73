"""A whole picture of a graph: boxes, arrows and a key, fitted to the axes."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skbn._drawing.canvas import BLUE, FONT_SIZE, GREY, RED, Arrow
from skbn._drawing.key import draw_key, draw_listing
from skbn._drawing.layout import place_nodes, route_edges
from skbn._drawing.nodes import FEATURE, LABEL, PLAIN, Node

MAX_DRAWN_NODES = 200

Positions = Mapping[str, tuple[float, float]]

_PAGE = np.array([6.5, 8.0]) * 72  # the text area of a page, in points
_SMALL_FONT = 7  # what text may shrink to for the sake of a clearer layout
_LARGEST_FONT = 12  # what text may grow to in axes with room to spare
_MARGIN = 5
_KEY_WIDTH, _KEY_HEIGHT = 360, 80  # what the key is expected to take
_UNMEASURED_STRENGTH = 0.15


class Picture(NamedTuple):
    """What to draw. Nodes with neither edges nor bars nor a position are only listed."""

    nodes: dict[str, Node]
    edges: pd.DataFrame  # as ``edges_``
    kinds: tuple[str, str] = ("feature", "label")

    def draw_on_new_axes(
        self, figure: Any, font_size: float | None = None, positions: Positions | None = None
    ) -> Any:
        """Draw on an empty figure, and give it the size that the text needs."""
        scale = (font_size or FONT_SIZE) / FONT_SIZE
        ax = figure.add_axes((0, 0, 1, 1))
        size = self._draw(ax, _PAGE, None, positions)
        _show_area(ax, size, size[0])
        figure.set_size_inches(size * scale / 72)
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
            width, height = size * font_size / FONT_SIZE / 72
            warnings.warn(
                f"The text is {fitting_size:.1f} pt, since at font_size={font_size} this picture "
                f"needs axes of {width:.1f} by {height:.1f} inches. Enlarge them, or draw fewer "
                "nodes with label= or stability=.",
                stacklevel=4,
            )
        # Blank space at the sides keeps the text from growing past its size.
        _show_area(ax, size, max(size[0], room[0] * FONT_SIZE / (font_size or _LARGEST_FONT)))
        return ax

    def place(
        self, room: np.ndarray, font_size: float | None = None
    ) -> dict[str, tuple[float, float]]:
        """Return the centre of each node that is drawn, in a room of so many points."""
        names = self._needed_nodes()
        if not names:
            return {}
        room = room * FONT_SIZE / (font_size or _SMALL_FONT)
        room = np.maximum(room - (2 * _MARGIN, _KEY_HEIGHT), room / 2)
        centres = place_nodes(self._sizes(names), self._ends(names), room)
        return {name: (x, y) for name, (x, y) in zip(names, centres.tolist(), strict=True)}

    def _draw(
        self, ax: Any, room: np.ndarray, font_size: float | None, positions: Positions | None
    ) -> np.ndarray:
        """Draw from the origin on, and return the size of it all with its margins."""
        positions = self.place(room, font_size) if positions is None else positions
        if unplaced := [name for name in self._needed_nodes() if name not in positions]:
            raise ValueError(
                f"layout has no position for {unplaced[:10]}. Pass this network to network_layout "
                "with the others."
            )
        drawn = [name for name in self.nodes if name in positions]
        corner = self._draw_graph(ax, drawn, positions) if drawn else np.zeros(2)

        widest = room[0] * FONT_SIZE / (font_size or FONT_SIZE) - 2 * _MARGIN
        width = max(corner[0], min(_KEY_WIDTH, widest))
        key = draw_key(ax, corner[1] + 6, width, self._sample_boxes(), self._sample_arrows())
        corner = np.maximum(corner, key)
        for kind, heading in self._headings().items():
            listed = [
                node.name
                for name, node in self.nodes.items()
                if node.kind == kind and name not in positions
            ]
            if listed:
                corner = np.maximum(corner, draw_listing(ax, corner[1], width, heading, listed))
        return corner + 2 * _MARGIN

    def _draw_graph(self, ax: Any, names: list[str], positions: Positions) -> np.ndarray:
        sizes, centres = self._sizes(names), np.array([positions[name] for name in names], float)
        if centres.shape != sizes.shape or not np.isfinite(centres).all():
            raise ValueError("layout must give each node two finite numbers, (x, y).")
        _check_apart(names, centres, sizes)
        paths = route_edges(centres, sizes, self._ends(names))
        points = np.vstack([centres - sizes / 2, centres + sizes / 2, *paths])
        origin = points.min(axis=0)

        needed = set(self._needed_nodes())
        for name, centre in zip(names, centres, strict=True):
            self.nodes[name].draw(ax, centre - origin, is_faded=name not in needed)
        for number, (arrow, path) in enumerate(zip(self._arrows(), paths, strict=True)):
            arrow.draw(ax, path - origin, gid=f"edge_{number}")
        return points.max(axis=0) - origin

    def _needed_nodes(self) -> list[str]:
        joined = {*self.edges["parent"], *self.edges["child"]}
        names = [name for name, node in self.nodes.items() if name in joined or node.bars]
        check_drawable(len(names))
        return names

    def _sizes(self, names: list[str]) -> np.ndarray:
        return np.array([self.nodes[name].size() for name in names])

    def _ends(self, names: list[str]) -> np.ndarray:
        places = pd.Index(names)
        return np.column_stack([places.get_indexer(self.edges[end]) for end in ("parent", "child")])

    def _arrows(self) -> list[Arrow]:
        arrows = []
        for edge in self.edges.itertuples():
            # A dependence that rises and then falls is strong, but has hardly any correlation.
            has_sign = abs(edge.correlation) >= edge.cramers_v / 2
            colour = (RED if edge.correlation < 0 else BLUE) if has_sign else GREY
            strength = _UNMEASURED_STRENGTH if np.isnan(edge.cramers_v) else edge.cramers_v
            arrows.append(Arrow(strength, colour, edge.directed))
        return arrows

    def _sample_boxes(self) -> list[Node]:
        present = {node.kind for node in self.nodes.values()}
        named = zip(self.kinds, (FEATURE, LABEL), strict=True)
        boxes = [Node(name, kind) for name, kind in named if kind in present]
        if any(node.is_observed for node in self.nodes.values()):
            boxes.append(Node("observed", min(present), is_observed=True))
        return boxes

    def _sample_arrows(self) -> dict[str, Arrow]:
        samples = {}
        if self.edges["cramers_v"].notna().any():
            colours = {arrow.colour for arrow in self._arrows()}
            samples = {"strength 0.5": Arrow(0.5, GREY), "0.1": Arrow(0.1, GREY)}
            if colours != {GREY}:
                samples |= {"positive": Arrow(0.2, BLUE), "negative": Arrow(0.2, RED)}
        if len(self.edges):
            samples["direction unknown"] = Arrow(0.2, GREY, is_filled=False)
        return samples

    def _headings(self) -> dict[str, str]:
        features, labels = (f"No edges ({kind})" for kind in self.kinds)
        return {PLAIN: "No edges", FEATURE: features, LABEL: labels}


def check_drawable(n_nodes: int) -> None:
    if n_nodes > MAX_DRAWN_NODES:
        raise ValueError(
            f"The picture would have {n_nodes} nodes, and at most {MAX_DRAWN_NODES} can be drawn. "
            "Pass label= for one node's neighbourhood."
        )


def _check_apart(names: list[str], centres: np.ndarray, sizes: np.ndarray) -> None:
    gaps = np.abs(centres[:, None] - centres) - (sizes[:, None] + sizes) / 2
    for a, b in np.argwhere(np.triu(gaps.max(axis=2) < 1, k=1))[:1]:
        raise ValueError(
            f"layout puts {names[a]!r} on top of {names[b]!r}. Positions are in points for text "
            f"of {FONT_SIZE} pt, so nodes need to be about 70 apart."
        )


def _room_in(ax: Any) -> np.ndarray:
    """Return the size of the axes in points, once the figure has arranged them."""
    figure = ax.get_figure(root=True)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    pixels = ax.get_position(original=True).size * ax.figure.bbox.size
    return pixels * 72 / figure.dpi


def _show_area(ax: Any, size: np.ndarray, width: float) -> None:
    left = -_MARGIN - (width - size[0]) / 2
    ax.set(xlim=(left, left + width), ylim=(size[1] - _MARGIN, -_MARGIN))
    ax.set(aspect="equal", anchor="N")
    ax.set_axis_off()
