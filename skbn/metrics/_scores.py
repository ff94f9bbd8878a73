"""Scores of each label, and their averages.

scikit-learn has each of them for one label, but checks its input for longer than a small network
takes to fit. The tests hold these to its values.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skbn._classifiers.threshold_search import count_from_the_top
from skbn._validation import (
    column_names,
    match_names,
    to_array,
    to_dense,
    to_label_matrix,
    to_matrix,
    weights_or_ones,
    with_shape,
)

DECISION_SCORES = [
    f"{score}_{average}"
    for score in ("precision", "recall", "f1")
    for average in ("macro", "weighted")
]


class Column(NamedTuple):
    """One label's truth beside a model's output, in the rows that have a truth and a weight."""

    truth: np.ndarray  # bool
    output: np.ndarray  # probabilities, or predictions as 0 and 1
    weights: np.ndarray


def macro_average_precision(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """Return the mean average precision of the labels that occur.

    scikit-learn counts a label without positives as 0, which no model can improve.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_samples, n_labels)
        The labels, and their predicted probabilities. Columns are matched by name if both have
        names. Missing values in ``y_true`` are left out.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.

    Returns
    -------
    float
        NaN if no label occurs.
    """
    return _mean(map(average_precision, label_columns(y_true, y_score, sample_weight)))


def macro_roc_auc(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """Return the mean area under the ROC curve of the labels that vary.

    scikit-learn gives NaN if any label is constant, and a grid search then takes its first
    candidate.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_samples, n_labels)
        The labels, and their predicted probabilities. Columns are matched by name if both have
        names. Missing values in ``y_true`` are left out.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.

    Returns
    -------
    float
        NaN if no label varies.
    """
    return _mean(map(_roc_auc, label_columns(y_true, y_score, sample_weight)))


def label_log_loss(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """Return the binary log loss, averaged over rows and labels.

    scikit-learn's ``log_loss`` ignores the zeros of a label matrix, and rates all ones perfect.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_samples, n_labels)
        The labels, and their predicted probabilities. Columns are matched by name if both have
        names. Missing values in ``y_true`` are left out.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.

    Returns
    -------
    float

    Examples
    --------
    >>> from skbn.metrics import label_log_loss
    >>> round(label_log_loss([[1, 0]], [[0.9, 0.9]]), 3)
    1.204
    """
    return log_loss(label_columns(y_true, y_score, sample_weight))


def _decision_score(y_true: Any, y_pred: Any, name: str, sample_weight: Any = None) -> float:
    by_label = decision_table(label_columns(y_true, y_pred, sample_weight))
    return average_decisions(by_label)[name]


def label_columns(y_true: Any, y_output: Any, sample_weight: Any) -> list[Column]:
    """Pair each label of ``y_true`` with its output."""
    Y = to_dense(to_label_matrix(_as_columns(y_true), "y_true", allow_nan=True))
    outputs = to_dense(to_matrix(_as_columns(y_output), "y_score")).astype(np.float64)
    if Y.shape != outputs.shape:
        raise ValueError(
            f"y_true has the shape {Y.shape}, but the predictions have {outputs.shape}."
        )
    if (output_names := column_names(y_output, "y_score")) is not None:
        order = match_names(column_names(y_true, "y_true"), Y.shape[1], output_names, "y_true")
        outputs = outputs[:, order]
    weights = weights_or_ones(sample_weight, Y)

    columns = []
    for y, output in zip(Y.T, outputs.T, strict=True):
        counted = ~np.isnan(y) & (weights > 0)
        columns.append(Column(y[counted] == 1, output[counted], weights[counted]))
    return columns


def _as_columns(y: Any) -> Any:
    """Return a table as it is, and a flat sequence as one column."""
    y = with_shape(y)
    return to_array(y)[:, None] if len(y.shape) == 1 else y


def decision_table(columns: list[Column]) -> pd.DataFrame:
    """Return each label's scores, and the weight of its true and of its predicted rows."""
    support, predicted, hits = np.transpose([_count_decisions(column) for column in columns])
    table = {
        "precision": _ratio(hits, predicted),
        "recall": _ratio(hits, support),
        "f1": _ratio(2 * hits, predicted + support),
        "support": support,
        "predicted": predicted,
    }
    return pd.DataFrame(table)


def average_decisions(by_label: pd.DataFrame) -> dict[str, float]:
    """Average a ``decision_table`` over the labels, equally and by their support."""
    support = by_label["support"].to_numpy()
    averages = {}
    for name in ("precision", "recall", "f1"):
        scores = by_label[name].to_numpy()
        averages[f"{name}_macro"] = float(scores.mean())
        averages[f"{name}_weighted"] = float(_ratio(scores @ support, support.sum()))
    return averages


def average_precision(column: Column) -> float:
    truth, output, weights = column
    if not truth.any():
        return np.nan
    _, n_predicted, n_hits = count_from_the_top(output, weights * truth, weights)
    new_hits = np.diff(n_hits, prepend=0)
    return float(np.average(n_hits / n_predicted, weights=new_hits))


def log_loss(columns: list[Column]) -> float:
    """Return the mean log loss of all the cells of these labels."""
    truth = np.concatenate([column.truth for column in columns])
    output = np.concatenate([column.output for column in columns])
    weights = np.concatenate([column.weights for column in columns])
    if len(truth) == 0:
        return np.nan
    if output.min() < 0 or output.max() > 1:
        raise ValueError("The log loss needs probabilities, but y_score is not within 0 and 1.")
    probabilities_of_truth = np.where(truth, output, 1 - output)
    losses = -np.log(np.maximum(probabilities_of_truth, np.finfo(float).eps))
    return float(np.average(losses, weights=weights))


def _count_decisions(column: Column) -> tuple[float, float, float]:
    """Return the weight of the rows that have the label, that are given it, and that are both."""
    truth, output, weights = column
    is_predicted = output != 0
    return weights[truth].sum(), weights[is_predicted].sum(), weights[truth & is_predicted].sum()


def _roc_auc(column: Column) -> float:
    truth, output, weights = column
    if truth.all() or not truth.any():
        return np.nan
    _, n_false_alarms, n_hits = count_from_the_top(output, weights * truth, weights * ~truth)
    true_positive_rates = np.append(0, n_hits / n_hits[-1])
    false_positive_rates = np.append(0, n_false_alarms / n_false_alarms[-1])
    return float(np.trapezoid(true_positive_rates, false_positive_rates))


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, with 0 for 0 / 0."""
    return numerator / np.where(denominator > 0, denominator, 1)


def _mean(scores: Iterable[float]) -> float:
    """Return the mean of the scores that are defined, or NaN if none is."""
    return float(pd.Series(scores, dtype=float).mean())
