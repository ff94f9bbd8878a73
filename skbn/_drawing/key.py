"""The key under a picture, and the list of the nodes that have no edges."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skbn._drawing.canvas import GREY, LINE_HEIGHT, Arrow, draw_text, printable, text_size
from skbn._drawing.nodes import Node

_ARROW_LENGTH = 22
_ARROW_TO_TEXT = 4
_BETWEEN_ENTRIES = 9
_ROW_HEIGHT = 20
_MAX_LISTED = 30


class _Cursor:
    """Hands out places from left to right, and goes to the next row when one is full."""

    def __init__(self, top: float, width: float) -> None:
        self._width = width
        self._x = 0.0
        self._y = top + _ROW_HEIGHT / 2
        self._rightmost = 0.0

    def reserve(self, length: float) -> tuple[float, float]:
        """Return the middle of the left edge of the next entry."""
        if self._x > 0 and self._x + length > self._width:
            self._x = 0.0
            self._y += _ROW_HEIGHT
        left = self._x
        self._rightmost = max(self._rightmost, left + length)
        self._x += length + _BETWEEN_ENTRIES
        return left, self._y

    def far_corner(self) -> np.ndarray:
        return np.array([self._rightmost, self._y + _ROW_HEIGHT / 2])


def draw_key(
    ax: Any, top: float, width: float, boxes: Iterable[Node], arrows: Mapping[str, Arrow]
) -> np.ndarray:
    """Draw samples of boxes and arrows in rows of a given width, and return the far corner."""
    cursor = _Cursor(top, width)
    for box in boxes:
        length = box.size()[0]
        x, y = cursor.reserve(length)
        box.draw(ax, np.array([x + length / 2, y]))
    for text, arrow in arrows.items():
        x, y = cursor.reserve(_ARROW_LENGTH + _ARROW_TO_TEXT + text_size(text)[0])
        arrow.draw(ax, np.linspace((x, y), (x + _ARROW_LENGTH, y), 5))
        draw_text(ax, x + _ARROW_LENGTH + _ARROW_TO_TEXT, y, text, color=GREY)
    return cursor.far_corner()


def draw_listing(ax: Any, top: float, width: float, heading: str, names: list[str]) -> np.ndarray:
    """Write names after a heading in lines of a given width, and return the far corner."""
    words = [f"{printable(name)}," for name in names[:_MAX_LISTED]]
    words[-1] = words[-1].removesuffix(",")
    if len(names) > _MAX_LISTED:
        words.append(f"and {len(names) - _MAX_LISTED} more")
    lines = [f"{heading}:"]
    for word in words:
        longer = f"{lines[-1]} {word}"
        if text_size(longer)[0] <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    text = "\n".join(lines)
    draw_text(ax, 0, top + 2, text, va="top", color=GREY)
    text_width, text_height = text_size(text)
    return np.array([text_width, top + text_height + LINE_HEIGHT / 3])
