"""Stream the rows of a Stack Exchange dump, which are XML elements such as ``<row Id="1"/>``."""

import re
from collections.abc import Iterator
from typing import IO, Any

from lxml import etree

from skbn.datasets._reading.rows import Row

_CHUNK_LENGTH = 2**18  # characters
_CHARACTER_REFERENCE = re.compile(
    rb"""
    &\# (?! x[9AD]; | (?:9|10|13); )  # tabs and line breaks are too many to look at one by one
    (?: x(?P<hexadecimal>[0-9A-Fa-f]{1,8}) | (?P<decimal>[0-9]{1,8}) ) ;
    """,
    re.VERBOSE,
)
_LONGEST_REFERENCE = len("&#x0000FFFF;")
_CONTROL_CODES = bytes(code for code in range(32) if chr(code) not in "\t\n\r")
_CONTROLS_TO_SPACES = bytes.maketrans(_CONTROL_CODES, b" " * len(_CONTROL_CODES))


class _RowCollector:
    """Receives what lxml's parser finds, so that it builds no tree."""

    def __init__(self) -> None:
        self.rows: list[Row] = []

    def start(self, tag: str, attributes: Row) -> None:
        _namespace, _, name = tag.rpartition("}")
        if name.lower() == "row":
            self.rows.append(attributes)

    def doctype(self, *_: Any) -> None:
        raise ValueError("it has a DOCTYPE, which may declare XML entities. No dump has one")

    def close(self) -> None:
        """The parser calls this at the end."""


def xml_rows(text: IO[str]) -> Iterator[Row]:
    collector = _RowCollector()
    parser = etree.XMLParser(target=collector, encoding="utf-8", huge_tree=True)
    try:
        for chunk in _read_chunks(text):
            parser.feed(_without_forbidden_characters(chunk))
            yield from collector.rows
            collector.rows.clear()
        parser.close()
    except etree.XMLSyntaxError as error:
        raise ValueError(f"its XML is broken or cut short ({error.msg})") from None
    yield from collector.rows


def _read_chunks(text: IO[str]) -> Iterator[str]:
    """Yield the text in chunks, none of which ends inside a reference such as ``&#xE9;``."""
    chunk = text.read(_CHUNK_LENGTH).lstrip()
    while following := text.read(_CHUNK_LENGTH):
        last_reference = chunk.rfind("&", -_LONGEST_REFERENCE)
        end = last_reference if last_reference >= 0 else len(chunk)
        yield chunk[:end]
        chunk = chunk[end:] + following
    yield chunk


def _without_forbidden_characters(chunk: str) -> bytes:
    """Return UTF-8 with a space for each character that XML forbids, since dumps hold some."""
    encoded = chunk.replace("\ufffe", " ").replace("\uffff", " ").encode()
    encoded = _CHARACTER_REFERENCE.sub(_space_if_forbidden, encoded)
    return encoded.translate(_CONTROLS_TO_SPACES)


def _space_if_forbidden(reference: re.Match[bytes]) -> bytes:
    if reference["hexadecimal"]:
        code = int(reference["hexadecimal"], 16)
    else:
        code = int(reference["decimal"])
    is_allowed = (  # by the rule "Char" of XML 1.0
        code in (0x9, 0xA, 0xD)
        or 0x20 <= code <= 0xD7FF
        or 0xE000 <= code <= 0xFFFD
        or 0x10000 <= code <= 0x10FFFF
    )
    return reference[0] if is_allowed else b" "
