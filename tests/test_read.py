import bz2
import csv
import gzip
import html
import io
import json
import lzma
import tracemalloc
import zipfile
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skbn.datasets import filter_questions, load_question_entities, read_questions
from skbn.datasets._api_usage import is_api_usage
from skbn.datasets._reading import xml_rows

ROWS = [
    [
        1,
        'Sort a List<String>; "fast", &lt;3',
        "<p>Caf\u00e9 <a href='x'>here</a></p>\n\n<pre>a,b;c</pre>",
        ["c#", ".net"],
    ],
    [2, "NA", "<p>null</p>", ["null"]],
    [30, "null", "<p>See <img src='y'></p>", []],
]
EXPECTED = [
    [1, ROWS[0][1], "Caf\u00e9 here", ["c#", ".net"], True, False, True],
    [2, "NA", "null", ["null"], False, False, False],
    [30, "null", "See", [], False, True, False],
]
HEADER = ["Id", "Title", "Body", "Tags"]


def as_csv(header=HEADER, tags="|".join, extra=(), **dialect):
    text = io.StringIO()
    rows = [[*row[:3], tags(row[3])][: len(header)] for row in ROWS]
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows, *extra])
    return text.getvalue()


def as_json_lines():
    return "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)


def as_xml(rows=ROWS, doctype=""):
    lines = ['<row Id="99" PostTypeId="2" Body="an answer" />']
    for i, title, body, tags in rows:
        attributes = map(quoteattr, [title, body, "".join(f"<{tag}>" for tag in tags)])
        lines.append(
            '<row Id="{}" PostTypeId="1" Title={} Body={} Tags={} />'.format(i, *attributes)
        )
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n{doctype}<posts>\n'
        + "\n".join(lines)
        + "\n</posts>"
    )


def as_api_reply(**options):
    items = [
        {"question_id": i, "title": html.escape(t), "body": b, "tags": tags}
        for i, t, b, tags in ROWS
    ]
    return json.dumps({"items": items, "has_more": False}, **options)


