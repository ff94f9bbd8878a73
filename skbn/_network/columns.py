"""Read a table as it comes, into a matrix of its numbers and codes for its categories."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype
from scipy import sparse

from skbn._validation import (
    Matrix,
    column_names,
    default_names,
    stored_values,
    to_array,
    to_dense,
    to_matrix,
    to_weights,
)

_MAX_WEIGHT = 1e200  # far enough from overflow for any sum and score
_MIN_ROWS_FOR_THREADS = 12_000  # with fewer, threads spend their time waiting for the GIL
# What NumPy's kinds are taken for. Complex numbers are left for to_matrix to refuse.
_KINDS = {"b": "boolean", "i": "number", "u": "number", "f": "number", "c": "number"}
# What pandas calls the contents of a column.
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_TIMES = {"datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period"}


class Coded(NamedTuple):
    """A categorical column."""

    codes: np.ndarray  # (n_rows,) an index into the categories, or -1 for a gap
    categories: list[Any]
    keeps_order: bool  # whether the user chose the order of the categories


class Table(NamedTuple):
    """Each column is either in ``numbers`` or in ``coded``."""

    names: list[str] | None
    numbers: Matrix  # (n_rows, n_numeric) with NaN for gaps
    coded: dict[int, Coded]  # by the column's place in the table
    booleans: Collection[int] = ()  # the places of the numbers that are False and True

    @property
    def shape(self) -> tuple[int, int]:
        n_rows, n_numeric = self.numbers.shape
        return n_rows, n_numeric + len(self.coded)

    @property
    def numeric(self) -> list[int]:
        """The places of the columns in ``numbers``."""
        return [place for place in range(self.shape[1]) if place not in self.coded]

    @property
    def has_gaps(self) -> bool:
        values = stored_values(self.numbers)
        if values.dtype.kind == "f" and np.isnan(values.min(initial=0)):  # any NaN spreads to it
            return True
        return any(column.codes.min() < 0 for column in self.coded.values())

    def find_empty_columns(self) -> list[int]:
        """Return the places of the columns that hold only gaps."""
        if not self.has_gaps:
            return []
        empty = [place for place, column in self.coded.items() if column.codes.max() < 0]
        is_empty = np.isnan(to_dense(self.numbers)).all(axis=0)
        return sorted([*empty, *compress(self.numeric, is_empty)])

    def name(self, place: int) -> str:
        return str(place) if self.names is None else self.names[place]

    def take(self, rows: np.ndarray) -> "Table":
        coded = {
            place: column._replace(codes=column.codes[rows]) for place, column in self.coded.items()
        }
        return self._replace(numbers=self.numbers[rows], coded=coded)


def read_table(X: Any, role: str, categorical: Collection[int] = ()) -> Table:
    """Read an array, a frame or a sparse matrix.

    Strings and categories are categorical, and so are the columns at the ``categorical`` places.
    """
    X = as_table(X)
    names = column_names(X, role)
    if sparse.issparse(X) and categorical:
        raise ValueError(f"{role} is sparse, and so cannot hold categories. Pass {role}.toarray().")
    if len(X.shape) != 2:
        raise ValueError(
            f"Expected a 2D table for {role}, with a row for each sample, but got the shape "
            f"{X.shape}. Reshape your data, or pass a data frame. To turn texts into features, use "
            "CodeBERTEntityVectorizer."
        )
    if 0 in X.shape:  # to_matrix has scikit-learn's words for this
        to_matrix(np.empty(X.shape, bool), role)

    kinds = _kinds(X)
    if not categorical and kinds in ({"boolean"}, {"number"}):  # then X need not be taken apart
        booleans = range(X.shape[1]) if kinds == {"boolean"} else ()
        return Table(names, to_matrix(X, role, allow_nan=True), {}, booleans)
    return _read_by_column(X, names, role, categorical)


def as_table(X: Any) -> Any:
    """Return a frame or a sparse matrix as it is, and anything else as an array."""
    if isinstance(X, pa.Table):
        return X.to_pandas()
    if type(X) is np.ndarray or hasattr(X, "columns") or sparse.issparse(X):
        return X
    return to_array(X)


def categorical_places(features: Any, X: Any) -> set[int]:
    """Read ``categorical_features``: names, places, or a mask over the columns of X."""
    if features is None or isinstance(features, str) or len(X.shape) != 2:
        return set()
    chosen = np.asarray(features, dtype=object).ravel().tolist()
    n_columns = X.shape[1]
    if chosen and all(isinstance(item, bool | np.bool_) for item in chosen):
        if len(chosen) != n_columns:
            raise ValueError(
                f"categorical_features is a mask of {len(chosen)} columns, but X has {n_columns}."
            )
        return set(np.flatnonzero(chosen).tolist())
    places: dict[Any, int] = {place: place for place in range(n_columns)}
    places |= {name: place for place, name in enumerate(column_names(X, "X") or [])}
    if unknown := [item for item in chosen if item not in places]:
        raise ValueError(
            f"categorical_features holds {unknown}, which are neither names of X's columns nor "
            f"numbers from 0 to {n_columns - 1}."
        )
    return {places[item] for item in chosen}


def drop_weightless(
    tables: list[Table], sample_weight: Any
) -> tuple[list[Table], np.ndarray | None]:
    """Check the weights, and drop the rows without any, whose values must not become states."""
    weights = to_weights(sample_weight, tables[0].numbers)
    if weights is None:
        return tables, None
    if weights.max() > _MAX_WEIGHT:
        raise ValueError(
            f"sample_weight counts rows, and may be at most {_MAX_WEIGHT:g}, but holds "
            f"{weights.max():g}. Scale the weights down."
        )
    if weights.all():
        return tables, weights
    return [table.take(weights > 0) for table in tables], weights[weights > 0]


def _kinds(X: Any) -> set[str]:
    """Return the kinds of X's columns: "boolean", "number" or "other"."""
    if hasattr(X, "dtype"):
        kinds = {X.dtype.kind}
    elif isinstance(X, pd.DataFrame):
        kinds = {dtype.kind for dtype in X.dtypes.to_numpy()}
    else:  # polars
        kinds = {"f" if dtype.is_float() or dtype.is_integer() else "O" for dtype in set(X.dtypes)}
    return {_KINDS.get(kind, "other") for kind in kinds}


