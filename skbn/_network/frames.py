"""Put a network's answers into pandas objects that are labelled by nodes and states."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skbn._network.encoder import Column
from skbn._network.nodes import Nodes
from skbn._validation import column_names, to_array, to_dense


def row_index(X: Any) -> pd.Index | None:
    return X.index if isinstance(X, pd.DataFrame) else None


def state_index(nodes: Nodes, places: Sequence[int] | np.ndarray) -> pd.Index:
    """Return every combination of the nodes' states. The last node varies fastest."""
    levels = [
        pd.Index(nodes.columns[place].states, name=nodes.names[place], tupleize_cols=False)
        for place in places
    ]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)


def node_state_index(nodes: Nodes, places: np.ndarray) -> pd.MultiIndex:
    """Return ``(node, state)`` for each state of each of the nodes."""
    states = [state for place in places for state in nodes.columns[place].states]
    state_codes, distinct = pd.Index(states, dtype=object, tupleize_cols=False).factorize()
    node_codes = np.arange(len(places)).repeat(nodes.n_states[places])
    levels = [[nodes.names[place] for place in places], distinct]
    return pd.MultiIndex(
        levels, [node_codes, state_codes], names=["node", "state"], verify_integrity=False
    )


def table_frame(
    nodes: Nodes, child: int, parents: tuple[int, ...], table: np.ndarray
) -> pd.DataFrame:
    # In the network's arrays the first parent varies fastest, and in a frame the last.
    n_states = nodes.n_states[list(parents)]
    order = np.arange(len(table)).reshape(n_states, order="F").ravel()
    index = state_index(nodes, parents) if parents else None
    return pd.DataFrame(table[order], index, state_index(nodes, [child]))


def state_frame(
    nodes: Nodes,
    states: np.ndarray,
    show: Callable[[Column, np.ndarray], Any],
    index: pd.Index | None = None,
) -> pd.DataFrame:
    """Return a column for each node, which ``show`` makes from the node's states."""
    columns = map(show, nodes.columns, np.ascontiguousarray(states.T))
    return pd.DataFrame(dict(zip(nodes.names, columns, strict=True)), index, copy=False)


def fill_gaps(nodes: Nodes, X: Any, states: np.ndarray) -> Any:
    """Return a copy of X whose gaps hold the values that stand for ``states``."""
    names = column_names(X, "X")
    if names is None:
        frame = pd.DataFrame(to_dense(X) if hasattr(X, "toarray") else to_array(X), copy=True)
    else:
        frame = X.copy() if isinstance(X, pd.DataFrame) else X.to_pandas()

    places = nodes.match(names)
    for label, place in zip(frame.columns, places, strict=True):
        given = frame[label]
        gaps = given.isna().to_numpy()
        if gaps.any():
            values = given.to_numpy(object, copy=True)
            values[gaps] = np.asarray(nodes.columns[place].decode(states[gaps, place]), object)
            frame[label] = _as_given(pd.Series(values, frame.index).infer_objects(), given.dtype)
    if names is None:
        return frame.to_numpy()
    absent = sorted(set(range(len(nodes.names))) - set(places))
    added = {nodes.names[place]: nodes.columns[place].decode(states[:, place]) for place in absent}
    return pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1) if added else frame


def _as_given(filled: pd.Series, dtype: Any) -> pd.Series:
    """Keep a categorical column categorical, with any new categories after its own."""
    if not isinstance(dtype, pd.CategoricalDtype):
        return filled
    new = [value for value in filled.dropna().unique() if value not in dtype.categories]
    return filled.astype(pd.CategoricalDtype([*dtype.categories, *new], dtype.ordered))
