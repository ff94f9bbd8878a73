"""Files and options that cannot be read, and what the error says."""

import gzip

import pytest

from skbn.datasets import read_questions
from tests.question_files import archive, as_csv, as_json_lines, as_xml, zipped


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
        ("Post Link,Body\n{id: 1},b\n", "a.csv", "Post Link '{id: 1}' is not valid JSON"),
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


def test_rows_whose_keys_are_ids_are_refused_without_reading_on(read):
    keyed_by_id = "".join(f'{{"q{number}": "a"}}\n' for number in range(200))
    with pytest.raises(ValueError, match="needs a title and a body column"):
        read(keyed_by_id + "this broken line is never reached")
