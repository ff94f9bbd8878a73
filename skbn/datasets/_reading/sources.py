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
from skbn.datasets._reading.formats import IsHeader, Row, Rows, open_rows

Source = str | os.PathLike[str] | pd.DataFrame

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class Table(NamedTuple):
    name: str
    open: Callable[[IsHeader], AbstractContextManager[Rows]]


def check_source(source: Any) -> Path | pd.DataFrame:
    """Return the path of a file that exists, or a pandas frame."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        path.stat()
        return path
    frame = source.to_pandas() if hasattr(source, "to_pandas") else source  # polars and Arrow
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"Expected a path or a data frame, got {type(source).__name__}.")
    new_levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(new_levels) if new_levels else frame
    return frame.set_axis(number_repeats(frame.columns), axis="columns")


def tables_in(source: Path | pd.DataFrame, encoding: str | None) -> list[Table]:
    if isinstance(source, pd.DataFrame):
        return [Table("the frame", partial(_open_frame, source))]
    if source.suffix.lower() != ".zip":
        return [Table(str(source), partial(_open_file, source, encoding))]

    with blaming(str(source)), ZipFile(source) as archive:
        members = [member for member in archive.infolist() if not _is_clutter(member.filename)]
        if not members:
            raise ValueError("the archive holds no files")
    return [
        Table(f"{source}/{member.filename}", partial(_open_member, source, member, encoding))
        for member in members
    ]


@contextmanager
def opened_once(table: Table, is_header: IsHeader) -> Iterator[Table]:
    """Let a table be read twice, but parsed once. What the first reading sees stays in memory."""
    with ExitStack() as stack:
        with blaming(table.name):
            rows, has_types = stack.enter_context(table.open(is_header))
        readings = list(tee(rows))
        yield Table(table.name, lambda _: nullcontext(Rows(readings.pop(), has_types)))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn each failure to read into a ValueError that names the table."""
    try:
        yield
    except (EOFError, OSError, BadZipFile, lzma.LZMAError, zlib.error) as error:
        # The system's own errors pass, but for the seek that a damaged archive sends astray.
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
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


def _is_clutter(member: str) -> bool:
    """Return whether a member is a folder, or one of the hidden files that macOS adds."""
    name = PurePosixPath(member).name
    return member.endswith("/") or name == ".DS_Store" or name.startswith("._")


def open_decompressed(path: Path, mode: str, encoding: str | None = None) -> Any:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode, encoding=encoding)


@contextmanager
def _open_file(path: Path, encoding: str | None, is_header: IsHeader) -> Iterator[Rows]:
    with open_decompressed(path, "rb") as file, open_rows(file, encoding, is_header) as rows:
        yield rows


@contextmanager
def _open_member(
    path: Path, member: ZipInfo, encoding: str | None, is_header: IsHeader
) -> Iterator[Rows]:
    with (
        ZipFile(path) as archive,
        archive.open(member) as file,
        open_rows(file, encoding, is_header) as rows,
    ):
        yield rows


@contextmanager
def _open_frame(frame: pd.DataFrame, _is_header: IsHeader) -> Iterator[Rows]:
    def rows() -> Iterator[Row]:
        names = list(frame)
        yield dict.fromkeys(names)  # tells the columns even if no row follows
        for cells in frame.itertuples(index=False, name=None):
            yield dict(zip(names, cells, strict=True))

    yield Rows(rows(), has_types=True)
