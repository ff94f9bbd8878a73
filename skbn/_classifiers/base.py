"""What every multi-label classifier in the package does alike."""

from collections.abc import Callable
from functools import cache, wraps
from numbers import Integral
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, check_cv
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from skbn._saved import Versioned
from skbn._validation import (
    Matrix,
    check_same_rows,
    column_names,
    default_names,
    to_dense,
    to_label_matrix,
    to_matrix,
    to_targets,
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


class MultiLabelClassifier(Versioned, ClassifierMixin, BaseEstimator):
    """Reads X and y, and gives answers in the shape and type that y had."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:  # reading the signature takes a tenth of a small fit
        return super()._get_param_names()

    def _read_fit_input(self, X: Any, y: Any, allow_nan: bool = False) -> tuple[Matrix, Matrix]:
        self._validate_params()
        matrix = to_matrix(X, "X", allow_nan)
        labels = self._read_targets(y, matrix.shape[0])
        self._columns = column_names(X, "X")
        self.n_features_in_ = matrix.shape[1]
        if self._columns is not None and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(self._columns, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)
        return matrix, labels

    def _read_targets(self, y: Any, n_samples: int) -> Matrix:
        labels, self.classes_, names = to_targets(y, n_samples)
        self.label_names_ = np.array(names, dtype=object)
        return labels

    def _read_features(self, X: Any, allow_nan: bool = False) -> Matrix:
        self._check_fitted()
        names = column_names(X, "X")
        if names != self._columns and hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
        if None not in (names, self._columns) and names != self._columns:
            raise ValueError(
                f"X has the columns {names}, but had {self._columns} in fit. "
                "Pass the same columns in the same order."
            )
        matrix = to_matrix(X, "X", allow_nan)
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return matrix

    def _read_given_labels(self, labels: Any, n_samples: int, role: str) -> Matrix:
        if self.classes_.ndim == 1 and np.ndim(labels) == 1:
            codes = {value: code for code, value in enumerate(self.classes_.tolist())}
            labels = [[codes.get(value, value)] for value in np.asarray(labels, dtype=object)]
        names, expected = column_names(labels, role), self.label_names_.tolist()
        matrix = to_label_matrix(labels, role, allow_nan=True)
        check_same_rows(n_samples, matrix, role)
        unnamed = names is None or expected == default_names(len(expected))
        if matrix.shape[1] != len(expected) or not (unnamed or names == expected):
            raise ValueError(
                f"{role} must have the columns {expected}, in that order, but has "
                f"{names or matrix.shape[1]}. Use NaN for labels that are not known."
            )
        return matrix

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _check_threshold(self, threshold: Any) -> np.ndarray:
        thresholds = np.asarray(threshold, dtype=np.float64)
        n_labels = len(self.label_names_)
        if (
            thresholds.shape not in ((), (n_labels,))
            or not ((thresholds >= 0) & (thresholds <= 1)).all()
        ):
            raise ValueError(
                f"threshold must be a probability, or one for each of the {n_labels} labels; "
                f"got {threshold!r}."
            )
        return thresholds

    def _decide(
        self, marginals: np.ndarray, threshold: Any, known_labels: Any = None
    ) -> np.ndarray:
        present = marginals > self._check_threshold(threshold)
        if known_labels is not None:  # they stand even at a threshold of 1
            present |= (
                to_dense(self._read_given_labels(known_labels, len(present), "known_labels")) == 1
            )
        return self._as_predictions(present)

    def _as_probabilities(self, marginals: np.ndarray) -> np.ndarray:
        return np.hstack([1 - marginals, marginals]) if self.classes_.ndim == 1 else marginals

    def _as_predictions(self, present: np.ndarray) -> np.ndarray:
        if self.classes_.ndim == 1:
            return self.classes_[present[:, 0].astype(np.intp)]
        return present.astype(self.classes_.dtype)


def label_probabilities(estimator: Any, X: Any, n_labels: int, **params: Any) -> np.ndarray:
    """Return ``(n_samples, n_labels)`` probabilities from any multi-label classifier."""
    output = estimator.predict_proba(X, **params)
    if isinstance(output, list):  # forests and MultiOutputClassifier: an array a label
        pairs = zip(output, estimator.classes_, strict=True)
        return np.column_stack(
            [part[:, np.asarray(classes) == 1].sum(axis=1) for part, classes in pairs]
        )
    return np.asarray(output)[:, -n_labels:]  # one label may come as two columns


def to_splitter(cv: Any) -> Any:
    """Read a number as that many folds, shuffled in case the rows are sorted, and always alike."""
    return KFold(cv, shuffle=True, random_state=0) if isinstance(cv, Integral) else check_cv(cv)
