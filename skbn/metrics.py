"""The paper's table of results, its split, and scores that stay right when a label is constant."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import BaseCrossValidator, check_cv, cross_validate
from sklearn.utils import check_scalar

from skbn._classifiers.labels import label_probabilities
from skbn._validation import to_dense, to_label_matrix, to_matrix

__all__ = [
    "LabelCoveringSplit",
    "compare_models",
    "get_scorer",
    "label_log_loss",
    "macro_average_precision",
    "macro_roc_auc",
]


def macro_average_precision(y_true: Any, y_score: Any) -> float:
    """Return the mean average precision of the labels that occur.

    scikit-learn counts a label without positives as 0, which no model can improve.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_samples, n_labels)
        The labels, and their predicted probabilities.

    Returns
    -------
    float
        NaN if no label occurs.
    """
    pairs = _label_columns(y_true, y_score)
    return _mean([metrics.average_precision_score(y, score) for y, score in pairs if y.any()])


def macro_roc_auc(y_true: Any, y_score: Any) -> float:
    """Return the mean area under the ROC curve of the labels that vary.

    scikit-learn gives NaN if any label is constant, and a grid search then takes its first
    candidate.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_samples, n_labels)
        The labels, and their predicted probabilities.

    Returns
    -------
    float
        NaN if no label varies.
    """
    pairs = _label_columns(y_true, y_score)
    return _mean([metrics.roc_auc_score(y, score) for y, score in pairs if y.any() and not y.all()])


def label_log_loss(y_true: Any, y_score: Any) -> float:
    """Return the binary log loss, averaged over rows and labels.

    scikit-learn's ``log_loss`` ignores the zeros of a label matrix, and rates all ones perfect.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_samples, n_labels)
        The labels, and their predicted probabilities.

    Returns
    -------
    float

    Examples
    --------
    >>> from skbn.metrics import label_log_loss
    >>> round(label_log_loss([[1, 0]], [[0.9, 0.9]]), 3)
    1.204
    """
    ys, scores = zip(*_label_columns(y_true, y_score), strict=True)
    return float(metrics.log_loss(np.concatenate(ys), np.concatenate(scores), labels=[False, True]))


def get_scorer(name: str) -> Any:
    """Return a scorer for ``GridSearchCV`` or ``cross_validate``.

    Parameters
    ----------
    name : str
        ``"average_precision"``, ``"roc_auc"`` or ``"neg_log_loss"``, for the functions of this
        module; or one of ``precision``, ``recall`` and ``f1`` with ``_macro`` or ``_weighted``,
        which count an undefined ratio as 0 without a warning.

    Returns
    -------
    callable
    """
    if name not in _SCORERS:
        raise ValueError(f"name must be one of {list(_SCORERS)}, got {name!r}.")
    return _SCORERS[name]


class LabelCoveringSplit(BaseCrossValidator):
    """The paper's split: random, but every label in the test rows is in the training rows too.

    In each shuffle, the first row with each label goes to training and the others follow in order.

    Parameters
    ----------
    n_splits : int, default=20
        The number of shuffles.
    test_size : float, default=0.3
        The share of the rows to test on.
    random_state : int, default=0
        The seed. Every call of :meth:`split` gives the same splits.

    Examples
    --------
    >>> from skbn.metrics import LabelCoveringSplit
    >>> Y = [[1]] + [[0]] * 9
    >>> all(0 in train for train, test in LabelCoveringSplit().split(Y, Y))
    True
    """

    def __init__(
        self, n_splits: int = 20, *, test_size: float = 0.3, random_state: int = 0
    ) -> None:
        self.n_splits = n_splits
        self.test_size = test_size
        self.random_state = random_state

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and the test indices of each split of the label matrix ``y``."""
        check_scalar(self.n_splits, "n_splits", Integral, min_val=1)
        check_scalar(
            self.test_size, "test_size", float, min_val=0, max_val=1, include_boundaries="neither"
        )
        if y is None:
            raise ValueError("LabelCoveringSplit needs the label matrix y.")
        Y = to_dense(to_label_matrix(y, "y")) != 0
        Y, n_train = Y[:, Y.any(axis=0)], len(Y) - int(np.ceil(round(self.test_size * len(Y), 6)))
        rng = np.random.default_rng(self.random_state)
        for _ in range(self.n_splits):
            order = rng.permutation(len(Y))
            firsts = np.unique(Y[order].argmax(axis=0))
            if max(len(firsts), 1) > n_train:
                raise ValueError(
                    f"{n_train} training rows cannot hold every label. Lower test_size."
                )
            order = np.concatenate([order[firsts], np.delete(order, firsts)])
            yield np.sort(order[:n_train]), np.sort(order[n_train:])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return self.n_splits


