"""The probabilities of the nodes of any estimator that has a network."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from skbn._classifiers.conditional import ConditionalBayesianNetworkClassifier
from skbn._unwrap import shown_names, unwrap
from skbn.inspection._states import has_one_target, observed_states, transform_row


def node_marginals(
    estimator: Any, names: list[str], evidence: Mapping[str, Any] | None, X: Any
) -> tuple[dict[str, pd.Series], set[str]]:
    """Return some nodes' probabilities given some evidence and a row, and the observed nodes.

    Nodes go by the names that users see, which behind a pipeline may not be the network's own.
    """
    network, transformers = unwrap(estimator)
    name_of = shown_names(network, transformers)
    node_of = {name: node for node, name in name_of.items()}

    known = {}
    if X is not None:
        X = transform_row(transformers, X)
        known = observed_states(network, X)
    for name, value in ({} if evidence is None else dict(evidence)).items():
        if str(name) not in node_of:
            examples = list(node_of)[:5]
            raise ValueError(
                f"The network has no node {name!r}. Its nodes have names such as {examples}."
            )
        known[node_of[str(name)]] = value

    if isinstance(network, ConditionalBayesianNetworkClassifier):
        answers = _conditional_marginals(network, known, X)
    else:
        joint = network.network_ if is_classifier(network) else network
        answers = {node_of[name]: joint.query(node_of[name], known) for name in names}
    observed = {name_of[node] for node, value in known.items() if not pd.isna(value)}
    return {name: answers[node_of[name]] for name in names}, observed


def _conditional_marginals(network: Any, known: dict[str, Any], X: Any) -> dict[str, pd.Series]:
    if X is None:
        raise ValueError(
            f"{type(network).__name__} has probabilities only for a given row. Pass it as X."
        )
    labels = {node.removeprefix("y_"): [value] for node, value in known.items()}
    (probabilities,) = network.predict_proba(X, known_labels=labels or None)
    nodes = network.node_names_
    if has_one_target(network):
        return {nodes[0]: pd.Series(probabilities, network.classes_)}
    return {node: pd.Series([1 - p, p]) for node, p in zip(nodes, probabilities, strict=True)}
