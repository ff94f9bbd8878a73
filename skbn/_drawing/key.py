"""The key under a picture, and the list of the nodes that have no edges."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skbn._drawing.canvas import GREY, LINE_HEIGHT, Arrow, draw_text, printable, text_size
from skbn._drawing.nodes import Node

_ARROW_LENGTH = 22
_ROW_HEIGHT = 20
_MAX_LISTED = 30


def draw_key(
    ax: Any, top: float, width: float, boxes: Iterable[Node], arrows: Mapping[str, Arrow]
) -> np.ndarray:
    """Draw samples of boxes and arrows in rows of a given width, and return the far corner."""
    x, y, right = 0.0, top + _ROW_HEIGHT / 2, 0.0

    def reserve(length: float) -> float:
        nonlocal x, y, right
        if x > 0 and x + length > width:
            x, y = 0.0, y + _ROW_HEIGHT
        start, right = x, max(right, x + length)
        x += length + 9
        return start

    for box in boxes:
        length = box.size()[0]
        start = reserve(length)
        box.draw(ax, np.array([start + length / 2, y]))
    for text, arrow in arrows.items():
        start = reserve(_ARROW_LENGTH + 4 + text_size(text)[0])
        arrow.draw(ax, np.linspace((start, y), (start + _ARROW_LENGTH, y), 5))
        draw_text(ax, start + _ARROW_LENGTH + 4, y, text, color=GREY)
    return np.array([right, y + _ROW_HEIGHT / 2])


def draw_listing(ax: Any, top: float, width: float, heading: str, names: list[str]) -> np.ndarray:
    """Write names after a heading in lines of a given width, and return the far corner."""
    words = [f"{printable(name)}," for name in names[:_MAX_LISTED]]
    words[-1] = words[-1].removesuffix(",")
    if len(names) > _MAX_LISTED:
        words.append(f"and {len(names) - _MAX_LISTED} more")
    lines = [f"{heading}:"]
    for word in words:
        if text_size(f"{lines[-1]} {word}")[0] <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    text = "\n".join(lines)
    draw_text(ax, 0, top + 2, text, va="top", color=GREY)
    return text_size(text) + np.array([0, top + LINE_HEIGHT / 3])
