"""What pictures show, judged by their text and their shapes."""

import io
import itertools
import re
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pygraphviz
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, OneHotEncoder

from skbn import (
    BayesianNetwork,
    BayesianNetworkClassifier,
    ConditionalBayesianNetworkClassifier,
    TunedThresholdMultiLabelClassifier,
)
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn._drawing.canvas import BLUE, GREY, RED, wrap_name
from skbn._drawing.kinds import ENTITY_CLASSES
from skbn.inspection import compare_networks, evidence_effects
from skbn.plotting import (
    plot_comparison,
    plot_evidence_effects,
    plot_marginals,
    plot_network,
)
from tests.oracles import random_data
from tests.plotting.artists import heads, shafts, texts


def test_entity_classes_are_called_the_titles_and_the_bodys(paper):
    X, Y = paper
    assert set(X) == ENTITY_CLASSES
    X, Y = X[["VERSION", "LIBRARY"]], Y[["VERSION", "LIBRARY"]]
    model = Classifier().fit(X, Y)
    for ax in (plot_network(model), plot_marginals(model)):
        assert {"title", "body"} <= set(texts(ax))
    assert ">title<" in model._repr_html_()
    assert {"draft", "post"} <= set(texts(plot_network(model, kinds=("draft", "post"))))
    assert {"feature", "label"} <= set(texts(plot_network(Classifier().fit(X, Y.add_suffix("!")))))

    effects = plot_evidence_effects(model, X[X["VERSION"] == 1][:1])
    assert effects.get_yticklabels()[0].get_text() == "VERSION (title) = 1 \u2192 VERSION (body)"
    result = compare_networks(model, (X[:300], Y[:300]), (X[300:], Y[300:]), n_permutations=1)
    rows = [tick.get_text() for tick in plot_comparison(result).get_yticklabels()]
    assert "VERSION (title) \u2013 VERSION (body)" in rows


def test_width_shows_strength_colour_sign_and_the_head_direction(small):
    edges, ax = small[0].edges_, plot_network(small[0])
    widths = [shaft.get_linewidth() for shaft in shafts(ax)]
    assert_array_equal(np.argsort(widths), edges["cramers_v"].argsort())
    colours = [to_hex(shaft.get_edgecolor()) for shaft in shafts(ax)]
    assert_array_equal(colours, np.where(edges["correlation"] < 0, RED, BLUE))
    is_filled = [to_hex(head.get_facecolor()) != "#ffffff" for head in heads(ax)]
    assert is_filled == edges["directed"].tolist()
    assert sum(is_filled) == 2
    assert "No edges (feature): idle" in texts(ax)


def test_one_labels_neighbourhood_and_the_steady_edges(small):
    assert len(shafts(ax := plot_network(small[0], label=r"$\bad{$"))) == 3
    assert not {"far", "apart"} & set(texts(ax))
    stability = pd.DataFrame(
        {"parent": ["y_apart", "x_<b>"], "child": ["x_far", "y_not b"], "frequency": [0.9, 0.4]}
    )
    assert len(shafts(plot_network(small[0], stability=stability))) == 1
    assert len(shafts(plot_network(small[0], stability=stability, min_stability=1))) == 0


def test_a_plain_network_keeps_its_whole_names_and_unordered_edges_have_no_sign(shop):
    network = BayesianNetwork().fit(shop[0].assign(x_fate=shop[1]))
    ax = plot_network(network, label="colour")
    assert texts(ax)[:2] == ["colour", "x_fate"]
    assert to_hex(shafts(ax)[0].get_edgecolor()) == GREY
    assert len(shafts(plot_network(BayesianNetwork.from_pgmpy(network.to_pgmpy())))) == 1


def test_wrappers_are_seen_through():
    X, Y = random_data(3)
    tuner = TunedThresholdMultiLabelClassifier(Classifier())
    search = GridSearchCV(make_pipeline(Binarizer(), "passthrough", tuner), {}, cv=2)
    wrapped = FrozenEstimator(search.fit(3.0 * X, Y))
    assert texts(plot_network(wrapped)) == texts(plot_network(Classifier().fit(X, Y)))


def test_bars_show_the_probabilities_given_the_evidence(shop):
    network = BayesianNetwork().fit(shop[0].assign(fate=shop[1]))
    written = texts(plot_marginals(network, {"fate": "kept"}))
    blue = network.query("colour", {"fate": "kept"})["blue"]
    assert written[:3] == ["colour", "blue", f"{blue:.0%}"]
    assert written[written.index("kept") :][:4] == ["kept", "100%", "sold", "0%"]
    assert {"3 others", "observed"} <= set(written)
    with pytest.raises(ValueError, match="no node 'Fate'"):
        plot_marginals(network, {"Fate": "kept"})
    with pytest.raises(ValueError, match="no state 'lost'"):
        plot_marginals(network, {"fate": "lost"})


