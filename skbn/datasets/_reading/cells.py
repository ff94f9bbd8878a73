"""Read texts, ids, tags and numbers out of cells, however a database or a script wrote them."""

import html
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

# How R, SQL, Excel and Python write a gap. In lower case, "na", "null" and "nan" are real tags.
GAPS = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "\\N", "NaN", "None", "character(0)"}

_COLLECTIONS = (list, tuple, set, np.ndarray)
_WHOLE_NUMBER = re.compile(r"(?P<digits>\d{1,18})(?:\.0+)?")  # that fits 64 bits
_PLAIN_NUMBER = re.compile(
    r"""
    -? (?: 0 | [1-9][0-9]{0,14} )  # not a code such as "007", nor more digits than a float holds
    (?: \.[0-9]+ )?
    (?: [eE][-+]?[0-9]+ )?
    """,
    re.VERBOSE,
)
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")  # "1.200" is 1200 in much of the world

_TAG = re.compile(r"""[^\s<>|,;\[\]'"]+""")
_LABEL = re.compile(r"[^|,;]+")
# As R writes c("a", "b"), Python ['a', 'b'] or ('a', 'b'), and PostgreSQL {a,b}
_WRITTEN_LIST = re.compile(r"(?:c\(|[\[{(])(?P<items>.*)[\]})]", re.DOTALL)
_WRITTEN_ARRAY = re.compile(r"array\((?P<list>\[.*\])(?:,\s*dtype=\S+)?\)", re.DOTALL)  # NumPy's
_QUOTED = r"""(?:"([^"]*)"|'([^']*)')"""
_LIST_ITEM = re.compile(rf"{_QUOTED}|({_TAG.pattern})")
_NAME_OF_LABEL = re.compile(rf"""["']name["']: *{_QUOTED}""")  # in one of GitHub's label objects


def to_text(cell: Any) -> str:
    if isinstance(cell, str):
        text = cell
    elif cell is None:
        text = ""
    elif isinstance(cell, bytes):
        text = cell.decode()
    elif isinstance(cell, (dict, *_COLLECTIONS)):
        raise ValueError(f"it holds {str(cell)[:40]!r} where one value should be")
    else:
        text = "" if pd.isna(cell) else str(cell)
    return mend_text(text).rstrip()  # an indent at the start is Markdown's code block


def mend_text(cell: Any) -> Any:
    """Put "?" for half an emoji, which JSON can hold and pandas cannot. Other cells stay."""
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode(errors="replace").decode()
    return cell


def to_id(cell: Any) -> int | str | None:
    text = to_text(cell).strip()
    if number := _WHOLE_NUMBER.fullmatch(text):
        return int(number["digits"])
    return None if text in GAPS else text


def to_flag(cell: Any) -> bool:
    return to_text(cell).strip().lower() in ("true", "t", "yes", "1", "1.0")


def to_id_and_title(post_link: Any) -> tuple[Any, Any]:
    """Unpack Data Explorer's ``Id AS [Post Link]``, which its CSV files hold as JSON."""
    if isinstance(post_link, str) and post_link.lstrip().startswith("{"):
        try:
            post_link = json.loads(post_link, strict=False)
        except json.JSONDecodeError:
            raise ValueError(f"its Post Link {post_link[:40]!r} is not valid JSON") from None
    if isinstance(post_link, dict):
        return post_link.get("id"), post_link.get("title")
    return post_link, None


def to_tags(cell: Any, are_labels: bool) -> list[str]:
    """Return a cell's tags in lower case. Spaces separate tags, but not GitHub's labels."""
    if isinstance(cell, _COLLECTIONS):
        names = [_name_of(item) for item in cell]
    else:
        names = _split_tags(to_text(cell).strip(), are_labels)
    return [name.strip().lower() for name in names if name.strip()]


def to_numbers(column: pd.Series) -> pd.Series:
    """Return a column of text as numbers if that is all it holds, and otherwise as it is."""
    texts = column.map(to_text).astype(object).str.strip()
    is_gap = texts.isin(GAPS)
    if _are_plain_numbers(texts[~is_gap].tolist()):
        return pd.to_numeric(texts.mask(is_gap))
    return column.mask(texts == "").infer_objects()


def _name_of(item: Any) -> str:
    """Return a tag from a list, where GitHub has an object with a name."""
    if isinstance(item, dict) and "name" in item:
        item = item["name"]
    return to_text(item)


def _split_tags(text: str, are_labels: bool) -> list[str]:
    if text in GAPS:
        return []
    if text.startswith("&lt;"):  # cut out of a dump's XML as it stood
        text = html.unescape(text)
    if array := _WRITTEN_ARRAY.fullmatch(text):
        text = array["list"]
    written = _WRITTEN_LIST.fullmatch(text)
    if written is None:
        return _LABEL.findall(text) if are_labels else _TAG.findall(text)
    if text.startswith("[") and "\\" in text:  # JSON may spell a letter as "\u00e9"
        with suppress(json.JSONDecodeError):
            return [_name_of(item) for item in json.loads(text)]
    found = _NAME_OF_LABEL.findall(written["items"]) or _LIST_ITEM.findall(written["items"])
    return ["".join(groups) for groups in found]  # all groups but one are empty


def _are_plain_numbers(texts: list[str]) -> bool:
    with_point = [text for text in texts if "." in text]
    if with_point and all(_LIKE_THOUSANDS.fullmatch(text) for text in with_point):
        return False
    return all(_PLAIN_NUMBER.fullmatch(text) for text in texts)
