"""Which column is which, and what their cells mean."""

import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from skbn.datasets import read_questions
from tests.question_files import EXPECTED, HEADER, ROWS, as_csv, rows_of


@pytest.mark.parametrize("form", ["to_parquet", "to_csv", "to_json"])
def test_a_frame_that_was_read_can_be_saved_and_read_again(read, form):
    frame = read(
        as_csv(extra=[[4, "t", "<pre>x</pre><p>__init__ and *p* or &lt;b&gt;</p><p>1. b</p>", "a"]])
    )
    options = {"orient": "records", "lines": True} if form == "to_json" else {}
    assert_frame_equal(read(getattr(frame, form)(**options)), frame)


def test_markdown_bodies_and_numbered_tags(read):
    frame = read('PostId,Title,BodyMarkdown,Tag2,Tag1,Tag2\n7.0,t,"    code\n\n**bold**",b,a\n')
    assert rows_of(frame) == [[7, "t", "bold", ["a", "b"], False, False, True]]


def test_code_can_be_kept(read):
    frame = read(as_csv(), keep_code=True)
    assert frame.loc[0, ["body", "has_code"]].tolist() == [
        "Caf\u00e9 here\n\n```\na,b;c\n```",
        True,
    ]


def test_columns_can_be_named_or_done_without(read):
    named = {"id": "key", "title": "Subject", "body": "text", "tags": "topics"}
    assert rows_of(read(as_csv(["key", "subject", "text", "topics"]), columns=named)) == EXPECTED
    by_number = dict(zip(named, range(4), strict=True))
    assert rows_of(read_questions(pd.DataFrame(ROWS), columns=by_number)) == EXPECTED
    frame = read(
        "body,post_type,tags\na,poll,b\n", columns=dict.fromkeys(["title", "type", "tags"])
    )
    assert rows_of(frame[["title", "body", "tags"]]) == [["", "a", []]]


def test_kept_columns_stay_with_their_rows_and_get_their_types(read):
    content = "title,body,Score,zip,day\na,b,-3,007,2020-01-02\n,,,,\nc,d,NA,12,2021-03-04\n"
    frame = read(content, keep_columns=["score", "zip", "day"])
    expected = {"score": [-3, np.nan], "zip": ["007", "12"], "day": ["2020-01-02", "2021-03-04"]}
    assert_frame_equal(frame.iloc[:, 7:], pd.DataFrame(expected))

    ambiguous = read("title;body;views\na;b;3\nc;d;1.200\n", keep_columns=["views"])
    assert ambiguous["views"].tolist() == ["3", "1.200"]

    typed = pd.DataFrame({"v": ["1.10", "2"], "day": pd.to_datetime(expected["day"])})
    typed["group"] = pd.Categorical(["x", "y"])
    posts = typed.assign(title="a", body="b")
    assert_frame_equal(read_questions(posts, keep_columns=list(typed)).iloc[:, 7:], typed)
    assert read(posts.to_parquet(), keep_columns="v")["v"].tolist() == ["1.10", "2"]

    dump = '<posts><row Title="a" Body="b"/><row Title="c" Body="d" Views="5"/></posts>'
    assert read(dump, keep_columns=["Views"])["Views"].fillna(0).tolist() == [0, 5]


def test_markup_can_be_named(read):
    assert read("title,body\na,<p>`b`</p>\n", markup="text")["body"][0] == "<p>`b`</p>"


ISSUE = {"number": 7, "title": "a &amp; b", "body": "    x\n\n__init__ fails"}