@pytest.mark.parametrize(
    "classifier",
    [
        Classifier(),
        BayesianNetworkClassifier(),
        ConditionalBayesianNetworkClassifier(LogisticRegression()),
    ],
)
def test_bars_for_a_row_agree_with_a_pipelines_prediction(shop, classifier):
    X, y = shop
    y = y.where(np.arange(300) % 5 > 0, "kept")
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]))
    pipe = make_pipeline(encoder, classifier).fit(X, y)
    row = X[X["colour"] == "red"][:1]
    written = texts(plot_marginals(pipe, X=row))
    assert f"{pipe.predict_proba(row)[0, 1]:.0%}" in written
    if hasattr(classifier, "network_"):
        assert wrap_name("onehotencoder__colour_red", is_wide=True) in written
        assert "observed" in texts(plot_marginals(pipe, {"x_onehotencoder__colour_red": 1}))


def test_the_conditional_networks_bars_follow_known_labels(small):
    _, X, Y = small
    model = ConditionalBayesianNetworkClassifier(LogisticRegression()).fit(X, Y)
    assert "100%" in texts(plot_marginals(model, {"y_apart": 1}, X=X[:1]))
    with pytest.raises(ValueError, match="Pass it as X"):
        plot_marginals(model)


def test_names_that_differ_are_drawn_differently():
    names = ["id", "_id", "id_", "__id", "id ", " id", "i d", "i_d", "", "_", "a\nb", "a b"]
    names += [f"{'long_' * 40}{end}" for end in "ab"]
    assert len(set(map(wrap_name, names))) == len(names)


def test_names_stay_text(small, monkeypatch):
    model, X, Y = small
    given_to_graphviz, lay_out = [], pygraphviz.AGraph.layout

    def spy(graph, program):
        given_to_graphviz.append(graph.to_string())
        lay_out(graph, program)

    monkeypatch.setattr(pygraphviz.AGraph, "layout", spy)
    comparison = compare_networks(model, (X[:200], Y[:200]), (X[200:], Y[200:]), n_permutations=2)
    for ax in (
        plot_network(model),
        plot_marginals(model),
        plot_evidence_effects(model, X[:1]),
        plot_comparison(comparison),
    ):
        with plt.rc_context({"svg.fonttype": "none"}):
            ax.figure.savefig(svg := io.BytesIO(), format="svg")
        written = " ".join(ElementTree.fromstring(svg.getvalue()).itertext())
        assert all(name in written for name in ("$a$", "<b>", r"$\bad{$"))
    assert given_to_graphviz
    assert not any("$" in graph or "<" in graph for graph in given_to_graphviz)


def test_a_fitted_network_shows_its_graph_in_a_notebook():
    names = ["<script>", '"&amp;', "天気", "a\0b"]
    network = BayesianNetwork(search=list(itertools.pairwise(names)))
    assert "edge_0" not in network._repr_mimebundle_()["text/html"]
    network.fit(pd.DataFrame(np.eye(4), columns=names))
    for html in (network._repr_mimebundle_()["text/html"], network._repr_html_()):
        graph = ElementTree.fromstring(html[: html.index("</div>") + len("</div>")])
        assert {*names[:3], r"'a\x00b'"} <= set(graph.itertext())
        assert html.count('id="edge_') == 3
    assert not plt.get_fignums()
    with config_context(display="text"):
        assert "text/html" not in network._repr_mimebundle_()


def test_what_cannot_be_drawn_is_named(small):
    with pytest.raises(TypeError, match="found RidgeClassifier"):
        plot_network(RidgeClassifier())
    with pytest.raises(ValueError, match="label must be one of"):
        plot_network(small[0], label="nope")
    with pytest.raises(ValueError, match="max_effects"):
        plot_evidence_effects(small[0], small[1][:1], max_effects=-1)
    with pytest.raises(ValueError, match="kinds must name"):
        plot_evidence_effects(small[0], small[1][:1], kinds="ab")
    with pytest.raises(ValueError, match="font_size"):
        plot_network(small[0], font_size=0)
    chain = BayesianNetwork(search=list(itertools.pairwise(range(201)))).fit(np.eye(201))
    with pytest.raises(ValueError, match="201 nodes.*label="):
        plot_network(chain)
    assert not plt.get_fignums()
    assert "201 nodes and 200 edges" in chain._repr_html_()


def test_a_comparison_shows_each_samples_strength(small):
    model, X, Y = small
    changed = Y.assign(apart=~Y["apart"])
    samples = (X[:200], Y[:200]), (X[200:], changed[200:])
    result = compare_networks(model, *samples, n_permutations=19, random_state=0)
    ax = plot_comparison(result, names=("old", "_new"), kinds=("title", "body"), max_pairs=2)
    assert ax.get_yticklabels()[0].get_text() == "far (title) \u2013 apart (body)"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["old", "_new"]
    _, first, _, second, _ = ax.lines
    assert_allclose([first.get_xdata(), second.get_xdata()], [[1], [-1]])
    empty = compare_networks(Classifier(max_parents=0), *samples, n_permutations=1)
    assert plot_comparison(empty).get_title().startswith("0 of 0")


def test_bars_show_the_largest_effects(small):
    model, X, _ = small
    ax = plot_evidence_effects(model, X[:1], kinds=("a", "b"), max_effects=2, ax=plt.subplots()[1])
    for tick in ax.get_yticklabels():
        assert re.fullmatch(r".* \(a\) = .* \(b\)", tick.get_text())
    largest = np.sort(np.abs(evidence_effects(model, X[:1]).to_numpy()), axis=None)[:-3:-1]
    assert_allclose([abs(bar.get_width()) for bar in ax.patches], largest)
