"""One tidy frame from any file of questions."""

import html
import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from itertools import chain, islice
from lzma import LZMAError
from numbers import Integral
from pathlib import Path
from typing import Any, overload
from zipfile import BadZipFile

import pandas as pd
from sklearn.utils import check_scalar

from skbn.datasets._formats import FROM_API, Row, read_rows
from skbn.datasets._html import Post
from skbn.datasets._prose import parse_post

PathLike = str | os.PathLike[str]

_FLAGS = Post._fields[1:]
_COLUMNS = {
    "id": object,
    "title": str,
    "body": str,
    "tags": object,
    **dict.fromkeys(_FLAGS, bool),
}
# The names that a field goes by, in lower case without punctuation, the most telling first.
_SPELLINGS = {
    "id": ("questionid", "postid", "id"),
    "title": ("title", "questiontitle"),
    "body": ("body", "questionbody", "bodyhtml"),
    "markdown": ("bodymarkdown",),
    "type": ("posttypeid", "posttype"),
    **{flag: (flag.replace("_", ""),) for flag in _FLAGS},
}
_TAG_COLUMN = re.compile(r"(question)?tags?\d*")
_TAG = re.compile(r"""[^\s<>|,;\[\]'"]+""")
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:\.0+)?")
_ROWS_WITHOUT_COLUMNS = 10_000


@overload
def read_questions(
    path: PathLike,
    *,
    tags: PathLike | None = ...,
    encoding: str | None = ...,
    keep_code: bool = ...,
    chunksize: None = ...,
) -> pd.DataFrame: ...
@overload
def read_questions(
    path: PathLike,
    *,
    tags: PathLike | None = ...,
    encoding: str | None = ...,
    keep_code: bool = ...,
    chunksize: int,
) -> Iterator[pd.DataFrame]: ...
def read_questions(
    path: PathLike,
    *,
    tags: PathLike | None = None,
    encoding: str | None = None,
    keep_code: bool = False,
    chunksize: int | None = None,
) -> pd.DataFrame | Iterator[pd.DataFrame]:
    """Read a file of Stack Exchange questions into one tidy frame.

    Reads CSV (Data Explorer, Kaggle's StackSample, your own), a data dump's ``Posts.xml``, API
    replies, JSON, JSON Lines and Parquet, plain or as ``.gz``, ``.bz2``, ``.xz`` or ``.zip``.
    Bodies may be HTML or Markdown. Answers and empty rows are skipped.

    Parameters
    ----------
    path : str or path
        A local file with a title and a body column, in any letter case.
    tags : str or path, default=None
        A file with an ``Id`` and a ``Tag`` a row. For a ``Questions.csv`` without tags, a
        ``Tags.csv`` beside it is found by itself.
    encoding : str, default=None
        By default UTF-8, or what the file's byte-order mark says.
    keep_code : bool, default=False
        Whether bodies keep inline code in backticks and code blocks in fences.
    chunksize : int, default=None
        If given, return an iterator over frames of this many questions, in constant memory.

    Returns
    -------
    DataFrame or iterator of DataFrame
        The columns are ``id``, ``title``, ``body`` (as from :func:`to_prose`), ``tags`` (lists),
        ``has_link``, ``has_image`` and ``has_code`` (a code block, which ``body`` leaves out).
    """
    path = Path(path).expanduser()
    path.stat()  # a missing file is reported now, not at the first chunk
    questions = _questions(
        path, None if tags is None else Path(tags).expanduser(), encoding, keep_code
    )
    if chunksize is None:
        return to_frame(questions)
    return _chunks(questions, check_scalar(chunksize, "chunksize", Integral, min_val=1))


