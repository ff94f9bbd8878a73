"""Turn what users pass as X and y into numeric matrices, or say what is wrong with it."""

from collections import Counter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import _check_sample_weight

Matrix: TypeAlias = np.ndarray | sparse.csr_array

_MEND_LABELS = (
    "To turn texts into labels, use CodeBERTEntityVectorizer().fit_transform(texts); for lists of "
    "labels, use sklearn.preprocessing.MultiLabelBinarizer."
)


class Targets(NamedTuple):
    matrix: Matrix  # (n_samples, n_labels) of 0 and 1
    classes: np.ndarray  # (n_labels, 2), or (2,) for a one-dimensional y
    names: list[str]


def column_names(table: Any, role: str) -> list[str] | None:
    """Return a data frame's column names as strings, or None for other input."""
    if not hasattr(table, "columns"):
        return None
    columns = table.columns
    names = list(map(str, columns.tolist() if hasattr(columns, "tolist") else columns))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"{role} repeats the column names {repeated}. Give each column its own.")
    return names


def default_names(n_columns: int) -> list[str]:
    return list(map(str, range(n_columns)))


def to_matrix(table: Any, role: str, allow_nan: bool = False) -> Matrix:
    """Return a non-empty numeric array or CSR matrix, without copying if possible."""
    try:
        matrix = _to_numbers(table, role)
    except ValueError as error:
        if "string" not in str(error) and "sequence" not in str(error):
            raise
        mend = _MEND_LABELS
        if role == "X":
            mend = (
                "Encode categories with sklearn.preprocessing.OneHotEncoder, and free text with "
                "CodeBERTEntityVectorizer."
            )
        raise ValueError(
            f"{role} must hold only numbers: {str(error).rstrip('.')}. {mend}"
        ) from None
    values = stored_values(matrix)
    if (
        values.dtype.kind == "f"
        and not np.isfinite([values.min(initial=0), values.max(initial=0)]).all()
    ):
        if np.isinf(values).any():
            raise ValueError(f"{role} contains infinity. Clip such values, or drop their rows.")
        if not allow_nan:
            raise ValueError(
                f"{role} contains NaN. Fill in the missing values, or drop their rows."
            )
    return matrix


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def to_dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def row_slice(matrix: Matrix, rows: slice) -> np.ndarray:
    """Return some rows as a dense array."""
    return to_dense(matrix if rows.start == 0 and rows.stop >= matrix.shape[0] else matrix[rows])


def is_binary(matrix: Matrix) -> bool:
    values = stored_values(matrix)
    if values.dtype.kind == "f":
        return np.count_nonzero(values == 1) + np.count_nonzero(values == 0) == values.size
    return values.dtype.kind == "b" or bool(
        values.max(initial=0) <= 1 and values.min(initial=0) >= 0
    )


def to_label_matrix(y: Any, role: str, allow_nan: bool = False) -> Matrix:
    """Return a matrix of 0 and 1, and of NaN if that is allowed."""
    matrix = to_matrix(y, role, allow_nan)
    if not is_binary(matrix):
        rows, columns, values = sparse.find(
            matrix if matrix.dtype != np.float16 else matrix.astype(float)
        )
        wrong = np.flatnonzero((values != 1) & ~np.isnan(values))
        if len(wrong):
            name = (column_names(y, role) or default_names(matrix.shape[1]))[columns[wrong[0]]]
            raise ValueError(
                f"{role} must hold only 0 and 1, but column {name!r} contains {values[wrong[0]]} "
                f"in row {rows[wrong[0]]}. Only binary classification is supported for each "
                f"label; for counts, pass {role} > 0."
            )
    return matrix


def to_targets(y: Any, n_samples: int) -> Targets:
    """Read a label matrix, or one binary target with any two class labels."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not hasattr(y, "shape"):
        try:
            y = np.asarray(y)
        except ValueError:
            raise ValueError(f"y holds lists of different lengths. {_MEND_LABELS}") from None
    if len(y.shape) == 1:
        targets = _binary_target(y)
    else:
        matrix = to_label_matrix(y, "y")
        classes = np.zeros((matrix.shape[1], 2), matrix.dtype)
        classes[:, 1] = 1
        targets = Targets(matrix, classes, column_names(y, "y") or default_names(len(classes)))
    check_same_rows(n_samples, targets.matrix, "y")
    return targets


def check_same_rows(n_samples: int, matrix: Matrix, role: str) -> None:
    if matrix.shape[0] != n_samples:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_samples} rows and {role} has "
            f"{matrix.shape[0]}."
        )


def to_weights(sample_weight: Any, X: Matrix) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError(
            "sample_weight is zero for every row. At least one weight must be positive."
        )
    return weights


def _to_numbers(table: Any, role: str) -> Matrix:
    # check_array takes longer than a small fit, so plain numbers go round it.
    plain = table.to_numpy() if hasattr(table, "columns") and hasattr(table, "to_numpy") else table
    if type(plain) is np.ndarray and plain.ndim == 2 and plain.size and plain.dtype.kind in "biuf":
        return plain
    matrix = check_array(table, accept_sparse="csr", ensure_all_finite=False, input_name=role)
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=not matrix.has_canonical_format)
        matrix.sum_duplicates()
    elif matrix.dtype.kind not in "biuf":
        matrix = matrix.astype(np.float64)
    return matrix


def _binary_target(y: Any) -> Targets:
    values = np.asarray(y)
    if values.size == 0:
        raise ValueError("y is empty, and at least one sample is required.")
    if values.dtype == object and not all(map(np.isscalar, values)):
        raise ValueError(f"y holds lists or missing values. {_MEND_LABELS}")
    kind = type_of_target(values, input_name="y", raise_unknown=True)
    if kind != "binary":
        prefix = "Unknown label type. " if kind == "continuous" else ""
        raise ValueError(
            f"{prefix}Only binary classification is supported. The type of the target is {kind}. "
            f"Pass a 0/1 matrix with a column for each label. {_MEND_LABELS}"
        )
    classes = np.unique(values)
    if len(classes) == 1:
        if classes[0] not in (0, 1):
            raise ValueError(f"y holds only one class, {classes[0]!r}. Pass both, or use 0 and 1.")
        classes = np.array([0, 1]).astype(values.dtype)
    name = getattr(y, "name", None)
    return Targets(
        (values == classes[1])[:, None], classes, ["0" if name in (None, "") else str(name)]
    )
