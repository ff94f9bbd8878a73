"""Turn a row into a question, and questions into the tidy frame."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from skbn.datasets._prose.convert import Markup, read_post
from skbn.datasets._prose.detect import detect_markup
from skbn.datasets._prose.post import Post, squeeze_spaces
from skbn.datasets._reading.cells import GAPS, to_flag, to_id, to_id_and_title, to_tags, to_text
from skbn.datasets._reading.columns import FLAGS, Layout
from skbn.datasets._reading.formats import Row

DTYPES = {"id": object, "title": str, "body": str, "tags": object, **dict.fromkeys(FLAGS, bool)}

_QUESTION_TYPES = (None, 1, "question", "questions", "q")
# Stack Exchange numbers its other posts from 2: answers, tag wikis, nominations and so on.
_OTHER_TYPE = re.compile(r"[2-9]|[12][0-9]|a|answers?|.*wiki.*|moderator ?nomination")
_LIKE_AN_ID = re.compile(r"\S*\d\S*")


class Question(NamedTuple):
    id: int | str | None
    title: str
    body: str
    tags: list[str]
    has_link: bool
    has_image: bool
    has_code: bool


def to_question(row: Row, layout: Layout, markup: Markup, keep_code: bool) -> Question | None:
    """Return a row's question, or None if the row is empty or another kind of post."""
    if "type" in layout.fields and not _is_question_type(to_text(row[layout.fields["type"]])):
        return None
    cells = {field: row[name] for field, name in layout.fields.items()}

    linked_id, linked_title = to_id_and_title(cells.get("link"))
    identifier = to_id(cells.get("id", linked_id))
    title = to_text(cells.get("title", linked_title))
    title = squeeze_spaces(html.unescape(title) if layout.is_escaped else title)
    if "parent" in cells and title in GAPS and to_id(cells["parent"]) not in (None, 0):
        return None  # an answer

    post = _to_post(cells, layout, markup, keep_code)
    tags = tags_in(row, layout)
    if not (title or any(post) or tags or _LIKE_AN_ID.fullmatch(str(identifier))):
        return None  # an empty row, or one that only says "Total"
    return Question(identifier, title, post.prose, tags, *post[1:])


def tags_in(row: Row, layout: Layout) -> list[str]:
    return [tag for name in layout.tags for tag in to_tags(row[name], layout.tags_are_labels)]


def to_frame(questions: Iterable[Question]) -> pd.DataFrame:
    frame = pd.DataFrame(list(questions), columns=list(DTYPES), dtype=object).astype(DTYPES)
    if not any(isinstance(identifier, str) for identifier in frame["id"]):
        frame["id"] = frame["id"].astype("Int64")
    return frame


@lru_cache(maxsize=64)
def _is_question_type(written: str) -> bool:
    kind = to_id(written)
    if isinstance(kind, str):
        kind = kind.lower()
    if kind in _QUESTION_TYPES:
        return True
    if _OTHER_TYPE.fullmatch(str(kind)):
        return False
    raise ValueError(
        f"its post type {written[:40]!r} is neither a question's nor an answer's. "
        'To read every row, pass columns={"type": None}'
    )


def _to_post(cells: dict[str, Any], layout: Layout, markup: Markup, keep_code: bool) -> Post:
    body = to_text(cells.get("body"))
    if layout.is_saved:
        return _saved_post(body, [to_flag(cells[flag]) for flag in FLAGS], markup, keep_code)
    if body or "markdown" not in cells:
        return read_post(body, markup, keep_code, is_markdown=layout.is_github)
    body = to_text(cells["markdown"])
    body = html.unescape(body) if layout.is_escaped else body
    return read_post(body, markup, keep_code, is_markdown=True)


def _saved_post(body: str, flags: list[bool], markup: Markup, keep_code: bool) -> Post:
    """Read a row of a frame of ours, whose body is prose already unless it plainly is HTML."""
    if markup == "text" or (markup == "auto" and detect_markup(body) != "html"):
        return Post(body, *flags)
    prose, *found = read_post(body, markup, keep_code)
    return Post(prose, *(bool(seen or said) for seen, said in zip(found, flags, strict=True)))
