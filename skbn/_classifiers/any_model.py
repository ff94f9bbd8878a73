"""Read the answers of any multi-label classifier, whether it is ours or another library's."""

from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from skbn._classifiers.labels import encode_classes
from skbn._validation import match_names, to_array, to_dense, to_label_matrix, with_shape


def wrapped_estimator(wrapper: Any) -> Any:
    """Return what a pipeline, a frozen estimator or a fitted search predicts with, or None."""
    if isinstance(wrapper, Pipeline):
        return wrapper[-1]
    if isinstance(wrapper, FrozenEstimator):
        return wrapper.estimator
    return getattr(wrapper, "best_estimator_", None)


def label_order(estimator: Any, names: list[str] | None, n_labels: int) -> list[int]:
    """Return the column of the estimator's output for each of the labels of y."""
    while estimator is not None:
        if hasattr(estimator, "label_names_"):
            return match_names(names, n_labels, estimator.label_names_.tolist(), "y")
        estimator = wrapped_estimator(estimator)
    return list(range(n_labels))  # other libraries' models keep no names for their labels


def to_model_labels(estimator: Any, labels: Any, role: str) -> np.ndarray:
    """Return true or predicted labels as a matrix of 0, 1 and NaN.

    A flat target is read by the estimator's two classes.
    """
    labels = with_shape(labels)
    if len(labels.shape) == 1:
        classes = np.ravel(getattr(estimator, "classes_", ()))
        if len(classes) != 2:
            classes = np.array([0, 1])
        labels = encode_classes(labels, classes, role)
    return to_dense(to_label_matrix(labels, role, allow_nan=True))


def predicted_labels(estimator: Any, X: Any) -> np.ndarray:
    """Return the estimator's predictions as 0 and 1, of shape (n_samples, n_labels)."""
    return to_model_labels(estimator, estimator.predict(X), "the prediction")


def label_probabilities(estimator: Any, X: Any, n_labels: int, **params: Any) -> np.ndarray:
    """Return the estimator's probabilities that labels are 1, of shape (n_samples, n_labels)."""
    output = estimator.predict_proba(X, **params)
    if isinstance(output, list):  # forests and MultiOutputClassifier give an array for each label
        pairs = zip(output, estimator.classes_, strict=True)
        return np.column_stack([_probability_of_one(part, classes) for part, classes in pairs])
    saw_one_class = np.shape(getattr(estimator, "classes_", ())) == (1,)
    if n_labels == 1 and saw_one_class:
        return _probability_of_one(output, estimator.classes_)[:, None]
    return to_array(output)[:, -n_labels:]  # a single label may come as two columns


def _probability_of_one(probabilities: Any, classes: Any) -> np.ndarray:
    """Return the column of the class 1, or zeros if the model never saw that class."""
    return to_array(probabilities)[:, np.asarray(classes) == 1].sum(axis=1)