def compare_models(
    estimators: Mapping[str, Any], X: Any, y: Any, *, cv: Any = None, n_jobs: int | None = None
) -> pd.DataFrame:
    """Make the paper's Table 1 for any models, all on the same repeated splits.

    Parameters
    ----------
    estimators : dict
        A multi-label classifier or pipeline under each name.
    X : sequence of length n_samples
        Whatever the estimators take.
    y : array-like of shape (n_samples, n_labels)
        0 and 1.
    cv : int, cross-validation splitter or iterable of splits, default=None
        By default ``LabelCoveringSplit()``: 20 splits of 70% and 30%.
    n_jobs : int, default=None
        Workers for the splits.

    Returns
    -------
    DataFrame
        A row for each model, and under ``"mean"`` and ``"std"`` (over the splits) these columns:
        ``precision``, ``recall`` and ``f1``, each ``_macro`` and ``_weighted``, in which a label
        never predicted has precision 0; ``average_precision`` and ``log_loss``, for models with
        probabilities; ``labels_predicted``, how many labels were predicted at all; and
        ``precision_when_predicted``, the macro precision of those.

    Examples
    --------
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> from skbn.baselines import CopyFeaturesClassifier
    >>> from skbn.datasets import load_question_entities
    >>> from skbn.metrics import compare_models
    >>> models = {"BIC": BayesianNetworkMultiLabelClassifier(), "copy": CopyFeaturesClassifier()}
    >>> table = compare_models(models, *load_question_entities("paper", return_X_y=True), cv=3)
    >>> table["mean"]["log_loss"].idxmin()
    'BIC'
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise ValueError(
            f"estimators must be a dict of at least one named model, got {estimators!r}."
        )
    splits = list(check_cv(LabelCoveringSplit() if cv is None else cv).split(X, y))
    rows = {}
    for name, estimator in estimators.items():
        results = cross_validate(
            estimator, X, y, cv=splits, scoring=_table_row, n_jobs=n_jobs, error_score="raise"
        )
        scores = pd.DataFrame(
            {key[5:]: value for key, value in results.items() if key[:5] == "test_"}
        )
        rows[name] = pd.concat({"mean": scores.mean(), "std": scores.std()})
    return pd.DataFrame(rows).T


def _table_row(estimator: Any, X: Any, y: Any) -> dict[str, float]:
    Y = to_dense(to_label_matrix(y, "y")) != 0
    predicted = to_dense(to_label_matrix(estimator.predict(X), "the prediction")) != 0
    row = _decision_scores(Y, predicted)
    row["average_precision"] = row["log_loss"] = np.nan
    if hasattr(estimator, "predict_proba"):
        probabilities = label_probabilities(estimator, X, Y.shape[1])
        row["average_precision"] = macro_average_precision(Y, probabilities)
        row["log_loss"] = label_log_loss(Y, probabilities)
    n_predicted = predicted.any(axis=0).sum()
    row["labels_predicted"] = n_predicted
    row["precision_when_predicted"] = row["precision_macro"] * Y.shape[1] / max(n_predicted, 1)
    return row


def _decision_scores(Y: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    # A spare empty label keeps scikit-learn from reading one column as two classes.
    padded = (np.pad(matrix, [(0, 0), (0, 1)]) for matrix in (Y, predicted))
    *by_label, support = metrics.precision_recall_fscore_support(
        *padded, average=None, zero_division=0
    )
    scores = {}
    for name, values in zip(("precision", "recall", "f1"), by_label, strict=True):
        scores[f"{name}_macro"] = float(values[:-1].mean())
        scores[f"{name}_weighted"] = float(values @ support / max(support.sum(), 1))
    return scores


def _decision_score(y_true: Any, y_pred: Any, name: str) -> float:
    Y, predicted = (
        np.column_stack(part) for part in zip(*_label_columns(y_true, y_pred), strict=True)
    )
    return _decision_scores(Y, predicted != 0)[name]


def _label_columns(y_true: Any, y_score: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    y_true, y_score = (np.asarray(y)[:, None] if np.ndim(y) == 1 else y for y in (y_true, y_score))
    Y, scores = to_dense(to_label_matrix(y_true, "y_true")), to_dense(to_matrix(y_score, "y_score"))
    if Y.shape != scores.shape:
        raise ValueError(
            f"y_true has the shape {Y.shape}, but the predictions have {scores.shape}."
        )
    return list(zip(Y.T != 0, scores.T.astype(np.float64), strict=True))


def _mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else np.nan


_SCORERS = {
    "average_precision": metrics.make_scorer(
        macro_average_precision, response_method="predict_proba"
    ),
    "roc_auc": metrics.make_scorer(macro_roc_auc, response_method="predict_proba"),
    "neg_log_loss": metrics.make_scorer(
        label_log_loss, response_method="predict_proba", greater_is_better=False
    ),
    **{
        f"{score}_{average}": metrics.make_scorer(_decision_score, name=f"{score}_{average}")
        for score in ("precision", "recall", "f1")
        for average in ("macro", "weighted")
    },
}
