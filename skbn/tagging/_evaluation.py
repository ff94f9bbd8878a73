"""Score a tagger against spans that are known to be right."""

import os
from typing import Any

import pandas as pd

from skbn.tagging._labelled import Entity, to_entities, to_frame
from skbn.tagging._texts import to_texts
from skbn.tagging._vectorizer import CodeBERTEntityVectorizer


def evaluate_tagger(
    model: str | os.PathLike[str] | CodeBERTEntityVectorizer, texts: Any, spans: Any
) -> pd.DataFrame:
    """Return a tagger's precision, recall and F1, for each class and overall.

    An entity is right only if its start, its end and its class all are, as in CoNLL's scorer.

    Parameters
    ----------
    model : str, path or CodeBERTEntityVectorizer
        Anything that the vectorizer takes as ``model``, or a vectorizer with settings of its own.
    texts : sequence of str
        Texts that the tagger was not trained on.
    spans : data frame, or sequence of tuples
        The right entities: ``row`` (a text's position), ``start``, ``end`` and ``class``.

    Returns
    -------
    DataFrame
        ``precision``, ``recall``, ``f1`` and ``support`` (the number of right entities), with a
        row for each class that is marked or found. The last row, ``"overall"``, pools them all.

    Examples
    --------
    >>> from skbn.tagging import evaluate_tagger
    >>> spans = [(0, 14, 18, "LANGUAGE"), (0, 23, 29, "LANGUAGE")]
    >>> evaluate_tagger("compact", ["I wrote it in Java for Python"], spans)
              precision  recall   f1  support
    LANGUAGE        1.0     1.0  1.0        2
    overall         1.0     1.0  1.0        2
    """
    texts = to_texts(texts)
    expected = to_entities(spans, texts)
    if not isinstance(model, CodeBERTEntityVectorizer):
        model = CodeBERTEntityVectorizer(model)
    return score_entities(expected, to_entities(model.extract(texts), texts))


def score_entities(expected: list[Entity], found: list[Entity]) -> pd.DataFrame:
    groups = {"expected": expected, "found": found, "right": list(set(expected) & set(found))}
    counts = pd.DataFrame(
        {name: to_frame(entities)["class"].value_counts() for name, entities in groups.items()}
    )
    counts = counts.fillna(0).sort_index().rename_axis(None)
    counts.loc["overall"] = counts.sum()
    scores = {
        "precision": counts["right"] / counts["found"].clip(lower=1),
        "recall": counts["right"] / counts["expected"].clip(lower=1),
        "f1": 2 * counts["right"] / (counts["expected"] + counts["found"]).clip(lower=1),
        "support": counts["expected"].astype(int),
    }
    return pd.DataFrame(scores)
