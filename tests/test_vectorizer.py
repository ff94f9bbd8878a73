import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn.baselines import CatBoostMultiLabelClassifier
from skbn.datasets import filter_questions, read_questions
from skbn.tagging import _jobs
from skbn.tagging._cache import process_cache
from skbn.tagging._texts import MAX_TEXT_LENGTH


def compact(**options):
    return CodeBERTEntityVectorizer("compact", **options)


def found(text):
    return compact().extract([text])[["text", "class"]].to_numpy().tolist()


def test_the_columns_are_the_papers_classes(paper):
    names = compact().get_feature_names_out().tolist()
    assert names == sorted(names) == list(paper[0])
    assert (len(names), names[0], names[15], names[-1]) == (25, "ALGORITHM", "LICENSE", "WEBSITE")


@pytest.mark.parametrize(
    "text",
    [
        "I wrote it (in Java) last year",
        'I wrote it in "Java"',
        "I wrote it in\tJava",
        "I wrote it in\u00a0Java",
        "I wrote it in \U0001f600Java",
        "Here is my question\nJava is the language I use",
        "Java is the language I use",
        "I use <s>the old way</s> in Java",
        "and then so on " * 150 + "I wrote it in Java",
    ],
    ids=lambda text: ascii(text[-25:]),
)
def test_an_entity_is_found_wherever_it_stands(text):
    assert ["Java", "LANGUAGE"] in found(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is a Java/Android app", [["Java", "LANGUAGE"], ["Android", "OPERATING_SYSTEM"]]),
        ("Version: v1.2.3", [["v1.2.3", "VERSION"]]),
        ("I moved my site to Next.js last week.", [["Next.js", "LIBRARY"]]),
        ("I am writing an app in Kotlin.", [["Kotlin", "LANGUAGE"]]),
        ("We use pnpm and terraform.", [["pnpm", "APPLICATION"], ["terraform", "APPLICATION"]]),
        ("It ends with Segmentation fault.", [["Segmentation fault", "ERROR_NAME"]]),
        ("May I sell it if it has the MIT license?", [["MIT license", "LICENSE"]]),
        ("I tried `x + 1` first.", [["x + 1", "CODE_BLOCK"]]),
    ],
)
def test_the_compact_tagger_knows_present_day_text(text, expected):
    assert found(text) == expected


def test_names_with_punctuation_stay_whole():
    words = [text for text, _ in found("I use C++, C#, .NET and node.js v2.3.1.")]
    assert words == ["C++", "C#", ".NET", "node.js", "v2.3.1"]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        np.array,
        iter,
        pd.Series,
        pl.Series,
        lambda texts: pd.DataFrame({"title": texts}),
        lambda texts: pl.DataFrame({"title": texts}),
        lambda texts: np.array(texts)[:, None],
    ],
)
def test_every_container_of_texts(container, toy):
    texts = toy["title"][:5].tolist()
    assert_array_equal(compact().transform(container(texts)), compact().transform(texts))


def test_no_texts_and_missing_texts():
    assert compact().transform([]).shape == (0, 25)
    assert compact(output="embedding").transform([]).shape == (0, 192)
    assert compact().extract([]).columns.tolist() == [
        "row",
        "start",
        "end",
        "text",
        "class",
        "probability",
    ]
    assert (
        not compact(output=["count", "probability", "embedding"])
        .transform([None, np.nan, pd.NA, " "])
        .any()
    )


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", r"got one str.*\[text\]"),
        ({"a", "b"}, "got one set"),
        (["fine", 3], "Row 1 is of type int"),
        (["fine", b"bytes"], "Row 1 is of type bytes"),
        (["fine", "a\ud800"], "Row 1 holds a lone surrogate at position 1"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), "one column of texts"),
        (["x" * (MAX_TEXT_LENGTH + 1)], "Row 0 has 2,000,001 characters"),
    ],
    ids=range(7),
)
def test_bad_texts_are_refused_by_row(texts, message, tagged):
    with pytest.raises(ValueError, match=message):
        compact().transform(texts)
    assert not tagged


@pytest.mark.parametrize("output", ["bits", [], ["binary", "binary"], ["binary", "bits"]])
def test_bad_outputs_are_refused(output):
    with pytest.raises(ValueError, match="output"):
        compact(output=output).fit([])


@given(st.lists(st.text(max_size=60) | st.just("Sort a list in Python, or in Python"), max_size=4))
def test_outputs_agree_with_each_other_on_any_text(texts):
    spans, counts = compact().extract(texts), compact(output="count").transform(texts)
    expected = np.zeros((len(texts), 25), int)
    np.add.at(
        expected,
        (spans["row"], np.searchsorted(compact().get_feature_names_out(), spans["class"])),
        1,
    )
    assert_array_equal(counts, expected)
    assert_array_equal(compact().transform(texts), counts > 0)
    assert all(
        texts[s.row][s.start : s.end] == s.text == s.text.strip() != "" for s in spans.itertuples()
    )
    probabilities = compact(output="probability").transform(texts)
    assert ((probabilities <= 1) & (probabilities >= (counts > 0) / 51)).all()


