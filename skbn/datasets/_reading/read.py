"""One tidy frame from any file or frame of questions."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, overload

import pandas as pd
from sklearn.utils import check_scalar

from skbn.datasets._prose.convert import Markup, check_markup
from skbn.datasets._reading.cells import to_numbers
from skbn.datasets._reading.columns import Columns
from skbn.datasets._reading.questions import DTYPES, Question, to_frame, to_question
from skbn.datasets._reading.sources import (
    Source,
    Table,
    blaming,
    check_source,
    opened_once,
    tables_in,
)
from skbn.datasets._reading.table_roles import survey
from skbn.datasets._reading.tags_table import indexed_tags, tags_file_beside


class _Record(NamedTuple):
    question: Question
    kept_cells: list[Any]
    has_types: bool


@overload
def read_questions(
    path: Source,
    *,
    columns: Mapping[str, Hashable] | None = ...,
    keep_columns: Iterable[Hashable] | None = ...,
    markup: Markup = ...,
    keep_code: bool = ...,
    tags: Source | None = ...,
    encoding: str | None = ...,
    chunksize: None = ...,
) -> pd.DataFrame: ...
@overload
def read_questions(
    path: Source,
    *,
    columns: Mapping[str, Hashable] | None = ...,
    keep_columns: Iterable[Hashable] | None = ...,
    markup: Markup = ...,
    keep_code: bool = ...,
    tags: Source | None = ...,
    encoding: str | None = ...,
    chunksize: int,
) -> Iterator[pd.DataFrame]: ...
def read_questions(
    path: Source,
    *,
    columns: Mapping[str, Hashable] | None = None,
    keep_columns: Iterable[Hashable] | None = None,
    markup: Markup = "auto",
    keep_code: bool = False,
    tags: Source | None = None,
    encoding: str | None = None,
    chunksize: int | None = None,
) -> pd.DataFrame | Iterator[pd.DataFrame]:
    """Read Stack Exchange questions or GitHub issues into one tidy frame.

    Reads CSV (Data Explorer, Kaggle's StackSample, your own), a data dump's ``Posts.xml``, API
    replies, JSON, JSON Lines and Parquet, plain or as ``.gz``, ``.bz2``, ``.xz`` or ``.zip``.
    Read anything else with pandas, and pass the frame. Answers and empty rows are skipped.

    Parameters
    ----------
    path : str, path or DataFrame
        A local file, or a pandas or polars frame, with a title and a body column.
    columns : dict, default=None
        Your column for any of ``"id"``, ``"title"``, ``"body"``, ``"tags"`` and ``"type"`` (of
        post), as in ``{"body": "text"}``. None does without that field. The other fields are
        found by their usual names, in any letter case.
    keep_columns : list, default=None
        Further columns to carry along, such as a score or a date.
    markup : {"auto", "html", "markdown", "text"}, default="auto"
        What the bodies are written in, as for :func:`to_prose`.
    keep_code : bool, default=False
        Whether bodies keep inline code in backticks and code blocks in fences.
    tags : str, path or DataFrame, default=None
        A table with an ``Id`` and a ``Tag`` a row. For questions without tags, such a table in
        the same zip archive, or a ``Tags.csv`` beside ``Questions.csv``, is found by itself.
    encoding : str, default=None
        By default UTF-8, or what the file's byte-order mark says.
    chunksize : int, default=None
        If given, return an iterator over frames of this many questions, in constant memory.

    Returns
    -------
    DataFrame or iterator of DataFrame
        The columns are ``id``, ``title``, ``body`` (as from :func:`to_prose`), ``tags`` (lists),
        ``has_link``, ``has_image``, ``has_code`` (a code block), and then ``keep_columns``.

    Examples
    --------
    >>> import pandas as pd
    >>> from skbn.datasets import read_questions
    >>> posts = pd.DataFrame({"Title": ["Sort"], "text": ["<p>In <b>Java</b></p>"], "Score": [3]})
    >>> questions = read_questions(posts, columns={"body": "text"}, keep_columns=["Score"])
    >>> questions[["title", "body", "Score"]]
      title     body  Score
    0  Sort  In Java      3
    """
    check_markup(markup)
    source = check_source(path)
    tags_source = None if tags is None else check_source(tags)
    wanted = Columns(columns, _check_kept(keep_columns))
    records = _read_records(source, tags_source, wanted, encoding, markup, keep_code)

    def to_chunk(some: Iterable[_Record]) -> pd.DataFrame:
        return _to_frame_with_kept_columns(list(some), wanted, source)

    if chunksize is None:
        return to_chunk(records)
    return _chunks(records, check_scalar(chunksize, "chunksize", Integral, min_val=1), to_chunk)


def _check_kept(names: Iterable[Hashable] | None) -> list[Hashable]:
    kept = [] if names is None else [names] if isinstance(names, str) else list(names)
    if taken := [name for name in kept if name in DTYPES]:
        raise ValueError(f"keep_columns cannot hold {taken}: the result has such columns already.")
    return list(dict.fromkeys(kept))


def _chunks(
    records: Iterator[_Record], size: int, to_chunk: Callable[[Iterable[_Record]], pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    start = 0
    while len(frame := to_chunk(islice(records, size))):
        yield frame.set_axis(range(start, start + len(frame)))
        start += len(frame)


def _to_frame_with_kept_columns(
    records: list[_Record], columns: Columns, source: Path | pd.DataFrame
) -> pd.DataFrame:
    frame = to_frame(record.question for record in records)
    for position, name in enumerate(columns.kept):
        column = pd.Series([record.kept_cells[position] for record in records], dtype=object)
        if isinstance(source, pd.DataFrame):
            frame[name] = column.astype(source[columns.layout(tuple(source)).kept[position]].dtype)
        elif all(record.has_types for record in records):
            frame[name] = pd.Series(column.tolist())
        else:
            frame[name] = to_numbers(column)
    return frame


def _read_records(
    source: Path | pd.DataFrame,
    tags_source: Path | pd.DataFrame | None,
    columns: Columns,
    encoding: str | None,
    markup: Markup,
    keep_code: bool,
) -> Iterator[_Record]:
    with ExitStack() as stack:
        tables = tables_in(source, encoding)
        if len(tables) == 1:
            tables = [stack.enter_context(opened_once(tables[0], columns.hold_questions))]
        question_tables, tag_tables, has_tags = survey(tables, columns)
        if tags_source is None and not has_tags and isinstance(source, Path):
            tags_source = tags_file_beside(source)
        if tags_source is not None:
            tag_tables = tables_in(tags_source, encoding)

        tags_of = stack.enter_context(indexed_tags(tag_tables)) if tag_tables else None
        for table in question_tables:
            with blaming(table.name):
                for record in _records_in(table, columns, markup, keep_code):
                    if tags_of is not None:
                        identifier, own_tags = record.question.id, record.question.tags
                        own_tags += [tag for tag in tags_of(identifier) if tag not in own_tags]
                    yield record


def _records_in(
    table: Table, columns: Columns, markup: Markup, keep_code: bool
) -> Iterator[_Record]:
    n_foreign = 0
    with table.open(columns.hold_questions) as (rows, has_types):
        for row in rows:
            layout = columns.layout(tuple(row))
            question = to_question(row, layout, markup, keep_code)
            if question is not None:
                kept_cells = [None if name is None else row[name] for name in layout.kept]
                yield _Record(question, kept_cells, has_types)
            elif row and not layout.is_post:
                n_foreign += 1
    if n_foreign:
        warnings.warn(
            f"{table.name}: skipped {n_foreign} row(s) with neither a title nor a body field.",
            stacklevel=2,
        )
