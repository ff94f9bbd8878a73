"""Baselines that swap in wherever the network classifiers go."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.utils._param_validation import Interval

from skbn._classifiers.base import MultiLabelClassifier
from skbn._classifiers.labels import label_probabilities
from skbn._network.learning.tables import frequencies
from skbn._validation import Matrix, all_or_nothing, column_names, to_dense, to_weights

__all__ = ["CatBoostMultiLabelClassifier", "CopyFeaturesClassifier"]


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
        Any other parameters of ``catboost.CatBoostClassifier``.
    threshold : float or array-like of shape (n_labels,), default=0.5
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

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit CatBoost on the labels that vary; the others keep their frequency.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Numbers.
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

        X, labels = self._read_fit_input(X, y)
        self._check_threshold(self.threshold)
        Y, weights = (to_dense(labels) != 0).astype(np.float32), to_weights(sample_weight, X)
        if weights is not None:
            X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
        total = len(Y) if weights is None else weights.sum()
        self._frequencies = frequencies(
            np.average(Y, 0, weights).astype(float) * total, total, smoothing=1
        )
        self._varying = np.flatnonzero(np.ptp(Y, axis=0))
        self.model_ = None
        features = _for_catboost(X)
        if len(self._varying) and (features.max(axis=0) != features.min(axis=0)).sum():
            named = {
                "loss_function": "MultiLogloss" if len(self._varying) > 1 else "Logloss",
                "iterations": self.iterations,
                "learning_rate": self.learning_rate,
                "depth": self.depth,
                "random_seed": self.random_state,
                "thread_count": self.n_jobs and effective_n_jobs(self.n_jobs),
                "allow_writing_files": False,
                "verbose": False,
            }
            self.model_ = CatBoostClassifier(**named | (self.catboost_params or {}))
            self.model_.fit(features, Y[:, self._varying].squeeze(), sample_weight=weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each label's probability, of shape (n_samples, n_labels)."""
        return self._as_probabilities(self._marginals(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return the labels whose probability is above ``threshold``."""
        return self._decide(self._marginals(X), self.threshold)

    def _marginals(self, X: Any) -> np.ndarray:
        X = self._read_features(X)
        marginals = np.tile(self._frequencies, (X.shape[0], 1))
        if self.model_ is not None:
            n_varying = len(self._varying)
            marginals[:, self._varying] = label_probabilities(
                self.model_, _for_catboost(X), n_varying
            )
        return marginals


class CopyFeaturesClassifier(MultiLabelClassifier):
    """Predict that the body mentions just the classes that its title does.

    Columns are matched by name if X and y both have names, and otherwise by position. A feature
    counts as present above 0, and the probabilities are 0 and 1.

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

    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Match each label with its feature; nothing else is learned."""
        self._read_fit_input(X, y)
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
        return to_dense(self._read_features(X)[:, self._sources]) > 0


def _for_catboost(X: Matrix) -> Any:
    if isinstance(X, np.ndarray):
        return X.astype(np.float32)
    # Rebuilding narrows the indices to the 32 bits that CatBoost needs.
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape, np.float32)
