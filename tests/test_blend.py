"""The conditional network's default base model."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_sample_weight_equivalence_on_dense_data

from skbn import ConditionalBayesianNetworkClassifier as Conditional
from skbn._classifiers.blend import forest, members
from tests.test_conditional import sample


def test_the_blend_follows_the_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3)) * [1, 1000, 1]
    curved = Conditional().fit(X[:400], X[:400, 0] * X[:400, 1] > 0)
    assert max(curved.blend_weights_, key=curved.blend_weights_.get) == "trees"
    assert curved.score(X[400:], X[400:, 0] * X[400:, 1] > 0) > 0.9

    words = rng.random((300, 400)) < 0.1
    telling = Conditional().fit(words[:150], words[:150, :2])
    assert max(telling.blend_weights_, key=telling.blend_weights_.get) == "lasso"
    assert telling.score(words[150:], words[150:, :2]) > 0.97


@pytest.mark.parametrize(("module", "limit"), [(members, "_MAX_CELLS"), (forest, "_MAX_ROWS")])
def test_the_blend_on_large_tables(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 100)
    X, Y = sample(300)
    X[:, 3] = np.nan
    model = Conditional().fit(X, Y)
    assert ("trees" in model.blend_weights_) == (limit != "_MAX_CELLS")
    assert roc_auc_score(Y, model.predict_proba(X)) > 0.8


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("options", [{}, {"max_leaf_nodes": 9}, {"min_samples_split": 999}])
def test_the_forests_arrays_predict_as_scikit_learns_trees_do(container, options, monkeypatch):
    monkeypatch.setattr(forest, "_BATCH_CELLS", 100)
    model = ExtraTreesRegressor(7, random_state=0, **options).fit(*sample(200))
    X, _ = sample(90, seed=1)
    found = forest.forest_probabilities(forest.to_forest(model), container(X))
    assert_allclose(found, model.predict(X), atol=1e-6)


def test_weights_count_as_repeated_rows():
    check_sample_weight_equivalence_on_dense_data("Conditional", Conditional())


def test_a_saved_blend_does_not_depend_on_scikit_learns_release():
    X, Y = sample(200)
    model = Conditional().fit(X, Y)
    saved = pickle.dumps(model)
    assert model.blend_weights_["trees"] > 0
    assert b"sklearn" not in saved
    assert b"skbn._" not in saved
    assert_allclose(pickle.loads(saved).predict_proba(X), model.predict_proba(X))
