"""The data that ships with the package."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from skbn.datasets._reading.read import read_questions

DATA = Path(__file__).with_name("data")


def load_question_entities(
    subset: Literal["all", "short_android", "paper"] = "all",
    *,
    tag: str | None = None,
    return_X_y: bool = False,
) -> Bunch | tuple[pd.DataFrame, pd.DataFrame]:
    """Load the entity classes in the titles and bodies of 31,146 Stack Overflow questions.

    The questions are real, most from spring 2018. The classes are model-labelled, by the compact
    tagger. No text is included; ``https://stackoverflow.com/q/<id>`` leads to each question.

    Parameters
    ----------
    subset : {"all", "short_android", "paper"}, default="all"
        ``"short_android"`` is the questions tagged android with under 200 words and no links or
        images. ``"paper"`` is the 707 of those, the paper's number, that read most like
        questions about API usage. The paper's own questions are not public.
    tag : str, default=None
        Keep only one community's questions, such as ``"python"``. Any of the 100 most used tags.
    return_X_y : bool, default=False
        Whether to return ``(data, target)``.

    Returns
    -------
    Bunch or tuple of DataFrame
        ``data`` for the titles and ``target`` for the bodies: 0/1 frames with a column for each
        of the 25 classes, indexed by question id. The Bunch also has ``tags``, a frame of booleans
        with a column for each of the 100 most used tags.

    Examples
    --------
    >>> from skbn.datasets import load_question_entities
    >>> X, Y = load_question_entities("paper", return_X_y=True)
    >>> X.shape, Y.columns[0]
    ((707, 25), 'ALGORITHM')
    """
    if subset not in ("all", "short_android", "paper"):
        raise ValueError(f"subset must be 'all', 'short_android' or 'paper', got {subset!r}.")
    with np.load(DATA / "question_entities.npz") as saved:
        index = pd.Index(saved["id"], name="id")
        classes = saved["classes"].tolist()
        X = pd.DataFrame(saved["title"].astype(np.int32), index, classes)
        Y = pd.DataFrame(saved["body"].astype(np.int32), index, classes)
        tags = pd.DataFrame(saved["tags"], index, saved["tag_names"].tolist())
        rows = np.ones(len(index), bool) if subset == "all" else saved[subset]
    if tag is not None:
        if tag.lower() not in tags:
            raise ValueError(f"tag must be one of {', '.join(tags.columns)}; got {tag!r}.")
        rows = rows & tags[tag.lower()].to_numpy()
    X, Y, tags = X[rows], Y[rows], tags[rows]
    return (X, Y) if return_X_y else Bunch(data=X, target=Y, tags=tags)


def load_toy_questions(*, keep_code: bool = False) -> pd.DataFrame:
    """Load 150 model-written programming questions, for examples and tests.

    No person asked them, so they say nothing about how well anything works on real ones.

    Parameters
    ----------
    keep_code : bool, default=False
        Whether inline code stays in backticks, as in :func:`read_questions`.

    Returns
    -------
    DataFrame
        As from :func:`read_questions`.

    Examples
    --------
    >>> from skbn.datasets import load_toy_questions
    >>> load_toy_questions().shape
    (150, 7)
    """
    return read_questions(DATA / "model_written_questions.csv", keep_code=keep_code)
