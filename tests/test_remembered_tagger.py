"""A fitted or saved vectorizer goes on using the tagger that it had."""

import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from skbn import CodeBERTEntityVectorizer as Vectorizer
from tests import saved_models
from tests.tiny_models import save_roberta


def as_saved_in_format_1(**parameters):
    state = Vectorizer(**parameters).get_params()
    del state["names"]
    vectorizer = Vectorizer.__new__(Vectorizer)
    vectorizer.__setstate__(state)
    return pickle.loads(pickle.dumps(vectorizer))  # and saved again


@pytest.fixture(scope="module")
def like_the_papers(tmp_path_factory):
    """A model with the labels of the paper's checkpoint, five of which are stray."""
    classes = Vectorizer("compact").get_feature_names_out()
    spellings = [name.title().replace("License", "Licence") for name in classes]
    inside = [f"I-{name}" for name in spellings if name != "Organization"]
    labels = ["-", "--", "----", *(f"B-{name}" for name in spellings), *inside]
    labels += ["MAIN", "--MEDIA", "O"]
    return save_roberta(tmp_path_factory.mktemp("models"), labels=labels)


def test_the_papers_checkpoint_has_the_papers_classes(like_the_papers, paper):
    vectorizer = Vectorizer(like_the_papers).set_output(transform="pandas")
    assert list(vectorizer.fit_transform(["use Java"])) == list(paper[0])


def test_format_1_keeps_the_stray_columns_that_it_was_fitted_on(like_the_papers, toy):
    old = as_saved_in_format_1(model=like_the_papers).set_output(transform="pandas")
    texts = toy["title"][toy["title"].str.fullmatch(r"[\w ?]+")]
    columns = old.transform(texts)
    assert list(columns)[-2:] == ["_", "_MEDIA"]
    classes = columns.drop(columns=["MAIN", "_", "_MEDIA"])
    assert_array_equal(classes, Vectorizer(like_the_papers).transform(texts))
    assert old.fit(texts).transform(texts).shape[1] == 25


def test_format_1_keeps_the_first_compact_tagger_and_its_words():
    old = as_saved_in_format_1(model="compact")
    assert old.extract(["It is a Java/Android app"])["text"].tolist() == ["Java/Android"]
    assert "Java" in old.extract(["```\nI wrote it in Java\n```"])["text"].tolist()
    assert clone(old).fit([]).revision_ == "1"


def test_a_saved_tag_cache_still_serves_a_saved_vectorizer(tmp_path, tagged):
    shutil.copy(saved_models.CACHE, tmp_path)
    old = as_saved_in_format_1(model="compact", memory=tmp_path)
    spans = old.extract([saved_models.CACHED_TEXT])
    assert spans[["text", "class"]].to_numpy().tolist() == [["Java", "LANGUAGE"]]
    assert not tagged


def test_a_fitted_vectorizer_refuses_other_weights_in_its_folder(tmp_path):
    vectorizer = Vectorizer(save_roberta(tmp_path, 1), output="probability")
    before = vectorizer.fit_transform(["use Java"])
    save_roberta(tmp_path, 2)
    with pytest.raises(OSError, match="changed since this vectorizer was fitted"):
        vectorizer.transform(["use Java"])
    assert not np.allclose(vectorizer.fit_transform(["use Java"]), before)


def test_asking_for_another_model_takes_effect_without_a_new_fit(tmp_path):
    vectorizer = Vectorizer("compact").fit([]).set_params(model=save_roberta(tmp_path))
    assert vectorizer.transform(["use Java"]).shape == (1, 3)


def test_an_unknown_revision_is_refused():
    with pytest.raises(OSError, match="has the revisions .*, but not 'main'"):
        Vectorizer("compact", revision="main").fit([])
