import sys

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from tests.oracles import random_data


def catboost(**options):
    return CatBoostMultiLabelClassifier(iterations=10, **options)


def test_catboost_is_catboost_with_constant_labels_put_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, Y = random_data(0)
    raw = CatBoostClassifier(
        iterations=10, loss_function="MultiLogloss", verbose=False, allow_writing_files=False
    )
    model = catboost().fit(X, np.column_stack([np.zeros(300), Y, np.ones(300)]))
    assert_allclose(model.predict_proba(X)[:, 1:4], raw.fit(X, Y).predict_proba(X))
    assert_allclose(model.predict_proba(X)[0, [0, 4]], [0, 1], atol=0.01)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_catboost_with_constant_features(container):
    _, Y = random_data(0)
    X = container(np.ones((300, 2)))
    assert_allclose(catboost().fit(X, Y).predict_proba(X)[0], Y.mean(axis=0), atol=0.01)


def test_catboost_takes_sparse_input_scores_and_clones():
    X, Y = random_data(0)
    model = clone(catboost(catboost_params={"ignored_features": [0]}, n_jobs=-1))
    model.fit(sparse.csr_array(X), sparse.csr_array(Y))
    assert model.score(sparse.csr_array(X), Y) == (model.predict(X) == Y).all(axis=1).mean() > 0
    assert model.model_.feature_importances_[0] == 0


@pytest.mark.parametrize(
    "params",
    [
        {"silent": True},
        {"logging_level": "Silent"},
        {"verbose": 0},
        {"objective": "MultiLogloss"},
        {"random_state": 0, "max_depth": 6},
    ],
)
def test_catboosts_other_names_for_a_setting(params, capsys):
    X, Y = random_data(0)
    expected = catboost().fit(X, Y).predict_proba(X)
    assert_allclose(catboost(catboost_params=params).fit(X, Y).predict_proba(X), expected)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist, sparse.csr_array])
def test_catboost_with_numbers_as_categories(container):
    X, _ = random_data(0)
    model = catboost(learning_rate=0.5, catboost_params={"cat_features": [0]})
    model.fit(container(X), X[:, :2])
    assert model.model_.get_cat_feature_indices() == [0]
    assert model.score(container(X.astype(float)), X[:, :2]) == 1


def test_catboost_with_named_categories_and_gaps():
    X = pd.DataFrame({"size": [1.0, None, 3.0] * 30, "kind": ["a", "b", None] * 30})
    Y = np.tile(np.eye(3), (30, 1))
    model = catboost(learning_rate=0.5, catboost_params={"cat_features": ["kind"]}).fit(X, Y)
    assert model.score(X[["kind", "size"]].convert_dtypes(), Y) == 1
    with pytest.raises(ValueError, match=r"cat_features lists \['kind'\]"):
        model.fit(X[["size"]], Y)


def test_a_missing_catboost_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(ImportError, match="pip install catboost"):
        catboost().fit(*random_data(0))


def test_copying_matches_columns_by_name():
    X = pd.DataFrame({"a": [0, 2], "b": [1, 0], "c": [1, 1]})
    model = CopyFeaturesClassifier().fit(X, X[["b", "a"]] > 0)
    assert model.predict(X).tolist() == model.predict_proba(X).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match=r"no columns to copy for the labels \['z'\]"):
        model.fit(X, pd.DataFrame({"z": [0, 1]}))
    with pytest.raises(ValueError, match="have 3 and 1"):
        model.fit(X, [[0], [1]])
