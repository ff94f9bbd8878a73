"""The paper's filters."""

import pandas as pd
import pytest

from skbn.datasets import filter_questions, read_questions
from skbn.datasets._api_usage import is_api_usage
from tests.question_files import as_csv


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({}, [1, 2, 30]),
        ({"tag": "C#"}, [1]),
        ({"tag": ["null", ".NET "]}, [1, 2]),
        ({"max_words": 2}, [2, 30]),
        ({"allow_links": False}, [2, 30]),
        ({"allow_links": False, "allow_images": False}, [2]),
        ({"tag": "c#", "category": "api_usage"}, []),
    ],
)
def test_filters(read, options, ids):
    assert filter_questions(read(as_csv()), **options)["id"].tolist() == ids


def test_a_tag_that_never_occurs_is_named(read):
    with pytest.warns(UserWarning, match=r"No question has the tag 'net'.*\['.net'\]"):
        assert filter_questions(read(as_csv()), tag=("net", "null"))["id"].tolist() == [2]


def test_filters_pass_over_kept_code_blocks():
    posts = pd.DataFrame({"title": ["a"], "body": "<p>b</p><pre>how to do it</pre><p>c</p>"})
    questions = read_questions(posts, keep_code=True)
    assert [len(filter_questions(questions, max_words=n)) for n in (2, 3)] == [0, 1]
    assert filter_questions(questions, category="api_usage").empty


def test_the_category_is_about_how_to_do_something():
    frame = pd.DataFrame(
        {
            "title": [
                "How to blur an image",
                "Why does it crash?",
                "Blur an image",
                "Error in my build",
            ],
            "body": ["", "What is wrong?", "How can I do this?", "How do I fix it?"],
        }
    )
    assert filter_questions(frame, category="api_usage").index.tolist() == [0, 2]


def test_the_category_rule_on_beyers_validation_posts(shared_data):
    posts = pd.read_json(shared_data / "question_categories.jsonl.gz", lines=True).query(
        "split == 'validation'"
    )
    expected = posts["categories"].map(lambda names: "API_USAGE" in names)
    found = pd.Series(is_api_usage(posts["title"], posts["body"]), posts.index)
    assert min(expected[found].mean(), found[expected].mean()) >= 0.8


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"title": ["a"]}, {"tag": "a"}, "needs a column 'tags'"),
        ({"tags": ["<android>"]}, {"tag": "a"}, "must hold lists"),
        ({"tags": [[]]}, {"tag": "a"}, "No question has any tag"),
        ({"tags": [["a"]]}, {"tag": []}, "at least one tag"),
        ({"body": ["a"]}, {"max_words": 0}, "max_words"),
        ({"body": ["a"]}, {"category": "errors"}, "category must be"),
    ],
)
def test_filters_refuse_what_they_cannot_apply(columns, options, message):
    with pytest.raises(ValueError, match=message):
        filter_questions(pd.DataFrame(columns), **options)


def test_empty_texts_that_came_back_from_csv_as_gaps_are_filtered():
    questions = pd.DataFrame({"title": ["How to sort", None], "body": [None, "Why?"]})
    assert filter_questions(questions, max_words=1, category="api_usage").index.tolist() == [0]
    assert filter_questions(questions[:0], max_words=1, category="api_usage").empty
