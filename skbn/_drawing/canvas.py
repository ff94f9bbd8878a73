"""Shapes and text in data units, so that a picture looks the same in axes of any size."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrow, FancyBboxPatch
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

FONT_SIZE = 9  # in data units, which are points in a figure of our own making
LINE_HEIGHT = 1.25 * FONT_SIZE
_NAME_WIDTH, _NAME_LINES = 12, 3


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


def draw_arrow(ax: Any, start: np.ndarray, end: np.ndarray, width: float, colour: str) -> None:
    (x, y), (dx, dy) = start, end - start
    head: dict[str, Any] = {
        "head_width": 4.5 + 1.3 * width,
        "head_length": 6 + width,
        "length_includes_head": True,
    }
    ax.add_patch(
        FancyArrow(x, y, dx, dy, width=width, color=colour, linewidth=0, alpha=0.85, **head)
    )


def leave_box(centre: np.ndarray, size: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """Return where the line from a box's centre to a point crosses its border."""
    direction = towards - centre
    return centre + direction / np.max(np.abs(direction) / (size / 2 + 1))