def archive(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name, member in members.items():
            file.writestr(name, member)
    return content.getvalue()


def zipped(content):
    return archive({"data/": "", "data/inner": content, "__MACOSX/data/._inner": b"\0\xff"})


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="questions.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_questions(tmp_path / name, **options)

    return save_and_read


def rows_of(frame):
    return frame.to_numpy().tolist()


FORMS = {
    "csv": as_csv(),
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "pipes": as_csv(delimiter="|"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "other names": as_csv([" POST ID", "question_title ", "BODY", "tags"]),
    "angled tags": as_csv(tags=lambda tags: "".join(f"<{tag.upper()}>" for tag in tags)),
    "fenced tags": as_csv(tags=lambda tags: f"|{'|'.join(tags)}|"),
    "listed tags": as_csv(tags=str),
    "title row": "My export, spring\n\nsep=;\n" + as_csv(delimiter=";"),
    "bracketed title row": "[draft] questions\n" + as_csv(),
    "empty rows": "\n,,,\n" + as_csv(extra=[[], [""] * 4, [" "] * 6, HEADER]),
    "total row": as_csv(extra=[["Total", "", "", ""]]),
    "json lines": as_json_lines(),
    "json lines with gaps": "\n" + as_json_lines().replace("\n", "\n \n"),
    "json array": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
    "api reply": as_api_reply(),
    "indented api reply": as_api_reply(indent=1),
    "xml": as_xml(),
    "pages one after another": as_api_reply(indent=1) + '{"items": []}\n[]',
    "tags from R": as_csv(tags=lambda tags: f"c({json.dumps(tags)[1:-1]})" if tags else "NA"),
    "tags from PostgreSQL": as_csv(tags=lambda tags: f"{{{','.join(tags)}}}" if tags else "NULL"),
    "tags in brackets": as_csv(tags=lambda tags: "".join(f"[{tag}]" for tag in tags)),
    "tags from NumPy": as_csv(tags=lambda tags: str(np.array(tags))),
    "no last empty cell": as_csv().replace(",\n", "\n"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")]
)
def test_every_form_gives_the_same_frame(read, text, line_end, encoding):
    frame = read(text.replace("\n", line_end).encode(encoding))
    assert rows_of(frame) == EXPECTED
    assert list(frame) == ["id", "title", "body", "tags", "has_link", "has_image", "has_code"]


@pytest.mark.parametrize("form", ["csv", "json lines", "xml"])
@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("XZ", lzma.compress), ("zip", zipped)],
)
def test_compressed_files(read, form, suffix, compress):
    assert rows_of(read(compress(FORMS[form].encode()), f"data[1].{suffix}")) == EXPECTED


def test_parquet(read):
    assert rows_of(read(pd.DataFrame(ROWS, columns=HEADER).to_parquet())) == EXPECTED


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


def test_a_frame_is_read_as_its_file_is():
    frame = pd.DataFrame(ROWS, columns=HEADER)
    assert rows_of(read_questions(frame)) == EXPECTED
    assert rows_of(read_questions(frame.set_index("Id"))) == EXPECTED
    assert rows_of(read_questions(frame[HEADER[:3]], tags=frame[["Id", "Tags"]])) == EXPECTED
    assert rows_of(pd.concat(read_questions(frame, chunksize=2))) == EXPECTED
    assert read_questions(frame[:0]).shape == (0, 7)
    polars = pytest.importorskip("polars")
    assert rows_of(read_questions(polars.DataFrame(ROWS, HEADER, orient="row"))) == EXPECTED


def test_columns_can_be_named_or_done_without(read):
    named = {"id": "key", "title": "Subject", "body": "text", "tags": "topics"}
    assert rows_of(read(as_csv(["key", "subject", "text", "topics"]), columns=named)) == EXPECTED
    by_number = dict(zip(named, range(4), strict=True))
    assert rows_of(read_questions(pd.DataFrame(ROWS), columns=by_number)) == EXPECTED
    frame = read(
        "body,post_type,tags\na,poll,b\n", columns=dict.fromkeys(["title", "type", "tags"])
    )
    assert rows_of(frame[["title", "body", "tags"]]) == [["", "a", []]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"text": "body"}}, "keys of columns must be"),
        ({"columns": {"tags": "topics"}}, r"needs the columns \['topics'\], but has \['Id'"),
        ({"keep_columns": ["Score"]}, r"needs the columns \['Score'\]"),
        ({"keep_columns": ["body"]}, "has such columns already"),
        ({"markup": "rst"}, "markup must be"),
    ],
)
def test_options_that_cannot_be_met_are_refused(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(as_csv(), **options)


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


def test_rows_of_another_shape_are_counted(read):
    with pytest.warns(UserWarning, match="skipped 1 row"):
        assert len(read(as_json_lines() + '{"heading": "a", "text": "b"}')) == 3


def test_raw_html_is_read_even_beside_flags_like_ours(read):
    frame = read("title,body,has_link,has_image,has_code\na,<p>b</p><pre>c</pre>,1.0,0.0,0\n")
    assert rows_of(frame.iloc[:, 2:]) == [["b", [], True, False, True]]


@pytest.mark.parametrize("forbidden", ["&#x0E;", "&#0;", "&#xD83D;", "&#xFFFF;", "\x1b", "\uffff"])
@pytest.mark.parametrize("piece_size", [5, 13, 1000])
def test_a_character_that_xml_forbids_becomes_a_space(read, monkeypatch, forbidden, piece_size):
    monkeypatch.setattr(xml_rows, "_CHUNK_LENGTH", piece_size)
    frame = read(f'<posts><row Title="a{forbidden}b&#xE9;&amp;#x0E;" Body="c"/></posts>')
    assert frame["title"].tolist() == ["a b\u00e9&#x0E;"]


def test_every_member_of_an_archive_is_read_or_named(read):
    members = {
        "Answers.csv": "Id,ParentId,Body\n9,1,a\n",
        "Questions.csv": as_csv(HEADER[:3]),
        "Tags.csv": "Id,Tag\n1,c#\n1,.net\n2,null\n40,go\n",
        "more/2024.jsonl": '{"id": 40, "title": "a", "body": "b"}',
    }
    expected = [*EXPECTED, [40, "a", "b", ["go"], False, False, False]]
    assert rows_of(read(archive(members), "all.zip")) == expected
    with pytest.warns(UserWarning, match=r"(?s)Skipped 1 member.*all.zip/old.csv: .*\['name'\]"):
        assert rows_of(read(archive(members | {"old.csv": "name\na\n"}), "all.zip")) == expected
    with pytest.raises(ValueError, match="Answers.csv.*holds questions"):
        read(archive({"Answers.csv": members["Answers.csv"], "t": members["Tags.csv"]}), "a.zip")


def test_a_tags_table_adds_to_a_questions_own(read):
    more = pd.DataFrame({"id": [1, 1], "tag": ["c#", "linq"]})
    assert read(as_csv(), tags=more)["tags"].tolist() == [["c#", ".net", "linq"], ["null"], []]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1), st.sampled_from(",;\t|"))
