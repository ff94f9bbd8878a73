"""A picture of the pairs of nodes whose dependence differs between two samples."""

from numbers import Integral
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skbn._drawing.canvas import GREY, INK, PLAIN_TEXT, printable
from skbn._drawing.kinds import FEATURE, Kinds, name_kinds, split_kind
from skbn.inspection import NetworkComparison

# Not the colours that stand for features, labels and signs.
_SAMPLE_STYLES = [{"color": "#1b9e77", "marker": "o"}, {"color": "#7b3294", "marker": "D"}]


def plot_comparison(
    comparison: NetworkComparison,
    *,
    names: tuple[str, str] = ("first", "second"),
    kinds: Kinds | None = None,
    max_pairs: int = 12,
    ax: Any = None,
) -> Any:
    """Draw how strongly pairs of nodes go together in each of two samples.

    The pairs that differ most clearly come first, each with its corrected p-value. Those that
    chance can explain are faint. The scale is the correlation. If some pair has none, because its
    states have no order, it is Cramér's V, a strength from 0 to 1.

    Parameters
    ----------
    comparison : NetworkComparison
        From :func:`skbn.inspection.compare_networks`.
    names : tuple of two str, default=("first", "second")
        What the legend calls the samples.
    kinds : tuple of two str, default=None
        What to call a classifier's features and its labels, as in :func:`plot_network`.
    max_pairs : int, default=12
        The most pairs to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_scalar(max_pairs, "max_pairs", Integral, min_val=1)
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names must name the two samples, got {names!r}.")
    kinds = name_kinds(kinds, [*comparison.pairs["node_a"], *comparison.pairs["node_b"]])
    pairs = comparison.pairs[:max_pairs]
    differs = pairs.index.isin(comparison.differences.index)
    if ax is None:
        _, ax = plt.subplots(figsize=(8, 1.9 + 0.3 * len(pairs)), layout="constrained")

    _draw_strengths(ax, pairs, differs, names)
    _label_rows(ax, pairs, differs, kinds if comparison.has_labels else None)
    ax.spines[["top", "right", "left"]].set_visible(False)
    found = f"{len(comparison.differences)} of {len(comparison.pairs)} pairs differ"
    ax.set_title(f"{found} (overall p = {comparison.p_value:.2g})", pad=28)
    return ax


def _draw_strengths(
    ax: Any, pairs: pd.DataFrame, differs: np.ndarray, names: tuple[str, str]
) -> None:
    """Draw a dot for each pair in each sample, and a line between the two."""
    has_signs = pairs["correlation_1"].notna().all()
    measure = "correlation" if has_signs else "cramers_v"
    first = pairs[f"{measure}_1"].to_numpy(float)
    second = pairs[f"{measure}_2"].to_numpy(float)
    rows = np.arange(len(pairs))
    ax.set_xlabel("Correlation" if has_signs else "Strength (Cramér's V)")
    ax.axvline(0, color=GREY, linewidth=0.6)
    ax.hlines(rows, first, second, color="#c8c8c8", linewidth=2, zorder=1)

    strong_dots = []
    for values, style in zip([first, second], _SAMPLE_STYLES, strict=True):
        strong_dots += ax.plot(values[differs], rows[differs], linestyle="", **style)
        ax.plot(values[~differs], rows[~differs], linestyle="", alpha=0.35, **style)
    legend = ax.legend(
        strong_dots, names, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
    )
    plt.setp(legend.get_texts(), **PLAIN_TEXT)


def _label_rows(ax: Any, pairs: pd.DataFrame, differs: np.ndarray, kinds: Kinds | None) -> None:
    """Write each pair's names at the left and its p-value at the right, the first at the top."""
    texts = [
        f"{_describe(pair.node_a, kinds)} \u2013 {_describe(pair.node_b, kinds)}"
        for pair in pairs.itertuples()
    ]
    ax.set_yticks(range(len(pairs)), texts, **PLAIN_TEXT)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(max(len(pairs), 1) - 0.5, -0.5)

    beside_axes = ax.get_yaxis_transform()  # x = 1 is the right edge
    for row, label in enumerate(ax.get_yticklabels()):
        p_value = pairs["p_value"].iloc[row]
        colour = INK if differs[row] else GREY
        label.set_color(colour)
        ax.text(1, row, f" p = {p_value:.2g}", transform=beside_axes, va="center", color=colour)


def _describe(node: str, kinds: Kinds | None) -> str:
    if kinds is None:
        return printable(node)
    kind, name = split_kind(node)
    features, labels = kinds
    return f"{printable(name)} ({features if kind == FEATURE else labels})"
