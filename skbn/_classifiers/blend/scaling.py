"""Put the columns of any numeric table on one scale, and fill their gaps."""

from typing import TypedDict

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, StandardScaler, normalize

from skbn._validation import Matrix, stored_values, to_dense, to_narrow_csr


class Scaling(TypedDict):
    """A column becomes ``(column - mean) / scale``."""

    means: np.ndarray | None  # None for a sparse table, whose zeros must stay zeros
    scales: np.ndarray


def in_best_form(X: Matrix) -> Matrix:
    """Return X sparse if most of its cells are 0, and dense if not, whichever it came as."""
    n_rows, n_columns = X.shape
    is_mostly_zeros = np.count_nonzero(stored_values(X)) < n_rows * n_columns / 2
    return _to_floats(X, as_sparse=is_mostly_zeros)


def fit_scaling(X: Matrix, weights: np.ndarray | None) -> Scaling:
    """Standardise a dense table. In a sparse one, shrink the columns that go beyond 1."""
    if sparse.issparse(X):
        # Nothing is stretched, as that would undo TF-IDF's weighting.
        return Scaling(means=None, scales=np.fmax(MaxAbsScaler().fit(X).scale_, 1))
    with np.errstate(invalid="ignore", divide="ignore"):  # a column may hold only gaps
        scaler = StandardScaler().fit(X, sample_weight=weights)
    return Scaling(means=scaler.mean_, scales=scaler.scale_)


def scale_columns(scaling: Scaling, X: Matrix) -> Matrix:
    """Return a scaled copy of X, which is sparse if the training table was.

    A gap becomes 0, which is the mean of a standardised column and the mode of a sparse one.
    """
    means, scales = scaling["means"], scaling["scales"]
    scaled = _to_floats(X, as_sparse=means is None).copy()
    if isinstance(scaled, np.ndarray):
        scaled -= means
        scaled /= scales
    else:
        scaled.data /= scales[scaled.indices]
    values = stored_values(scaled)
    values[np.isnan(values)] = 0
    return scaled


def to_unit_rows(scaled: Matrix) -> Matrix:
    """Give rows a length of about 1, so that the same penalty suits tables of any width."""
    if sparse.issparse(scaled):
        return normalize(scaled)
    return scaled / scaled.shape[1] ** 0.5


def _to_floats(X: Matrix, as_sparse: bool) -> Matrix:
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if as_sparse:
        return to_narrow_csr(X, dtype)
    return to_dense(X).astype(dtype, copy=False)
