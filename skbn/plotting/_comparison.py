"""A picture of the pairs of nodes whose dependence differs between two samples."""

from numbers import Integral
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from sklearn.utils import check_scalar

from skbn._drawing.canvas import GREY, INK, printable
from skbn._drawing.nodes import FEATURE, PLAIN, name_nodes
from skbn.inspection import NetworkComparison

# Not the colours that stand for features, labels and signs.
_SAMPLE_STYLES = [{"color": "#1b9e77", "marker": "o"}, {"color": "#7b3294", "marker": "D"}]
_PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot_comparison(
    comparison: NetworkComparison,
    *,
    names: tuple[str, str] = ("first", "second"),
    kinds: tuple[str, str] = ("feature", "label"),
    max_pairs: int = 12,
    ax: Any = None,
) -> Any:
    """Draw how strongly pairs of nodes go together in each of two samples.

    The pairs that differ most clearly come first, each with its corrected p-value. Those that
    chance can explain are faint. The scale is the correlation, or Cramér's V if a pair has none.

    Parameters
    ----------
    comparison : NetworkComparison
        From :func:`skbn.inspection.compare_networks`.
    names : tuple of two str, default=("first", "second")
        What the legend calls the samples.
    kinds : tuple of two str, default=("feature", "label")
        What to call a classifier's two kinds of node, such as ``("title", "body")``.
    max_pairs : int, default=12
        The most pairs to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_scalar(max_pairs, "max_pairs", Integral, min_val=1)
    pairs = comparison.pairs[:max_pairs]
    has_signs = pairs["correlation_1"].notna().all()
    measure = "correlation" if has_signs else "cramers_v"
    strengths = pairs[[f"{measure}_1", f"{measure}_2"]].to_numpy(float).T
    differs = pairs.index.isin(comparison.differences.index)
    rows = np.arange(len(pairs))
    if ax is None:
        _, ax = plt.subplots(figsize=(8, 1.9 + 0.3 * len(pairs)), layout="constrained")

    ax.axvline(0, color=GREY, linewidth=0.6)
    ax.hlines(rows, *strengths, color="#c8c8c8", linewidth=2, zorder=1)
    samples = []
    for values, style in zip(strengths, _SAMPLE_STYLES, strict=True):
        samples += ax.plot(values[differs], rows[differs], linestyle="", **style)
        ax.plot(values[~differs], rows[~differs], linestyle="", alpha=0.35, **style)
    legend = ax.legend(
        samples, names, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
    )
    plt.setp(legend.get_texts(), **_PLAIN_TEXT)

    texts = [
        " \u2013 ".join(_describe(node, comparison.has_labels, kinds) for node in pair)
        for pair in zip(pairs["node_a"], pairs["node_b"], strict=True)
    ]
    ax.set_yticks(rows, texts, **_PLAIN_TEXT)
    margin = ax.get_yaxis_transform()
    for row, p_value, text in zip(rows, pairs["p_value"], ax.get_yticklabels(), strict=True):
        text.set_color(INK if differs[row] else GREY)
        ax.text(1, row, f" p = {p_value:.2g}", transform=margin, va="center", c=text.get_color())

    ax.set_ylim(max(len(pairs), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.set_xlabel("Correlation" if has_signs else "Strength (Cramér's V)")
    found = f"{len(comparison.differences)} of {len(comparison.pairs)} pairs differ"
    ax.set_title(f"{found} (overall p = {comparison.p_value:.2g})", pad=28)
    return ax


def _describe(name: str, has_labels: bool, kinds: tuple[str, str]) -> str:
    node = name_nodes([name], has_labels)[name]
    if node.kind == PLAIN:
        return printable(node.name)
    return f"{printable(node.name)} ({kinds[0] if node.kind == FEATURE else kinds[1]})"
