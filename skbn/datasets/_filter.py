"""The paper's filters."""

import re
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skbn.datasets._api_usage import is_api_usage

# As keep_code writes it. A paragraph of prose has a blank line after it, so none can open one.
_FENCED_BLOCK = re.compile(r"^(```++)[^`\n]*+\n(?!\n).*?(?:^\1$|\Z)", re.MULTILINE | re.DOTALL)


def filter_questions(
    questions: pd.DataFrame,
    *,
    tag: str | Iterable[str] | None = None,
    max_words: int | None = None,
    allow_links: bool = True,
    allow_images: bool = True,
    category: Literal["api_usage"] | None = None,
) -> pd.DataFrame:
    """Keep the questions that pass every filter given.

    The paper's choice is ``tag="android", max_words=200, allow_links=False,
    allow_images=False, category="api_usage"``.

    Parameters
    ----------
    questions : DataFrame
        As from :func:`read_questions`.
    tag : str or list of str, default=None
        Keep questions with this tag, or with any of these, in any letter case. A warning names
        each tag that no question has. To demand two tags, filter twice.
    max_words : int, default=None
        Keep questions whose body has fewer words than this, code blocks aside.
    allow_links : bool, default=True
        Whether to keep questions with links.
    allow_images : bool, default=True
        Whether to keep questions with images.
    category : {"api_usage"}, default=None
        Keep questions that ask how to do something, the API-usage category of Beyer et al.
        (ICPC 2018), as judged by a rule on their phrases.

    Returns
    -------
    DataFrame
        The rows that pass, with their index.

    Examples
    --------
    >>> from skbn.datasets import filter_questions, load_toy_questions
    >>> filter_questions(load_toy_questions(), tag="android", category="api_usage")["title"].iloc[0]
    'How do I resize a Bitmap on Android 12?'
    """

    def column(name: str) -> pd.Series:
        if name not in questions:
            raise ValueError(
                f"questions needs a column {name!r}, but has {list(questions)}. Use read_questions."
            )
        return questions[name]

    keep = np.ones(len(questions), bool)
    if tag is not None:
        keep &= _has_any_tag(column("tags"), [tag] if isinstance(tag, str) else list(tag))
    if max_words is not None:
        check_scalar(max_words, "max_words", Integral, min_val=1)
        n_words = [len(_without_blocks(body).split()) for body in column("body")]
        keep &= np.less(n_words, max_words)
    if not allow_links:
        keep &= ~column("has_link").to_numpy(bool)
    if not allow_images:
        keep &= ~column("has_image").to_numpy(bool)
    if category is not None:
        if category != "api_usage":
            raise ValueError(f"category must be 'api_usage' or None, got {category!r}.")
        bodies = map(_without_blocks, column("body")[keep])
        keep[keep] = list(map(is_api_usage, column("title")[keep], bodies))
    return questions[keep]


def _has_any_tag(column: pd.Series, names: list[str]) -> np.ndarray:
    wanted = {check_scalar(name, "tag", str).strip().lower() for name in names}
    if not wanted:
        raise ValueError("tag must name at least one tag. To keep every question, leave it out.")
    if any(isinstance(tags, str) for tags in column):
        raise ValueError("The column 'tags' must hold lists, not strings. Use read_questions.")
    present = {name.lower() for tags in column for name in tags}
    if len(column) and not present:
        raise ValueError("No question has any tag. Give read_questions the tags file as tags=.")

    for name in sorted(wanted - present) if present else ():
        alike = get_close_matches(name, present)
        hint = f" Did you mean one of {alike}?" if alike else ""
        warnings.warn(f"No question has the tag {name!r}.{hint}", stacklevel=3)
    return np.fromiter((not wanted.isdisjoint(map(str.lower, tags)) for tags in column), bool)


def _without_blocks(body: str) -> str:
    return _FENCED_BLOCK.sub("", body) if "```" in body else body
