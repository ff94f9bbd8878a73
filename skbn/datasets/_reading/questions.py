"""Turn a row into a question, and questions into the tidy frame."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from skbn.datasets._prose.convert import Markup, read_post
from skbn.datasets._prose.detect import is_html
from skbn.datasets._prose.post import Post, squeeze_spaces
from skbn.datasets._reading.cells import GAPS, to_flag, to_id, to_id_and_title, to_tags, to_text
from skbn.datasets._reading.columns import FLAGS, Layout
from skbn.datasets._reading.rows import Row

DTYPES = {"id": object, "title": str, "body": str, "tags": object, **dict.fromkeys(FLAGS, bool)}

_QUESTION_TYPE = re.compile(r"1|q|questions?")
# Stack Exchange numbers its other posts from 2: answers, tag wikis, nominations and so on.
_OTHER_TYPE = re.compile(r"[2-9]|[12][0-9]|a|answers?|.*wiki.*|moderator ?nomination")
_DIGIT = re.compile(r"\d")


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
    cells = {field: row[name] for field, name in layout.fields.items()}
    if "type" in cells and not _is_question_type(to_text(cells["type"])):
        return None

    linked_id, linked_title = to_id_and_title(cells.get("post_link"))
    identifier = to_id(cells.get("id", linked_id))
    title = squeeze_spaces(_unescaped_text(cells.get("title", linked_title), layout))
    is_answer = title in GAPS and to_id(cells.get("parent")) not in (None, 0)
    if is_answer:
        return None

    post = _to_post(cells, layout, markup, keep_code)
    tags = tags_in(row, layout)
    if not (title or any(post) or tags or _is_like_an_id(identifier)):
        return None
    return Question(
        identifier, title, post.prose, tags, post.has_link, post.has_image, post.has_code
    )


def tags_in(row: Row, layout: Layout) -> list[str]:
    return [tag for name in layout.tags for tag in to_tags(row[name], layout.tags_are_labels)]


def to_frame(questions: Iterable[Question]) -> pd.DataFrame:
    frame = pd.DataFrame(list(questions), columns=list(DTYPES), dtype=object).astype(DTYPES)
    if not any(isinstance(identifier, str) for identifier in frame["id"]):
        frame["id"] = frame["id"].astype("Int64")
    return frame


@lru_cache(maxsize=64)
def _is_question_type(written: str) -> bool:
    post_type = to_id(written)  # so that "1.0" is 1, and "NULL" is None
    if post_type is None or _QUESTION_TYPE.fullmatch(str(post_type).lower()):
        return True
    if _OTHER_TYPE.fullmatch(str(post_type).lower()):
        return False
    raise ValueError(
        f"its post type {written[:40]!r} is neither a question's nor an answer's. "
        'To read every row, pass columns={"type": None}'
    )


def _is_like_an_id(identifier: int | str | None) -> bool:
    """Tell an id from a footer in the same column, such as "Total" or "3 rows"."""
    words = str(identifier).split()
    return len(words) == 1 and bool(_DIGIT.search(words[0]))


def _unescaped_text(cell: Any, layout: Layout) -> str:
    text = to_text(cell)
    return html.unescape(text) if layout.is_escaped else text


def _to_post(cells: dict[str, Any], layout: Layout, markup: Markup, keep_code: bool) -> Post:
    body = to_text(cells.get("body"))
    if layout.is_saved:
        saved = Post(body, *(to_flag(cells[flag]) for flag in FLAGS))
        return _read_saved_post(saved, markup, keep_code)
    if not body and "markdown" in cells:
        body = _unescaped_text(cells["markdown"], layout)
        return read_post(body, markup, keep_code, is_markdown=True)
    return read_post(body, markup, keep_code, is_markdown=layout.is_github)


def _read_saved_post(saved: Post, markup: Markup, keep_code: bool) -> Post:
    """Read a row of a frame of ours, whose body is prose already unless it clearly is HTML."""
    if markup == "text" or (markup == "auto" and not is_html(saved.prose)):
        return saved
    post = read_post(saved.prose, markup, keep_code)
    return Post(
        post.prose,
        has_link=post.has_link or saved.has_link,
        has_image=post.has_image or saved.has_image,
        has_code=post.has_code or saved.has_code,
    )
