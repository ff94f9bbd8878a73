"""One tidy frame from any file or frame of questions."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, overload

import pandas as pd
from sklearn.utils import check_scalar

from skbn.datasets._prose.convert import Markup, check_markup
from skbn.datasets._reading.cells import mend_text, to_numbers
from skbn.datasets._reading.columns import Columns
from skbn.datasets._reading.questions import DTYPES, Question, to_frame, to_question
from skbn.datasets._reading.sources import (
    Source,
    Table,
    check_source,
    explain_errors,
    parsed_once,
    tables_in,
)
from skbn.datasets._reading.table_roles import Roles, find_roles
from skbn.datasets._reading.tags_table import indexed_tags, tags_file_beside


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
    reader = _Reader(source, tags_source, wanted, markup, keep_code, encoding)
    if chunksize is None:
        return reader.to_frame(list(reader.records()))
    check_scalar(chunksize, "chunksize", Integral, min_val=1)
    return reader.chunks(chunksize)


def _check_kept(names: Iterable[Hashable] | None) -> list[Hashable]:
    if names is None:
        return []
    if isinstance(names, str):
        names = [names]
    kept = list(dict.fromkeys(names))  # each name once
    if taken := [name for name in kept if name in DTYPES]:
        raise ValueError(f"keep_columns cannot hold {taken}: the result has such columns already.")
    return kept


class _Record(NamedTuple):
    question: Question
    kept_cells: list[Any]
    has_types: bool  # whether a number among the kept cells is a number, or still text


@dataclass
class _Reader:
    """The checked arguments of :func:`read_questions`, and its steps."""

    source: Path | pd.DataFrame
    tags_source: Path | pd.DataFrame | None
    columns: Columns
    markup: Markup
    keep_code: bool
    encoding: str | None

    def records(self) -> Iterator[_Record]:
        """Yield the questions of all the source's tables, with the tags of any table of tags."""
        with ExitStack() as stack:
            tables = tables_in(self.source, self.encoding)
            if len(tables) == 1:
                tables = [stack.enter_context(parsed_once(tables[0], self.columns.hold_questions))]
            roles = find_roles(tables, self.columns)
            tag_tables = self._find_tag_tables(roles)
            tags_of = stack.enter_context(indexed_tags(tag_tables)) if tag_tables else None

            for table in roles.question_tables:
                with explain_errors(table.name):
                    for record in self._records_in(table):
                        if tags_of is not None:
                            _add_tags(record.question, tags_of(record.question.id))
                        yield record

    def chunks(self, size: int) -> Iterator[pd.DataFrame]:
        """Yield frames whose index counts on from one to the next."""
        records = self.records()
        n_read = 0
        while some := list(islice(records, size)):
            frame = self.to_frame(some)
            frame.index += n_read
            n_read += len(frame)
            yield frame

    def to_frame(self, records: list[_Record]) -> pd.DataFrame:
        frame = to_frame(record.question for record in records)
        has_types = all(record.has_types for record in records)
        for place, name in enumerate(self.columns.kept):
            cells = [record.kept_cells[place] for record in records]
            if isinstance(self.source, pd.DataFrame):
                own_name = self.columns.layout(tuple(self.source.columns)).kept[place]
                frame[name] = pd.Series(cells, dtype=object).astype(self.source[own_name].dtype)
            elif has_types:
                frame[name] = pd.Series([mend_text(cell) for cell in cells])
            else:
                frame[name] = to_numbers(pd.Series(cells, dtype=object))
        return frame

    def _find_tag_tables(self, roles: Roles) -> list[Table]:
        """Return the tables that the user named, or else the archive's, or else a file nearby."""
        if self.tags_source is not None:
            return tables_in(self.tags_source, self.encoding)
        if roles.has_tags or isinstance(self.source, pd.DataFrame):
            return roles.tag_tables
        file = tags_file_beside(self.source)
        return [] if file is None else tables_in(file, self.encoding)

    def _records_in(self, table: Table) -> Iterator[_Record]:
        n_other_rows = 0
        with table.open(self.columns.hold_questions) as opened:
            for row in opened.rows:
                layout = self.columns.layout(tuple(row))
                question = to_question(row, layout, self.markup, self.keep_code)
                if question is not None:
                    kept_cells = [None if name is None else row[name] for name in layout.kept]
                    yield _Record(question, kept_cells, opened.has_types)
                elif row and not layout.is_post:
                    n_other_rows += 1
        if n_other_rows:
            warnings.warn(
                f"{table.name}: skipped {n_other_rows} row(s) with neither a title nor a body "
                "field.",
                stacklevel=2,
            )


def _add_tags(question: Question, tags: list[str]) -> None:
    own = set(question.tags)
    question.tags.extend(tag for tag in dict.fromkeys(tags) if tag not in own)
