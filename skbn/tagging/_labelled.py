"""Read the spans that users give with their texts, or say what is wrong with them."""

from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from skbn.tagging._blocks import find_blocks
from skbn.tagging._classes import class_name

COLUMNS = ["row", "start", "end", "class"]


class Entity(NamedTuple):
    row: int
    start: int
    end: int
    name: str  # of its class

    @property
    def place(self) -> tuple[int, int, int]:
        return self.row, self.start, self.end


def to_entities(spans: Any, texts: list[str]) -> list[Entity]:
    """Return checked spans in the order of the texts. Only a fenced block may hold others."""
    entities = [_check(span, texts) for span in _rows(spans)]
    entities.sort(key=lambda entity: (entity.row, entity.start, -entity.end))
    blocks = {
        (row, block.start, block.end)
        for row, text in enumerate(texts)
        for block in find_blocks(text)
    }
    still_open: list[Entity] = []
    for entity in entities:
        still_open = [
            outer for outer in still_open if outer.row == entity.row and outer.end > entity.start
        ]
        for outer in still_open:
            is_inside = entity.end <= outer.end and entity.place != outer.place
            if not (is_inside and outer.place in blocks):
                raise ValueError(
                    f"In row {entity.row}, the spans {outer.start}:{outer.end} ({outer.name}) and "
                    f"{entity.start}:{entity.end} ({entity.name}) overlap. Keep one of them."
                )
        still_open.append(entity)
    return entities


def to_frame(entities: list[Entity]) -> pd.DataFrame:
    types = {"row": int, "start": int, "end": int, "class": str}
    return pd.DataFrame(entities, columns=COLUMNS).astype(types)


def _rows(spans: Any) -> list[Any]:
    if not hasattr(spans, "columns"):
        return [
            [span.get(column) for column in COLUMNS] if isinstance(span, dict) else span
            for span in spans
        ]
    if missing := [column for column in COLUMNS if column not in spans.columns]:
        raise ValueError(f"spans must have the columns {COLUMNS}, but lacks {missing}.")
    return list(zip(*(spans[column].to_list() for column in COLUMNS), strict=True))


def _check(span: Any, texts: list[str]) -> Entity:
    if not hasattr(span, "__len__") or len(span) != len(COLUMNS):
        raise ValueError(f"Each span must be (row, start, end, class), but one is {span!r}.")
    *numbers, name = span
    if not all(isinstance(number, Real) and float(number).is_integer() for number in numbers):
        raise ValueError(
            f"A span in row {numbers[0]!r} has the start {numbers[1]!r} and the end "
            f"{numbers[2]!r}, but all three must be whole numbers."
        )
    row, start, end = map(int, numbers)
    if not 0 <= row < len(texts):
        raise ValueError(
            f"A span is in row {row}, but there are {len(texts)} texts. "
            "A row is the position of a text, counted from 0."
        )
    if not 0 <= start < end <= len(texts[row]):
        raise ValueError(
            f"In row {row}, the span {start}:{end} is empty or outside the text, which has "
            f"{len(texts[row])} characters."
        )
    if not isinstance(name, str) or not name.strip():
        raise ValueError(
            f"In row {row}, the span {start}:{end} has the class {name!r}, not a name."
        )
    return Entity(row, start, end, class_name(name.strip()))
