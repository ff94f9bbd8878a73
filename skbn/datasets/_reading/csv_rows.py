"""Stream the rows of a CSV file, and refuse those that a stray separator or line break broke."""

import importlib.util
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from skbn.datasets._reading.rows import PANDAS_ADVICE, IsHeader, Row

_SEPARATORS = ",;\t|"
_LAST_LINE_FOR_HEADER = 50
_STARTS_OF_OTHER_FORMATS = ("{", "[{", "[\n", "<?xml")

# The csv module refuses long fields, and its limit is global. A private copy has its own.
_spec: Any = importlib.util.find_spec("_csv")
_csv: Any = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_csv)
_csv.field_size_limit(2**26)


def csv_rows(text: IO[str], is_header: IsHeader) -> Iterator[Row]:
    """Yield an empty row, which tells the columns even if no other follows, and then the rest."""
    first_lines = list(islice(text, _LAST_LINE_FOR_HEADER))
    n_above_header, separator = _find_header(first_lines, is_header)
    lines = chain(first_lines[n_above_header:], text)
    reader = _csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    try:
        header: list[str] = next(reader, [])
        names = number_repeats(header)
        yield dict.fromkeys(names, "")
        previous = None
        for cells in reader:
            if _is_blank(cells) or cells == header:  # joined files repeat their header
                continue
            _check_number_of_cells(cells, names, is_header)
            if previous and _is_one_broken_row(previous, cells, len(names)):
                raise _csv.Error("it seems to go on from the line before, which lacks quotes")
            previous = cells
            yield dict(zip(names, cells, strict=False))
    except _csv.Error as error:
        raise ValueError(
            f"its CSV is broken at line {n_above_header + reader.line_num}: {error}. Mend the "
            f"line or, if the file is in another dialect, {PANDAS_ADVICE}"
        ) from None


def number_repeats(names: Iterable[Any]) -> list[Any]:
    """Keep repeated column names apart as pandas does: Id, Id.1, Id.2."""
    n_seen: Counter[Any] = Counter()
    numbered = []
    for name in names:
        while n_earlier := n_seen[name]:  # "Id.1" may be taken too
            n_seen[name] += 1
            name = f"{name}.{n_earlier}"
        n_seen[name] += 1
        numbered.append(name)
    return numbered


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _check_number_of_cells(cells: list[str], names: list[str], is_header: IsHeader) -> None:
    """Allow blank cells past the last column, and a short row that still has the wanted ones."""
    has_too_few = len(cells) < len(names) and not is_header(names[: len(cells)])
    has_too_many = not _is_blank(cells[len(names) :])
    if has_too_few or has_too_many:
        raise _csv.Error(f"{len(cells)} fields stand under {len(names)} column names")


def _is_one_broken_row(first: list[str], second: list[str], n_columns: int) -> bool:
    """Tell a row that a line break cut in two from rows that only omit their last, empty cells."""
    if len(first) >= n_columns and len(second) >= n_columns:
        return False
    if _starts_with_number(first):  # then a new row would too, unless it is special
        has_no_id = second[0] == ""
        is_footer = _is_blank(second[1:])  # such as "Total"
        return not (_starts_with_number(second) or has_no_id or is_footer)
    n_cells_if_joined = len(first) + len(second) - 1  # the break cut one cell in two
    return n_cells_if_joined == n_columns and len(second) < n_columns


def _starts_with_number(cells: list[str]) -> bool:
    return cells[0].strip().isdigit()


def _find_header(lines: list[str], is_header: IsHeader) -> tuple[int, str]:
    """Return the header's place and separator or, for want of one, those of the first line."""
    filled = [(place, line) for place, line in enumerate(lines) if line.strip()]
    for place, line in filled:
        start = line[: _csv.field_size_limit()]
        for separator in _SEPARATORS:
            names = next(_csv.reader([start], delimiter=separator, skipinitialspace=True))
            if is_header(names):
                return place, separator

    for place, line in filled:
        if line.startswith(_STARTS_OF_OTHER_FORMATS):
            raise ValueError(f"other text stands above the data at line {place + 1}. Remove it")
    place, line = filled[0] if filled else (0, "")
    return place, max(_SEPARATORS, key=line.count)
