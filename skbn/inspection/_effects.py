"""Why a row got its prediction."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from skbn._classifiers.conditional import ConditionalBayesianNetworkClassifier
from skbn._classifiers.multiclass import BayesianNetworkClassifier
from skbn._unwrap import feature_names, feature_nodes, unwrap
from skbn._validation import column_names, match_columns, to_array
from skbn.inspection._states import has_one_target, observed_states, transform_row

Reason = tuple[str, Any]  # what was seen, and its state


def evidence_effects(estimator: Any, X: Any, known_labels: Any = None) -> pd.DataFrame:
    """Say how much each piece of evidence about one row adds to each label's probability.

    Parameters
    ----------
    estimator : estimator
        A fitted :class:`~skbn.BayesianNetworkMultiLabelClassifier`,
        :class:`~skbn.BayesianNetworkClassifier` or :func:`~skbn.make_entity_pipeline`, by itself
        or in a pipeline, a search or a threshold tuner.
    X : sequence of length 1
        One row of what ``estimator`` takes, such as ``[title]`` or ``X.iloc[[0]]``.
    known_labels : dict, data frame or array-like, default=None
        The labels that are known for this row, as in ``predict_proba``.

    Returns
    -------
    DataFrame
        Each entry is a label's probability given all the evidence, minus its probability with one
        piece hidden. Two pieces that say the same thing can stand in for each other, so the
        effects need not add up.

        There is a column for each label, or for each ``(label, class)`` of a
        ``BayesianNetworkClassifier``. There is a row for each observed feature, indexed by its
        name and state. For ``make_entity_pipeline``, the rows are the title's words and the tags,
        as in ``("word", "Java")``. Known labels come last, as in ``("known CLASS", 1)``.

    Examples
    --------
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> from skbn.datasets import load_question_entities
    >>> from skbn.inspection import evidence_effects
    >>> X, Y = load_question_entities(return_X_y=True)
    >>> model = BayesianNetworkMultiLabelClassifier().fit(X, Y)
    >>> row = X[X["DEVICE"] == 1].iloc[[0]]
    >>> evidence_effects(model, row)["DEVICE"].idxmax()[0]
    'DEVICE'
    >>> evidence_effects(model, row, known_labels={"FUNCTION": 1}).index[-1][0]
    'known FUNCTION'
    """
    classifier, transformers = unwrap(estimator)
    if not is_classifier(classifier):
        raise TypeError("evidence_effects needs a classifier. Ask a BayesianNetwork with query.")
    if isinstance(classifier, ConditionalBayesianNetworkClassifier):
        reasons, rows = _omit_each_word(transformers, X)
    else:
        reasons, rows = _hide_each_feature(classifier, transformers, X)

    known = _read_known(classifier, known_labels)
    *without_a_feature, with_all = _predict(classifier, rows, known)

    whole_row = rows[-1:]
    without_a_label = []
    for label, value in known.items():
        reasons.append((f"known {label}", value))
        (probabilities,) = _predict(classifier, whole_row, known | {label: None})
        without_a_label.append(probabilities)

    effects = [with_all - without for without in without_a_feature + without_a_label]
    index = pd.MultiIndex.from_tuples(reasons, names=["feature", "state"])
    return pd.DataFrame(effects, index, _outcomes(classifier), dtype=float)


def _omit_each_word(transformers: list[Any], X: Any) -> tuple[list[Reason], Any]:
    """Return the words and tags, and a row for the question without each, then one with all."""
    if not (transformers and hasattr(transformers[-1], "omit_each")):
        raise TypeError(
            "ConditionalBayesianNetworkClassifier has no nodes for features, so cannot hide one. "
            "Only in make_entity_pipeline can it leave out a title's words instead."
        )
    *earlier_steps, encoder = transformers
    for step in earlier_steps:
        X = step.transform(X)
    reasons, questions = encoder.omit_each(X)
    return reasons, encoder.transform(questions)


def _hide_each_feature(
    classifier: Any, transformers: list[Any], X: Any
) -> tuple[list[Reason], Any]:
    """Return the observed features, and a copy of the row without each, then one with all."""
    row = transform_row(transformers, X)
    states = observed_states(classifier, row)
    nodes = feature_nodes(classifier)
    names = feature_names(classifier, transformers)
    observed = [place for place, node in enumerate(nodes) if node in states]
    reasons = [(names[place], states[nodes[place]]) for place in observed]

    row = match_columns(classifier, row)
    copies = np.tile(_with_room_for_nan(row), (len(observed) + 1, 1))
    for copy, place in enumerate(observed):
        copies[copy, place] = np.nan
    columns = column_names(row, "X")
    return reasons, copies if columns is None else pd.DataFrame(copies, columns=columns)


def _with_room_for_nan(row: Any) -> np.ndarray:
    """Return the cells in an array that can also hold missing values."""
    cells = to_array(row)
    return cells.astype(float if cells.dtype.kind in "biuf" else object)


def _read_known(classifier: Any, known_labels: Any) -> dict[str, Any]:
    """Return the class of each label that is known, in whatever form they came."""
    if known_labels is None:
        return {}
    (states,) = _with_room_for_nan(classifier._read_given_labels(known_labels, 1, "known_labels"))
    known = {}
    for (label, classes), state in zip(_classes(classifier).items(), states, strict=True):
        if not np.isnan(state):
            known[label] = classes[int(state)]
    return known


def _classes(classifier: Any) -> dict[str, list[Any]]:
    """Return the classes of each label."""
    classes = [classifier.classes_] if has_one_target(classifier) else classifier.classes_
    return dict(zip(classifier.label_names_, map(np.ndarray.tolist, classes), strict=True))


def _outcomes(classifier: Any) -> pd.Index:
    """Return the labels or, where each may have many classes, the pairs of label and class."""
    if not isinstance(classifier, BayesianNetworkClassifier):
        return pd.Index(classifier.label_names_)
    pairs = [(label, name) for label, names in _classes(classifier).items() for name in names]
    return pd.MultiIndex.from_tuples(pairs, names=["label", "class"])


def _predict(classifier: Any, rows: Any, known: dict[str, Any]) -> np.ndarray:
    """Return a column of probabilities for each of the outcomes."""
    probabilities = classifier.predict_proba(rows, known_labels=known or None)
    if isinstance(probabilities, list):  # an array for each target
        return np.hstack(probabilities)
    if has_one_target(classifier) and not isinstance(classifier, BayesianNetworkClassifier):
        return probabilities[:, -1:]  # of the second class
    return probabilities
