"""A node's box: its name, and perhaps a bar for the probability of each of its states."""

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
from skbn._drawing.kinds import FEATURE, LABEL, PLAIN, split_kind

_KIND_STYLES: dict[str, dict[str, Any]] = {
    PLAIN: {"rounding": 4, "facecolor": "#e3eef9", "edgecolor": "#5b8cc0"},
    FEATURE: {"rounding": 1, "facecolor": "#e3eef9", "edgecolor": "#5b8cc0"},
    LABEL: {"rounding": 7, "facecolor": "#fdebcf", "edgecolor": "#d9922e"},
}
_PADDING = np.array([9.0, 6.0])
_BAR_LENGTH = 30
_BAR_HEIGHT = 7
_BAR_GAP = 3
_MAX_BARS = 8
_MAX_STATE_LENGTH = 24


class Node(NamedTuple):
    name: str  # without the prefix
    kind: str = PLAIN
    bars: tuple[tuple[str, float], ...] = ()  # states and their probabilities
    is_observed: bool = False
    is_faint: bool = False

    def size(self) -> np.ndarray:
        width, height = text_size(self._title())
        if self.bars:
            width = max(width, self._states_width() + _BAR_LENGTH + _percent_width())
            height += LINE_HEIGHT * len(self.bars) + 1
        return np.array([width, height]) + _PADDING

    def draw(self, ax: Any, centre: np.ndarray) -> None:
        size = self.size()
        style = _KIND_STYLES[self.kind] | {"linewidth": 0.7, "alpha": 0.35 if self.is_faint else 1}
        if self.is_observed:
            style |= {"edgecolor": INK, "linewidth": 1.5}
        draw_box(ax, centre - size / 2, size, **style)

        left, top = centre - (size - _PADDING) / 2
        right, _ = centre + (size - _PADDING) / 2
        title = self._title()
        title_height = text_size(title)[1]
        colour = GREY if self.is_faint else INK
        draw_text(ax, centre[0], top + title_height / 2, title, ha="center", color=colour)
        if self.bars:
            self._draw_bars(ax, left, right, top + title_height + 1)

    def _title(self) -> str:
        return wrap_name(self.name, is_wide=bool(self.bars))

    def _draw_bars(self, ax: Any, left: float, right: float, top: float) -> None:
        start = left + self._states_width()
        length = right - _percent_width() - start
        colour = _KIND_STYLES[self.kind]["edgecolor"]
        for line, (state, probability) in enumerate(self.bars):
            y = top + (line + 0.5) * LINE_HEIGHT
            draw_text(ax, start - _BAR_GAP, y, state, ha="right")
            corner = (start, y - 4)
            draw_box(ax, corner, (length, _BAR_HEIGHT), facecolor="white", linewidth=0)
            draw_box(ax, corner, (length * probability, _BAR_HEIGHT), facecolor=colour, linewidth=0)
            draw_text(ax, right, y, _as_percent(probability), ha="right")

    def _states_width(self) -> float:
        return max(text_size(state)[0] for state, _ in self.bars) + _BAR_GAP


def make_node(name: str, has_labels: bool) -> Node:
    """Return a box without bars. A classifier's prefix becomes its kind."""
    if not has_labels:
        return Node(name)
    kind, bare_name = split_kind(name)
    return Node(bare_name, kind)


def to_bars(probabilities: pd.Series) -> tuple[tuple[str, float], ...]:
    """Return a bar for each state. Of many states, the least probable share one."""
    values = probabilities.to_numpy()
    bars = [(state_text(state), float(value)) for state, value in probabilities.items()]
    if len(bars) <= _MAX_BARS:
        return tuple(bars)
    likeliest_first = np.argsort(-values, kind="stable")
    kept = sorted(likeliest_first[: _MAX_BARS - 1])
    others = likeliest_first[_MAX_BARS - 1 :]
    shared_bar = (f"{len(others)} others", float(values[others].sum()))
    return (*(bars[state] for state in kept), shared_bar)


def state_text(state: Any) -> str:
    """Write a category or an interval briefly."""
    if isinstance(state, pd.Interval):
        return _interval_text(state.left, state.right)
    text = printable(str(state))
    if len(text) <= _MAX_STATE_LENGTH:
        return text
    half = _MAX_STATE_LENGTH // 2
    return f"{text[:half]}\u2026{text[-half:]}"


def _interval_text(low: float, high: float) -> str:
    if np.isinf(low) and np.isinf(high):
        return "any"
    if np.isinf(low):
        return f"\u2264 {high:g}"
    if np.isinf(high):
        return f"> {low:g}"
    return f"{low:g} to {high:g}"


def _as_percent(probability: float) -> str:
    """Say 0% and 100% only of what is impossible and certain."""
    if 0 < probability < 0.01:
        return "<1%"
    if 0.99 < probability < 1 - 1e-12:
        return ">99%"
    return f"{probability:.0%}"


def _percent_width() -> float:
    return text_size(">99%")[0] + _BAR_GAP
