"""The best predictions from a title, in one call."""

import os
from typing import Any

from sklearn.pipeline import Pipeline

from skbn._classifiers.conditional import ConditionalBayesianNetworkClassifier
from skbn._classifiers.threshold import TunedThresholdMultiLabelClassifier
from skbn._titles.encoder import TitleEncoder
from skbn.tagging._source import PAPER_MODEL
from skbn.tagging._vectorizer import CodeBERTEntityVectorizer


def make_entity_pipeline(model: str | os.PathLike[str] = PAPER_MODEL, **options: Any) -> Pipeline:
    """Return a classifier that predicts from a question's title which classes its body mentions.

    It needs no tuning, from a few hundred questions to tens of thousands. X is titles, or a data
    frame with the column ``title`` and perhaps ``tags``; its other columns are never read. y is
    any 0/1 matrix. ``predict`` and ``predict_proba`` take ``known_labels`` as a keyword.

    Parameters
    ----------
    model : str or path, default="mrm8488/codebert-base-finetuned-stackoverflow-ner"
        The tagger: ``"compact"``, a folder or a name on the Hugging Face Hub.
    **options : dict
        Other parameters of :class:`CodeBERTEntityVectorizer`, such as ``memory`` or ``names``.

    Returns
    -------
    Pipeline
        The step ``"title"`` is a :class:`TitleEncoder`, which predicts each label by itself. The
        step ``"labels"`` is a :class:`ConditionalBayesianNetworkClassifier`, which learns how the
        labels depend on each other, inside a :class:`TunedThresholdMultiLabelClassifier`.

    Examples
    --------
    >>> from skbn import CodeBERTEntityVectorizer, make_entity_pipeline
    >>> from skbn.datasets import load_toy_questions
    >>> questions = load_toy_questions()
    >>> entities = CodeBERTEntityVectorizer("compact").set_output(transform="pandas")
    >>> Y = entities.fit_transform(questions["body"])
    >>> model = make_entity_pipeline("compact").fit(questions["title"], Y)
    >>> model.predict(["Sort a list in Python"], known_labels={"FUNCTION": 1}).shape
    (1, 25)
    """
    encoder = TitleEncoder(CodeBERTEntityVectorizer(model, **options))
    network = ConditionalBayesianNetworkClassifier("precomputed")
    # The encoder's training output is already out of fold, so the tuner needs no folds of its own.
    tuned = TunedThresholdMultiLabelClassifier(network, cv=None)
    return Pipeline([("title", encoder), ("labels", tuned)])
