"""Stream the rows of CSV, JSON, XML and Parquet files as dictionaries."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple
from xml.parsers import expat

from skbn.datasets._reading.csv_rows import USE_PANDAS, csv_rows

Row = dict[Any, Any]
IsHeader = Callable[[Iterable[Any]], bool]

FROM_API = "is_answered"  # a field that only the rows of Stack Exchange's API have

_ARCHIVE = re.compile(rb"7z\xbc\xaf|PK\x03\x04|\xd0\xcf\x11\xe0|\x1f\x8b|.{257}ustar", re.DOTALL)
_JSON_START = re.compile(r"\{|\[\s*([{\]]|$)")
_JSON = json.JSONDecoder(strict=False)  # allows control characters in strings
_NOT_SPACE = re.compile(r"\S")

_XML_PIECE = 1 << 18  # characters
_CHARACTER_REFERENCE = re.compile(rb"&#(?!x[AD];)(?:x([0-9A-Fa-f]{1,8})|([0-9]{1,8}));")
_LONGEST_REFERENCE = 12
_CONTROL_CODES = bytes(code for code in range(32) if chr(code) not in "\t\n\r")
_CONTROLS_TO_SPACES = bytes.maketrans(_CONTROL_CODES, b" " * len(_CONTROL_CODES))


class Rows(NamedTuple):
    rows: Iterator[Row]
    has_types: bool  # CSV and XML have none: a number is text there


@contextmanager
def open_rows(file: IO[bytes], encoding: str | None, is_header: IsHeader) -> Iterator[Rows]:
    """Start to read a file, whose content tells its format.

    ``is_header`` recognises the names of the wanted columns, among a CSV file's first lines.
    """
    head = file.read(1024)
    file.seek(0)
    if _ARCHIVE.match(head):
        raise ValueError(
            "it is a spreadsheet, or an archive of another kind than its name says (.gz, .bz2, "
            f".xz and .zip are read). Extract it first, or {USE_PANDAS}"
        )
    if head.startswith(b"PAR1"):
        yield Rows(_parquet_rows(file), has_types=True)
        return

    encoding = encoding or json.detect_encoding(head)
    start = head.decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
    with io.TextIOWrapper(file, encoding) as text:
        if start.startswith("<"):
            yield Rows(_xml_rows(text), has_types=False)
        elif _JSON_START.match(start):
            yield Rows(_json_rows(text, is_header), has_types=True)
        else:
            yield Rows(csv_rows(text, is_header), has_types=False)


def _parquet_rows(file: IO[bytes]) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(file).iter_batches(batch_size=1024):
        yield from batch.to_pylist()


def _xml_rows(text: IO[str]) -> Iterator[Row]:
    def refuse_entities(name: str, *_: Any) -> None:
        raise ValueError(f"it declares the XML entity {name!r}, which no Stack Exchange dump does")

    rows: list[Row] = []
    parser = expat.ParserCreate("utf-8")
    parser.EntityDeclHandler = refuse_entities
    parser.StartElementHandler = lambda tag, row: rows.append(row) if tag.lower() == "row" else None
    try:
        for piece in _xml_pieces(text):
            parser.Parse(piece)
            yield from rows
            rows.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise ValueError(f"its XML is broken or cut short ({error})") from None
    yield from rows


def _xml_pieces(text: IO[str]) -> Iterator[bytes]:
    """Yield the text in UTF-8, with a space for each character that XML forbids and dumps hold."""
    piece = text.read(_XML_PIECE).lstrip()
    while piece:
        following = text.read(_XML_PIECE)
        cut = piece.rfind("&", -_LONGEST_REFERENCE)
        if following and cut >= 0:  # a reference may straddle two pieces
            piece, following = piece[:cut], piece[cut:] + following
        encoded = piece.replace("\ufffe", " ").replace("\uffff", " ").encode()
        yield _CHARACTER_REFERENCE.sub(_space_if_forbidden, encoded).translate(_CONTROLS_TO_SPACES)
        piece = following


def _space_if_forbidden(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    is_allowed = (  # by the production "Char" of XML 1.0
        code in (0x9, 0xA, 0xD)
        or 0x20 <= code <= 0xD7FF
        or 0xE000 <= code <= 0xFFFD
        or 0x10000 <= code <= 0x10FFFF
    )
    return reference[0] if is_allowed else b" "


def _json_rows(text: IO[str], is_header: IsHeader) -> Iterator[Row]:
    for document in _json_documents(text):
        is_object = isinstance(document, dict)
        if is_object and "error_id" in document and not is_header(document):
            raise ValueError(f"it holds an error from the API: {document.get('error_message')}")
        is_reply = is_object and "items" in document and not is_header(document)
        rows = document["items"] if is_reply else [document] if is_object else document
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise ValueError(f"it holds {str(document)[:40]!r} where a JSON object should be")
        yield from ({FROM_API: None, **row} for row in rows) if is_reply else rows


def _json_documents(text: IO[str]) -> Iterator[Any]:
    """Yield each line's document or, if the first line is not a whole one, the file's.

    Documents may also follow one another, as the pages of ``gh api --paginate`` do.
    """
    lines = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
    for count, (number, line) in enumerate(lines):
        try:
            try:
                documents = _decode_all(line.rstrip())
            except json.JSONDecodeError:
                if count:
                    raise
                documents = _decode_all((line + text.read()).rstrip())
        except json.JSONDecodeError as error:
            place = number + error.lineno - 1
            raise ValueError(f"line {place} is not valid JSON ({error.msg})") from None
        yield from documents


def _decode_all(source: str) -> list[Any]:
    documents = []
    position = 0
    while start := _NOT_SPACE.search(source, position):
        document, position = _JSON.raw_decode(source, start.start())
        documents.append(document)
    return documents
