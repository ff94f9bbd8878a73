"""Three questions, written in each format that users bring."""

import csv
import html
import io
import json
import zipfile
from xml.sax.saxutils import quoteattr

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


def rows_of(frame):
    return frame.to_numpy().tolist()