def test_any_title_comes_back_from_csv_and_json(read, titles, separator):
    frame = pd.DataFrame({"id": range(len(titles)), "title": titles, "body": "b"})
    expected = [" ".join(title.split()) for title in titles]
    as_text = frame.to_csv(sep=separator, index=False, quoting=csv.QUOTE_ALL)
    assert read(as_text)["title"].tolist() == expected
    assert read(frame.to_json(orient="records", lines=True))["title"].tolist() == expected


def test_real_github_issues(shared_data):
    issues = next(read_questions(shared_data / "text" / "github_issues.jsonl.gz", chunksize=300))
    assert issues.loc[0, ["id", "tags"]].tolist() == [
        20000,
        ["kind/enhancement", "area/kubernetes"],
    ]
    assert not issues["body"].str.contains("### |<details>|_No response_").any()


def test_the_apis_markdown_is_unescaped(read):
    frame = read(json.dumps({"items": [{"title": "a &#39;b&#39;", "body_markdown": "`x &lt; y`"}]}))
    assert frame.loc[0, ["title", "body"]].tolist() == ["a 'b'", "x < y"]
    assert frame["id"].isna().all()


def test_ids_that_are_not_numbers_are_kept(read):
    assert read("id,title,body\nq-1,a,b\n4.9E+07,a,b\n")["id"].tolist() == ["q-1", "4.9E+07"]


def test_a_body_longer_than_the_csv_modules_limit(read):
    assert len(read(f"title,body\na,<p>{'x' * 200_000}</p>\n")["body"][0]) == 200_000
    assert csv.field_size_limit() == 131_072


