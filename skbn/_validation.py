"""Turn what users pass as X, y and weights into arrays, or say what is wrong with it.

A ``role`` is what an error calls the input, such as "X" or "known_labels". A gap is a missing
value, which is NaN once it has been read.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import wraps
from numbers import Real
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.validation import validate_data

from skbn._sklearn import count_rows

Matrix: TypeAlias = np.ndarray | sparse.csr_array

MEND_LABELS = (
    "To turn texts into labels, use CodeBERTEntityVectorizer().fit_transform(texts); for lists of "
    "labels, use sklearn.preprocessing.MultiLabelBinarizer; for targets with more than two "
    "classes, use BayesianNetworkClassifier."
)
_MEND_FEATURES = (
    "Encode categories with sklearn.preprocessing.OneHotEncoder, and free text with "
    "CodeBERTEntityVectorizer."
)


Fit = TypeVar("Fit", bound=Callable[..., Any])


def all_or_nothing(fit: Fit) -> Fit:
    """Leave the estimator as it was if ``fit`` fails or is interrupted, never half refitted."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = vars(self).copy()
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Fit, guarded)


def column_names(table: Any, role: str) -> list[str] | None:
    """Return a data frame's column names as strings, or None for other input."""
    if not hasattr(table, "columns"):
        return None
    names = [str(name) for name in _raw_column_names(table)]
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"{role} repeats the column names {repeated}. Give each column its own.")
    return names


def default_names(n_columns: int) -> list[str]:
    """Return "0", "1", "2" and so on, which stand in for the names that an array lacks."""
    return [str(place) for place in range(n_columns)]


def match_names(
    names: list[str] | None, n_given: int, expected: list[str], role: str, partial: bool = False
) -> list[int]:
    """Return the place in ``expected`` of each of the given columns.

    Names decide. The order decides only if one side has no names, or just the default ones. With
    ``partial``, named columns may leave some of ``expected`` out.

    >>> match_names(["c", "a"], 2, ["a", "b", "c"], "y", partial=True)
    [2, 0]
    """
    places = {name: place for place, name in enumerate(expected)}
    unknown = [name for name in names or [] if name not in places]
    if names is not None and not unknown:
        if not partial and n_given < len(expected):
            raise ValueError(f"{role} lacks {sorted(set(expected) - set(names))}.")
        return [places[name] for name in names]
    defaults = default_names(n_given)
    one_side_is_unnamed = names is None or names == defaults or expected == defaults
    if one_side_is_unnamed and n_given == len(expected):
        return list(range(n_given))
    found = f"the unknown names {unknown}" if unknown else f"{n_given} without names"
    raise ValueError(f"{role} must have the columns {expected}, but has {found}.")


def remember_columns(estimator: Any, X: Any) -> None:
    """Set ``n_features_in_`` and ``feature_names_in_``, as far as X has them.

    ``_columns`` holds the names too, even if they are not all strings.
    """
    estimator._columns = column_names(X, "X")
    vars(estimator).pop("n_features_in_", None)  # a list of texts would leave it as it was
    if estimator._columns and not all(isinstance(name, str) for name in _raw_column_names(X)):
        X = np.empty((0, len(estimator._columns)))  # validate_data refuses names of mixed types
    validate_data(estimator, X, skip_check_array=True)


def match_columns(estimator: Any, X: Any) -> Any:
    """Return X with its columns in the order that they had in ``fit``, and otherwise untouched."""
    names, expected = column_names(X, "X"), estimator._columns
    had_feature_names = hasattr(estimator, "feature_names_in_")
    if names is not None and expected is not None:
        if names == expected:
            return X
        if set(names) == set(expected):
            order = match_names(expected, len(expected), names, "X")
            return _safe_indexing(X, order, axis=1)
        if not had_feature_names:
            raise ValueError(f"X has the columns {names}, but had {expected} in fit.")
    shape: tuple[int, ...] = getattr(X, "shape", ())
    has_other_width = len(shape) > 1 and shape[1] != getattr(estimator, "n_features_in_", None)
    if had_feature_names or has_other_width:  # then scikit-learn has an error or a warning for it
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return X


