"""The paper's filters."""

from numbers import Integral
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skbn.datasets._api_usage import is_api_usage


def filter_questions(
    questions: pd.DataFrame,
    *,
    tag: str | None = None,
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
    tag : str, default=None
        Keep questions with this tag, in any letter case.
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
        wanted = check_scalar(tag, "tag", str).strip().lower()
        if any(isinstance(tags, str) for tags in column("tags")):
            raise ValueError("The column 'tags' must hold lists, not strings. Use read_questions.")
        if len(questions) and not any(map(len, column("tags"))):
            raise ValueError("No question has any tag. Give read_questions the tags file as tags=.")
        keep &= np.fromiter((wanted in map(str.lower, tags) for tags in column("tags")), bool)
    if max_words is not None:
        check_scalar(max_words, "max_words", Integral, min_val=1)
        keep &= np.fromiter((len(body.split()) < max_words for body in column("body")), bool)
    if not allow_links:
        keep &= ~column("has_link").to_numpy(bool)
    if not allow_images:
        keep &= ~column("has_image").to_numpy(bool)
    if category is not None:
        if category != "api_usage":
            raise ValueError(f"category must be 'api_usage' or None, got {category!r}.")
        keep[keep] = list(map(is_api_usage, column("title")[keep], column("body")[keep]))
    return questions[keep]
