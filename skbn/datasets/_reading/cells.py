"""Read texts, ids, tags and numbers out of cells, however a database or a script wrote them."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

# How R, SQL, Excel and Python write a gap. In lower case, "na", "null" and "nan" are real tags.
GAPS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "\\N", "NaN", "None", "character(0)"}

_SEVERAL_VALUES = list | tuple | set | np.ndarray
_WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:\.0+)?")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")  # not "007"
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")  # "1.200" is 1200 in much of the world
_WRITTEN_LIST = re.compile(r"(?:c\(|[\[{(])(.*)[\]})]", re.DOTALL)  # by R, Python, JSON or SQL
_QUOTED = r"""(?:"([^"]*)"|'([^']*)')"""
_TAG = re.compile(r"""[^\s<>|,;\[\]'"]+""")
_LIST_ITEM = re.compile(rf"{_QUOTED}|({_TAG.pattern})")
_NAME_OF_LABEL = re.compile(rf"""["']name["']: *{_QUOTED}""")
_LABEL = re.compile(rf"""["']name["']: *{_QUOTED}""")
_TAG = re.compile(r"""[^\s<>|,;\[\]'"]+""")
_LABEL = re.compile(r"[^|,;]+")


def to_text(cell: Any) -> str:
    if isinstance(cell, str):
        text = cell
    elif cell is None:
        text = ""
    elif isinstance(cell, bytes):
        text = cell.decode()
    elif isinstance(cell, (dict, _SEVERAL_VALUES)):
        raise ValueError(f"it holds {str(cell)[:40]!r} where one value should be")
    else:
        text = "" if pd.isna(cell) else str(cell)
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # pandas cannot hold half an emoji
    return text.rstrip()  # an indent at the start is Markdown's code block


def to_id(cell: Any) -> int | str | None:
    text = to_text(cell).strip()
    if number := _WHOLE_NUMBER.fullmatch(text):
        return int(number[1])
    return None if text in GAPS else text


def to_flag(cell: Any) -> bool:
    return to_text(cell).strip().lower() in ("true", "t", "yes", "1", "1.0")


def to_id_and_title(post_link: Any) -> tuple[Any, Any]:
    """Unpack Data Explorer's ``Id AS [Post Link]``, which its CSV files hold as JSON."""
    if isinstance(post_link, str) and post_link.lstrip().startswith("{"):
        post_link = json.loads(post_link, strict=False)
    if isinstance(post_link, dict):
        return post_link.get("id"), post_link.get("title")
    return post_link, None


def to_tags(cell: Any, are_labels: bool) -> list[str]:
    """Return a cell's tags in lower case. Spaces separate tags, but not GitHub's labels."""
    if isinstance(cell, _SEVERAL_VALUES):
        names = [to_text(tag.get("name", tag) if isinstance(tag, dict) else tag) for tag in cell]
    elif (text := to_text(cell).strip()) in GAPS:
        names = []
    elif written := _WRITTEN_LIST.fullmatch(text):
        found = _NAME_OF_LABEL.findall(written[1]) or _LIST_ITEM.findall(written[1])
        names = ["".join(groups) for groups in found]
    else:
        names = (_LABEL if are_labels else _TAG).findall(text)
    return [tag for name in names if (tag := name.strip().lower())]


def to_numbers(column: pd.Series) -> pd.Series:
    """Return a column of text as numbers if that is all it holds, and otherwise as it is."""
    texts = column.map(to_text).astype(object).str.strip()
    is_gap = texts.isin(GAPS)
    filled = texts[~is_gap]
    with_point = [text for text in filled if "." in text]
    may_be_thousands = with_point and all(map(_THOUSANDS.fullmatch, with_point))
    if all(map(_NUMBER.fullmatch, filled)) and not may_be_thousands:
        return pd.to_numeric(texts.mask(is_gap))
    return column.mask(texts == "").infer_objects()
