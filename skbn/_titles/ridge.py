"""Ridge regression of all the labels at once, on dense and sparse columns side by side.

Least squares ranks titles as well as a logistic regression for each label does, and its labels
share one system of equations, which makes it many times quicker.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

_TOLERANCE = 0.01  # of the residual; a closer solution predicts no better


class Design(NamedTuple):
    """A table that is stored in two parts, since either form would be slow for the other part."""

    dense: np.ndarray
    sparse: sparse.csr_array

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.dense[rows], self.sparse[rows])

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        of_dense, of_sparse = np.split(coefficients, [self.dense.shape[1]])
        return self.dense @ of_dense + self.sparse @ of_sparse


def fit_ridge(design: Design, targets: np.ndarray, weights: np.ndarray, alpha: float) -> np.ndarray:
    """Return the coefficients, those of the dense columns first, with a column for each target.

    The dense columns are few and strongly correlated, so they are solved for exactly. What they
    leave unexplained is an easy problem, which conjugate gradients solve in about ten steps.
    """
    roots = np.sqrt(weights).astype(np.float32)[:, None]
    dense, targets = design.dense * roots, targets * roots
    terms = sparse.csr_array(design.sparse.multiply(roots))
    inverse = np.linalg.inv(dense.T @ dense + alpha * np.eye(dense.shape[1])).astype(np.float32)
    shape = terms.shape[1], targets.shape[1]

    def fit_dense(values: np.ndarray) -> np.ndarray:
        return inverse @ (dense.T @ values)

    def unexplained(values: np.ndarray) -> np.ndarray:
        return values - dense @ fit_dense(values)

    def left_side(flat: np.ndarray) -> np.ndarray:
        fitted = terms @ flat.reshape(shape)
        return (terms.T @ unexplained(fitted)).ravel() + alpha * flat

    right_side = (terms.T @ unexplained(targets)).ravel()
    system = LinearOperator((len(right_side), len(right_side)), left_side, dtype=np.float32)
    of_terms = cg(system, right_side, rtol=_TOLERANCE)[0].reshape(shape)
    return np.vstack([fit_dense(targets - terms @ of_terms), of_terms], dtype=np.float32)
