"""Each format of file, whole and in chunks."""

import bz2
import csv
import gzip
import json
import lzma
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skbn.datasets import read_questions
from skbn.datasets._reading import xml_rows
from tests.question_files import (
    EXPECTED,
    HEADER,
    ROWS,
    archive,
    as_api_reply,
    as_csv,
    as_json_lines,
    as_xml,
    rows_of,
    zipped,
)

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


def test_a_frame_is_read_as_its_file_is():
    frame = pd.DataFrame(ROWS, columns=HEADER)
    assert rows_of(read_questions(frame)) == EXPECTED
    assert rows_of(read_questions(frame.set_index("Id"))) == EXPECTED
    assert rows_of(read_questions(frame[HEADER[:3]], tags=frame[["Id", "Tags"]])) == EXPECTED
    assert rows_of(pd.concat(read_questions(frame, chunksize=2))) == EXPECTED
    assert read_questions(frame[:0]).shape == (0, 7)
    polars = pytest.importorskip("polars")
    assert rows_of(read_questions(polars.DataFrame(ROWS, HEADER, orient="row"))) == EXPECTED


def test_rows_of_another_shape_are_counted(read):
    with pytest.warns(UserWarning, match="skipped 1 row"):
        assert len(read(as_json_lines() + '{"heading": "a", "text": "b"}')) == 3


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


def test_a_body_longer_than_the_csv_modules_limit(read):
    assert len(read(f"title,body\na,<p>{'x' * 200_000}</p>\n")["body"][0]) == 200_000
    assert csv.field_size_limit() == 131_072


def test_a_header_alone_gives_an_empty_frame(read):
    assert read("title,body\n").shape == (0, 7)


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


def test_a_parquet_file_without_rows_gives_an_empty_frame(read):
    assert read(pd.DataFrame(ROWS, columns=HEADER)[:0].to_parquet()).shape == (0, 7)
