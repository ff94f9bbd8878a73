"""A threshold for each label, for any multi-label classifier."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils._param_validation import HasMethods, Interval
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _num_samples

from skbn._classifiers.base import MultiLabelClassifier, to_splitter
from skbn._classifiers.labels import label_probabilities
from skbn._validation import all_or_nothing, to_dense

# With this many positives, a label's own rows and the model's probabilities count equally.
_POSITIVES_FOR_HALF_TRUST = 30


class TunedThresholdMultiLabelClassifier(MetaEstimatorMixin, MultiLabelClassifier):
    """Choose each label's threshold on the training rows.

    A cut at 0.5 seldom predicts a rare label at all. This finds the cut with the best F-score, or
    with the best recall at a demanded precision, and leaves the probabilities as they are.

    Parameters
    ----------
    estimator : classifier
        Any multi-label classifier or pipeline with ``predict_proba``.
    beta : float, default=1
        Maximise F-beta. Below 1 favours precision, and above 1 recall.
    min_precision : float, default=None
        If given, maximise recall at this precision, and ignore ``beta``. A label that cannot
        reach it is never predicted.
    cv : int, cross-validation splitter or None, default=3
        Tune on out-of-fold probabilities from these folds; a number means shuffled folds, the
        same in every fit. None tunes on the fitted model's own training rows, which saves the
        extra fits but suits only models that do not overfit: others miss ``min_precision``.
    n_jobs : int, default=None
        Workers for the folds.

    Attributes
    ----------
    estimator_ : classifier
        A clone of ``estimator``, fitted on all the rows.
    thresholds_ : ndarray of shape (n_labels,)
        A label is predicted above its threshold, so 1 means never.
    label_names_ : ndarray of shape (n_labels,)
        The columns of y.
    classes_ : ndarray of shape (n_labels, 2)
        ``[0, 1]`` for each label; the two classes if y was one-dimensional.

    Notes
    -----
    A few positives would put the cut wherever they happened to fall. So a row counts as
    ``w * y + (1 - w) * probability`` of a positive, with ``w = positives / (positives + 30)``.

    Examples
    --------
    >>> from sklearn.metrics import f1_score
    >>> from skbn import BayesianNetworkMultiLabelClassifier, TunedThresholdMultiLabelClassifier
    >>> from skbn.datasets import load_question_entities
    >>> X, Y = load_question_entities(return_X_y=True)
    >>> tuned = TunedThresholdMultiLabelClassifier(BayesianNetworkMultiLabelClassifier())
    >>> tuned = tuned.fit(X[:20_000], Y[:20_000])
    >>> plain_f1, tuned_f1 = (
    ...     f1_score(Y[20_000:], model.predict(X[20_000:]), average="weighted", zero_division=0)
    ...     for model in (tuned.estimator_, tuned)
    ... )
    >>> bool(tuned_f1 > plain_f1 + 0.05)
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "estimator": [HasMethods(["fit", "predict_proba"])],
        "beta": [Interval(Real, 0, None, closed="neither")],
        "min_precision": [Interval(Real, 0, 1, closed="right"), None],
        "cv": ["cv_object"],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        estimator: Any,
        *,
        beta: float = 1,
        min_precision: float | None = None,
        cv: Any = 3,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.beta = beta
        self.min_precision = min_precision
        self.cv = cv
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Fit the estimator, and choose the thresholds.

        Parameters
        ----------
        X : sequence of length n_samples
            Whatever ``estimator`` takes, raw text included.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1. One binary target of shape (n_samples,) works too.

        Returns
        -------
        self
        """
        self._validate_params()
        Y = to_dense(self._read_targets(y, _num_samples(X))) != 0
        self.estimator_ = clone(self.estimator).fit(X, y)
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        if self.cv is None:
            probabilities = self._marginals(X)
        else:
            X, y = indexable(X, y)
            folds = list(to_splitter(self.cv).split(Y, Y))
            jobs = (
                delayed(_out_of_fold)(self.estimator, X, y, Y.shape[1], *fold) for fold in folds
            )
            probabilities = np.vstack(Parallel(self.n_jobs)(jobs))
            Y = np.vstack([Y[test] for _, test in folds])
        self.thresholds_ = np.array(list(map(self._best_threshold, probabilities.T, Y.T)))
        return self

    def predict_proba(self, X: Any, **params: Any) -> np.ndarray:
        """Return the estimator's probabilities.

        Parameters
        ----------
        X : sequence of length n_samples
            Whatever ``estimator`` takes.
        **params : dict
            Passed on, such as ``known_labels``.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        return self._as_probabilities(self._marginals(X, **params))

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Return the labels whose probability is above their threshold.

        Parameters
        ----------
        X : sequence of length n_samples
            Whatever ``estimator`` takes.
        **params : dict
            Passed on to its ``predict_proba``, such as ``known_labels``.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        return self._decide(
            self._marginals(X, **params), self.thresholds_, params.get("known_labels")
        )

    def _marginals(self, X: Any, **params: Any) -> np.ndarray:
        self._check_fitted()
        return label_probabilities(self.estimator_, X, len(self.label_names_), **params)

    def _best_threshold(self, probabilities: np.ndarray, y: np.ndarray) -> float:
        if not y.any():
            return 1.0
        trust = y.sum() / (y.sum() + _POSITIVES_FOR_HALF_TRUST)
        negated, level_of = np.unique(-probabilities, return_inverse=True)
        levels = np.append(-negated, 0)
        # Entry i is for predicting every row down to level i.
        hits = np.cumsum(np.bincount(level_of, trust * y + (1 - trust) * probabilities))
        predicted = np.cumsum(np.bincount(level_of))
        if self.min_precision is None:
            merit = hits / (self.beta**2 * hits[-1] + predicted)
        else:
            merit = hits * (hits >= self.min_precision * predicted)
        merit[levels[:-1] == 0] = 0  # no threshold lies below 0
        best = merit.argmax()
        return float(levels[best : best + 2].mean()) if merit[best] else 1.0


def _out_of_fold(
    estimator: Any, X: Any, y: Any, n_labels: int, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    fitted = clone(estimator).fit(_safe_indexing(X, train), _safe_indexing(y, train))
    return label_probabilities(fitted, _safe_indexing(X, test), n_labels)
