"""A picture of the reasons for a prediction."""

from numbers import Integral
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skbn._drawing.canvas import BLUE, PLAIN_TEXT, RED, printable
from skbn._drawing.kinds import FEATURE, Kinds, name_kinds
from skbn._drawing.nodes import state_text
from skbn._unwrap import shown_names, unwrap
from skbn.inspection import evidence_effects

_NEGLIGIBLE = 1e-9
_INCHES_PER_LETTER = 0.08


def plot_evidence_effects(
    estimator: Any,
    X: Any,
    known_labels: Any = None,
    *,
    kinds: Kinds | None = None,
    max_effects: int = 12,
    ax: Any = None,
) -> Any:
    """Draw the largest entries of :func:`skbn.inspection.evidence_effects` as bars.

    The effect of a known label on itself is left out.

    Parameters
    ----------
    estimator : estimator
        A fitted model that ``evidence_effects`` takes.
    X : sequence of length 1
        One row of what ``estimator`` takes.
    known_labels : dict, data frame or array-like, default=None
        The labels that are known for this row, as in ``predict_proba``.
    kinds : tuple of two str, default=None
        What to call the features and the labels, as in :func:`plot_network`.
    max_effects : int, default=12
        The most bars to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_scalar(max_effects, "max_effects", Integral, min_val=1)
    table = evidence_effects(estimator, X, known_labels)
    network, transformers = unwrap(estimator)
    nodes = set(shown_names(network, transformers).values())
    kinds = name_kinds(kinds, nodes)

    values = table.to_numpy(copy=True)
    values[_is_own_effect(table)] = 0
    largest_first = np.argsort(-np.abs(values), axis=None, kind="stable")[:max_effects]
    effects, texts = [], []
    for row, column in zip(*np.unravel_index(largest_first, values.shape), strict=True):
        if abs(values[row, column]) > _NEGLIGIBLE:
            name, state = table.index[row]
            evidence = _describe_evidence(name, state, nodes, kinds)
            outcome = _describe_outcome(table.columns[column], kinds)
            effects.append(values[row, column])
            texts.append(f"{evidence} \u2192 {outcome}")

    if ax is None:
        longest_text = max(map(len, texts), default=0)
        size = (4 + _INCHES_PER_LETTER * longest_text, 1.2 + 0.3 * len(effects))
        _, ax = plt.subplots(figsize=size, layout="constrained")
    _draw_bars(ax, effects, texts)
    return ax


def _is_own_effect(table: pd.DataFrame) -> np.ndarray:
    """Return a mask of the entries in which a known label meets itself."""
    evidence = table.index.get_level_values(0).to_numpy()
    as_known = ("known " + table.columns.get_level_values(0)).to_numpy()
    return evidence[:, None] == as_known


def _describe_evidence(name: str, state: Any, nodes: set[str], kinds: Kinds) -> str:
    features, labels = kinds
    if FEATURE + name in nodes or name == "word":
        kind = f" ({features})"
    elif name.startswith("known "):
        kind = f" ({labels})"
    else:  # a question's tag
        kind = ""
    relation = ":" if isinstance(state, pd.Interval) else " ="
    return f"{printable(name)}{kind}{relation} {state_text(state)}"


def _describe_outcome(outcome: str | tuple[str, Any], kinds: Kinds) -> str:
    _, labels = kinds
    if isinstance(outcome, tuple):
        label, class_name = outcome
        return f"{printable(label)} ({labels}) = {state_text(class_name)}"
    return f"{printable(outcome)} ({labels})"


def _draw_bars(ax: Any, effects: list[float], texts: list[str]) -> None:
    rows = range(len(effects))
    bars = ax.barh(rows, effects, color=[BLUE if effect > 0 else RED for effect in effects])
    ax.bar_label(bars, fmt="%+.2f", padding=3)
    ax.set_yticks(rows, texts, **PLAIN_TEXT)
    ax.invert_yaxis()
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False  # or there would be no margin beyond 0
    ax.margins(x=0.25, y=0.02)  # for the numbers
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel("Change in probability")
