"""The pipeline from a title."""

import pickle
import pickletools
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

from skbn import CodeBERTEntityVectorizer, make_entity_pipeline
from skbn._titles import features, ridge
from skbn.inspection import evidence_effects
from skbn.metrics import get_scorer
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def planted(toy):
    """The toy titles, with labels that follow a word, a tag, another label and nothing."""
    has_word, has_tag, noise = np.random.default_rng(0).random((3, len(toy))) < 0.4
    titles = toy["title"].where(~has_word, toy["title"] + " quickly")
    X = pd.DataFrame({"title": titles, "tags": [["urgent"] if tag else [] for tag in has_tag]})
    Y = pd.DataFrame({"word": has_word, "tag": has_tag, "noise": noise, "twin": noise})
    return X, Y.astype(int)


@pytest.fixture(scope="module")
def model(planted):
    X, Y = planted
    return make_entity_pipeline("compact").fit(X[:110], Y[:110])


@pytest.mark.parametrize("n_terms", [0, 40])
@pytest.mark.parametrize("seed", range(3))
def test_ridge_matches_scikit_learn(monkeypatch, seed, n_terms):
    monkeypatch.setattr(ridge, "_TOLERANCE", 1e-6)
    rng = np.random.default_rng(seed)
    dense, targets = rng.normal(size=(2, 60, 5)).astype(np.float32)
    terms = (rng.random((60, n_terms)) < 0.1).astype(np.float32)
    weights = rng.integers(3, size=60)
    coefficients = ridge.fit_ridge(
        ridge.Design(dense, sparse.csr_array(terms)), targets, weights, 2
    )
    oracle = Ridge(alpha=2, fit_intercept=False).fit(np.hstack([dense, terms]), targets, weights)
    assert_allclose(coefficients, oracle.coef_.T, atol=1e-4)


def test_words_tags_and_known_labels_all_count(planted, model):
    X, Y = (part[110:] for part in planted)
    chances = model.predict_proba(X, known_labels=Y[["noise"]])
    assert (roc_auc_score(Y, chances, average=None) > 0.85).all()
    assert model.predict(X).shape == Y.shape


def test_training_rows_are_predicted_out_of_fold(planted):
    X, Y = planted
    encoder = make_entity_pipeline("compact")[0].set_params(alpha=1)
    out_of_fold = roc_auc_score(Y["noise"], encoder.fit_transform(X, Y)[:, 2])
    assert out_of_fold < 0.65 < 0.95 < roc_auc_score(Y["noise"], encoder.transform(X)[:, 2])


@pytest.mark.parametrize("named", [True, False])
def test_a_class_that_training_never_saw_follows_the_title_as_the_others_do(toy, named):
    entities = CodeBERTEntityVectorizer("compact").set_output(transform="pandas")
    Y = entities.fit_transform(toy["title"])
    seen = Y["LANGUAGE"] == 0
    labels = Y[seen][Y.columns[::-1]] if named else Y[seen].to_numpy()
    column = (Y.columns[::-1] if named else Y.columns).get_loc("LANGUAGE")
    encoder = make_entity_pipeline("compact")[0].fit(toy["title"][seen], labels)
    assert roc_auc_score(Y["LANGUAGE"], encoder.transform(toy["title"])[:, column]) > 0.95


def test_frames_are_read_however_they_were_saved(planted, model):
    X, _ = planted
    tags = ["<Urgent>" if own else None for own in X["tags"]]
    saved = pd.DataFrame({"Body": "never read", "Tags": tags, "Title": X["title"]})
    assert_array_equal(model.predict_proba(saved), model.predict_proba(X))
    assert_allclose(model.predict_proba(X[3:4]), model.predict_proba(X)[3:4], atol=1e-4)


def test_predicting_in_blocks_changes_nothing(planted, model, monkeypatch):
    X, _ = planted
    at_once = model.predict_proba(X)
    monkeypatch.setattr(features, "_ROWS_PER_BLOCK", 7)
    assert_allclose(model.predict_proba(X), at_once, atol=1e-4)


def test_no_titles_are_refused(planted, model):
    X, _ = planted
    with pytest.raises(ValueError, match="X holds no titles"):
        model.predict(X[:0])


def test_titles_alone_may_come_in_any_container(planted):
    X, Y = planted
    model = make_entity_pipeline("compact").fit(X["title"].tolist(), Y.to_numpy())
    expected = model.predict_proba(X["title"])
    for same in (X, X[["title"]], X["title"].to_numpy()):
        assert_array_equal(model.predict_proba(same), expected)
    assert np.isfinite(model.predict_proba(["", None, "?!"])).all()


