"""Turn what users pass as X and y into numeric matrices, or say what is wrong with it."""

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
    columns = table.columns
    names = list(map(str, columns.tolist() if hasattr(columns, "tolist") else columns))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"{role} repeats the column names {repeated}. Give each column its own.")
    return names


def default_names(n_columns: int) -> list[str]:
    return list(map(str, range(n_columns)))


def match_names(
    names: list[str] | None, n_given: int, expected: list[str], role: str, partial: bool = False
) -> list[int]:
    """Return the place in ``expected`` of each of the given columns.

    Names decide. Order does only where one side has none, which includes the 0, 1, 2, ... that
    stand in for them. With ``partial``, named columns may leave some of ``expected`` out.
    """
    places = {name: place for place, name in enumerate(expected)}
    unknown = [name for name in names or [] if name not in places]
    if names is not None and not unknown:
        if not partial and n_given < len(expected):
            raise ValueError(f"{role} lacks {sorted(set(expected) - set(names))}.")
        return [places[name] for name in names]
    unnamed = names is None or default_names(n_given) in (names, expected)
    if unnamed and n_given == len(expected):
        return list(range(n_given))
    found = f"the unknown names {unknown}" if unknown else f"{n_given} without names"
    raise ValueError(f"{role} must have the columns {expected}, but has {found}.")


def remember_columns(estimator: Any, X: Any) -> None:
    """Set ``_columns``, ``n_features_in_`` and ``feature_names_in_``, as far as X has them."""
    estimator._columns = column_names(X, "X")
    vars(estimator).pop("feature_names_in_", None)
    vars(estimator).pop("n_features_in_", None)
    if not hasattr(X, "shape") or len(X.shape) != 2:
        validate_data(estimator, X, skip_check_array=True)
        return
    # validate_data is slow beside a small fit, and refuses names of mixed types.
    estimator.n_features_in_ = X.shape[1]
    if estimator._columns is not None and all(isinstance(name, str) for name in X.columns):
        estimator.feature_names_in_ = np.array(estimator._columns, dtype=object)


def match_columns(estimator: Any, X: Any) -> Any:
    """Return X with its columns in the order that they had in ``fit``, and otherwise untouched."""
    names, expected = column_names(X, "X"), estimator._columns
    had_feature_names = hasattr(estimator, "feature_names_in_")
    if names is not None and expected is not None:
        if names == expected:
            return X
        if set(names) == set(expected):
            order = np.argsort(match_names(names, len(names), expected, "X"))
            return _safe_indexing(X, order.tolist(), axis=1)
        if not had_feature_names:
            raise ValueError(f"X has the columns {names}, but had {expected} in fit.")
    shape: tuple[int, ...] = getattr(X, "shape", ())
    has_other_width = len(shape) > 1 and shape[1] != getattr(estimator, "n_features_in_", None)
    if had_feature_names or has_other_width:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return X


def to_named_table(values: Any, expected: list[str], n_samples: int, role: str) -> Any:
    """Turn a dict, a Series or a list of dicts into a data frame; leave other input as it is.

    A dict holds, under each name, one value for all the rows or a value for each. A Series is one
    column if it bears an expected name, and is otherwise read as a dict.
    """
    if isinstance(values, list) and values and all(isinstance(row, Mapping) for row in values):
        values = {name: [row.get(name) for row in values] for name in set().union(*values)}
    elif len(getattr(values, "shape", ())) == 1 and hasattr(values, "name"):
        if str(values.name) in expected and len(values) == n_samples:
            values = {values.name: values}
        elif isinstance(values, pd.Series):
            return pd.DataFrame(np.tile(values.to_numpy(), (n_samples, 1)), columns=values.index)
    if not isinstance(values, Mapping):
        return values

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


def to_array(values: Any) -> np.ndarray:
    """Return a NumPy array in which ``pd.isna`` finds every gap, masked cells included."""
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


def unmask(values: Any) -> Any:
    """Put NaN in masked cells, since other libraries' estimators read what lies under a mask."""
    return to_array(values) if isinstance(values, np.ma.MaskedArray) else values


def to_matrix(table: Any, role: str, allow_nan: bool = False) -> Matrix:
    """Return a non-empty numeric array or CSR matrix with NaN for gaps, uncopied if possible."""
    matrix = _to_csr(table, role) if sparse.issparse(table) else _to_numbers(table, role)
    values = stored_values(matrix)
    if values.dtype.kind != "f":
        return matrix
    extremes = [values.min(initial=0), values.max(initial=0)]  # unlike isfinite, needs no memory
    if not np.isfinite(extremes).all():
        if np.isinf(values).any():
            _, columns, _ = sparse.find(abs(matrix) == np.inf)
            name = (column_names(table, role) or default_names(matrix.shape[1]))[columns[0]]
            raise ValueError(
                f"{role} contains infinity in column {name!r}. Clip such values, or drop their "
                "rows."
            )
        if not allow_nan:
            raise ValueError(
                f"{role} contains NaN. Fill in the missing values, or drop their rows."
            )
    return matrix


def stored_values(matrix: Matrix) -> np.ndarray:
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
                f"label; for counts, pass {role} > 0, and for more classes use "
                "BayesianNetworkClassifier."
            )
    return matrix


def check_same_rows(n_samples: int, matrix: Matrix, role: str) -> None:
    if matrix.shape[0] != n_samples:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_samples} rows and {role} has "
            f"{matrix.shape[0]}."
        )


def to_weights(sample_weight: Any, X: Any) -> np.ndarray | None:
    """Return a weight for each row of X, or None if there are no weights."""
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
    return weights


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
        return array  # check_array would take longer than a small fit
    return check_array(array, ensure_all_finite=False, input_name=role)


def _to_csr(table: Any, role: str) -> sparse.csr_array:
    matrix = check_array(table, accept_sparse="csr", ensure_all_finite=False, input_name=role)
    matrix = sparse.csr_array(matrix, copy=not matrix.has_canonical_format)
    matrix.sum_duplicates()
    return matrix
