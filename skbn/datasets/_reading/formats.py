"""Tell a file's format by its content, and stream its rows."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from skbn.datasets._reading.csv_rows import csv_rows
from skbn.datasets._reading.json_rows import json_rows
from skbn.datasets._reading.rows import PANDAS_ADVICE, IsHeader, OpenTable, Row
from skbn.datasets._reading.xml_rows import xml_rows

_START_OF_ARCHIVE = re.compile(
    rb"""
    7z\xbc\xaf
    | \x1f\x8b          # gzip
    | PK\x03\x04        # zip, and so also .xlsx
    | \xd0\xcf\x11\xe0  # .xls
    | .{257}ustar       # tar
    """,
    re.DOTALL | re.VERBOSE,
)
# An object, or a list of objects. A title such as "[draft]" above a CSV header is neither.
_START_OF_JSON = re.compile(r"\{|\[\s*([{\]]|$)")


@contextmanager
def open_rows(file: IO[bytes], encoding: str | None, is_header: IsHeader) -> Iterator[OpenTable]:
    """Start to read a file of CSV, JSON, XML or Parquet."""
    head = file.read(1024)
    file.seek(0)
    if _START_OF_ARCHIVE.match(head):
        raise ValueError(
            "it is a spreadsheet, or an archive of another kind than its name says (.gz, .bz2, "
            f".xz and .zip are read). Extract it first, or {PANDAS_ADVICE}"
        )
    if head.startswith(b"PAR1"):
        yield OpenTable(_parquet_rows(file), has_types=True)
        return

    encoding = encoding or json.detect_encoding(head)  # UTF-8, or what a byte-order mark says
    start = head.decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
    with io.TextIOWrapper(file, encoding) as text:
        if start.startswith("<"):
            yield OpenTable(xml_rows(text), has_types=False)
        elif _START_OF_JSON.match(start):
            yield OpenTable(json_rows(text, is_header), has_types=True)
        else:
            yield OpenTable(csv_rows(text, is_header), has_types=False)


def _parquet_rows(file: IO[bytes]) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    yield dict.fromkeys(parquet.schema_arrow.names)  # tells the columns even if no row follows
    for batch in parquet.iter_batches(batch_size=1024):
        yield from batch.to_pylist()
