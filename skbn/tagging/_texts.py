"""Read what users pass as texts, or say what is wrong with it."""

import re
import warnings
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

MAX_TEXT_LENGTH = 2_000_000  # characters; a Stack Overflow post has at most 30,000

_HTML_PARAGRAPH = re.compile(r"\s*<p>.*</p>", re.DOTALL)


def to_texts(X: Any) -> list[str]:
    """Return one string a row, with an empty one for a missing text."""
    if isinstance(X, str | bytes | Mapping | Set) or not isinstance(X, Iterable):
        raise ValueError(
            f"Expected a sequence of texts, got one {type(X).__name__}. For one text, pass [text]."
        )
    shape = getattr(X, "shape", ())
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(
                f"Expected one column of texts, got the shape {shape}. Pick a column, or give "
                "each its own vectorizer with sklearn.compose.ColumnTransformer."
            )
        X = np.asarray(X, dtype=object)[:, 0]
    texts = X.tolist() if hasattr(X, "tolist") else list(X)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            if pd.isna(text) is not True:
                raise ValueError(
                    f"Row {row} is of type {type(text).__name__}, not text. Convert it to str."
                )
            texts[row] = ""
        elif len(text) > MAX_TEXT_LENGTH:
            raise ValueError(
                f"Row {row} has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
                "Split it into several rows."
            )
        elif not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError as error:
                raise ValueError(
                    f"Row {row} holds a lone surrogate at position {error.start}, which is not "
                    "valid text. Read its file again with the right encoding."
                ) from None
    return texts


def warn_if_html(texts: list[str]) -> None:
    n_html = sum(_HTML_PARAGRAPH.match(text) is not None for text in texts)
    if n_html > len(texts) / 2:
        warnings.warn(
            "These texts look like raw HTML, whose tags and code blocks will be tagged as if they "
            "were prose. Convert them with skbn.datasets.to_prose, or use read_questions.",
            stacklevel=2,
        )
