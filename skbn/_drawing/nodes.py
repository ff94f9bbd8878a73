"""A node's box: its name, and perhaps a bar for the probability of each of its states."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skbn._drawing.canvas import (
    GREY,
    INK,
    LINE_HEIGHT,
    draw_box,
    draw_text,
    printable,
    text_size,
    wrap_name,
)

PLAIN, FEATURE, LABEL = "", "x_", "y_"  # the kinds of node, by the prefix of their names
KIND_STYLES: dict[str, dict[str, Any]] = {
    PLAIN: {"rounding": 4, "facecolor": "#e3eef9", "edgecolor": "#5b8cc0"},
    FEATURE: {"rounding": 1, "facecolor": "#e3eef9", "edgecolor": "#5b8cc0"},
    LABEL: {"rounding": 7, "facecolor": "#fdebcf", "edgecolor": "#d9922e"},
}
_PADDING = np.array([9.0, 6.0])
_BAR_LENGTH, _BAR_GAP = 30, 3
_MAX_BARS = 8
_MAX_STATE_LENGTH = 24


class Node(NamedTuple):
    name: str  # without the prefix
    kind: str = PLAIN
    bars: tuple[tuple[str, float], ...] = ()  # states and their probabilities
    is_observed: bool = False

    def size(self) -> np.ndarray:
        width, height = text_size(self._title())
        if self.bars:
            width = max(width, self._states_width() + _BAR_LENGTH + _percent_width())
            height += LINE_HEIGHT * len(self.bars) + 1
        return np.array([width, height]) + _PADDING

    def draw(self, ax: Any, centre: np.ndarray, is_faded: bool = False) -> None:
        size, title = self.size(), self._title()
        style = KIND_STYLES[self.kind] | {"linewidth": 0.7, "alpha": 0.35 if is_faded else 1}
        if self.is_observed:
            style |= {"edgecolor": INK, "linewidth": 1.5}
        draw_box(ax, centre - size / 2, size, **style)

        left, top = centre - (size - _PADDING) / 2
        title_height = text_size(title)[1]
        colour = GREY if is_faded else INK
        draw_text(ax, centre[0], top + title_height / 2, title, ha="center", color=colour)
        if self.bars:
            self._draw_bars(ax, left, left + size[0] - _PADDING[0], top + title_height + 1)

    def _title(self) -> str:
        return wrap_name(self.name, is_wide=bool(self.bars))

    def _draw_bars(self, ax: Any, left: float, right: float, top: float) -> None:
        start = left + self._states_width()
        length = right - _percent_width() - start
        colour = KIND_STYLES[self.kind]["edgecolor"]
        for line, (state, probability) in enumerate(self.bars):
            y = top + (line + 0.5) * LINE_HEIGHT
            draw_text(ax, start - _BAR_GAP, y, state, ha="right")
            draw_box(ax, (start, y - 4), (length, 7), facecolor="white", linewidth=0)
            draw_box(ax, (start, y - 4), (length * probability, 7), facecolor=colour, linewidth=0)
            draw_text(ax, right, y, _as_percent(probability), ha="right")

    def _states_width(self) -> float:
        return max(text_size(state)[0] for state, _ in self.bars) + _BAR_GAP


def name_nodes(names: Iterable[str], has_labels: bool) -> dict[str, Node]:
    """Return a plain box for each name. A classifier's prefixes become kinds."""
    return {name: Node(name[2:], name[:2]) if has_labels else Node(name) for name in names}


def to_bars(probabilities: pd.Series) -> tuple[tuple[str, float], ...]:
    """Return a bar for each state. Of many states, the least probable share one."""
    values = probabilities.to_numpy()
    bars = list(zip(map(_state_text, probabilities.index), values.tolist(), strict=True))
    if len(bars) <= _MAX_BARS:
        return tuple(bars)
    kept, others = np.split(np.argsort(-values, kind="stable"), [_MAX_BARS - 1])
    rest = (f"{len(others)} others", float(values[others].sum()))
    return (*(bars[state] for state in sorted(kept)), rest)


def _state_text(state: Any) -> str:
    if not isinstance(state, pd.Interval):
        text, half = printable(str(state)), _MAX_STATE_LENGTH // 2
        return text if len(text) <= _MAX_STATE_LENGTH else f"{text[:half]}\u2026{text[-half:]}"
    if np.isinf(state.left):
        return "any" if np.isinf(state.right) else f"\u2264 {state.right:g}"
    return f"> {state.left:g}" if np.isinf(state.right) else f"{state.left:g} to {state.right:g}"


def _as_percent(probability: float) -> str:
    """Say 0% and 100% only of what is impossible and certain."""
    if 0 < probability < 0.01:
        return "<1%"
    return ">99%" if 0.99 < probability < 1 - 1e-12 else f"{probability:.0%}"


def _percent_width() -> float:
    return text_size(">99%")[0] + _BAR_GAP