def test_a_row_does_not_depend_on_its_batch(toy, tagged):
    vectorizer, texts = compact(output=["count", "probability"]), toy["body"][:40].tolist()
    together = vectorizer.transform(texts)
    process_cache.clear()
    alone = np.vstack([vectorizer.transform([text]) for text in texts])
    assert len(tagged) == 80
    assert_array_equal(together[:, :25], alone[:, :25])
    assert_allclose(together, alone, atol=1e-4)


def test_concurrent_calls_give_the_serial_answers(toy, tagged):
    parts = [toy["body"][start::6] for start in range(6)]
    with ThreadPoolExecutor(3) as pool:
        concurrent = list(pool.map(compact().transform, parts))
    process_cache.clear()
    assert_array_equal(concurrent, list(map(compact().transform, parts)))


def test_set_output_keeps_names_and_index(toy):
    titles = toy["title"].loc[[9, 2, 5]]
    frame = (
        compact(output=["binary", "embedding"]).set_output(transform="pandas").fit_transform(titles)
    )
    assert frame.index.tolist() == [9, 2, 5]
    assert frame.columns[[0, 25, -1]].tolist() == [
        "binary_ALGORITHM",
        "embedding_0",
        "embedding_191",
    ]
    assert compact().set_output(transform="polars").fit_transform(titles).columns[0] == "ALGORITHM"


def test_a_used_vectorizer_holds_no_weights():
    vectorizer = compact(output="count")
    expected = vectorizer.fit_transform(["I use Java"])
    assert len(pickle.dumps(vectorizer)) < 500
    for copy in (clone(vectorizer), pickle.loads(pickle.dumps(vectorizer))):
        assert_array_equal(copy.transform(["I use Java"]), expected)


def test_several_outputs_cost_one_pass(toy, tagged):
    union = make_union(
        *(compact(output=output) for output in ("binary", "probability", "embedding"))
    )
    assert union.fit_transform(toy["title"][:10]).shape == (10, 25 + 25 + 192)
    assert len(tagged) == 10


def test_a_column_transformer_picks_the_column(toy):
    columns = make_column_transformer((compact(), "title")).set_output(transform="pandas")
    assert columns.fit_transform(toy[:3]).columns[0] == "codebertentityvectorizer__ALGORITHM"


def test_raw_html_gets_one_warning(tagged):
    with pytest.warns(UserWarning, match="raw HTML.*to_prose") as caught:
        list(map(compact().transform, [["<p>one</p>\n", "<p>two</p>"]] * 2))
    assert len(caught) == 1
    compact().transform(["<p> is a tag", "Why is </p> optional?"])


@pytest.mark.parametrize("verbose", [True, False])
def test_long_work_shows_progress(verbose, tagged, capsys, monkeypatch):
    compact().transform(["short work"])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(_jobs, "_QUIET_SECONDS", 0)
    compact(verbose=verbose).transform(["long work"])
    assert ("Tagging: 100%" in capsys.readouterr().err) == verbose


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_bar_starts_once_every_worker_has_the_model(n_jobs, tagged, monkeypatch):
    events, annotate, progress_bar = [], _jobs.annotate, _jobs._progress_bar

    def annotate_and_note(texts, *arguments):
        events.append("tag" if texts else "load")
        return annotate(texts, *arguments)

    def start_bar_and_note(*arguments):
        events.append("bar")
        return progress_bar(*arguments)

    monkeypatch.setattr(_jobs, "annotate", annotate_and_note)
    monkeypatch.setattr(_jobs, "_progress_bar", start_bar_and_note)
    monkeypatch.setattr(_jobs, "CHARACTERS_PER_JOB", 1)
    with joblib.parallel_config("threading"):
        compact(n_jobs=n_jobs).transform(["one text", "another text"])
    assert events == ["load"] * n_jobs + ["bar", "tag", "tag"]


def grid_search(questions):
    entities = compact().set_output(transform="pandas")
    Y = entities.fit_transform(questions["body"])
    pipe = Pipeline([("entities", entities), ("clf", BayesianNetworkMultiLabelClassifier())])
    grid = [
        {"clf__score_metric": ["bic", "bdeu", "k2"]},
        {"clf": [CatBoostMultiLabelClassifier(iterations=5)]},
    ]
    return GridSearchCV(pipe, grid, scoring="f1_weighted").fit(questions["title"], Y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_a_grid_search_tags_each_distinct_text_once(toy, tagged):
    best = grid_search(pd.concat([toy, toy[:20]]))
    assert sorted(tagged) == sorted([*toy["title"], *toy["body"]])
    assert (best.cv_results_["mean_test_score"] > 0).all()
    assert best.predict_proba(["How do I resize a Bitmap on Android 12?"]).shape == (1, 25)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_a_grid_search_on_real_questions(shared_data):
    questions = next(read_questions(shared_data / "questions.jsonl.gz", chunksize=5000))
    assert grid_search(filter_questions(questions, tag="android", max_words=200)).best_score_ > 0.2


def test_cross_validation_in_two_processes(toy):
    pipe, Y = (
        make_pipeline(compact(), BayesianNetworkMultiLabelClassifier()),
        compact().transform(toy["body"]),
    )
    serial = cross_val_predict(pipe, toy["title"], Y, method="predict_proba")
    assert_array_equal(
        cross_val_predict(pipe, toy["title"], Y, method="predict_proba", n_jobs=2), serial
    )
    assert (
        cross_validate(pipe, toy["title"], Y, scoring="f1_micro", n_jobs=2)["test_score"] > 0
    ).all()
