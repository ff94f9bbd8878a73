"""Pictures of a network, and of the reasons for a prediction."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skbn._drawing.canvas import (
    LINE_HEIGHT,
    ScaledText,
    draw_arrow,
    draw_node,
    route,
    text_size,
    wrap_name,
)
from skbn._drawing.layout import lay_out
from skbn._unwrap import unwrap
from skbn.inspection import evidence_effects

__all__ = ["plot_evidence_effects", "plot_network"]

MAX_DRAWN_NODES = 200
_MAX_LISTED = 30
_POSITIVE, _NEGATIVE = "#4f6d94", "#d1495b"
_NODE_STYLES: dict[str, dict[str, Any]] = {
    "x": {"rounding": 1, "facecolor": "#e3eef9", "edgecolor": "#5b8cc0", "linewidth": 0.8},
    "y": {"rounding": 8, "facecolor": "#fdebcf", "edgecolor": "#d9922e", "linewidth": 0.8},
}
_PADDING = np.array([12, 7])
_GAP = np.array([20, 22])


def plot_network(
    estimator: Any,
    *,
    label: Any = None,
    stability: pd.DataFrame | None = None,
    min_stability: float = 0.5,
    kinds: tuple[str, str] = ("feature", "label"),
    ax: Any = None,
) -> Any:
    """Draw a fitted network.

    Features are blue boxes and labels orange pills. An edge's width shows the correlation of its
    two ends, and its colour the sign. Nodes without edges are listed underneath.

    Parameters
    ----------
    estimator : estimator
        A fitted network classifier, or a pipeline, search or threshold tuner round one.
    label : str or int, default=None
        Draw only this label and its Markov blanket: its parents, its children, and their other
        parents. The whole network may have at most 200 nodes with edges.
    stability : DataFrame, default=None
        From :func:`skbn.inspection.edge_stability`, to leave out the edges that seldom return.
    min_stability : float, default=0.5
        The lowest ``frequency`` in ``stability`` that an edge may have.
    kinds : tuple of two str, default=("feature", "label")
        What the key calls the two kinds of node, such as ``("title", "body")``.
    ax : matplotlib.axes.Axes, default=None
        Where to draw; the text scales to fit. By default a new figure of the right size.

    Returns
    -------
    matplotlib.axes.Axes

    Notes
    -----
    An arrow's direction is no evidence of cause: equivalent graphs fit the data equally well.
    """
    classifier, _ = unwrap(estimator)
    edges, names = classifier.edges_, classifier.node_names_.tolist()
    if stability is not None:
        edges = _steady(edges, stability, min_stability)
    if label is not None:
        if f"y_{label}" not in names:
            raise ValueError(
                f"label must be one of {classifier.label_names_.tolist()}, got {label!r}."
            )
        names = [f"y_{label}"]
        edges = edges[edges["child"].isin([*names, *edges["child"][edges["parent"] == names[0]]])]
    nodes = sorted({*edges["parent"], *edges["child"]})
    if len(nodes) > MAX_DRAWN_NODES:
        raise ValueError(
            f"{len(nodes)} nodes have edges, and at most {MAX_DRAWN_NODES} can be drawn. Pass "
            "label= for one label's neighbourhood, or stability= for the steady edges."
        )
    own_figure = ax is None
    if own_figure:
        ax = plt.figure().add_axes((0, 0, 1, 1))
    aspect = 1.4 if own_figure else ax.bbox.width / ax.bbox.height
    corner = _draw_graph(ax, nodes, edges, aspect) if nodes else np.zeros(2)
    kind_names = {
        kind: kinds[kind == "y"] for kind in sorted({name[0] for name in classifier.node_names_})
    }
    width, height = _draw_key(ax, corner, kind_names, [name for name in names if name not in nodes])
    ax.set(xlim=(-8, width + 8), ylim=(height + 8, -8), aspect="equal", anchor="N")
    ax.set_axis_off()
    if own_figure:
        ax.figure.set_size_inches((width + 16) / 72, (height + 16) / 72)
    return ax


def plot_evidence_effects(estimator: Any, X: Any, *, max_effects: int = 12, ax: Any = None) -> Any:
    """Draw the largest entries of :func:`skbn.inspection.evidence_effects` as bars.

    Parameters
    ----------
    estimator : estimator
        A fitted :class:`~skbn.BayesianNetworkMultiLabelClassifier`, or a wrapper round one.
    X : sequence of length 1
        One row of what ``estimator`` takes.
    max_effects : int, default=12
        The most bars to draw.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    effects = evidence_effects(estimator, X).stack()
    effects = effects[effects.abs() > 1e-9].sort_values(key=np.abs, ascending=False)[:max_effects]
    if ax is None:
        _, ax = plt.subplots(figsize=(8, 1.2 + 0.3 * len(effects)), layout="constrained")
    bars = ax.barh(
        range(len(effects)), effects, color=[_POSITIVE if e > 0 else _NEGATIVE for e in effects]
    )
    texts = [f"{feature} = {state} \u2192 {label}" for feature, state, label in effects.index]
    ax.set_yticks(range(len(effects)), texts, parse_math=False, usetex=False)
    ax.bar_label(bars, fmt="%+.2f", padding=3)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.15, y=0.02)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel("Change in the label's probability from seeing the feature")
    return ax


