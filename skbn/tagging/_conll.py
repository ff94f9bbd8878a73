"""Read labelled sentences from a CoNLL file."""

import os
import re
from collections.abc import Iterator
from itertools import dropwhile, groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from skbn.datasets._reading.sources import open_decompressed
from skbn.tagging._classes import class_name
from skbn.tagging._labelled import Entity, to_frame

_LABEL = re.compile(r"O|([BIESLU])[-_](.+)", re.IGNORECASE)
_PHRASE_LABELS = {"B-NP", "I-NP", "B-VP", "I-VP"}  # in CoNLL-2003, the column before the entities
_SAMPLE_LINES = 10_000  # enough to tell which column holds the labels


class Line(NamedTuple):
    number: int
    fields: list[str]


def read_conll(
    path: str | os.PathLike[str], *, label_column: int | None = None, encoding: str = "utf-8-sig"
) -> tuple[list[str], pd.DataFrame]:
    """Read a CoNLL file: a word and its label on each line, and a blank line after each sentence.

    Parameters
    ----------
    path : str or path
        The file, plain or as ``.gz``, ``.bz2`` or ``.xz``. Tabs or spaces separate its columns,
        and the word comes first. Labels are ``O`` and ``B-CLASS`` or ``I-CLASS``, with or without
        ``E-``, ``S-``, ``L-`` and ``U-``. ``-DOCSTART-`` lines, and ``#`` comments above a
        sentence, are skipped.
    label_column : int, default=None
        The column of the labels, counted from 0. Only needed if several columns hold labels.
    encoding : str, default="utf-8-sig"
        The file's encoding.

    Returns
    -------
    texts : list of str
        Each sentence, with a space between its words.
    spans : DataFrame
        For each entity: ``row`` (its text's position), ``start``, ``end`` and ``class``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from skbn.tagging import read_conll
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "mine.conll")
    ...     _ = path.write_text("Open O\\nVisual B-Application\\nStudio I-Application\\n")
    ...     texts, spans = read_conll(path)
    >>> texts
    ['Open Visual Studio']
    >>> spans
       row  start  end        class
    0    0      5   18  APPLICATION
    """
    try:
        with open_decompressed(Path(path).expanduser(), "rt", encoding) as file:
            sentences = list(_sentences(file))
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding} text. Pass its encoding as encoding=."
        ) from error
    if not sentences:
        raise ValueError(f"{path} holds no sentences.")
    if label_column is None:
        label_column = _find_label_column([line for lines in sentences for line in lines])
    texts = [" ".join(line.fields[0] for line in lines) for lines in sentences]
    entities = [
        entity
        for row, lines in enumerate(sentences)
        for entity in _entities(row, lines, label_column)
    ]
    return texts, to_frame(entities)


def _sentences(file: Iterator[str]) -> Iterator[list[Line]]:
    lines = (Line(number, _fields(text)) for number, text in enumerate(file, 1))
    for has_word, group in groupby(lines, key=_has_word):
        if has_word and (sentence := list(dropwhile(_is_comment, group))):
            yield sentence


def _fields(text: str) -> list[str]:
    """Split a line at its tabs, or at its spaces if it has no tab."""
    separator = r" *\t[ \t]*" if "\t" in text else " +"
    return re.split(separator, text.strip(" \t\n"))


def _has_word(line: Line) -> bool:
    return line.fields[0] not in ("", "-DOCSTART-")


def _is_comment(line: Line) -> bool:
    """A word such as ``#include`` has a label after it."""
    return line.fields[0].startswith("#") and not any(map(_LABEL.fullmatch, line.fields[1:]))


def _find_label_column(lines: list[Line]) -> int:
    columns = list(zip_longest(*(line.fields for line in lines[:_SAMPLE_LINES]), fillvalue=""))
    candidates = [number for number in range(1, len(columns)) if _is_mostly_labels(columns[number])]
    if len(candidates) > 1:
        candidates = [number for number in candidates if _PHRASE_LABELS.isdisjoint(columns[number])]
    if len(candidates) > 1:
        raise ValueError(
            f"The columns {candidates}, counted from 0, hold labels. Pick one with label_column=."
        )
    if not candidates:
        raise ValueError(
            "No column holds labels such as O and B-LIBRARY, after a tab or a space. Line "
            f"{lines[0].number} reads {' '.join(lines[0].fields)[:80]!r}."
        )
    return candidates[0]


def _is_mostly_labels(values: tuple[str, ...]) -> bool:
    n_labels = sum(_LABEL.fullmatch(value) is not None for value in values)
    return n_labels >= len(values) / 2


def _entities(row: int, lines: list[Line], label_column: int) -> list[Entity]:
    """Read labels as CoNLL's scorer does: an ``I-`` that continues nothing starts an entity."""
    entities: list[Entity] = []
    start, open_class = 0, None
    for line in lines:
        prefix, name = _read_label(line, label_column)
        end = start + len(line.fields[0])
        if prefix in "IEL" and name == open_class:
            entities[-1] = entities[-1]._replace(end=end)
        elif prefix != "O":
            entities.append(Entity(row, start, end, name))
        open_class = name if prefix in "BI" else None
        start = end + 1
    return entities


def _read_label(line: Line, column: int) -> tuple[str, str]:
    has_column = -len(line.fields) < column < len(line.fields)
    label = _LABEL.fullmatch(line.fields[column]) if has_column else None
    if label is None:
        raise ValueError(
            f"Line {line.number} reads {' '.join(line.fields)[:80]!r}, but column {column} must "
            "hold a label such as O, B-LIBRARY or I-LIBRARY."
        )
    return (label[1] or "O").upper(), class_name(label[2] or "")
