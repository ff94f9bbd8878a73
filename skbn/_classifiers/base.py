"""What every multi-label classifier in the package does alike."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from skbn._classifiers.labels import share_of_right_rows, to_given_labels, to_targets
from skbn._saved import Versioned
from skbn._validation import (
    Matrix,
    match_columns,
    match_names,
    remember_columns,
    to_array,
    to_dense,
    to_matrix,
)


class MultiLabelClassifier(Versioned, ClassifierMixin, BaseEstimator):
    """Reads X and y, and gives answers in the shape and type that y had."""

    _columns: list[str] | None
    n_features_in_: int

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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows in which every label is predicted rightly.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            What :meth:`predict` takes.
        y : array-like of shape (n_samples, n_labels)
            The true labels, matched by name if they have names. Gaps are not judged.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        float
        """
        predictions = self.predict(X)
        n_samples = len(predictions)
        predicted = to_dense(self._read_given_labels(predictions, n_samples, "the prediction"))
        truth = to_dense(self._read_given_labels(y, n_samples, "y", partial=False))
        return share_of_right_rows(predicted, truth, sample_weight)

    def _read_fit_input(self, X: Any, y: Any) -> tuple[Matrix, Matrix]:
        self._validate_params()
        matrix = to_matrix(X, "X", allow_nan=True)
        labels = self._read_targets(y, matrix.shape[0], allow_nan=True)
        remember_columns(self, X if hasattr(X, "columns") else matrix)
        return matrix, labels

    def _read_targets(self, y: Any, n_samples: int, allow_nan: bool = False) -> Matrix:
        labels, self.classes_, names = to_targets(y, n_samples, allow_nan)
        self.label_names_ = np.array(names, dtype=object)
        return labels

    def _read_features(self, X: Any) -> Matrix:
        self._check_fitted()
        if hasattr(X, "columns"):
            return to_matrix(match_columns(self, X), "X", allow_nan=True)
        return match_columns(self, to_matrix(X, "X", allow_nan=True))

    def _read_given_labels(
        self, labels: Any, n_samples: int, role: str, partial: bool = True
    ) -> Matrix:
        names = self.label_names_.tolist()
        return to_given_labels(labels, self.classes_, names, n_samples, role, partial)

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _check_threshold(self, threshold: Any) -> np.ndarray:
        """Return one threshold for all the labels, or one for each in their order."""
        labels, values = self.label_names_.tolist(), threshold
        if isinstance(threshold, Mapping | pd.Series):
            names = [str(name) for name, _ in threshold.items()]
            if len(set(names)) < len(names):
                raise ValueError(f"threshold repeats a label: {names}.")
            places = match_names(names, len(names), labels, "threshold")
            values = np.array([value for _, value in threshold.items()])[np.argsort(places)]
        thresholds = to_array(values)
        if thresholds.shape in ((), (len(labels),)) and not np.any(pd.isna(thresholds)):
            thresholds = thresholds.astype(np.float64)
            if ((thresholds >= 0) & (thresholds <= 1)).all():
                return thresholds
        raise ValueError(
            f"threshold must be a probability, or one for each of the {len(labels)} labels; "
            f"got {threshold!r}."
        )

    def _decide(
        self, marginals: np.ndarray, threshold: Any, known_labels: Any = None
    ) -> np.ndarray:
        present = marginals > self._check_threshold(threshold)
        if known_labels is not None:  # they stand even at a threshold of 1
            known = self._read_given_labels(known_labels, len(present), "known_labels")
            present |= to_dense(known) == 1
        return self._as_predictions(present)

    def _as_probabilities(self, marginals: np.ndarray) -> np.ndarray:
        return np.hstack([1 - marginals, marginals]) if self.classes_.ndim == 1 else marginals

    def _as_predictions(self, present: np.ndarray) -> np.ndarray:
        if self.classes_.ndim == 1:
            return self.classes_[present[:, 0].astype(np.intp)]
        return present.astype(self.classes_.dtype)
