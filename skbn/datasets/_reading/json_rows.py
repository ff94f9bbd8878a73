"""Stream the rows of JSON Lines, of a JSON list, or of the replies of an API."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from skbn.datasets._reading.rows import API_ONLY_COLUMN, IsHeader, Row

_DECODER = json.JSONDecoder(strict=False)  # allows control characters in strings
_NOT_SPACE = re.compile(r"\S")


def json_rows(text: IO[str], is_header: IsHeader) -> Iterator[Row]:
    for document in _read_documents(text):
        if not isinstance(document, dict):
            yield from _check_objects(document)
        elif "error_id" in document and not is_header(document):
            raise ValueError(f"it holds an error from the API: {document.get('error_message')}")
        elif "items" in document and not is_header(document):  # a reply of the API
            for row in _check_objects(document["items"]):
                yield {API_ONLY_COLUMN: None, **row}
        else:
            yield document


def _check_objects(value: Any) -> list[Row]:
    rows = value if isinstance(value, list) else [value]
    for row in rows:
        if not isinstance(row, dict):
            raise ValueError(f"it holds {str(row)[:40]!r} where a JSON object should be")
    return rows


def _read_documents(text: IO[str]) -> Iterator[Any]:
    """Yield each line's document or, if the first line is not a whole one, the file's."""
    is_first = True
    for line_number, line in enumerate(text, start=1):
        if line.isspace():
            continue
        try:
            documents = _decode_start(line, text) if is_first else _decode_all(line)
        except json.JSONDecodeError as error:
            wrong_line = line_number + error.lineno - 1
            raise ValueError(f"line {wrong_line} is not valid JSON ({error.msg})") from None
        yield from documents
        is_first = False


def _decode_start(first_line: str, rest: IO[str]) -> list[Any]:
    try:
        return _decode_all(first_line)
    except json.JSONDecodeError:
        return _decode_all(first_line + rest.read())


def _decode_all(source: str) -> list[Any]:
    """Decode documents that follow one another, as the pages of ``gh api --paginate`` do."""
    source = source.rstrip()  # or an error at the end would be blamed on the next line
    documents = []
    position = 0
    while start := _NOT_SPACE.search(source, position):
        document, position = _DECODER.raw_decode(source, start.start())
        documents.append(document)
    return documents