def test_a_header_alone_gives_an_empty_frame(read):
    assert read("title,body\n").shape == (0, 7)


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
    ("content", "name", "message"),
    [
        (
            "Id;Name;Text\n1;a;b\n",
            "a.csv",
            r"needs a title and a body column, but has \['Id', 'Name', 'Text'\]",
        ),
        ('{"title": "a"}\n', "a.jsonl", r"but has \['title'\]"),
        ("id,name,Question text (as HTML)\n", "a.csv", r"but has \['id'.*columns="),
        ("", "a.csv", "holds no rows"),
        ("title,Title,body\na,b,c\n", "a.csv", "could each be the title"),
        ("title,body,body\na,b,c\n", "a.csv", "could each be the body"),
        ("title,body\na,b\nc,d,e\n", "a.csv", "line 3: 3 fields stand under 2"),
        ("id,title,body\n1,a,b\nloose text\n", "a.csv", "line 3: 1 fields stand under 3"),
        ('title,body\na,"never closed\n', "a.csv", "unexpected end of data"),
        (as_json_lines()[:-9], "a.jsonl", "line 3 is not valid JSON"),
        (as_json_lines() + "7\n", "a.jsonl", "'7' where a JSON object should be"),
        ('{"title": {"0": "a"}, "body": {"0": "b"}}', "a.json", "where one value should be"),
        (
            '{"error_id": 502, "error_message": "too many"}',
            "a.json",
            "error from the API: too many",
        ),
        ("# export\n" + as_json_lines(), "a.jsonl", "text stands above the data at line 2"),
        ("1,Sort a list,I use Java.\n", "a.csv", "no line of column names.*pandas"),
        ('title,body\na,"say \\"b\\", c"\n', "a.csv", "broken at line 2.*pandas"),
        ("id,title,body,tags\n1,a,b\nc, d, e\n", "a.csv", "line 3: it seems to go on"),
        ("id,title,body,tags\n1,a,b,c\nd,e,f\n", "a.csv", "line 3: it seems to go on"),
        ("title,body,tags\na,b\nc,d\n", "a.csv", "line 3: it seems to go on"),
        ("Id,Name,Id,Title,Body\n1,a,2,b,c\n", "a.csv", r"\['Id', 'Id.1'\] could each be the id"),
        ("post_type,title,body\npoll,a,b\n", "a.csv", "post type 'poll' is neither"),
        (archive({}), "a.zip", "holds no files"),
        (as_csv(), "a.zip", "damaged or cut short"),
        (archive({"q": as_csv()})[:-6] + b"\xff\xff\0\0\0\0", "a.zip/q", "damaged or cut short"),
        ('{"a":' * 100_000, "a.json", "recursion"),
        (as_xml()[:-20], "a.xml", "XML is broken or cut short"),
        (gzip.compress(as_csv().encode())[:-20], "a.csv.gz", "damaged or cut short"),
        (as_csv(), "a.csv.gz", "damaged or cut short"),
        (as_csv(), "a.csv.bz2", "damaged or cut short"),
        (gzip.compress(b"x"), "a.csv", "another kind than its name says"),
        (zipped("x"), "a.xlsx", "a spreadsheet.*pandas"),
        (b"7z\xbc\xaf'\x1c", "a.7z", "Extract it first"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_each_refusal_names_the_file_and_the_cause(read, content, name, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(content, name.partition("/")[0])


def test_a_missing_file_and_a_bad_chunksize_are_reported_at_once(read, tmp_path):
    with pytest.raises(FileNotFoundError):
        read_questions(tmp_path / "absent.csv", chunksize=2)
    with pytest.raises(ValueError, match="chunksize"):
        read(as_csv(), chunksize=0)


def test_xml_entities_are_never_resolved(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE posts [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    with pytest.raises(ValueError, match="may declare XML entities"):
        read(as_xml(doctype=doctype).replace("</posts>", "&e;</posts>"))


@pytest.mark.parametrize("form", ["csv", "json lines", "xml"])
def test_chunks_add_up_to_the_whole(read, form):
    chunks = list(read(FORMS[form], chunksize=2))
    assert list(map(len, chunks)) == [2, 1]
    assert_frame_equal(pd.concat(chunks), read(FORMS[form]))


def test_streaming_memory_does_not_grow_with_the_file(read):
    def peak(n_rows):
        chunks = read(
            as_xml([[i, "t", f"<p>{'word ' * 400}</p>", []] for i in range(n_rows)]), chunksize=50
        )
        tracemalloc.start()
        assert sum(map(len, chunks)) == n_rows
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(4000) < 1.5 * peak(500)


@pytest.mark.parametrize(
    ("name", "n_questions", "first_tag"),
    [
        ("Posts.xml", 35, "hops"),
        ("api_reply.json", 10, "java"),
        ("bigquery.jsonl", 25, "eclipse"),
        ("data_explorer.csv", 25, "java"),
        ("markdown_bodies.csv", 40, "mongodb"),
        ("stacksample_Questions.csv", 40, "flex"),
    ],
)
def test_real_files(shared_data, name, n_questions, first_tag):
    frame = read_questions(shared_data / "formats" / name)
    assert (frame["id"].nunique(), frame["tags"][0][0]) == (n_questions, first_tag)
    assert not frame["body"].str.contains("</p>|&quot;").any()
    assert frame["title"].str.len().min() > 5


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
    found = pd.Series(map(is_api_usage, posts["title"], posts["body"]), posts.index)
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


def test_bundled_questions_split_by_community():
    everything = load_question_entities()
    python = load_question_entities(tag="Python")
    assert python.data.index.equals(everything.tags.index[everything.tags["python"]])
    assert 1000 < len(python.target) < 5000
    assert load_question_entities("paper").tags["android"].all()
    with pytest.raises(ValueError, match="tag must be one of .*python.*got 'pyton'"):
        load_question_entities(tag="pyton")


def test_bundled_subsets_nest(paper, toy):
    everything, android = load_question_entities(), load_question_entities("short_android")
    assert everything.data.shape == everything.target.shape == (31_146, 25)
    assert set(paper[0].index) < set(android.data.index) < set(everything.data.index)
    assert_frame_equal(everything.target.loc[paper[1].index], paper[1])
    assert toy["title"].nunique() == 150
    with pytest.raises(ValueError, match="subset must be"):
        load_question_entities("android")


def test_bundled_matrices_are_what_the_compact_tagger_gives(shared_data):
    from skbn import CodeBERTEntityVectorizer

    questions = next(read_questions(shared_data / "questions.jsonl.gz", chunksize=100))
    for column, matrix in zip(
        ["title", "body"], load_question_entities(return_X_y=True), strict=True
    ):
        tags = CodeBERTEntityVectorizer("compact").transform(questions[column])
        assert tags.tolist() == rows_of(matrix.loc[questions["id"]])
