"""Read labels: the targets of ``fit``, labels given later, and other models' probabilities."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import type_of_target

from skbn._validation import (
    MEND_LABELS,
    Matrix,
    check_same_rows,
    column_names,
    default_names,
    match_names,
    stored_values,
    to_array,
    to_dense,
    to_label_matrix,
    to_named_table,
    to_weights,
)


class Targets(NamedTuple):
    matrix: Matrix  # (n_samples, n_labels) of 0 and 1, and NaN for gaps
    classes: np.ndarray  # (n_labels, 2), or (2,) for a one-dimensional y
    names: list[str]


def to_targets(y: Any, n_samples: int, allow_nan: bool = False) -> Targets:
    """Read a label matrix, or one binary target with any two class labels."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not hasattr(y, "shape"):
        try:
            y = to_array(y)
        except ValueError:
            raise ValueError(f"y holds lists of different lengths. {MEND_LABELS}") from None
    if len(y.shape) == 1:
        classes = _binary_classes(y)
        matrix = to_label_matrix(_encode(y, classes, "y"), "y", allow_nan)
        name = getattr(y, "name", None)
        names = ["0" if name in (None, "") else str(name)]
    else:
        matrix = to_label_matrix(y, "y", allow_nan)
        classes = np.zeros((matrix.shape[1], 2), matrix.dtype)
        classes[:, 1] = 1
        names = column_names(y, "y") or default_names(len(classes))
    check_same_rows(n_samples, matrix, "y")
    values = stored_values(matrix)
    if values.size == len(names) * n_samples and np.isnan(np.fmax.reduce(values, axis=None)):
        raise ValueError("y holds only gaps, so there is nothing to learn from.")
    return Targets(matrix, classes, names)


def to_given_labels(
    labels: Any, classes: np.ndarray, names: list[str], n_samples: int, role: str, partial: bool
) -> Matrix:
    """Return 0, 1 and NaN for each row, in the columns that a fitted model has.

    With ``partial``, labels that come with names may leave some out, which become NaN.
    """
    is_flat_target = classes.ndim == 1
    is_flat_series = is_flat_target and isinstance(labels, pd.Series) and len(labels) == n_samples
    if not is_flat_series:
        labels = to_named_table(labels, names, n_samples, role)
    given_names = column_names(labels, role)
    if given_names == [] and partial:
        return np.full((n_samples, len(names)), np.nan)
    if is_flat_target:
        labels = _encode(labels, classes, role)
    matrix = to_label_matrix(labels, role, allow_nan=True)
    check_same_rows(n_samples, matrix, role)

    places = match_names(given_names, matrix.shape[1], names, role, partial)
    if places == list(range(len(names))):
        return matrix
    aligned = np.full((n_samples, len(names)), np.nan, np.float32)
    aligned[:, places] = to_dense(matrix)
    return aligned


def share_of_right_rows(predicted: np.ndarray, truth: np.ndarray, sample_weight: Any) -> float:
    """Return the weighted share of the rows that agree wherever the truth is not NaN."""
    gaps = np.isnan(truth)
    judged = ~gaps.all(axis=1)
    if not judged.any():
        raise ValueError("y holds only gaps, so there is nothing to score.")
    right = ((predicted == truth) | gaps).all(axis=1)
    weights = to_weights(sample_weight, truth)
    return float(np.average(right, weights=judged if weights is None else judged * weights))


def to_model_labels(estimator: Any, labels: Any, role: str) -> np.ndarray:
    """Return true or predicted labels as 0, 1 and NaN; a flat target by the estimator's classes."""
    if not hasattr(labels, "shape"):
        labels = to_array(labels)
    if len(labels.shape) == 1:
        classes = np.ravel(getattr(estimator, "classes_", ()))
        labels = _encode(labels, classes if len(classes) == 2 else np.array([0, 1]), role)
    return to_dense(to_label_matrix(labels, role, allow_nan=True))


def label_probabilities(estimator: Any, X: Any, n_labels: int, **params: Any) -> np.ndarray:
    """Return ``(n_samples, n_labels)`` probabilities from any multi-label classifier."""
    output = estimator.predict_proba(X, **params)
    if isinstance(output, list):  # forests and MultiOutputClassifier give an array for each label
        pairs = zip(output, estimator.classes_, strict=True)
        return np.column_stack([_chance_of_one(part, classes) for part, classes in pairs])
    output = _densify(output)
    if n_labels == 1 and np.shape(getattr(estimator, "classes_", ())) == (1,):
        return _chance_of_one(output, estimator.classes_)[:, None]  # it saw one class alone
    return output[:, -n_labels:]  # one label may come as two columns


def label_order(estimator: Any, names: list[str] | None, n_labels: int) -> list[int]:
    """Return the column of the estimator's output for each of the labels of y."""
    while not hasattr(estimator, "label_names_"):
        if isinstance(estimator, Pipeline):
            estimator = estimator[-1]
        elif isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:  # other libraries' models keep no names for their labels
            return list(range(n_labels))
    return match_names(names, n_labels, estimator.label_names_.tolist(), "y")


def _chance_of_one(probabilities: Any, classes: Any) -> np.ndarray:
    return _densify(probabilities)[:, np.asarray(classes) == 1].sum(axis=1)


def _densify(values: Any) -> np.ndarray:
    return values.toarray() if sparse.issparse(values) else to_array(values)


def _binary_classes(y: Any) -> np.ndarray:
    """Return the two classes of a one-dimensional target."""
    values = y.compressed() if isinstance(y, np.ma.MaskedArray) else to_array(y)
    gaps = pd.isna(values)
    if gaps.all():
        raise ValueError("y is empty or holds only gaps, and at least one sample is required.")
    values = values[~gaps]
    if values.dtype == object:
        if not all(map(np.isscalar, values)):
            raise ValueError(f"y holds lists. {MEND_LABELS}")
        if gaps.any() and not isinstance(values[0], str):
            values = np.array(values.tolist())  # only the gaps had made objects of the numbers
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("y contains infinity.")
    kind = type_of_target(values, input_name="y", raise_unknown=True)
    if kind != "binary":
        prefix = "Unknown label type. " if kind == "continuous" else ""
        raise ValueError(
            f"{prefix}Only binary classification is supported. The type of the target is {kind}. "
            f"Pass a 0/1 matrix with a column for each label. {MEND_LABELS}"
        )
    classes = np.unique(values)
    if len(classes) == 2:
        return classes
    if classes[0] not in (0, 1):
        raise ValueError(f"y holds only one class, {classes[0]!r}. Pass both, or use 0 and 1.")
    return np.array([0, 1]).astype(values.dtype)


def _encode(target: Any, classes: np.ndarray, role: str) -> np.ndarray:
    """Return a column with 0 for the first class, 1 for the second and NaN for gaps."""
    values = _densify(target)
    if values.ndim == 1:
        values = values[:, None]
    gaps = pd.isna(values)
    if gaps.any():
        values = np.where(gaps, classes[0], values)  # pd.NA cannot be compared
    is_first, is_second = values == classes[0], values == classes[1]
    if classes[0] != 1 and classes[1] != 0:  # then 0 and 1 can stand for the classes
        is_first |= values == 0
        is_second |= values == 1
    strangers = values[~(is_first | is_second)]
    if len(strangers):
        raise ValueError(
            f"{role} must hold only the classes {classes.tolist()}, but contains {strangers[0]}."
        )
    return np.where(gaps, np.nan, is_second) if gaps.any() else is_second