def test_few_rows_gaps_and_constant_labels_give_probabilities():
    X = pd.DataFrame({"title": ["a", "b", "c", "d", None], "tags": None})
    Y = [[0, 1, 1], [0, 1, 0], [0, 1, np.nan], [0, 1, 1], [0, 1, 0]]
    model = make_entity_pipeline("compact").fit(X, Y)
    never, always, _ = model.predict_proba(["Sort a list in Python"])[0]
    assert 0 < never < 0.5 < always < 1


def test_repeated_titles_do_not_upset_new_ones(toy):
    titles, y = toy["title"][:3].tolist() * 40, [0, 1, 1] * 40
    chances = make_entity_pipeline("compact")[0].fit(titles, y).transform(toy["title"][3:])
    assert 0.1 < chances.min() < chances.max() < 0.99


def test_weights_decide_between_rows_that_disagree():
    titles, y = ["Sort a list"] * 10, [0, 1] * 5
    encoder = make_entity_pipeline("compact")[0].fit(titles, y, sample_weight=[1, 9] * 5)
    assert encoder.transform(titles[:1]).item() == pytest.approx(0.9, abs=0.03)


def test_it_works_in_a_search_and_with_pandas_output(planted):
    X, Y = planted
    grid = {"title__alpha": [1e9, 10]}
    search = GridSearchCV(
        make_entity_pipeline("compact"), grid, scoring=get_scorer("neg_log_loss"), cv=2
    )
    with config_context(transform_output="pandas"):
        assert search.fit(X, Y).best_params_ == {"title__alpha": 10}
        assert evidence_effects(search, X[:1]).columns.tolist() == Y.columns.tolist()


def test_a_pickle_names_no_private_module_of_ours(planted, model):
    saved = pickle.dumps(model)
    words = [word for _, word, _ in pickletools.genops(saved) if isinstance(word, str)]
    assert {word for word in words if word.startswith("skbn")} == {"skbn"}
    X, _ = planted
    assert_array_equal(pickle.loads(saved).predict_proba(X), model.predict_proba(X))


def test_reasons_are_the_words_the_tags_and_the_known_labels(model):
    def question(title, tags=("urgent",)):
        return pd.DataFrame({"title": [title], "tags": [list(tags)]})

    whole, known = question("C++ quickly, or node.js quickly?"), {"noise": 1}
    effects = evidence_effects(model, whole, known)
    assert effects.index.get_level_values("state").tolist() == [
        *("C++", "quickly", "or", "node.js", "urgent", 1)
    ]
    assert effects.idxmax()[["word", "tag", "twin"]].tolist() == [
        ("word", "quickly"),
        ("tag", "urgent"),
        ("known noise", 1),
    ]
    without = model.predict_proba(question("C++ , or node.js ?"), known_labels=known)
    change = model.predict_proba(whole, known_labels=known) - without
    assert_allclose(effects.iloc[1], change[0], atol=1e-4)


def test_bad_input_is_named(planted, model):
    X, Y = planted
    with pytest.raises(ValueError, match="had tags in fit"):
        model.predict(X["title"])
    with pytest.raises(ValueError, match="needs a column named 'title'"):
        model.predict(X.rename(columns={"title": "heading"}))
    with pytest.raises(ValueError, match="Keep only one"):
        model.predict(X.assign(Title=""))
    with pytest.raises(ValueError, match=r"pass \[text\]"):
        model.predict("One title")
    with pytest.raises(ValueError, match="one row, but has 2"):
        evidence_effects(model, X[:2])
    with pytest.raises(ValueError, match="301 words, and the limit"):
        evidence_effects(model, X[:1].assign(title="word " * 301))
    with pytest.raises(ValueError, match="X has 150 rows and y has 3"):
        make_entity_pipeline("compact").fit(X, Y[:3])
    with pytest.raises(NotFittedError):
        make_entity_pipeline("compact").predict(X)


def test_the_gallery_script_prints_suggestions_with_reasons(capsys):
    script = runpy.run_path(str(ROOT / "examples" / "plot_08_finish_a_draft.py"))
    plt.close()
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 3
    assert all("word = " in line or "known " in line for line in lines)
    assert script["known"]
    assert not script["known"].keys() & set(script["suggestions"].index)