def to_named_table(values: Any, expected: list[str], n_samples: int, role: str) -> Any:
    """Turn a dict, a Series or a list of dicts into a data frame; leave other input as it is.

    A dict holds, under each name, one value for all the rows or a value for each. A Series is a
    column if it bears an expected name or only one is expected, and is otherwise read as a dict.
    """
    if isinstance(values, Mapping):
        return _dict_to_frame(values, expected, n_samples, role)
    if isinstance(values, list) and values and all(isinstance(row, Mapping) for row in values):
        names = dict.fromkeys(name for row in values for name in row)
        columns = {name: [row.get(name) for row in values] for name in names}
        return _dict_to_frame(columns, expected, n_samples, role)
    if is_series(values) and len(values) == n_samples:
        if len(expected) == 1:
            return _dict_to_frame({expected[0]: values}, expected, n_samples, role)
        if str(values.name) in expected:
            return _dict_to_frame({values.name: values}, expected, n_samples, role)
    if isinstance(values, pd.Series):
        return pd.DataFrame(np.tile(values.to_numpy(), (n_samples, 1)), columns=values.index)
    return values


def is_series(values: Any) -> bool:
    """Tell whether this is one column of a data frame, from pandas or polars."""
    return hasattr(values, "name") and len(getattr(values, "shape", ())) == 1


def to_array(values: Any) -> np.ndarray:
    """Return a NumPy array in which ``pd.isna`` finds every gap, masked cells included."""
    if sparse.issparse(values):
        return values.toarray()
    if hasattr(values, "columns") and hasattr(values, "to_numpy"):
        return values.to_numpy()
    if isinstance(values, list | tuple):
        if any(isinstance(row, np.ma.MaskedArray) for row in values):
            return to_array([to_array(row).tolist() for row in values])
        array = np.asarray(values)
        # Among strings, NumPy would spell a gap "nan".
        return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        data = values.data if values.dtype.kind in "biuf" else values.data.astype(object)
        return np.where(values.mask, np.nan, data)
    return np.asarray(values)


def with_shape(values: Any) -> Any:
    """Return an array, a data frame or a sparse matrix as it is, and a list as an array."""
    return values if hasattr(values, "shape") else to_array(values)


def unmask(values: Any) -> Any:
    """Put NaN in masked cells, since other libraries' estimators read what lies under a mask."""
    return to_array(values) if isinstance(values, np.ma.MaskedArray) else values


def to_matrix(table: Any, role: str, allow_nan: bool = False) -> Matrix:
    """Return a non-empty numeric array or CSR matrix with NaN for gaps, uncopied if possible."""
    matrix = _to_csr(table, role) if sparse.issparse(table) else _to_numbers(table, role)
    values = stored_values(matrix)
    if values.dtype.kind != "f" or _is_all_finite(values):
        return matrix
    if np.isinf(values).any():
        _, columns, _ = sparse.find(abs(matrix) == np.inf)
        name = _name_of_column(table, columns[0], role)
        raise ValueError(
            f"{role} contains infinity in column {name!r}. Clip such values, or drop their rows."
        )
    if not allow_nan:
        raise ValueError(f"{role} contains NaN. Fill in the missing values, or drop their rows.")
    return matrix