LABELS = [{"id": 1, "name": "good first issue"}, {"id": 2, "name": "Bug"}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([{"id": "I_kwDO", **ISSUE, "labels": LABELS}]),
        json.dumps({"total_count": 1, "items": [{"id": 9999, **ISSUE, "labels": LABELS}]}),
        "[]" + json.dumps([{**ISSUE, "labels": ["good first issue", "bug"]}]),
        pd.DataFrame([{**ISSUE, "labels": LABELS}]).to_csv(),
        pd.DataFrame([{**ISSUE, "labels": "good first issue, bug"}]).to_csv(),
    ],
    ids=["gh", "search", "pages", "saved by pandas", "typed"],
)
def test_github_issues(read, content):
    frame = read(content)
    tags = ["good first issue", "bug"]
    assert rows_of(frame) == [[7, "a &amp; b", "__init__ fails", tags, False, False, True]]
    assert_frame_equal(read(frame.to_csv()), frame)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Id,Title,Body,Id,Name\n11,a,b,907,c\n", [[11, "a"]]),
        ('Post Link,Body\n"{""id"": 12, ""title"": ""a""}",b\n', [[12, "a"]]),
        ('Post Link,Title,Body\n"{""id"": 12, ""title"": ""a""}",a,b\n', [[12, "a"]]),
        ("Id,ParentId,Title,Body\n1,NULL,a,b\n2,1,,c\n3,1,NA,d\n", [[1, "a"]]),
        ("id,post_type,title,body\n1,Q,a,b\n2,A,a,c\n3,TagWiki,,d\n4,5.0,,e\n", [[1, "a"]]),
        ('{"id": 1, "title": "a", "body": "b", "items": [], "error_id": 3}', [[1, "a"]]),
        ("id,title,body\n1,,\n2,a,\n", [[1, ""], [2, "a"]]),
        ('{"id": 1, "title": "a\x0e \\ud83d", "body": "b"}', [[1, "a\x0e ?"]]),
    ],
)
def test_each_question_keeps_its_id_and_no_answer_becomes_one(read, content, expected):
    assert rows_of(read(content)[["id", "title"]]) == expected


def test_raw_html_is_read_even_beside_flags_like_ours(read):
    frame = read("title,body,has_link,has_image,has_code\na,<p>b</p><pre>c</pre>,1.0,0.0,0\n")
    assert rows_of(frame.iloc[:, 2:]) == [["b", [], True, False, True]]


def test_a_tags_table_adds_to_a_questions_own(read):
    more = pd.DataFrame({"id": [1, 1], "tag": ["c#", "linq"]})
    assert read(as_csv(), tags=more)["tags"].tolist() == [["c#", ".net", "linq"], ["null"], []]


def test_the_apis_markdown_is_unescaped(read):
    frame = read(json.dumps({"items": [{"title": "a &#39;b&#39;", "body_markdown": "`x &lt; y`"}]}))
    assert frame.loc[0, ["title", "body"]].tolist() == ["a 'b'", "x < y"]
    assert frame["id"].isna().all()


def test_ids_that_are_not_numbers_are_kept(read):
    assert read("id,title,body\nq-1,a,b\n4.9E+07,a,b\n")["id"].tolist() == ["q-1", "4.9E+07"]


def test_stacksample_finds_its_tags_and_takes_an_encoding(read, tmp_path):
    (tmp_path / "Tags.csv").write_text("Id,Tag\n2,null\n1,c#\n1,.net\n5,other\n")
    content = as_csv(HEADER[:3]).encode("latin-1")
    assert rows_of(read(content, "Questions.csv", encoding="latin-1")) == EXPECTED
    assert (
        rows_of(read(content, "other.csv", encoding="latin-1", tags=tmp_path / "Tags.csv"))
        == EXPECTED
    )
    with pytest.raises(ValueError, match='not utf-8 text.*encoding="latin-1"'):
        read(content, "Questions.csv")
    with pytest.raises(ValueError, match="no id to find in Tags.csv"):
        read("title,body\na,b\n", "Questions.csv")
    with pytest.raises(ValueError, match="other.csv: it needs an id and a tag column"):
        read(content, encoding="latin-1", tags=tmp_path / "other.csv")


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda tags: json.dumps([{"name": tag} for tag in tags], indent=1),
        lambda tags: "".join(f"&lt;{tag}&gt;" for tag in tags),
    ],
)
def test_escaped_tags_are_unescaped(write):
    tags = ["c#", "\u043a\u043e\u0434"]
    posts = pd.DataFrame({"title": ["a"], "body": ["b"], "tags": [write(tags)]})
    assert read_questions(posts)["tags"][0] == tags


@pytest.mark.parametrize("dtype", [object, str])
@pytest.mark.parametrize("write", [str, repr])
def test_tags_may_be_written_as_numpy_prints_them(write, dtype):
    tags = ["c#", "array"]
    posts = pd.DataFrame({"title": ["a"], "body": ["b"], "tags": [write(np.array(tags, dtype))]})
    assert read_questions(posts)["tags"][0] == tags


def test_half_an_emoji_in_a_kept_column_costs_nothing_else(read):
    frame = read('{"title": "a", "body": "b", "by": "Jo \\ud83d"}', keep_columns=["by"])
    assert frame["by"].tolist() == ["Jo ?"]


def test_a_repeated_name_does_not_take_the_place_of_another_column(read):
    frame = read("title,body,n,n.1,n\na,b,1,2,3\n", keep_columns=["n.1"])
    assert frame["n.1"].tolist() == [2]
