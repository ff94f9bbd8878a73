"""Shapes and text in data units, so that a picture looks the same in axes of any size."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

FONT_SIZE = 9  # in data units, which are points when the text is 9 pt
LINE_HEIGHT = 1.2 * FONT_SIZE
BLUE = "#4f6d94"
RED = "#d1495b"
GREY = "#707070"
INK = "#1a1a1a"
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # so "$a$" is no formula

_THINNEST_LINE = 0.4  # points, which a press can still print
# How a node's name is broken into lines.
_SHORT_LINE = 11  # letters
_LONG_LINE = 20
_MAX_LINES = 5
_WORD = re.compile(rf"[_ ]*[^_ ]{{1,{_LONG_LINE}}}[_ ]*|[_ ]+")  # with the separators around it


class ScaledText(Text):
    """Plain text that grows and shrinks with the axes."""

    def __init__(self, x: float, y: float, text: str, **style: Any) -> None:
        super().__init__(x, y, text, clip_on=False, **PLAIN_TEXT, **style)
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        self.set_fontsize(FONT_SIZE * _points_per_unit(self, renderer))
        super().draw(renderer)


class ScaledLine(PathPatch):
    """A line whose width follows the axes, but is never too thin to see."""

    def __init__(self, path: Path, width: float, **style: Any) -> None:
        super().__init__(path, linewidth=width, snap=False, joinstyle="round", **style)
        self._data_width = width

    def draw(self, renderer: Any) -> None:
        one_pixel = 1 / renderer.points_to_pixels(1)
        thinnest = max(_THINNEST_LINE, 0.7 * one_pixel)
        self.set_linewidth(max(self._data_width * _points_per_unit(self, renderer), thinnest))
        super().draw(renderer)


class Arrow(NamedTuple):
    """How an edge looks."""

    strength: float  # from 0 to 1
    colour: str
    is_filled: bool = True

    def draw(self, ax: Any, points: np.ndarray, gid: str | None = None) -> None:
        """Draw a line through close points, with a head whose tip is the last of them."""
        width = 0.6 + 4 * self.strength
        tip = points[-1]
        # The shaft stops where the head starts, or it would show through a hollow one.
        distances = np.linalg.norm(points - tip, axis=1)
        head_length = min(5.5 + width, 0.7 * distances.max())
        last_outside_head = np.flatnonzero(distances > head_length)[-1]
        shaft = points[: last_outside_head + 1]

        forwards = (tip - shaft[-1]) / np.linalg.norm(tip - shaft[-1])
        neck = tip - head_length * forwards
        sideways = np.array([-forwards[1], forwards[0]]) * (2.2 + 0.6 * width)
        head = Path([neck + sideways, tip, neck - sideways, neck], closed=True)

        line = Path(np.vstack([shaft, neck]))
        ax.add_artist(ScaledLine(line, width, edgecolor=self.colour, fill=False, gid=gid))
        fill = self.colour if self.is_filled else "white"
        ax.add_artist(ScaledLine(head, 0.7, edgecolor=self.colour, facecolor=fill, zorder=1.5))


def draw_box(ax: Any, corner: Any, size: Any, rounding: float = 0, **style: Any) -> None:
    """Draw a box from its top left corner, over the edges."""
    shape = f"round,pad=0,rounding_size={rounding}"
    ax.add_artist(FancyBboxPatch(tuple(corner), size[0], size[1], shape, zorder=2, **style))


def draw_text(ax: Any, x: float, y: float, text: str, **style: Any) -> None:
    style = {"va": "center", "color": INK, "zorder": 3} | style
    ax.add_artist(ScaledText(x, y, text, **style))


def text_size(text: str) -> np.ndarray:
    """Return the width and height of a text in matplotlib's current font."""
    font = FontProperties(size=FONT_SIZE)
    lines = text.split("\n")
    width = max(_line_width(line, font) for line in lines)
    return np.array([width, LINE_HEIGHT * len(lines)])


def printable(name: str) -> str:
    """Quote a name that would look like another, or that holds what an SVG file cannot."""
    is_clear = name != "" and name == name.strip() and name.isprintable()
    return name if is_clear else repr(name)


def wrap_name(name: str, is_wide: bool = False) -> str:
    """Break a name into short lines after its underscores and spaces, which it keeps."""
    name = printable(name)
    is_long = len(name) >= 3 * _SHORT_LINE
    width = _LONG_LINE if is_wide or is_long else _SHORT_LINE
    lines = [""]
    for word in _WORD.findall(name):
        if lines[-1] and len(lines[-1] + word) > width:
            lines.append("")
        lines[-1] += word
    if len(lines) > _MAX_LINES:  # generated names differ at their ends
        lines = [*lines[:2], "\u2026", *lines[-2:]]
    return "\n".join(line.rstrip(" ") for line in lines)


@lru_cache(maxsize=4096)
def _line_width(line: str, font: FontProperties) -> float:
    width, _height, _descent = text_to_path.get_text_width_height_descent(line, font, ismath=False)
    return width


def _points_per_unit(artist: Any, renderer: Any) -> float:
    (left, _), (right, _) = artist.axes.transData.transform([(0, 0), (1, 0)])
    return abs(right - left) / renderer.points_to_pixels(1)
