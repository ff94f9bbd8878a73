"""Open a frame, a file or the members of a zip archive as tables of rows."""

import bz2
import errno
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from itertools import tee
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

import pandas as pd

from skbn.datasets._reading.csv_rows import number_repeats
from skbn.datasets._reading.formats import open_rows
from skbn.datasets._reading.rows import IsHeader, OpenTable, Row

Source = str | os.PathLike[str] | pd.DataFrame

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class Table(NamedTuple):
    name: str  # for messages
    open: Callable[[IsHeader], AbstractContextManager[OpenTable]]


def check_source(source: Any) -> Path | pd.DataFrame:
    """Return the path of a file that exists, or a pandas frame."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        path.stat()  # raises FileNotFoundError now, not at the first chunk
        return path
    frame = source.to_pandas() if hasattr(source, "to_pandas") else source  # polars and Arrow
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"Expected a path or a data frame, got {type(source).__name__}.")
    # A named index, which often holds the ids, counts as a column.
    index_names = [name for name in frame.index.names if name is not None and name not in frame]
    if index_names:
        frame = frame.reset_index(index_names)
    return frame.set_axis(number_repeats(frame.columns), axis="columns")


def tables_in(source: Path | pd.DataFrame, encoding: str | None) -> list[Table]:
    """Return a table for each member of a zip archive, and one for any other source."""
    if isinstance(source, pd.DataFrame):
        return [Table("the frame", partial(_open_frame, source))]
    if source.suffix.lower() != ".zip":
        return [Table(str(source), partial(_open_file, source, encoding))]

    with explain_errors(str(source)), ZipFile(source) as archive:
        members = [member for member in archive.infolist() if not _is_clutter(member.filename)]
        if not members:
            raise ValueError("the archive holds no files")
    return [
        Table(f"{source}/{member.filename}", partial(_open_member, source, member, encoding))
        for member in members
    ]


@contextmanager
def parsed_once(table: Table, is_header: IsHeader) -> Iterator[Table]:
    """Return a table that can be opened twice: to look at its first rows, and to read them all.

    The rows that were looked at stay in memory. That spares a large JSON document a second parse.
    """
    with ExitStack() as stack:
        with explain_errors(table.name):
            opened = stack.enter_context(table.open(is_header))
        unread_copies = list(tee(opened.rows))

        def open_next_copy(_: IsHeader) -> AbstractContextManager[OpenTable]:
            return nullcontext(opened._replace(rows=unread_copies.pop()))

        yield Table(table.name, open_next_copy)


@contextmanager
def explain_errors(name: str) -> Iterator[None]:
    """Turn each failure to read into a ValueError that names the table."""
    try:
        yield
    except (EOFError, OSError, BadZipFile, lzma.LZMAError, zlib.error) as error:
        if _is_system_error(error):
            raise
        raise ValueError(f"Cannot read {name}: it is damaged or cut short ({error}).") from None
    except UnicodeDecodeError as error:
        raise ValueError(
            f"Cannot read {name}: it is not {error.encoding} text ({error.reason}). Name its "
            'encoding: Kaggle\'s StackSample needs encoding="latin-1", and Excel on Windows '
            'writes encoding="cp1252".'
        ) from None
    except (ValueError, RuntimeError) as error:  # the latter: a password, or too deep a nesting
        raise ValueError(f"Cannot read {name}: {error}.") from None


def open_decompressed(path: Path, mode: str, encoding: str | None = None) -> Any:
    opener = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, mode, encoding=encoding)


def _is_system_error(error: Exception) -> bool:
    """Return whether the cause, such as a missing permission, lies outside the file's content."""
    code = getattr(error, "errno", None)
    is_seek_astray = code == errno.EINVAL  # to where a damaged archive says that a member lies
    return code is not None and not is_seek_astray


def _is_clutter(member: str) -> bool:
    """Return whether a member is a folder, or one of the hidden files that macOS adds."""
    name = PurePosixPath(member).name
    return member.endswith("/") or name == ".DS_Store" or name.startswith("._")


@contextmanager
def _open_file(path: Path, encoding: str | None, is_header: IsHeader) -> Iterator[OpenTable]:
    with open_decompressed(path, "rb") as file, open_rows(file, encoding, is_header) as opened:
        yield opened


@contextmanager
def _open_member(
    path: Path, member: ZipInfo, encoding: str | None, is_header: IsHeader
) -> Iterator[OpenTable]:
    with (
        ZipFile(path) as archive,
        archive.open(member) as file,
        open_rows(file, encoding, is_header) as opened,
    ):
        yield opened


@contextmanager
def _open_frame(frame: pd.DataFrame, _is_header: IsHeader) -> Iterator[OpenTable]:
    yield OpenTable(_frame_rows(frame), has_types=True)


def _frame_rows(frame: pd.DataFrame) -> Iterator[Row]:
    names = list(frame)
    yield dict.fromkeys(names)  # tells the columns even if no row follows
    for cells in frame.itertuples(index=False, name=None):
        yield dict(zip(names, cells, strict=True))
