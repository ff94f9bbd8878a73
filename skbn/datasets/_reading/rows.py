"""What the readers of all the formats share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

Row = dict[Any, Any]  # the cells, by the names of their columns
IsHeader = Callable[[Iterable[Any]], bool]  # whether some names are those of the wanted columns

API_ONLY_COLUMN = "is_answered"  # by which a row is known to come from Stack Exchange's API
PANDAS_ADVICE = "read it with pandas, and pass the frame"


class OpenTable(NamedTuple):
    rows: Iterator[Row]
    has_types: bool  # CSV and XML have none: a number is text there
