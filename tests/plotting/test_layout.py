"""Where boxes, edges and text lie, judged by their pixels."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.patches import FancyBboxPatch
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from skbn import BayesianNetwork
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn.plotting import network_layout, plot_network
from tests.plotting.artists import heads, shafts, texts


def pixels(ax):
    ax.figure.canvas.draw()
    return np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)


def new_axes(width, height, dpi=100):
    return plt.subplots(figsize=(width, height), dpi=dpi, layout="constrained")[1]


@pytest.mark.parametrize("size", [None, (3.4, 8), (4, 3)])
@pytest.mark.parametrize("options", [{"score_metric": "k2"}, {"search": "chow_liu"}])
def test_every_edge_leaves_ink_along_its_whole_shaft(paper, size, options):
    model = Classifier(**options).fit(*paper)
    ax = plot_network(model, ax=size and new_axes(*size))
    assert len(shafts(ax)) == len(model.edges_)
    image = pixels(ax)
    boxes = [patch for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    all_heads = heads(ax)
    for shaft, own_head in zip(shafts(ax), all_heads, strict=True):
        points = ax.transData.transform(shaft.get_path().vertices)
        # It may pass under the hollow head of another edge.
        covered = [head.contains_points(points, 0) for head in all_heads if head is not own_head]
        in_sight = points[~np.any(covered, axis=0)].astype(int)
        darkest = [image[y - 1 : y + 2, x - 1 : x + 2].min() for x, y in in_sight]
        assert max(darkest) < 225
        # Nor does a box hide it.
        inner = [box.get_window_extent().padded(-2) for box in boxes]
        assert not any(box.count_contains(points[1:]) for box in inner)


@pytest.mark.parametrize("size", [None, (4, 3), (5, 14)])
def test_no_names_overlap_in_axes_of_any_size(paper, size):
    ax = plot_network(Classifier("k2").fit(*paper), ax=size and new_axes(*size, dpi=300))
    ax.figure.draw_without_rendering()
    names = [text.get_window_extent() for text in ax.texts]
    boxes = [patch.get_window_extent() for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    for group in (names, boxes):
        assert not any(a.overlaps(b) for a, b in itertools.combinations(group, 2))
    assert all(ax.bbox.contains(*corner) for name in names for corner in name.corners())


def test_the_font_has_its_size_or_a_warning_says_why_not(small):
    for ax in (None, new_axes(5, 5)):
        ax = plot_network(small[0], font_size=7, ax=ax)
        pixels(ax)
        assert_allclose([text.get_fontsize() for text in ax.texts], 7, atol=0.1)
    with pytest.warns(UserWarning, match="needs axes of"):
        plot_network(small[0], font_size=12, ax=new_axes(1.5, 1.5))


def test_the_papers_network_fits_a_journals_column_at_seven_points(paper):
    ax = plot_network(Classifier().fit(*paper), ax=new_axes(3.4, 8))
    ax.figure.draw_without_rendering()
    assert ax.texts[0].get_fontsize() >= 7


def test_with_room_to_spare_no_edge_crosses_the_picture(paper):
    model = Classifier().fit(*paper)
    layout = network_layout(model, size=(9.5, 6))
    parents, children = (
        [layout[name] for name in model.edges_[end]] for end in ("parent", "child")
    )
    lengths = np.linalg.norm(np.subtract(parents, children), axis=1)
    width = np.ptp([x for x, _ in layout.values()])
    assert lengths.max() < width / 3


def test_no_two_edges_of_a_large_graph_run_along_each_other():
    edges = [(node, node + step) for node in range(88) for step in (1, 2)]
    ax = plot_network(BayesianNetwork(search=edges).fit(np.eye(90)))
    paths = [shaft.get_path().vertices for shaft in shafts(ax)]
    for one, other in itertools.combinations(paths, 2):
        # How far each point of one is from the nearest of the other
        assert cdist(one, other).min(axis=1).max() > 2
    assert len(paths) == len(edges)


def test_panels_share_a_layout(small):
    model, X, Y = small
    other = Classifier(search=[("x_idle", "y_apart"), ("y_apart", "x_far")]).fit(X, Y)
    layout = network_layout([model, other])
    panels = [plot_network(each, layout=layout) for each in (model, other)]
    places = [np.array([text.get_position() for text in ax.texts[: len(layout)]]) for ax in panels]
    assert_allclose(places[0] - places[0][0], places[1] - places[1][0], atol=1e-9)
    assert [len(shafts(ax)) for ax in panels] == [4, 2]
    assert {"no edges", "negative"} <= set(texts(panels[0]))
    assert "negative" not in texts(plot_network(model, label="apart"))
    with pytest.raises(ValueError, match=r"no position for \['x_idle'\]"):
        plot_network(other, layout=network_layout(model))
    with pytest.raises(ValueError, match="on top of"):
        plot_network(model, layout=dict.fromkeys(layout, (0, 0)))
