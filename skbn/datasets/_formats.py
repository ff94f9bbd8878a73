"""Stream the rows of CSV, JSON, XML and Parquet files as dictionaries."""

import importlib.util
import io
import json
import re
from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

from fsspec.implementations.local import LocalFileSystem

Row = dict[str, Any]
IsHeader = Callable[[list[str]], bool]

FROM_API = "is_answered"  # a field that only the API's rows have
_JSON_START = re.compile(r"\{|\[\s*([{\]]|$)")
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_ARCHIVES = {
    b"7z\xbc\xaf": "a 7-Zip archive. Extract it first",
    b"PK\x03\x04": "a spreadsheet, or a zip archive not named .zip. Save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel file. Save it as CSV",
    b"\x1f\x8b": "compressed, but its name does not end in .gz. Rename it",
}

# The csv module refuses long fields, and its limit is global. A private copy has its own.
_spec: Any = importlib.util.find_spec("_csv")
_csv: Any = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_csv)
_csv.field_size_limit(1 << 26)


def read_rows(path: Path, encoding: str | None, is_header: IsHeader) -> Generator[Row, None, None]:
    """Yield the rows of a file, whose content tells its format and whose name its compression.

    ``is_header`` recognises the line of a CSV file that names the columns.
    """
    with LocalFileSystem().open(str(path), "rb", compression="infer") as file:
        head = file.read(1024)
        file.seek(0)
        for signature, problem in _ARCHIVES.items():
            if head.startswith(signature):
                raise ValueError(f"it is {problem}")
        if head.startswith(b"PAR1"):
            yield from _parquet_rows(file)
            return
        encoding = encoding or json.detect_encoding(head)
        start = head.decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
        text = io.TextIOWrapper(file, encoding)
        try:
            if start.startswith("<"):
                yield from _xml_rows(text)
            elif _JSON_START.match(start):
                yield from _json_rows(text)
            else:
                yield from _csv_rows(text, is_header)
        except UnicodeError as error:
            raise ValueError(
                f"it is not {encoding} text ({error}). Name its encoding: Kaggle's StackSample "
                'needs encoding="latin-1", and Excel on Windows writes encoding="cp1252"'
            ) from None


def _parquet_rows(file: IO[bytes]) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(file).iter_batches(batch_size=1024):
        yield from batch.to_pylist()


def _xml_rows(text: IO[str]) -> Iterator[Row]:
    def refuse_entities(name: str, *_: Any) -> None:
        raise ValueError(f"it declares the XML entity {name!r}, which no Stack Exchange dump does")

    rows: list[Row] = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entities
    parser.StartElementHandler = lambda tag, row: rows.append(row) if tag.lower() == "row" else None
    try:
        piece = text.read(1 << 18).lstrip()
        while piece:
            parser.Parse(piece)
            yield from rows
            rows.clear()
            piece = text.read(1 << 18)
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise ValueError(f"its XML is broken or cut short ({error})") from None
    yield from rows


def _json_rows(text: IO[str]) -> Iterator[Row]:
    for document in _json_documents(text):
        if isinstance(document, dict) and "error_id" in document:
            raise ValueError(f"it holds an error from the API: {document.get('error_message')}")
        rows = document.get("items", [document]) if isinstance(document, dict) else document
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise ValueError(f"it holds {str(document)[:40]!r} where a JSON object should be")
        in_reply = isinstance(document, dict) and "items" in document
        yield from ({**row, FROM_API: None} for row in rows) if in_reply else rows


def _json_documents(text: IO[str]) -> Iterator[Any]:
    """Yield each line's document or, if the first line is not a whole one, the file's."""
    lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
    for count, (number, line) in enumerate(lines):
        try:
            try:
                yield json.loads(line)
            except json.JSONDecodeError:
                if count:
                    raise
                yield json.loads(line + text.read())
        except json.JSONDecodeError as error:
            place = number + (0 if count else error.lineno - 1)
            raise ValueError(f"line {place} is not valid JSON ({error.msg})") from None


def _csv_rows(text: IO[str], is_header: IsHeader) -> Iterator[Row]:
    top = list(islice(text, _LINES_ABOVE_HEADER))
    skipped, separator = _find_header(top, is_header)
    reader = _csv.reader(
        chain(top[skipped:], text), delimiter=separator, strict=True, skipinitialspace=True
    )
    try:
        written: list[str] = next(reader, [])
        # Trailing spaces keep repeated names apart.
        header = [name + " " * written[:i].count(name) for i, name in enumerate(written)]
        yield dict.fromkeys(header, "")  # tells the columns even if no row follows
        for cells in reader:
            if not "".join(cells).strip() or cells == written:
                continue
            cut_short = len(cells) < len(header) and not is_header(header[: len(cells)])
            if cut_short or "".join(cells[len(header) :]).strip():
                raise _csv.Error(f"{len(cells)} fields stand under {len(header)} column names")
            yield dict(zip(header, cells, strict=False))
    except _csv.Error as error:
        raise ValueError(
            f"its CSV is broken at line {skipped + reader.line_num}: {error}"
        ) from None


def _find_header(lines: list[str], is_header: IsHeader) -> tuple[int, str]:
    """Return the header's line and separator or, for want of one, the first line with the most."""
    splits = {
        (number, separator): next(_csv.reader([line], delimiter=separator, skipinitialspace=True))
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
        if line.strip(_SEPARATORS + " \n")
    }
    for place, cells in splits.items():
        if is_header(cells):
            return place
    for number, line in enumerate(lines):
        if _JSON_START.match(line) or line.startswith("<?xml"):
            raise ValueError(f"other text stands above the data at line {number + 1}. Remove it")
    return min(splits, key=lambda place: (place[0], -len(splits[place])), default=(0, ","))
