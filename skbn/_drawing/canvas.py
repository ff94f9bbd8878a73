"""Shapes and text in data units, so that a picture looks the same in axes of any size."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrow, FancyBboxPatch, Polygon
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

FONT_SIZE = 9  # in data units, which are points in a figure of our own making
LINE_HEIGHT = 1.25 * FONT_SIZE
_NAME_WIDTH, _NAME_LINES = 12, 3
_BENDS = np.outer(np.arange(0, 160, 10), [1, -1]).ravel()  # how far an edge's middle may stray


class ScaledText(Text):
    """Plain text that grows and shrinks with the axes."""

    def __init__(self, x: float, y: float, text: str, **style: Any) -> None:
        super().__init__(x, y, text, parse_math=False, usetex=False, clip_on=False, **style)
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (FONT_SIZE, 0)])
        self.set_fontsize((right - left) / renderer.points_to_pixels(1))
        super().draw(renderer)


def wrap_name(name: str) -> str:
    """Break a name at its underscores and spaces into a few short lines."""
    words = re.sub(r"[_\s]+", " ", name).strip() or name
    width = max(_NAME_WIDTH, min(max(map(len, words.split()), default=0), 2 * _NAME_WIDTH))
    lines = textwrap.wrap(words, width + 2 * (len(words) > 20))
    return "\n".join(lines[:_NAME_LINES]) + "\u2026" * (len(lines) > _NAME_LINES)


def text_size(text: str) -> np.ndarray:
    font, lines = FontProperties(size=FONT_SIZE), text.split("\n")
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines]
    return np.array([max(widths), LINE_HEIGHT * len(lines)])


def draw_node(
    ax: Any, centre: np.ndarray, size: np.ndarray, text: str, rounding: float, **style: Any
) -> None:
    (x, y), (width, height) = centre - size / 2, size
    shape = f"round,pad=0,rounding_size={rounding}"
    ax.add_patch(FancyBboxPatch((x, y), width, height, shape, zorder=2, **style))
    ax.add_artist(
        ScaledText(centre[0], centre[1], text, ha="center", va="center", color="#1a1a1a", zorder=3)
    )


def draw_arrow(ax: Any, path: np.ndarray, width: float, colour: str) -> None:
    """Draw a ribbon along a path of close points, with a head at its end."""
    head_length = 6 + width
    neck = max(int(np.sum(np.linalg.norm(path - path[-1], axis=1) > head_length + 2)) - 1, 0)
    style: dict[str, Any] = {"color": colour, "linewidth": 0}
    tangents = np.gradient(path, axis=0)[: neck + 2]
    sideways = tangents[:, ::-1] * (1, -1) * width / 2 / np.linalg.norm(tangents, axis=1)[:, None]
    shaft = path[: neck + 2]
    ax.add_patch(Polygon(np.vstack([shaft + sideways, (shaft - sideways)[::-1]]), **style))
    (x, y), (dx, dy) = path[neck], path[-1] - path[neck]
    style |= {"head_width": 4.5 + 1.3 * width, "head_length": head_length}
    ax.add_patch(FancyArrow(x, y, dx, dy, width=width, length_includes_head=True, **style))


def route(centres: np.ndarray, sizes: np.ndarray, start: int, end: int) -> np.ndarray:
    """Return a path from one box's border to another's, bent just enough to miss the rest."""
    a, b = centres[start], centres[end]
    along = np.linspace(0, 1, int(np.linalg.norm(b - a) / 1.5))[:, None]
    normal = (b - a)[::-1] * (1, -1) / np.linalg.norm(b - a)
    paths = a + along * (b - a) + _BENDS[:, None, None] * 4 * along * (1 - along) * normal
    outside = (np.abs(paths[:, :, None] - centres) - sizes / 2).max(axis=3)
    hits = (np.delete(outside, [start, end], axis=2) < 4).sum(axis=(1, 2))
    best = hits.argmin()
    return paths[best][outside[best][:, [start, end]].min(axis=1) > 0]
