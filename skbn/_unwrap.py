"""Reach the network inside pipelines, searches and other wrappers."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from skbn._classifiers.network_base import NetworkClassifier
from skbn._classifiers.threshold import TunedThresholdMultiLabelClassifier


def unwrap(estimator: Any) -> tuple[NetworkClassifier, list[Any]]:
    """Return the network classifier, and the transformers that X passes through before it."""
    transformers = []
    while not isinstance(estimator, NetworkClassifier):
        if isinstance(estimator, Pipeline):
            transformers += [
                step for _, step in estimator.steps[:-1] if step not in (None, "passthrough")
            ]
            estimator = estimator[-1]
        elif isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif isinstance(estimator, TunedThresholdMultiLabelClassifier):
            estimator = getattr(estimator, "estimator_", estimator.estimator)
        else:
            raise TypeError(
                "Expected one of skbn's network classifiers, by itself or in a Pipeline, a fitted "
                f"search or a threshold tuner, but found {type(estimator).__name__}."
            )
    return estimator, transformers
