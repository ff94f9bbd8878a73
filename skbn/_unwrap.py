"""Reach the network inside pipelines, searches and other wrappers, and name its nodes."""

from typing import Any

from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from skbn._classifiers.any_model import wrapped_estimator
from skbn._classifiers.threshold import TunedThresholdMultiLabelClassifier
from skbn._network.base import NetworkEstimator
from skbn._validation import default_names


def unwrap(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the estimator with the graph, and the transformers that X passes through before it."""
    transformers = []
    while not isinstance(estimator, NetworkEstimator):
        if isinstance(estimator, Pipeline):
            steps = [step for _, step in estimator.steps[:-1]]
            transformers += [step for step in steps if step not in (None, "passthrough")]
        if isinstance(estimator, TunedThresholdMultiLabelClassifier):
            estimator = getattr(estimator, "estimator_", estimator.estimator)
        elif (inner := wrapped_estimator(estimator)) is not None:
            estimator = inner
        else:
            raise TypeError(
                "Expected a BayesianNetwork or one of skbn's network classifiers, by itself or in "
                "a Pipeline, a fitted search or a threshold tuner, but found "
                f"{type(estimator).__name__}."
            )
    return estimator, transformers


def feature_nodes(network: Any) -> list[str]:
    """Return the fitted network's nodes that stand for columns of X."""
    nodes = network.node_names_.tolist()
    return nodes[: -len(network.label_names_)] if is_classifier(network) else nodes


def feature_names(network: Any, transformers: list[Any]) -> list[str]:
    """Return the name of each feature node's column.

    A network that was handed a bare array has only numbered its columns, but the fitted
    transformers before it may know them by name.
    """
    own = [node.removeprefix(_feature_prefix(network)) for node in feature_nodes(network)]
    if own != default_names(len(own)):
        return own
    names = _names_out(transformers)
    # scikit-learn makes up "x0", "x1", ... for a bare array, and those say no more than ours.
    are_placeholders = names == [f"x{number}" for number in own]
    are_usable = len(names) == len(set(names)) == len(own)
    return names if are_usable and not are_placeholders else own


def shown_names(network: Any, transformers: list[Any]) -> dict[str, str]:
    """Return the name that tables and pictures give each node, such as "x_age" for "x_14"."""
    features = [_feature_prefix(network) + name for name in feature_names(network, transformers)]
    nodes = network.node_names_.tolist()
    labels = nodes[len(features) :]
    return dict(zip(nodes, features + labels, strict=True))


def _feature_prefix(network: Any) -> str:
    return "x_" if is_classifier(network) else ""


def _names_out(transformers: list[Any]) -> list[str]:
    """Return the names of the last transformer's output, or none if it has none."""
    names = None
    for transformer in transformers:
        try:
            names = transformer.get_feature_names_out(names)
        except AttributeError:  # this step, or one inside it, does not name its output
            names = None
    return [] if names is None else list(map(str, names))
