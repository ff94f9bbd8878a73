"""Why a row got its prediction."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from skbn._classifiers.conditional import ConditionalBayesianNetworkClassifier
from skbn._classifiers.multiclass import BayesianNetworkClassifier
from skbn._network.arrays import HIDDEN
from skbn._unwrap import feature_names, unwrap
from skbn._validation import match_columns, to_array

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
        An entry is a probability given all the evidence, less that with one piece hidden. Pieces
        that say the same cover for each other, so the effects need not add up.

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
    without_feature = _probabilities(classifier, rows, known)
    whole_row, with_all = rows[-1:], without_feature[-1]
    without_label = [
        _probabilities(classifier, whole_row, {**known, hidden: None}) for hidden in known
    ]
    reasons += [(f"known {label}", value) for label, value in known.items()]
    effects = with_all - np.vstack([without_feature[:-1], *without_label])
    index = pd.MultiIndex.from_tuples(reasons, names=["feature", "state"])
    return pd.DataFrame(effects, index, _outcomes(classifier))


def _omit_each_word(transformers: list[Any], X: Any) -> tuple[list[Reason], Any]:
    """Return the words and tags, and a row for the question without each, then one with all."""
    if not (transformers and hasattr(transformers[-1], "omit_each")):
        raise TypeError(
            "ConditionalBayesianNetworkClassifier has no nodes for features, so cannot hide one. "
            "Only in make_entity_pipeline can it leave out a title's words instead."
        )
    *earlier, encoder = transformers
    reasons, questions = encoder.omit_each(_transform(earlier, X))
    return reasons, encoder.transform(questions)


def _hide_each_feature(
    classifier: Any, transformers: list[Any], X: Any
) -> tuple[list[Reason], Any]:
    """Return the observed features, and a row with a gap for each, then one without gaps."""
    X = _transform(transformers, X)
    table = classifier._read_evidence(X)
    if table.shape[0] != 1:
        raise ValueError(f"X must hold one row, but has {table.shape[0]}.")
    _, (states,) = classifier._condition(table, slice(0, 1))
    observed = np.flatnonzero(states != HIDDEN)
    names = feature_names(classifier, transformers)
    states_by_node = list(classifier.network_.states_.values())
    reasons = [(names[node], states_by_node[node][states[node]]) for node in observed]

    columns = classifier._columns
    rows = np.tile(_to_objects(match_columns(classifier, X)), (len(observed) + 1, 1))
    rows[np.arange(len(observed)), observed] = np.nan
    return reasons, rows if columns is None else pd.DataFrame(rows, columns=columns)


def _transform(transformers: list[Any], X: Any) -> Any:
    for transformer in transformers:
        X = transformer.transform(X)
    return X


def _to_objects(row: Any) -> np.ndarray:
    """Return the cells as they are, in an array that can also hold gaps."""
    if isinstance(row, pd.DataFrame):
        return row.to_numpy(object)
    return to_array(row.toarray() if hasattr(row, "toarray") else row).astype(object)


def _read_known(classifier: Any, known_labels: Any) -> dict[str, Any]:
    """Return the class of each label that is known, in whatever form they came."""
    if known_labels is None:
        return {}
    states = _to_objects(classifier._read_given_labels(known_labels, 1, "known_labels"))[0]
    return {
        label: classes[int(state)]
        for (label, classes), state in zip(_classes(classifier).items(), states, strict=True)
        if not pd.isna(state)
    }


def _classes(classifier: Any) -> dict[str, list[Any]]:
    is_one_target = getattr(classifier.classes_, "ndim", None) == 1
    each = [classifier.classes_] if is_one_target else classifier.classes_
    return {label: own.tolist() for label, own in zip(classifier.label_names_, each, strict=True)}


def _outcomes(classifier: Any) -> pd.Index:
    if not isinstance(classifier, BayesianNetworkClassifier):
        return pd.Index(classifier.label_names_)
    pairs = [(label, own) for label, classes in _classes(classifier).items() for own in classes]
    return pd.MultiIndex.from_tuples(pairs, names=["label", "class"])


def _probabilities(classifier: Any, rows: Any, known: dict[str, Any]) -> np.ndarray:
    """Return a column for each of the outcomes."""
    marginals = classifier._marginals(rows, known or None)
    return np.hstack(marginals) if isinstance(marginals, list) else marginals
