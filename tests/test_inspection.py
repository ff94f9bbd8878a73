import io
import itertools
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import FancyArrow, FancyBboxPatch
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from pgmpy.base import DAG
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn import ConditionalBayesianNetworkClassifier, TunedThresholdMultiLabelClassifier
from skbn._drawing import layout
from skbn._network.arrays import HIDDEN
from skbn.inspection import edge_stability, evidence_effects
from skbn.plotting import plot_evidence_effects, plot_network
from tests.oracles import edge_set, enumerate_marginals, random_data


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch):
    monkeypatch.setattr(layout, "_MOVES_A_NODE", 20)
    yield
    plt.close("all")


def test_stability_counts_the_edges_of_refitted_graphs():
    X, Y = random_data(3, n_samples=150)
    table = edge_stability(Classifier(), X, Y, n_bootstraps=20, random_state=0)
    seeds = np.random.default_rng(0).integers(2**31, size=20)
    samples = [np.random.default_rng(seed).integers(150, size=150) for seed in seeds]
    graphs = [edge_set(Classifier().fit(X[rows], Y[rows])) for rows in samples]
    assert len(table) == len({frozenset(edge) for graph in graphs for edge in graph})
    for parent, child, frequency, direction in table.to_numpy():
        this_way, other_way = (
            np.mean([e in g for g in graphs]) for e in [(parent, child), (child, parent)]
        )
        assert_allclose([frequency, direction], [this_way + other_way, this_way / frequency])
        assert direction >= 0.5
    pipe = make_pipeline(Binarizer(), Classifier())
    assert_frame_equal(edge_stability(pipe, 3.0 * X, Y, n_bootstraps=20, random_state=0), table)


def test_effects_are_the_change_from_hiding_one_feature():
    model = Classifier().fit(*random_data(3))
    table = evidence_effects(model, [[1, np.nan, 0, 1]])
    rows = np.array([[1, HIDDEN, 0, 1] + [HIDDEN] * 3] * 4)
    rows[[1, 2, 3], [0, 2, 3]] = HIDDEN
    marginals = enumerate_marginals(model.network_._arrays, rows, range(4, 7))[:, 1::2]
    assert table.index.tolist() == [("0", 1), ("2", 0), ("3", 1)]
    assert_allclose(table, marginals[0] - marginals[1:], atol=1e-12)
    assert np.abs(table.to_numpy()).max() > 0.05


def test_wrappers_are_seen_through():
    X, Y = random_data(3)
    pipe = make_pipeline(
        Binarizer(), "passthrough", TunedThresholdMultiLabelClassifier(Classifier())
    )
    search = GridSearchCV(pipe, {}, cv=2).fit(3.0 * X, Y)
    expected = evidence_effects(Classifier().fit(X, Y), X[:1])
    assert_frame_equal(evidence_effects(FrozenEstimator(search), 3.0 * X[:1]), expected)
    assert len(arrows(plot_network(search))) == len(Classifier().fit(X, Y).edges_)


def test_what_cannot_be_inspected_is_named():
    X, Y = random_data(3)
    with pytest.raises(TypeError, match="found RidgeClassifier"):
        plot_network(RidgeClassifier())
    with pytest.raises(TypeError, match="no nodes for features"):
        evidence_effects(ConditionalBayesianNetworkClassifier(), X[:1])
    with pytest.raises(ValueError, match="one row, but has 2"):
        evidence_effects(Classifier().fit(X, Y), X[:2])
    with pytest.raises(ValueError, match="label must be one of"):
        plot_network(Classifier().fit(X, Y), label="nope")
    chain = DAG([(f"x_{i}", f"x_{i + 1}") for i in range(200)])
    with pytest.raises(ValueError, match="201 nodes have edges.*label="):
        plot_network(Classifier(search=chain).fit(np.eye(201), np.eye(201)[:, :1]))


def arrows(ax):
    return [patch for patch in ax.patches if isinstance(patch, FancyArrow)][:-3]  # less the key's


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("size", [None, (4, 3), (5, 14)])
@pytest.mark.parametrize("options", [{"score_metric": "k2"}, {"search": "chow_liu"}])
def test_no_names_overlap_at_fifty_nodes_in_axes_of_any_size(paper, size, options):
    model = Classifier(**options).fit(*paper)
    ax = plot_network(model, ax=size and plt.subplots(figsize=size, dpi=300)[1])
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    shapes = [
        patch.get_window_extent() for patch in ax.patches if isinstance(patch, FancyBboxPatch)
    ]
    for group in (boxes, shapes):
        assert not any(a.overlaps(b) for a, b in itertools.combinations(group, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert len(arrows(ax)) == len(model.edges_)
    assert any(text.startswith("No edges") and "LICENSE" in text for text in texts(ax))


@pytest.fixture
def small():
    a, b, c, noise = np.random.default_rng(0).random((4, 400)) < 0.5
    X = pd.DataFrame({"$a$": a, "<b>": b, "far": c, "idle": noise})
    Y = pd.DataFrame({r"$\bad{$": a, "not b": ~b ^ (noise & c), "apart": c})
    dag = DAG(
        [
            ("x_$a$", r"y_$\bad{$"),
            ("x_<b>", "y_not b"),
            (r"y_$\bad{$", "y_not b"),
            ("x_far", "y_apart"),
        ]
    )
    return Classifier(search=dag).fit(X, Y), X


def test_width_shows_strength_and_colour_sign(small):
    edges, drawn = small[0].edges_, arrows(plot_network(small[0]))
    assert (
        np.argsort([arrow._width for arrow in drawn]).tolist()
        == edges["correlation"].abs().argsort().tolist()
    )
    colours = pd.Series([to_hex(arrow.get_facecolor()) for arrow in drawn])
    assert colours.groupby(edges["correlation"] < 0).nunique().tolist() == [1, 1]
    assert colours.nunique() == 2


def test_one_labels_neighbourhood_and_the_steady_edges(small):
    assert len(arrows(ax := plot_network(small[0], label=r"$\bad{$"))) == 3
    assert not {"far", "apart"} & set(texts(ax))
    stability = pd.DataFrame(
        {"parent": ["y_apart", "x_<b>"], "child": ["x_far", "y_not b"], "frequency": [0.9, 0.4]}
    )
    assert len(arrows(plot_network(small[0], stability=stability))) == 1
    assert len(arrows(plot_network(small[0], stability=stability, min_stability=1))) == 0


def test_names_stay_text(small):
    model, X = small
    for ax in (plot_network(model), plot_evidence_effects(model, X[:1])):
        with plt.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg := io.BytesIO(), format="svg")
        written = " ".join(ElementTree.fromstring(svg.getvalue()).itertext())
        assert all(name in written for name in ("$a$", "<b>", r"$\bad{$"))


def test_bars_show_the_largest_effects(small):
    model, X = small
    ax = plot_evidence_effects(model, X[:1], max_effects=2, ax=plt.subplots()[1])
    largest = np.sort(np.abs(evidence_effects(model, X[:1]).to_numpy()), axis=None)[:-3:-1]
    assert_allclose([abs(bar.get_width()) for bar in ax.patches], largest)


def test_annealing_untangles_a_ring(monkeypatch):
    monkeypatch.setattr(layout, "_MOVES_A_NODE", 6000)
    order = np.random.default_rng(0).permutation(8)
    edges = np.column_stack([order, np.roll(order, 1)])
    centres = layout.lay_out(edges, 8, np.array([10.0, 10]), np.array([5.0, 5]), 1)
    assert np.linalg.norm(centres[edges[:, 0]] - centres[edges[:, 1]], axis=1).max() < 21
