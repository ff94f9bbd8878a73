"""Read 0/1 labels: the targets of ``fit``, and labels that are given later.

They come as a matrix with a column for each label, or as one flat target with any two classes.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target

from skbn._validation import (
    MEND_LABELS,
    Matrix,
    check_same_rows,
    column_names,
    default_names,
    is_series,
    match_names,
    stored_values,
    to_array,
    to_dense,
    to_label_matrix,
    to_named_table,
    weights_or_ones,
    with_shape,
)


class Targets(NamedTuple):
    matrix: Matrix  # (n_samples, n_labels) of 0 and 1, and NaN for gaps
    classes: np.ndarray  # (n_labels, 2), or (2,) for a one-dimensional y
    names: list[str]


def to_targets(y: Any, n_samples: int, allow_nan: bool = False) -> Targets:
    """Read the y of ``fit``."""
    check_y_is_given(y)
    try:
        y = with_shape(y)
    except ValueError:
        raise ValueError(f"y holds lists of different lengths. {MEND_LABELS}") from None
    if len(y.shape) == 1:
        classes = _binary_classes(y)
        matrix = to_label_matrix(encode_classes(y, classes, "y"), "y", allow_nan)
        names = [series_name(y) or "0"]
    else:
        matrix = to_label_matrix(y, "y", allow_nan)
        classes = np.full((matrix.shape[1], 2), [0, 1], matrix.dtype)
        names = column_names(y, "y") or default_names(matrix.shape[1])
    check_same_rows(n_samples, matrix, "y")
    if _is_all_missing(matrix):
        raise ValueError("y holds only missing values, so there is nothing to learn from.")
    return Targets(matrix, classes, names)


def check_y_is_given(y: Any) -> None:
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")


def series_name(y: Any) -> str | None:
    """Return the name of a flat target, if it has one."""
    return str(y.name) if is_series(y) and y.name not in (None, "") else None


def to_given_labels(
    labels: Any, classes: np.ndarray, names: list[str], n_samples: int, role: str, partial: bool
) -> Matrix:
    """Return 0, 1 and NaN for each row, in the columns that a fitted model has.

    With ``partial``, labels that come with names may leave some out, which become NaN.
    """
    labels = to_named_table(labels, names, n_samples, role)
    given_names = column_names(labels, role)
    if given_names == [] and partial:
        return np.full((n_samples, len(names)), np.nan)
    if classes.ndim == 1:
        labels = encode_classes(labels, classes, role)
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
    is_right = ((predicted == truth) | gaps).all(axis=1)
    has_truth = ~gaps.all(axis=1)
    weights = weights_or_ones(sample_weight, truth) * has_truth
    if not weights.any():
        raise ValueError("y holds only missing values or rows without weight, so it has no score.")
    return float(np.average(is_right, weights=weights))


def encode_classes(target: Any, classes: np.ndarray, role: str) -> np.ndarray:
    """Return a column with 0 for the first class, 1 for the second and NaN for gaps."""
    values = to_array(target)
    if values.ndim == 1:
        values = values[:, None]
    first, second = classes
    gaps = pd.isna(values)
    if gaps.any():
        values = np.where(gaps, first, values)  # pd.NA cannot be compared
    is_first, is_second = values == first, values == second
    if first != 1 and second != 0:  # then 0 and 1 can stand for the classes without confusion
        is_first |= values == 0
        is_second |= values == 1
    unknown = values[~(is_first | is_second)]
    if len(unknown):
        raise ValueError(
            f"{role} must hold only the classes {classes.tolist()}, but contains {unknown[0]}."
        )
    return np.where(gaps, np.nan, is_second) if gaps.any() else is_second


def _binary_classes(y: Any) -> np.ndarray:
    """Return the two classes of a flat target."""
    values = _observed_values(y)
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("y contains infinity.")
    kind = type_of_target(values, input_name="y", raise_unknown=True)
    if kind != "binary":
        # scikit-learn's estimator checks ask for the first two sentences.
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


def _observed_values(y: Any) -> np.ndarray:
    """Return a flat target without its gaps."""
    values = y.compressed() if isinstance(y, np.ma.MaskedArray) else to_array(y)
    gaps = pd.isna(values)
    if gaps.all():
        raise ValueError(
            "y is empty or holds only missing values, and at least one sample is required."
        )
    values = values[~gaps]
    if values.dtype != object:
        return values
    if not all(np.isscalar(value) for value in values):
        raise ValueError(f"y holds lists. {MEND_LABELS}")
    if gaps.any() and not isinstance(values[0], str):
        return np.array(values.tolist())  # only the gaps had made objects of the numbers
    return values


def _is_all_missing(matrix: Matrix) -> bool:
    n_rows, n_labels = matrix.shape
    values = stored_values(matrix)
    has_unstored_zeros = values.size < n_rows * n_labels
    if has_unstored_zeros or values.dtype.kind != "f":
        return False
    # fmax skips NaN if it can. Unlike isnan of every cell, it needs no memory.
    return bool(np.isnan(np.fmax.reduce(values, axis=None)))