def _steady(edges: pd.DataFrame, stability: pd.DataFrame, lowest: float) -> pd.DataFrame:
    frequency = {
        frozenset(ends): f for *ends, f in stability[["parent", "child", "frequency"]].to_numpy()
    }
    pairs = edges[["parent", "child"]].to_numpy()
    return edges[np.array([frequency.get(frozenset(ends), 0) >= lowest for ends in pairs], bool)]


def _draw_graph(ax: Any, nodes: list[str], edges: pd.DataFrame, aspect: float) -> np.ndarray:
    """Draw nodes and edges from the origin on, and return the far corner."""
    texts = [wrap_name(node[2:]) for node in nodes]
    sizes = np.array([text_size(text) for text in texts]) + _PADDING
    ends = np.column_stack([pd.Index(nodes).get_indexer(edges[end]) for end in ("parent", "child")])
    box = sizes.max(axis=0)
    centres = lay_out(ends, len(nodes), box + _GAP, box, aspect) + box / 2
    for node, centre, size, text in zip(nodes, centres, sizes, texts, strict=True):
        draw_node(ax, centre, size, text, **_NODE_STYLES[node[0]])
    for (a, b), correlation in zip(ends, edges["correlation"], strict=True):
        _draw_edge(ax, route(centres, sizes, a, b), correlation)
    return centres.max(axis=0) + box / 2


def _draw_edge(ax: Any, path: np.ndarray, correlation: float) -> None:
    draw_arrow(ax, path, 0.3 + 6 * abs(correlation), _NEGATIVE if correlation < 0 else _POSITIVE)


def _draw_key(
    ax: Any, corner: np.ndarray, kinds: dict[str, str], isolated: list[str]
) -> tuple[float, float]:
    """Draw the key and the isolated nodes under the graph, and return the far corner of it all."""
    x, y = 0.0, corner[1] + 30
    for kind, text in kinds.items():
        size = text_size(text) + _PADDING
        draw_node(ax, np.array([x + size[0] / 2, y]), size, text, **_NODE_STYLES[kind])
        x += size[0] + 10
    for correlation, text in ((0.5, "correlation +0.5"), (0.1, "+0.1"), (-0.1, "\u22120.1")):
        _draw_edge(ax, np.linspace((x + 8, y), (x + 38, y), 20), correlation)
        ax.add_artist(ScaledText(x + 43, y, text, va="center", color="#555555"))
        x += text_size(text)[0] + 47
    width, y = max(x, corner[0]), y + 16
    for kind, text in kinds.items():
        if names := [name[2:] for name in isolated if name[0] == kind]:
            more = f" and {len(names) - _MAX_LISTED} more" * (len(names) > _MAX_LISTED)
            listing = f"No edges ({text}): {', '.join(names[:_MAX_LISTED])}{more}"
            listing = textwrap.fill(
                listing, int(0.95 * len(listing) * width / text_size(listing)[0])
            )
            ax.add_artist(ScaledText(0, y, listing, va="top", color="#555555"))
            width, y = (
                max(width, text_size(listing)[0]),
                y + text_size(listing)[1] + LINE_HEIGHT / 4,
            )
    return width, y