def _split_columns(X: Any) -> list[Any]:
    if isinstance(X, np.ndarray):
        return list(X.T)
    frame = X if isinstance(X, pd.DataFrame) else X.to_pandas()
    return [
        column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        for _, column in frame.items()
    ]


def _read_by_column(
    X: Any, names: list[str] | None, role: str, categorical: Collection[int]
) -> Table:
    labels = names or default_names(X.shape[1])
    numeric, to_code = {}, {}  # by name
    coded_places, booleans = [], set()
    for place, (name, values) in enumerate(zip(labels, _split_columns(X), strict=True)):
        content = infer_dtype(values, skipna=True)
        if place not in categorical and (content in _TIMES or content == "complex"):
            raise ValueError(
                f"Column {name!r} of {role} holds {content} values. Turn them into numbers or "
                "categories, such as an age in days or a weekday, or drop the column."
            )
        if place in categorical or content not in _NUMBERS:
            to_code[name] = values
            coded_places.append(place)
        else:
            numeric[name] = values
            if content == "boolean":
                booleans.add(place)
    numbers = _stack_numbers(numeric, X.shape[0], role)
    coded = dict(zip(coded_places, _factorize_all(to_code, role), strict=True))
    return Table(names, numbers, coded, booleans)


def _stack_numbers(columns: dict[str, Any], n_rows: int, role: str) -> np.ndarray:
    numbers = np.empty((n_rows, len(columns)), order="F")
    for i, values in enumerate(columns.values()):
        is_plain = isinstance(values, np.ndarray) and values.dtype != object
        numbers[:, i] = values if is_plain else pd.Series(values).to_numpy(float, na_value=np.nan)
    if np.isinf(numbers).any():  # to_matrix has the words for this
        to_matrix(pd.DataFrame(numbers, columns=list(columns)), role, allow_nan=True)
    return numbers


def _factorize_all(columns: dict[str, Any], role: str) -> list[Coded]:
    """Use threads for much text, which can take longer to read than all that follows."""
    factorize = partial(_factorize, role=role)
    texts = [values for values in columns.values() if _is_arrow_text(values)]
    if len(texts) < 2 or len(texts[0]) < _MIN_ROWS_FOR_THREADS:
        return list(map(factorize, columns.values(), columns))
    with ThreadPoolExecutor(pa.cpu_count()) as threads:  # as many as Arrow itself would use
        return list(threads.map(factorize, columns.values(), columns))


def _is_arrow_text(values: Any) -> bool:
    """Tell whether Arrow holds these strings, as it does by default from pandas 3 on."""
    return isinstance(values, pd.arrays.ArrowStringArray)


def _factorize(values: Any, name: str, role: str) -> Coded:
    if isinstance(values, pd.Categorical):
        return Coded(values.codes, _to_list(values.categories), keeps_order=True)
    if _is_arrow_text(values):  # pandas does the same, but its conversions take half as long again
        encoded = values.__arrow_array__().dictionary_encode().combine_chunks()
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return Coded(codes.to_numpy(), encoded.dictionary.to_pylist(), keeps_order=False)
    try:
        codes, categories = pd.factorize(values)
    except TypeError as error:
        raise TypeError(
            f"Column {name!r} of {role} holds lists or other collections, but each argument must "
            f"be a string, a number or a boolean: {error}."
        ) from None
    return Coded(codes, _to_list(categories), keeps_order=False)


def _to_list(categories: Any) -> list[Any]:
    """Return plain Python values, which any pickle can hold."""
    values = np.asarray(categories, dtype=object).tolist()
    return [value.item() if isinstance(value, np.generic) else value for value in values]
