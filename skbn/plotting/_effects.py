"""A picture of the reasons for a prediction."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from skbn._drawing.canvas import BLUE, RED
from skbn.inspection import evidence_effects


def plot_evidence_effects(
    estimator: Any,
    X: Any,
    known_labels: Any = None,
    *,
    kinds: tuple[str, str] = ("feature", "label"),
    max_effects: int = 12,
    ax: Any = None,
) -> Any:
    """Draw the largest entries of :func:`skbn.inspection.evidence_effects` as bars.

    Parameters
    ----------
    estimator : estimator
        A fitted model that ``evidence_effects`` takes.
    X : sequence of length 1
        One row of what ``estimator`` takes.
    known_labels : dict, data frame or array-like, default=None
        The labels that are known for this row, as in ``predict_proba``.
    kinds : tuple of two str, default=("feature", "label")
        What to call the two sides of each arrow, such as ``("title", "body")``.
    max_effects : int, default=12
        The most bars to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = evidence_effects(estimator, X, known_labels)
    if table.columns.nlevels == 2:
        table.columns = [f"{label} = {own}" for label, own in table.columns]
    effects = table.stack()
    effects = effects[effects.abs() > 1e-9].sort_values(key=np.abs, ascending=False)[:max_effects]
    if ax is None:
        _, ax = plt.subplots(figsize=(8, 1.2 + 0.3 * len(effects)), layout="constrained")
    bars = ax.barh(range(len(effects)), effects, color=[BLUE if e > 0 else RED for e in effects])
    texts = [f"{feature} = {state} \u2192 {label}" for feature, state, label in effects.index]
    ax.set_yticks(range(len(effects)), texts, parse_math=False, usetex=False)
    ax.bar_label(bars, fmt="%+.2f", padding=3)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.15, y=0.02)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_ylabel(" \u2192 ".join(kinds), parse_math=False, usetex=False)
    ax.set_xlabel("Change in the label's probability from seeing the evidence")
    return ax
