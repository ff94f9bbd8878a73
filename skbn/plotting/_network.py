"""Pictures of a network's graph, and of its nodes' probabilities."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import check_scalar

from skbn._drawing.graphviz import POINTS_PER_INCH
from skbn._drawing.kinds import Kinds
from skbn._drawing.nodes import to_bars
from skbn._drawing.picture import Picture, Positions, check_drawable, make_picture
from skbn._unwrap import shown_names, unwrap
from skbn.inspection._marginals import node_marginals
from skbn.inspection._refit import Pair, to_pair


def plot_network(
    estimator: Any,
    *,
    label: Any = None,
    stability: pd.DataFrame | None = None,
    min_stability: float = 0.5,
    kinds: Kinds | None = None,
    font_size: float | None = None,
    layout: Positions | None = None,
    ax: Any = None,
) -> Any:
    """Draw a fitted network.

    A classifier's features are blue boxes, and its labels orange, rounded ones. An edge's width
    shows how strongly its two ends go together (``cramers_v``). It is blue if they rise together,
    red if one falls as the other rises, and otherwise grey. A hollow arrowhead marks a direction
    that the data cannot tell. Nodes without edges are listed underneath.

    Parameters
    ----------
    estimator : estimator
        A fitted network or network classifier, or a pipeline, search or threshold tuner that
        wraps one.
    label : str or int, default=None
        Draw only this label, or the node of this name, and its Markov blanket: its parents, its
        children, and their other parents. A picture may have at most 200 nodes.
    stability : DataFrame, default=None
        From :func:`skbn.inspection.edge_stability`, to leave out the edges that seldom return.
    min_stability : float, default=0.5
        The lowest ``frequency`` in ``stability`` that an edge may have.
    kinds : tuple of two str, default=None
        What the key calls a classifier's features and its labels. None means ``("title", "body")``
        if all of them are entity classes such as ``LIBRARY``, and else ``("feature", "label")``.
    font_size : float, default=None
        The size of the text in points. None means 9 in a new figure, and as large as fits in
        ``ax``, up to 12. If ``ax`` is too small the text shrinks, with a warning.
    layout : dict, default=None
        The ``(x, y)`` of each node, from :func:`network_layout`, to share it between panels.
        Nodes that it places but that have no edge here are drawn faintly.
    ax : matplotlib.axes.Axes, default=None
        Where to draw; the layout follows its shape. By default a new figure of the right size.

    Returns
    -------
    matplotlib.axes.Axes

    Notes
    -----
    Even a filled arrowhead is no proof of cause: it assumes that no common cause went unrecorded.
    """
    picture = _picture_of(estimator, label, kinds)
    if stability is not None:
        picture = picture._replace(edges=_stable_edges(picture.edges, stability, min_stability))
    return _draw(picture, ax, font_size, layout)


def plot_marginals(
    estimator: Any,
    evidence: Mapping[str, Any] | None = None,
    *,
    X: Any = None,
    label: Any = None,
    kinds: Kinds | None = None,
    font_size: float | None = None,
    ax: Any = None,
) -> Any:
    """Draw a fitted network with the probability of each node's states, given some evidence.

    Observed nodes have a black border. A node with more than eight states shows its seven most
    probable ones, and the others together.

    Parameters
    ----------
    estimator : estimator
        As in :func:`plot_network`.
    evidence : dict, default=None
        The value of each known node, as in :meth:`skbn.BayesianNetwork.query`. A classifier's
        nodes are named ``x_<feature>`` and ``y_<label>``.
    X : sequence of length 1, default=None
        One row of what ``estimator`` takes, such as ``[title]``, as evidence on the features.
        ``evidence`` overrides it. A conditional network needs it.
    label, kinds, font_size, ax
        As in :func:`plot_network`.

    Returns
    -------
    matplotlib.axes.Axes
    """
    picture = _picture_of(estimator, label, kinds)
    check_drawable(len(picture.nodes))
    marginals, observed = node_marginals(estimator, list(picture.nodes), evidence, X)
    nodes = {
        name: node._replace(bars=to_bars(marginals[name]), is_observed=name in observed)
        for name, node in picture.nodes.items()
    }
    return _draw(picture._replace(nodes=nodes), ax, font_size, None)


def network_layout(
    estimators: Iterable[Any], *, size: tuple[float, float] = (6.5, 8)
) -> dict[str, tuple[float, float]]:
    """Lay out several networks together, so that each node has one place in every panel.

    Parameters
    ----------
    estimators : list of estimators
        Fitted networks, as in :func:`plot_network`.
    size : tuple of two float, default=(6.5, 8)
        The width and height of one panel, in inches.

    Returns
    -------
    dict
        The centre ``(x, y)`` of each node that has an edge in any of the networks, for the
        ``layout`` of :func:`plot_network`. The unit is a point when the text is 9 pt, and y runs
        downwards. Change an entry to move a node.
    """
    if hasattr(estimators, "fit"):  # a pipeline would pass for a list of its steps
        estimators = [estimators]
    pictures = [_picture_of(estimator) for estimator in estimators]
    if not pictures:
        raise ValueError("estimators must hold at least one network.")
    if np.shape(size) != (2,) or not 0 < min(size) <= max(size) < np.inf:
        raise ValueError(f"size must be a positive width and height in inches, got {size!r}.")
    nodes = {name: node for picture in pictures for name, node in picture.nodes.items()}
    edges = pd.concat([picture.edges for picture in pictures])
    return Picture(nodes, edges).place(np.array(size) * POINTS_PER_INCH)


def _picture_of(estimator: Any, label: Any = None, kinds: Kinds | None = None) -> Picture:
    network, transformers = unwrap(estimator)
    name_of = shown_names(network, transformers)
    names = list(name_of.values())
    edges = network.edges_
    edges = edges.assign(parent=edges["parent"].map(name_of), child=edges["child"].map(name_of))
    picture = make_picture(names, edges, is_classifier(network), kinds)
    if label is None:
        return picture
    return _markov_blanket(picture, _find_node(network, names, label))


def _markov_blanket(picture: Picture, centre: str) -> Picture:
    """Keep a node, its parents, its children, and their other parents."""
    edges = picture.edges
    children = edges.loc[edges["parent"] == centre, "child"]
    edges = edges[edges["child"].isin([centre, *children])]
    kept = {centre, *edges["parent"], *edges["child"]}
    nodes = {name: node for name, node in picture.nodes.items() if name in kept}
    return picture._replace(nodes=nodes, edges=edges)


def _find_node(network: Any, names: list[str], label: Any) -> str:
    if is_classifier(network) and f"y_{label}" in names:
        return f"y_{label}"
    if str(label) in names:
        return str(label)
    choices = network.label_names_.tolist() if is_classifier(network) else names
    more = " and others" if len(choices) > 30 else ""
    raise ValueError(f"label must be one of {choices[:30]}{more}, got {label!r}.")


def _stable_edges(edges: pd.DataFrame, stability: pd.DataFrame, lowest: float) -> pd.DataFrame:
    stable = set(_pairs(stability[stability["frequency"] >= lowest]))
    is_stable = np.array([pair in stable for pair in _pairs(edges)], bool)
    return edges[is_stable]


def _pairs(edges: pd.DataFrame) -> list[Pair]:
    return [to_pair(edge) for edge in zip(edges["parent"], edges["child"], strict=True)]


def _draw(picture: Picture, ax: Any, font_size: float | None, layout: Positions | None) -> Any:
    if font_size is not None:
        check_scalar(font_size, "font_size", Real, min_val=1, max_val=100)
    if ax is not None:
        return picture.draw_in_axes(ax, font_size, layout)
    figure = plt.figure(layout="none")
    try:
        return picture.draw_on_new_axes(figure, font_size, layout)
    except ValueError:
        plt.close(figure)  # a notebook would show it, blank, under the error
        raise
