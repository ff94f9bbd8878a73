"""The vectorizer's ``names``."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skbn import CodeBERTEntityVectorizer


def compact(names, **options):
    return CodeBERTEntityVectorizer("compact", names=names, **options)


def listed(text, *names):
    spans = compact({"mine": names}).extract([text])
    return spans["text"][spans["class"] == "MINE"].tolist()


def test_a_name_wins_over_the_model_in_every_output(tagged):
    texts = ["I wrote it in Java", "I wrote it in Python"]
    outputs = {"output": ["count", "probability"]}
    plain = compact(None, **outputs).set_output(transform="pandas").transform(texts)
    named = (
        compact({"Library": ["java"]}, **outputs).set_output(transform="pandas").transform(texts)
    )
    columns = ["count_LIBRARY", "probability_LIBRARY", "count_LANGUAGE", "probability_LANGUAGE"]
    assert named.loc[0, columns].tolist() == [1, 1, 0, 0]
    assert plain.loc[0, "count_LANGUAGE"] == 1
    assert_array_equal(named.loc[1], plain.loc[1])
    assert tagged == texts


def test_a_new_class_gets_the_last_column():
    vectorizer = compact({"a team": pd.Series(["Till Crew"])})
    assert vectorizer.get_feature_names_out()[24:].tolist() == ["WEBSITE", "A_TEAM"]
    assert vectorizer.transform(["Ask the till crew.", "Ask", None])[:, 25].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("Our-SDK, (our-sdk) and `our-sdk`.", ["our-sdk"], ["Our-SDK", "our-sdk", "our-sdk"]),
        ("our-sdk-2 and your-sdk", ["our-sdk"], []),
        ("go to Go", ["Go"], ["Go"]),
        ("Till Pro Max, till", ["till", "Till Pro", "Pro Max"], ["Till Pro", "till"]),
        ("Till\nPro", ["Till Pro"], []),
        ("use Till! Pay now", ["Till! Pay"], ["Till! Pay"]),
        ("till/shop and C++", ["shop", "c++"], ["shop", "C++"]),
        ("```\ntill\n```", ["till"], []),
    ],
)
def test_names_match_whole_words(text, names, expected):
    assert listed(text, *names) == expected


def test_a_list_that_is_changed_in_place_takes_effect():
    vectorizer = compact({"mine": ["till"]})
    assert vectorizer.transform(["shop"])[0, 25] == 0
    vectorizer.names["mine"].append("shop")
    assert vectorizer.transform(["shop"])[0, 25] == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"LIBRARY": "till"}, "must be a list of names"),
        ({"LIBRARY": ["till", None]}, "holds None"),
        ({"LIBRARY": [" "]}, "empty name"),
        ({1: ["till"]}, "must name classes"),
        ({"LIBRARY": ["till"], "DEVICE": ["Till"]}, "'Till' under both LIBRARY and DEVICE"),
    ],
)
def test_bad_lists_are_refused_in_fit(names, message):
    with pytest.raises(ValueError, match=message):
        compact(names).fit([])
