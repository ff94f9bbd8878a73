"""A threshold for each label, for any multi-label classifier."""

from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from skbn._classifiers import folds
from skbn._classifiers.any_model import label_order, label_probabilities
from skbn._classifiers.base import MultiLabelClassifier
from skbn._classifiers.conditional import ConditionalBayesianNetworkClassifier
from skbn._classifiers.threshold_search import (
    best_f_score,
    best_recall,
    list_candidates,
)
from skbn._sklearn import HasMethods, Interval, count_rows
from skbn._validation import all_or_nothing, to_dense, unmask, weights_or_ones


class TunedThresholdMultiLabelClassifier(MetaEstimatorMixin, MultiLabelClassifier):
    """Choose each label's threshold on the training rows.

    A threshold of 0.5 seldom predicts a rare label at all. This finds the one with the best
    F-score, or with the best recall at a demanded precision. The probabilities stay as they are.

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
        same in every fit. A splitter such as ``GroupKFold`` gets ``groups`` from :meth:`fit`.
        None saves the extra fits. A :class:`ConditionalBayesianNetworkClassifier`, by itself or
        at the end of a pipeline, then lends the out-of-fold probabilities of its own fit. Any
        other model is tuned on its training rows, which suits only one that does not overfit.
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
    With few positive rows, the best threshold would be mostly chance. So each true label is blended
    with its predicted probability, as ``w * y + (1 - w) * probability`` with
    ``w = positives / (positives + 30)``.

    ``min_precision`` must be reached twice: out of fold, and by ``estimator_`` on the training
    rows.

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

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how metadata reaches ``estimator`` and ``cv``."""
        router = folds.make_router(self, self.estimator, self.cv, "predict", "predict_proba")
        return router.add_self_request(self)

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit the estimator, and choose the thresholds.

        Parameters
        ----------
        X : sequence of length n_samples
            Whatever ``estimator`` takes, raw text included.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1, with missing values if ``estimator`` takes them. One binary target of shape
            (n_samples,) works too.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as, for the thresholds and for ``estimator``.
        **params : dict
            ``groups`` for ``cv``, and anything else for the ``fit`` of ``estimator``. With
            metadata routing switched on, each gets what it has requested.

        Returns
        -------
        self
        """
        self._validate_params()
        Y = to_dense(self._read_targets(y, count_rows(X), allow_nan=True))
        weights = weights_or_ones(sample_weight, Y)
        metadata = {"sample_weight": None if sample_weight is None else weights, **params}
        fit_params, split_params = folds.route_params(self.get_metadata_routing, metadata)
        folds.check_groups_are_used(self.cv, split_params)

        X, y = unmask(X), unmask(y)
        self.estimator_ = clone(self.estimator).fit(X, y, **fit_params)
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))

        if self.cv is None:
            splits, probabilities = self._predict_without_refitting(X, len(Y))
        else:
            splits = folds.make_splits(self.cv, Y, Y == 1, split_params)
            splits = folds.with_every_label(splits, Y, weights)
            task = partial(_fit_and_predict, self.estimator, self.label_names_.tolist())
            by_split = folds.predict_folds(task, X, y, splits, fit_params, self.n_jobs)
            probabilities = np.vstack(by_split)
        rows, row_weights = folds.tested_rows(splits, weights)
        self.thresholds_ = self._choose_thresholds(probabilities, Y[rows], row_weights)
        if self.min_precision is not None:
            self._keep_precision_after_refit(self.min_precision, X, Y, weights)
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
        check_is_fitted(self)
        return _probabilities(self.estimator_, self.label_names_.tolist(), unmask(X), **params)

    def _predict_without_refitting(
        self, X: Any, n_samples: int
    ) -> tuple[list[folds.Split], np.ndarray]:
        """Return splits to tune on, and the probabilities of their test rows."""
        last_step = self.estimator_
        while type(last_step) is Pipeline:  # a subclass, like imbalanced-learn's, may drop rows
            last_step = last_step[-1]
        if isinstance(last_step, ConditionalBayesianNetworkClassifier):
            return last_step._predict_out_of_fold()
        all_rows = np.arange(n_samples)
        return [(all_rows, all_rows)], self._marginals(X)

    def _choose_thresholds(
        self, probabilities: np.ndarray, Y: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        thresholds = np.empty(Y.shape[1])
        for label in range(Y.shape[1]):
            candidates = list_candidates(probabilities[:, label], Y[:, label], weights)
            if self.min_precision is None:
                thresholds[label] = best_f_score(candidates, self.beta)
            else:
                thresholds[label] = best_recall(candidates, self.min_precision)
        return thresholds

    def _keep_precision_after_refit(
        self, min_precision: float, X: Any, Y: np.ndarray, weights: np.ndarray
    ) -> None:
        """Raise the thresholds at which ``estimator_`` misses the precision on its own rows.

        Many rows may share a probability, which each fold's model puts a little elsewhere. A
        threshold among those values takes a part of the rows, but from ``estimator_`` it takes all.
        """
        probabilities = self._marginals(X)
        for label, threshold in enumerate(self.thresholds_):
            candidates = list_candidates(probabilities[:, label], Y[:, label], weights)
            self.thresholds_[label] = best_recall(candidates, min_precision, at_least=threshold)


def _fit_and_predict(
    estimator: Any, labels: list[str], X_train: Any, y_train: Any, X_test: Any, **params: Any
) -> np.ndarray:
    return _probabilities(clone(estimator).fit(X_train, y_train, **params), labels, X_test)


def _probabilities(fitted: Any, labels: list[str], X: Any, **params: Any) -> np.ndarray:
    """Return a column for each of ``labels``; a frozen estimator may have them in another order."""
    order = label_order(fitted, labels, len(labels))
    return label_probabilities(fitted, X, len(labels), **params)[:, order]
