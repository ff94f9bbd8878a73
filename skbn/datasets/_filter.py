"""The paper's filters."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skbn.datasets._api_usage import is_api_usage
from skbn.datasets._prose.code_marks import without_fenced_blocks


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
    if category not in (None, "api_usage"):
        raise ValueError(f"category must be 'api_usage' or None, got {category!r}.")
    if max_words is not None:
        check_scalar(max_words, "max_words", Integral, min_val=1)

    # The quick filters come first, and leave the slow ones fewer rows.
    keep = np.ones(len(questions), bool)
    if tag is not None:
        keep &= _has_any_tag(_column(questions, "tags"), _check_tags(tag))
    if not allow_links:
        keep &= ~_column(questions, "has_link").to_numpy(bool)
    if not allow_images:
        keep &= ~_column(questions, "has_image").to_numpy(bool)
    kept = questions[keep]
    if max_words is not None:
        n_words = np.array([len(body.split()) for body in _bodies_without_code(kept)])
        kept = kept[n_words < max_words]
    if category is not None:
        kept = kept[is_api_usage(_texts(kept, "title"), _bodies_without_code(kept))]
    return kept


def _column(questions: pd.DataFrame, name: str) -> pd.Series:
    if name not in questions:
        raise ValueError(
            f"questions needs a column {name!r}, but has {list(questions)}. Use read_questions."
        )
    return questions[name]


def _texts(questions: pd.DataFrame, name: str) -> list[str]:
    """Return a column of texts. An empty one is a gap once it has been saved as CSV."""
    return _column(questions, name).fillna("").tolist()


def _bodies_without_code(questions: pd.DataFrame) -> list[str]:
    return [without_fenced_blocks(body) for body in _texts(questions, "body")]


def _check_tags(tag: str | Iterable[str]) -> set[str]:
    names = [tag] if isinstance(tag, str) else list(tag)
    if not names:
        raise ValueError("tag must name at least one tag. To keep every question, leave it out.")
    return {check_scalar(name, "tag", str).strip().lower() for name in names}


def _has_any_tag(column: pd.Series, wanted: set[str]) -> np.ndarray:
    if not all(map(pd.api.types.is_list_like, column)):
        raise ValueError("The column 'tags' must hold lists. Use read_questions.")
    tags_of_questions = [{name.lower() for name in tags} for tags in column]
    if tags_of_questions:
        _check_present(wanted, present=set().union(*tags_of_questions))
    return np.array([not wanted.isdisjoint(tags) for tags in tags_of_questions], bool)


def _check_present(wanted: set[str], present: set[str]) -> None:
    if not present:
        raise ValueError("No question has any tag. Give read_questions the tags file as tags=.")
    for name in sorted(wanted - present):
        alike = get_close_matches(name, present)
        hint = f" Did you mean one of {alike}?" if alike else ""
        warnings.warn(f"No question has the tag {name!r}.{hint}", stacklevel=4)
