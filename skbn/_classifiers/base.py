"""What every multi-label classifier in the package does alike."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows in which every label is predicted rightly.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            What :meth:`predict` takes.
        y : array-like of shape (n_samples, n_labels)
            The true labels, matched by name if they have names. Missing values are not judged.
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

    def _read_numeric_training_rows(self, X: Any, y: Any) -> tuple[Matrix, Matrix]:
        matrix = to_matrix(X, "X", allow_nan=True)
        labels = self._read_targets(y, matrix.shape[0], allow_nan=True)
        remember_columns(self, X if hasattr(X, "columns") else matrix)
        return matrix, labels

    def _read_targets(self, y: Any, n_samples: int, allow_nan: bool = False) -> Matrix:
        """Return y as 0, 1 and NaN, and set ``classes_`` and ``label_names_``."""
        labels, self.classes_, names = to_targets(y, n_samples, allow_nan)
        self.label_names_ = np.array(names, dtype=object)
        return labels

    def _read_numeric_features(self, X: Any) -> Matrix:
        check_is_fitted(self)
        if hasattr(X, "columns"):  # the names must be matched while X still has them
            return to_matrix(match_columns(self, X), "X", allow_nan=True)
        return match_columns(self, to_matrix(X, "X", allow_nan=True))

    def _read_given_labels(
        self, labels: Any, n_samples: int, role: str, partial: bool = True
    ) -> Matrix:
        names = self.label_names_.tolist()
        return to_given_labels(labels, self.classes_, names, n_samples, role, partial)

    def _check_threshold(self, threshold: Any) -> np.ndarray:
        """Return one threshold for all the labels, or one for each in their order."""
        n_labels = len(self.label_names_)
        is_named = isinstance(threshold, Mapping | pd.Series)
        values = to_array(self._in_label_order(threshold) if is_named else threshold)
        if values.shape in ((), (n_labels,)) and all(map(_is_probability, values.flat)):
            return values.astype(np.float64)
        raise ValueError(
            f"threshold must be a probability, or one for each of the {n_labels} labels; "
            f"got {threshold!r}."
        )

    def _in_label_order(self, thresholds: Mapping[Any, Any] | pd.Series) -> list[Any]:
        by_name = {str(name): value for name, value in thresholds.items()}
        if len(by_name) < len(thresholds):
            raise ValueError(f"threshold repeats a label: {list(thresholds.keys())}.")
        places = match_names(list(by_name), len(by_name), self.label_names_.tolist(), "threshold")
        values = list(by_name.values())
        return [values[given] for given in np.argsort(places)]

    def _decide(
        self, marginals: np.ndarray, threshold: Any, known_labels: Any = None
    ) -> np.ndarray:
        """Turn the labels' probabilities, their marginals, into predictions."""
        present = marginals > self._check_threshold(threshold)
        if known_labels is not None:  # they stand even at a threshold of 1
            known = self._read_given_labels(known_labels, len(present), "known_labels")
            present |= to_dense(known) == 1
        return self._as_predictions(present)

    def _as_probabilities(self, marginals: np.ndarray) -> np.ndarray:
        return np.hstack([1 - marginals, marginals]) if self._had_flat_target() else marginals

    def _as_predictions(self, present: np.ndarray) -> np.ndarray:
        if self._had_flat_target():
            return self.classes_[present[:, 0].astype(np.intp)]
        return present.astype(self.classes_.dtype)

    def _had_flat_target(self) -> bool:
        """Tell whether y was one-dimensional, which makes this an ordinary binary classifier."""
        return self.classes_.ndim == 1


def _is_probability(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1
