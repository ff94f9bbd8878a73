"""The probabilities of the nodes of any estimator that has a network."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from skbn._sklearn import count_rows
from skbn._unwrap import shown_names, unwrap
from skbn.inspection._rows import feature_states


def node_marginals(
    estimator: Any, nodes: list[str], evidence: Mapping[str, Any] | None, X: Any
) -> tuple[dict[str, pd.Series], set[str]]:
    """Return the nodes' probabilities given some evidence and a row, and the observed nodes.

    Nodes go by the names that users see.
    """
    network, transformers = unwrap(estimator)
    shown = shown_names(network, transformers)
    own = {name: node for node, name in shown.items()}
    given = {} if evidence is None else dict(evidence)
    if unknown := [name for name in given if str(name) not in own]:
        raise ValueError(
            f"The network has no node {unknown[0]!r}. Its nodes have names such as {list(own)[:5]}."
        )
    known = {own[str(name)]: value for name, value in given.items()}

    if X is not None:
        if count_rows(X) != 1:
            raise ValueError(f"X must hold one row, but has {count_rows(X)}.")
        for transformer in transformers:
            X = transformer.transform(X)
        known = {node: states[0] for node, states in feature_states(network, X).items()} | known

    joint = getattr(network, "network_", network)
    if is_classifier(joint):  # the conditional network, whose tables depend on the row
        answers = _conditional_marginals(network, known, X)
    else:
        answers = {own[name]: joint.query(own[name], known) for name in nodes}
    observed = {shown[node] for node, value in known.items() if not pd.isna(value)}
    return {name: answers[own[name]] for name in nodes}, observed


def _conditional_marginals(network: Any, known: dict[str, Any], X: Any) -> dict[str, pd.Series]:
    if X is None:
        raise ValueError(
            f"{type(network).__name__} has probabilities only for a given row. Pass it as X."
        )
    labels = {node.removeprefix("y_"): [value] for node, value in known.items()}
    probabilities = network.predict_proba(X, known_labels=labels or None)[0]
    nodes = network.node_names_
    if network.classes_.ndim == 1:  # one target, with a probability for each class
        return {nodes[0]: pd.Series(probabilities, network.classes_)}
    return {node: pd.Series([1 - p, p]) for node, p in zip(nodes, probabilities, strict=True)}
