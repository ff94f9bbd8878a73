"""Check two samples, and put their rows together."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_consistent_length

from skbn._sklearn import count_rows
from skbn._validation import to_array
from skbn.inspection._states import as_frame


class Pooled(NamedTuple):
    X: Any
    y: Any
    sample_of_row: np.ndarray  # 0 for the rows of the first sample, and 1 for the second's


def pool_samples(first: Any, second: Any) -> Pooled:
    """Stack two samples, each of which is X or ``(X, y)``."""
    X1, y1 = _check_sample(first, "first")
    X2, y2 = _check_sample(second, "second")
    if (y1 is None) != (y2 is None):
        raise ValueError("Only one of the samples has a y. Pass both as (X, y).")
    return Pooled(
        X=_stack(X1, X2, "X"),
        y=None if y1 is None else _stack(y1, y2, "y"),
        sample_of_row=np.repeat([0, 1], [count_rows(X1), count_rows(X2)]),
    )


def _check_sample(sample: Any, role: str) -> tuple[Any, Any]:
    parts = sample if isinstance(sample, tuple) else (sample,)
    if len(parts) not in (1, 2):
        raise ValueError(f"{role} must be X or (X, y), but is a tuple of {len(parts)} items.")
    X = parts[0]
    y = parts[1] if len(parts) == 2 else None
    if count_rows(X) == 0:
        raise ValueError(f"{role} has no rows.")
    check_consistent_length(X, y)
    return X, y


def _stack(first: Any, second: Any, role: str) -> Any:
    """Return the rows of two tables, or of two lists of texts, one after the other."""
    if hasattr(first, "columns") or hasattr(second, "columns"):
        return _stack_frames(as_frame(first), as_frame(second), role)
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")
    if isinstance(first, pd.Series) and isinstance(second, pd.Series):
        return pd.concat([first, second], ignore_index=True)
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    first, second = to_array(first), to_array(second)
    if first.shape[1:] != second.shape[1:]:
        raise ValueError(
            f"Both samples need the same columns, but {role} has the shapes {first.shape} and "
            f"{second.shape}."
        )
    return np.concatenate([first, second])


def _stack_frames(first: pd.DataFrame, second: pd.DataFrame, role: str) -> pd.DataFrame:
    if unshared := set(first.columns) ^ set(second.columns):
        raise ValueError(
            f"Both samples need the same columns, but only one {role} has "
            f"{sorted(map(str, unshared))[:10]}."
        )
    stacked = pd.concat([first, second], ignore_index=True)
    # pandas drops the categorical type where the categories differ, and numbers would be binned.
    for sample in (first, second):
        for name in sample.select_dtypes("category"):
            stacked[name] = stacked[name].astype("category")
    return stacked