def stored_values(matrix: Matrix) -> np.ndarray:
    """Return a dense matrix itself, or the cells that a sparse one stores; never a copy."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def to_dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def to_narrow_csr(matrix: Matrix, dtype: type) -> sparse.csr_matrix:
    """Return a CSR matrix with the 32-bit indices that trees, liblinear and CatBoost need."""
    if isinstance(matrix, np.ndarray):
        return sparse.csr_matrix(matrix, dtype=dtype)
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape, dtype)


def row_slice(matrix: Matrix, rows: slice) -> np.ndarray:
    """Return some rows as a dense array."""
    is_every_row = rows.start == 0 and rows.stop >= matrix.shape[0]
    return to_dense(matrix if is_every_row else matrix[rows])  # slicing a sparse one is slow


def is_binary(matrix: Matrix) -> bool:
    """Tell whether every cell is 0 or 1."""
    values = stored_values(matrix)
    if values.dtype.kind == "b":
        return True
    if values.dtype.kind == "f":
        return np.count_nonzero(values == 1) + np.count_nonzero(values == 0) == values.size
    return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)


def to_label_matrix(y: Any, role: str, allow_nan: bool = False) -> Matrix:
    """Return a matrix of 0 and 1, and of NaN if that is allowed."""
    matrix = to_matrix(y, role, allow_nan)
    values = stored_values(matrix)
    if is_binary(matrix) or is_binary(values[~np.isnan(values)]):
        return matrix
    rows, columns, nonzero = sparse.find(matrix.astype(np.float64))
    first = np.argmax((nonzero != 1) & ~np.isnan(nonzero))
    name = _name_of_column(y, columns[first], role)
    raise ValueError(
        f"{role} must hold only 0 and 1, but column {name!r} contains {nonzero[first]:.15g} in row "
        f"{rows[first]}. Only binary classification is supported for each label; for counts, pass "
        f"{role} > 0, and for more classes use BayesianNetworkClassifier."
    )


def check_same_rows(n_samples: int, matrix: Matrix, role: str) -> None:
    if matrix.shape[0] != n_samples:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_samples} rows and {role} has "
            f"{matrix.shape[0]}."
        )


def to_weights(sample_weight: Any, X: Any) -> np.ndarray | None:
    """Return how many rows each row of X counts as, or None if there are no weights.

    Weights that add up to 1 or less, like AdaBoost's, are shares and not counts. They are scaled
    to a mean of 1, as one row's worth of data would teach a model nothing.
    """
    if sample_weight is None:
        return None
    if np.ma.is_masked(sample_weight):
        raise ValueError("sample_weight has masked entries. Give those rows a weight, such as 0.")
    n_samples = count_rows(X)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_samples, sample_weight)
    weights = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight must hold one number for each of the {n_samples} rows, but has the "
            f"shape {weights.shape}."
        )
    if not weights.any():
        raise ValueError(
            "sample_weight is zero for every row. At least one weight must be positive."
        )
    if weights.max() <= 1 and weights.sum() <= 1.001:  # float32 shares may add up to a little more
        return weights / weights.sum() * np.count_nonzero(weights)
    return weights


def weights_or_ones(sample_weight: Any, X: Any) -> np.ndarray:
    weights = to_weights(sample_weight, X)
    return np.ones(count_rows(X)) if weights is None else weights


def _raw_column_names(frame: Any) -> list[Any]:
    columns = frame.columns
    return columns.tolist() if isinstance(columns, pd.Index) else list(columns)


def _name_of_column(table: Any, place: int, role: str) -> str:
    names = column_names(table, role)
    return str(place) if names is None else names[place]


def _dict_to_frame(
    values: Mapping[Any, Any], expected: list[str], n_samples: int, role: str
) -> pd.DataFrame:
    columns = {}
    for name, value in values.items():
        if str(name) not in expected:
            raise ValueError(f"{role} has the unknown name {name!r}. Choose from {expected}.")
        column = to_array(value)
        if column.shape not in ((), (n_samples,)):
            raise ValueError(
                f"{role}[{name!r}] must be one value, or one for each of the {n_samples} rows, "
                f"but has the shape {column.shape}."
            )
        columns[name] = np.broadcast_to(column, n_samples)
    return pd.DataFrame(columns, index=range(n_samples))


def _is_all_finite(values: np.ndarray) -> bool:
    # A NaN spreads to both extremes. Unlike isfinite of every cell, this needs no memory.
    return math.isfinite(values.min(initial=0)) and math.isfinite(values.max(initial=0))


def _to_numbers(table: Any, role: str) -> np.ndarray:
    try:
        array = to_array(table)
        if array.dtype.kind not in "biufc":
            observed = ~pd.isna(array)
            numbers = np.full(array.shape, np.nan)
            numbers[observed] = array[observed]
            array = numbers
    except ValueError as error:
        reason = str(error).rstrip(".")
        mend = _MEND_FEATURES if role == "X" else MEND_LABELS
        raise ValueError(f"{role} must hold only numbers: {reason}. {mend}") from None
    if array.ndim == 2 and array.size and array.dtype.kind != "c":
        return array  # check_array has nothing to refuse, and would slow down one-row predictions
    return check_array(array, ensure_all_finite=False, input_name=role)


def _to_csr(table: Any, role: str) -> sparse.csr_array:
    matrix = check_array(table, accept_sparse="csr", ensure_all_finite=False, input_name=role)
    # Summing a cell's repeated entries works in place, and must not change the user's matrix.
    matrix = sparse.csr_array(matrix, copy=not matrix.has_canonical_format)
    matrix.sum_duplicates()
    return matrix
