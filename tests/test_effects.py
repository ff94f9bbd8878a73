"""Why a row got its prediction."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from skbn import (
    BayesianNetwork,
    BayesianNetworkClassifier,
    BayesianNetworkMultiLabelClassifier,
    ConditionalBayesianNetworkClassifier,
    TunedThresholdMultiLabelClassifier,
)
from skbn._network.arrays import HIDDEN
from skbn.inspection import evidence_effects
from skbn.plotting import plot_evidence_effects
from tests.oracles import enumerate_marginals, random_data


@pytest.fixture(scope="module")
def chain():
    """Six 0/1 columns, each a noisy copy of the one before, as three features and three labels."""
    flips = np.random.default_rng(0).random((500, 6)) < [0.5, 0.2, 0.2, 0.2, 0.2, 0.2]
    data = pd.DataFrame(np.cumsum(flips, axis=1) % 2, columns=list("apbqrc"))
    return data[["a", "b", "c"]], data[["p", "q", "r"]]


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(0)
    cause = rng.integers(3, size=600)

    def noisy(states):
        kept = np.where(rng.random(600) < 0.7, cause, rng.integers(3, size=600))
        return np.array(states)[kept]

    X = pd.DataFrame({"skin": noisy(["pale", "red", "blue"]), "heat": cause + rng.random(600)})
    X["heat"] += rng.normal(size=600)
    return X, pd.DataFrame({"illness": noisy(["x", "y", "z"]), "ward": noisy([7, 8, 9])})


def test_effects_are_the_change_from_hiding_a_feature_or_a_known_label(chain):
    X, Y = chain
    model = BayesianNetworkMultiLabelClassifier().fit(X.to_numpy(), Y)
    table = evidence_effects(model, [[1, np.nan, 0]], known_labels={"r": 1, "p": 0})
    rows = np.array([[1, HIDDEN, 0, 0, HIDDEN, 1]] * 5)
    rows[[1, 2, 3, 4], [0, 2, 3, 5]] = HIDDEN
    marginals = enumerate_marginals(model.network_._arrays, rows, range(3, 6))[:, 1::2]
    assert table.index.tolist() == [("0", 1), ("2", 0), ("known p", 0), ("known r", 1)]
    assert_allclose(table, marginals[0] - marginals[1:], atol=1e-12)
    assert table.loc[("known r", 1), "q"] > 0.1
    as_arrays = evidence_effects(model, sparse.csr_array([[1, np.nan, 0]]), [[0, np.nan, 1]])
    assert_frame_equal(as_arrays, table)


def test_columns_and_targets_may_have_many_states(clinic):
    X, Y = clinic
    model = BayesianNetworkClassifier().fit(X, Y)
    row = pd.DataFrame({"heat": [2.9], "skin": ["blue"]})
    table = evidence_effects(model, row, known_labels={"ward": 9})
    skin, (_, interval), ward = table.index
    assert (skin, ward) == (("skin", "blue"), ("known ward", 9))
    assert 2.9 in interval

    evidence = {"x_skin": "blue", "x_heat": 2.9, "y_ward": 9}
    for effects, node in zip(table["illness"].to_numpy(), evidence, strict=True):
        before = model.network_.query("y_illness", {**evidence, node: None})
        assert_allclose(effects, model.network_.query("y_illness", evidence) - before, atol=1e-12)
    assert table["illness", "z"].max() > 0.05


def test_bars_name_the_class_and_the_known_label(clinic):
    X, Y = clinic
    model = BayesianNetworkClassifier().fit(X, Y)
    ax = plot_evidence_effects(model, X[:1], {"ward": 9}, max_effects=99, ax=Figure().subplots())
    texts = [label.get_text() for label in ax.get_yticklabels()]
    assert "known ward (label) = 9 \u2192 illness (label) = z" in texts
    assert not any(text.startswith("known ward (label) = 9 \u2192 ward") for text in texts)


def test_a_category_that_training_never_saw_is_no_evidence(clinic):
    X, Y = clinic
    model = BayesianNetworkClassifier().fit(X, Y["illness"])
    table = evidence_effects(model, pd.DataFrame({"skin": ["green"], "heat": [np.nan]}))
    assert table.shape == (0, 3)


def test_one_binary_target_has_one_column(chain):
    X, Y = chain
    model = BayesianNetworkMultiLabelClassifier().fit(X, Y["p"].map({0: "no", 1: "yes"}))
    table = evidence_effects(model, X[X["a"] == 1][:1])
    assert table.columns.tolist() == ["p"]
    assert table.loc[("a", 1), "p"] > 0.1


def test_features_keep_the_names_that_a_transformer_gives(chain):
    X, Y = chain
    pick = ColumnTransformer([("kept", "passthrough", ["c", "a"])])
    model = make_pipeline(pick, BayesianNetworkMultiLabelClassifier()).fit(X, Y)
    features = evidence_effects(model, X[:1]).index.get_level_values("feature")
    assert features.tolist() == ["kept__c", "kept__a"]


def test_what_has_no_effects_is_named(chain):
    X, Y = chain
    with pytest.raises(TypeError, match="no nodes for features"):
        evidence_effects(ConditionalBayesianNetworkClassifier(), X[:1])
    with pytest.raises(TypeError, match="needs a classifier"):
        evidence_effects(BayesianNetwork().fit(X), X[:1])
    with pytest.raises(ValueError, match="one row, but has 2"):
        evidence_effects(BayesianNetworkMultiLabelClassifier().fit(X, Y), X[:2])


def test_wrappers_are_seen_through():
    X, Y = random_data(3)
    pipe = make_pipeline(
        Binarizer(),
        "passthrough",
        TunedThresholdMultiLabelClassifier(BayesianNetworkMultiLabelClassifier()),
    )
    search = GridSearchCV(pipe, {}, cv=2).fit(3.0 * X, Y)
    expected = evidence_effects(BayesianNetworkMultiLabelClassifier().fit(X, Y), X[:1])
    assert_frame_equal(evidence_effects(FrozenEstimator(search), 3.0 * X[:1]), expected)
