"""Stream the rows of a CSV file, and refuse those that a stray separator or line break broke."""

import importlib.util
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

USE_PANDAS = "read it with pandas, and pass the frame"

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50

# The csv module refuses long fields, and its limit is global. A private copy has its own.
_spec: Any = importlib.util.find_spec("_csv")
_csv: Any = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_csv)
_csv.field_size_limit(1 << 26)


def csv_rows(text: IO[str], is_header: Callable[[list[str]], bool]) -> Iterator[dict[str, str]]:
    """Yield an empty row, which tells the columns even if no other follows, and then the rest."""
    top = list(islice(text, _LINES_ABOVE_HEADER))
    n_skipped, separator = _find_header(top, is_header)
    reader = _csv.reader(
        chain(top[n_skipped:], text), delimiter=separator, strict=True, skipinitialspace=True
    )
    try:
        written: list[str] = next(reader, [])
        header = number_repeats(written)
        yield dict.fromkeys(header, "")
        previous = None
        for cells in reader:
            if not "".join(cells).strip() or cells == written:
                continue
            lacks_a_field = len(cells) < len(header) and not is_header(header[: len(cells)])
            if lacks_a_field or "".join(cells[len(header) :]).strip():
                raise _csv.Error(f"{len(cells)} fields stand under {len(header)} column names")
            if previous and _is_one_broken_row(previous, cells, len(header)):
                raise _csv.Error("it seems to go on from the line before, which lacks quotes")
            previous = cells
            yield dict(zip(header, cells, strict=False))
    except _csv.Error as error:
        raise ValueError(
            f"its CSV is broken at line {n_skipped + reader.line_num}: {error}. Mend the line or, "
            f"if the file is in another dialect, {USE_PANDAS}"
        ) from None


def number_repeats(names: Iterable[Any]) -> list[Any]:
    """Keep repeated column names apart as pandas does: Id, Id.1, Id.2."""
    seen: Counter[Any] = Counter()
    numbered = []
    for name in names:
        numbered.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return numbered


def _is_one_broken_row(first: list[str], second: list[str], n_columns: int) -> bool:
    """Tell a row that a line break cut in two from rows that only omit their last, empty cells."""
    if min(len(first), len(second)) >= n_columns:
        return False
    if first[0].strip().isdigit():  # then each new row starts with a number
        is_total = not "".join(second[1:]).strip()
        return not (second[0].strip().isdigit() or second[0] == "" or is_total)
    return len(first) + len(second) - 1 == n_columns and len(second) < n_columns


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str]:
    """Return the header's line and separator or, for want of one, those of the first line."""
    filled = [(number, line) for number, line in enumerate(lines) if line.strip()]
    for number, line in filled:
        for separator in _SEPARATORS:
            if is_header(next(_csv.reader([line], delimiter=separator, skipinitialspace=True))):
                return number, separator
    for number, line in filled:
        if line.startswith(("{", "[{", "[\n", "<?xml")):
            raise ValueError(f"other text stands above the data at line {number + 1}. Remove it")
    number, line = filled[0] if filled else (0, "")
    return number, max(_SEPARATORS, key=line.count)
