"""Baselines that swap in wherever the network classifiers go."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted

from skbn._classifiers.any_model import label_probabilities
from skbn._classifiers.base import MultiLabelClassifier
from skbn._classifiers.per_label import label_frequencies
from skbn._sklearn import Interval
from skbn._validation import (
    all_or_nothing,
    column_names,
    match_columns,
    remember_columns,
    to_array,
    to_dense,
    to_matrix,
    to_narrow_csr,
    to_weights,
    with_shape,
)

__all__ = ["CatBoostMultiLabelClassifier", "CopyFeaturesClassifier"]

# CatBoost has several names for one setting, and refuses two at once.
_NAMES_OF_VERBOSE = {"verbose", "silent", "logging_level", "verbose_eval"}
_NAMES_OF_LOSS = {"loss_function", "objective"}


class CatBoostMultiLabelClassifier(MultiLabelClassifier):
    """The paper's baseline: CatBoost with its multi-label loss.

    Unlike CatBoost's own class, this takes constant labels, constant features and any sparse
    input, can be cloned and scored, and writes no files. It needs the extra ``catboost``.

    Parameters
    ----------
    iterations : int, default=None
        The number of trees. Here and below, None leaves CatBoost's default.
    learning_rate : float, default=None
        The weight of each tree.
    depth : int, default=None
        The depth of the trees.
    catboost_params : dict, default=None
        Any other parameters of ``catboost.CatBoostClassifier``. The columns that its
        ``cat_features`` lists, by name or by position, may hold strings.
    threshold : float, dict or array-like of shape (n_labels,), default=0.5
        :meth:`predict` gives the labels whose probability is above it.
    random_state : int, default=None
        CatBoost's seed.
    n_jobs : int, default=None
        Threads; CatBoost's default is every core.

    Attributes
    ----------
    model_ : catboost.CatBoostClassifier or None
        The model for the labels that vary, or None if there was nothing to learn.
    label_names_ : ndarray of shape (n_labels,)
        The columns of y.
    classes_ : ndarray of shape (n_labels, 2)
        ``[0, 1]`` for each label; the two classes if y was one-dimensional.
    n_features_in_ : int
        The number of columns of X.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "iterations": [Interval(Integral, 1, None, closed="left"), None],
        "learning_rate": [Interval(Real, 0, 1, closed="right"), None],
        "depth": [Interval(Integral, 1, 16, closed="both"), None],
        "catboost_params": [dict, None],
        "random_state": [Interval(Integral, 0, None, closed="left"), None],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        *,
        iterations: int | None = None,
        learning_rate: float | None = None,
        depth: int | None = None,
        catboost_params: dict[str, Any] | None = None,
        threshold: Any = 0.5,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.iterations = iterations
        self.learning_rate = learning_rate
        self.depth = depth
        self.catboost_params = catboost_params
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit CatBoost on the labels that vary; the others keep their frequency.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Numbers, which may be missing.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1. One binary target of shape (n_samples,) works too.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        self
        """
        try:
            from catboost import CatBoostClassifier
        except ImportError:
            raise ImportError(
                "CatBoostMultiLabelClassifier needs CatBoost: pip install catboost"
            ) from None

        self._validate_params()
        X = with_shape(X)
        self._categorical = _find_categorical(X, self.catboost_params or {})
        features = self._to_features(X)
        remember_columns(self, X)
        Y = to_dense(self._read_targets(y, features.shape[0])).astype(np.float32)
        self._check_threshold(self.threshold)
        weights = to_weights(sample_weight, Y)
        if weights is not None:  # a label may vary only in rows that have no weight
            rows = np.flatnonzero(weights)
            features, Y, weights = _safe_indexing(features, rows), Y[rows], weights[rows]

        self._frequencies = label_frequencies(Y, weights)
        self._varying = np.flatnonzero(np.ptp(Y, axis=0))
        self.model_ = None
        if len(self._varying) and _any_column_varies(features):
            self.model_ = CatBoostClassifier(**self._all_params())
            self.model_.fit(features, Y[:, self._varying].squeeze(), sample_weight=weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's probability, of shape (n_samples, n_labels)."""
        return self._as_probabilities(self._marginals(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return the labels whose probability is above ``threshold``."""
        return self._decide(self._marginals(X), self.threshold)

    def _all_params(self) -> dict[str, Any]:
        given = self.catboost_params or {}
        params: dict[str, Any] = {
            "iterations": self.iterations,
            "learning_rate": self.learning_rate,
            "depth": self.depth,
            "random_seed": self.random_state,
            "thread_count": None if self.n_jobs is None else effective_n_jobs(self.n_jobs),
            "allow_writing_files": False,
        }
        if _NAMES_OF_VERBOSE.isdisjoint(given):
            params["verbose"] = False
        if _NAMES_OF_LOSS.isdisjoint(given):
            params["loss_function"] = "MultiLogloss" if len(self._varying) > 1 else "Logloss"
        return params | given | {"cat_features": self._categorical or None}

    def _to_features(self, X: Any) -> Any:
        """Return X as CatBoost takes it: float32, but for categories, which are strings."""
        if not self._categorical:
            matrix = to_matrix(X, "X", allow_nan=True)
            is_dense = isinstance(matrix, np.ndarray)
            return matrix.astype(np.float32) if is_dense else to_narrow_csr(matrix, np.float32)
        cells = to_array(X)
        if cells.ndim != 2 or cells.shape[1] <= max(self._categorical):
            raise ValueError(
                f"cat_features lists the columns {self._categorical}, but X has the shape "
                f"{cells.shape}."
            )
        # The categories are blanked out while the other columns are checked as numbers.
        numbers = cells.copy()
        numbers[:, self._categorical] = 0
        features = pd.DataFrame(to_matrix(numbers, "X", allow_nan=True), dtype=np.float32)
        for column in self._categorical:
            features[column] = [_spell_category(value) for value in cells[:, column].tolist()]
        return features

    def _marginals(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        features = self._to_features(match_columns(self, with_shape(X)))
        marginals = np.tile(self._frequencies, (features.shape[0], 1))
        if self.model_ is not None:
            n_varying = len(self._varying)
            marginals[:, self._varying] = label_probabilities(self.model_, features, n_varying)
        return marginals

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        state["_categorical"] = []


class CopyFeaturesClassifier(MultiLabelClassifier):
    """A baseline that predicts each label to equal its feature, as if a body repeated its title.

    Columns are matched by name if X and y both have names, and otherwise by position. A feature
    counts as present above 0, and a missing one as absent. The probabilities are 0 and 1.

    Attributes
    ----------
    label_names_ : ndarray of shape (n_labels,)
        The columns of y.
    classes_ : ndarray of shape (n_labels, 2)
        ``[0, 1]`` for each label.
    n_features_in_ : int
        The number of columns of X.

    Examples
    --------
    >>> from skbn.baselines import CopyFeaturesClassifier
    >>> CopyFeaturesClassifier().fit([[0, 1]], [[1, 1]]).predict([[3, 0]])
    array([[1, 0]])
    """

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Match each label with its feature. Nothing else is learned, so weights are ignored."""
        self._read_numeric_training_rows(X, y)
        features, labels = self._columns, column_names(y, "y")
        if features is not None and labels is not None:
            if missing := [name for name in labels if name not in features]:
                raise ValueError(f"X has no columns to copy for the labels {missing}.")
            self._sources = np.array([features.index(name) for name in labels])
        elif self.n_features_in_ == len(self.label_names_):
            self._sources = np.arange(self.n_features_in_)
        else:
            raise ValueError(
                f"Without column names, X and y need as many columns as each other, but have "
                f"{self.n_features_in_} and {len(self.label_names_)}."
            )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return 1 where the label's feature is present and 0 elsewhere."""
        return self._as_probabilities(self._present(X).astype(np.float64))

    def predict(self, X: Any) -> np.ndarray:
        """Return the labels whose feature is present."""
        return self._as_predictions(self._present(X))

    def _present(self, X: Any) -> np.ndarray:
        return to_dense(self._read_numeric_features(X)[:, self._sources]) > 0


def _find_categorical(X: Any, catboost_params: dict[str, Any]) -> list[int]:
    """Return the positions of the columns that ``cat_features`` lists."""
    listed = catboost_params.get("cat_features")
    if listed is None:
        return []
    names = column_names(X, "X") or []
    if unknown := [column for column in listed if isinstance(column, str) and column not in names]:
        raise ValueError(f"cat_features lists {unknown}, which are not among X's columns {names}.")
    return [names.index(column) if isinstance(column, str) else int(column) for column in listed]


def _spell_category(value: Any) -> str:
    """Return a category as a string. 1 and 1.0 are one, since a gap makes floats of a column."""
    if pd.isna(value):
        return "nan"
    is_whole = isinstance(value, Real) and float(value).is_integer()
    return str(int(value) if is_whole else value)


def _any_column_varies(features: Any) -> bool:
    if sparse.issparse(features):
        return bool((features.max(axis=0) != features.min(axis=0)).sum())
    return any(column.nunique(dropna=False) > 1 for _, column in pd.DataFrame(features).items())