def to_frame(questions: Iterable[list[Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(list(questions), columns=list(_COLUMNS), dtype=object).astype(_COLUMNS)
    if not any(isinstance(identifier, str) for identifier in frame["id"]):
        frame["id"] = frame["id"].astype("Int64")
    return frame


def tidy(row: Row, keep_code: bool = False) -> list[Any] | None:
    """Return a row's values for the frame's columns, or None if it is no question."""
    names, tag_names = _layout(tuple(row))
    fields = {field: _text(row[name]) for field, name in names.items()}
    is_question = _identifier(fields.get("type", "").lower()) in (None, 1, "question")
    if not is_question or not any(fields.get(text) for text in ("title", "body", "markdown")):
        return None
    unescape: Callable[[str], str] = html.unescape if FROM_API in row else str
    if fields.keys() >= set(_FLAGS):  # a frame of ours, saved: its body is prose already
        post = Post(
            fields.get("body", ""), *(fields[flag].lower() in ("true", "1") for flag in _FLAGS)
        )
    elif fields.get("body") or "markdown" not in names:
        post = parse_post(fields.get("body", ""), "auto", keep_code)
    else:
        post = parse_post(unescape(fields["markdown"]), "markdown", keep_code)
    title = " ".join(unescape(fields.get("title", "")).split())
    tags = _split_tags(row[name] for name in tag_names)
    return [_identifier(fields.get("id", "")), title, post.prose, tags, *post[1:]]


def _chunks(questions: Iterator[list[Any]], size: int) -> Iterator[pd.DataFrame]:
    start = 0
    while len(frame := to_frame(islice(questions, size))):
        yield frame.set_axis(range(start, start + len(frame)))
        start += len(frame)


def _questions(
    path: Path, tags: Path | None, encoding: str | None, keep_code: bool
) -> Iterator[list[Any]]:
    with ExitStack() as stack:
        rows = stack.enter_context(closing(read_rows(path, encoding, _has_title_and_body)))
        with _blaming(path):
            head = _read_up_to_columns(rows)
        if tags is None and not any(_layout(tuple(row))[1] for row in head):
            tags = _tags_file_beside(path)
        tags_of = None if tags is None else stack.enter_context(_indexed_tags(tags, encoding))
        with _blaming(path):
            for question in filter(None, (tidy(row, keep_code) for row in chain(head, rows))):
                if tags_of is not None:
                    question[3] = tags_of(question[0])
                yield question


def _read_up_to_columns(rows: Iterator[Row]) -> list[Row]:
    """Read on to the first row with a title and a body; answers may come before it."""
    head: list[Row] = []
    for row in islice(rows, _ROWS_WITHOUT_COLUMNS):
        head.append(row)
        if _has_title_and_body(row):
            return head
    columns = list(dict.fromkeys(name for row in head for name in row))
    raise ValueError(
        f"it needs a title and a body column, but has {columns}" if columns else "it holds no rows"
    )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, BadZipFile, LZMAError, zlib.error) as error:
        if getattr(error, "errno", None):  # the system's own, not a decompressor's
            raise
        raise ValueError(f"Cannot read {path}: it is damaged or cut short ({error}).") from None
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}.") from None


def _tags_file_beside(path: Path) -> Path | None:
    wanted = path.name.lower().replace("questions", "tags")
    beside = (file for file in path.parent.iterdir() if file.name.lower() == wanted)
    return next(beside, None) if wanted != path.name.lower() else None


@contextmanager
def _indexed_tags(path: Path, encoding: str | None) -> Iterator[Callable[[Any], list[str]]]:
    """Look tags up in a temporary database, as StackSample's millions need not fit in memory."""

    def has_id_and_tags(columns: Iterable[str]) -> bool:
        names, tag_names = _layout(tuple(columns))
        return "id" in names and bool(tag_names)

    def pairs() -> Iterator[tuple[Any, str]]:
        for row in read_rows(path, encoding, has_id_and_tags):
            if not has_id_and_tags(row):
                raise ValueError(f"it needs an id and a tag column, but has {list(row)}")
            names, tag_names = _layout(tuple(row))
            identifier = _identifier(_text(row[names["id"]]))
            yield from ((identifier, tag) for tag in _split_tags(row[name] for name in tag_names))

    def tags_of(identifier: Any) -> list[str]:
        if identifier is None:
            raise ValueError(f"a question has no id to find in {path.name}")
        found = database.execute("SELECT tag FROM tags WHERE id = ? ORDER BY rowid", [identifier])
        return [tag for (tag,) in found]

    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE tags (id, tag)")
        with _blaming(path):
            database.executemany("INSERT INTO tags VALUES (?, ?)", pairs())
        database.execute("CREATE INDEX by_id ON tags (id)")
        yield tags_of


@lru_cache(maxsize=1024)
def _layout(columns: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    """Return the column that holds each field, and the columns that hold tags."""
    plain = [re.sub(r"[\W_]", "", column.lower()) for column in columns]
    names = {}
    for field, spellings in _SPELLINGS.items():
        spelling = next((spelling for spelling in spellings if spelling in plain), None)
        matches = [column for column, name in zip(columns, plain, strict=True) if name == spelling]
        if len(matches) > 1:
            raise ValueError(f"the columns {matches} could each be the {field}")
        if matches:
            names[field] = matches[0]
    return names, [
        column
        for name, column in sorted(zip(plain, columns, strict=True))
        if _TAG_COLUMN.fullmatch(name)
    ]


def _has_title_and_body(columns: Iterable[str]) -> bool:
    names, _ = _layout(tuple(columns))
    return "title" in names and ("body" in names or "markdown" in names)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        if isinstance(value, list | dict):
            raise ValueError(f"it holds {str(value)[:40]!r} where one value should be")
        return "" if pd.isna(value) else value.decode() if isinstance(value, bytes) else str(value)
    return value.rstrip()  # an indent at the start is Markdown's code block


def _identifier(text: str) -> int | str | None:
    number = _WHOLE_NUMBER.fullmatch(text.strip())
    return int(number[1]) if number else text.strip() or None


def _split_tags(cells: Iterable[Any]) -> list[str]:
    parts = (part for cell in cells for part in (cell if isinstance(cell, list) else [cell]))
    return _TAG.findall(" ".join(map(_text, parts)).lower())
