"""Put a network's answers into pandas objects that are labelled by nodes and states."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from skbn._network.columns import as_table
from skbn._network.encoder import EMPTY, Column
from skbn._network.nodes import Nodes
from skbn._validation import column_names, to_array


def row_index(X: Any) -> pd.Index | None:
    return X.index if isinstance(X, pd.DataFrame) else None


def state_index(nodes: Nodes, places: Sequence[int] | np.ndarray) -> pd.Index:
    """Return every combination of the nodes' states. The last node varies fastest."""
    levels = [nodes.state_labels(place) for place in places]
    names = [nodes.names[place] for place in places]
    if len(levels) == 1:
        return levels[0].rename(names[0])
    codes = np.indices([len(level) for level in levels]).reshape(len(levels), -1)
    return pd.MultiIndex(levels, codes, names=names)


def node_state_index(nodes: Nodes, places: np.ndarray) -> pd.MultiIndex:
    """Return ``(node, state)`` for each state of each of the nodes."""
    names = [nodes.names[place] for place in places]
    name_codes = np.arange(len(places)).repeat(nodes.n_states[places])
    states = [state for place in places for state in nodes.columns[place].states]
    state_codes, distinct_states = pd.Index(states, dtype=object, tupleize_cols=False).factorize()
    return pd.MultiIndex(
        levels=[names, distinct_states],
        codes=[name_codes, state_codes],
        names=["node", "state"],
        verify_integrity=False,
    )


def table_frame(
    nodes: Nodes, child: int, parents: tuple[int, ...], table: np.ndarray
) -> pd.DataFrame:
    # In the network's arrays the first parent varies fastest, and in a frame the last.
    n_states = nodes.n_states[list(parents)]
    order = np.arange(len(table)).reshape(n_states, order="F").ravel()
    index = state_index(nodes, parents) if parents else None
    return pd.DataFrame(table[order], index, state_index(nodes, [child]))


def state_frame(nodes: Nodes, states: np.ndarray, index: pd.Index | None) -> pd.DataFrame:
    """Return a categorical column of each node's states."""
    columns = {
        name: _name_states(nodes, node, states[:, node]) for node, name in enumerate(nodes.names)
    }
    return pd.DataFrame(columns, index, copy=False)


def value_frame(nodes: Nodes, states: np.ndarray) -> pd.DataFrame:
    """Return a column of the values that stand for each node's states."""
    columns = {name: _decode(nodes, node, states[:, node]) for node, name in enumerate(nodes.names)}
    return pd.DataFrame(columns, copy=False)


def fill_gaps(nodes: Nodes, X: Any, states: np.ndarray) -> Any:
    """Return a copy of X whose gaps hold the values that stand for ``states``."""
    X = as_table(X)
    names = column_names(X, "X")
    if names is None:
        frame = pd.DataFrame(to_array(X), copy=True)
    else:
        frame = X.copy() if isinstance(X, pd.DataFrame) else X.to_pandas()

    places = nodes.match(names)
    for position, node in enumerate(places):
        given = frame.iloc[:, position]
        if given.hasnans:
            frame.isetitem(position, _fill_column(given, nodes.columns[node], states[:, node]))
    if names is None:
        return frame.to_numpy()

    absent = sorted(set(range(len(nodes.names))) - set(places))
    added = {nodes.names[node]: _decode(nodes, node, states[:, node]) for node in absent}
    return pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1) if added else frame


def _fill_column(given: pd.Series, column: Column, states: np.ndarray) -> pd.Series:
    """Fill a column's gaps with the values of these states, and keep its type if possible."""
    gaps = given.array.isna()
    values = pd.Index(column.values, tupleize_cols=False).take(states)
    if isinstance(given.dtype, pd.CategoricalDtype):
        needed = values[gaps].dropna().unique()
        given = given.cat.add_categories([v for v in needed if v not in given.cat.categories])
    elif values.dtype == bool and is_float_dtype(given) and not gaps.all():
        values = values.astype(float)  # this column spells booleans as 0 and 1
    try:
        filled = given.mask(gaps, values.array)
    except TypeError:  # such as 2.5 in a column of integers
        filled = given.astype(object).mask(gaps, values.array)
    return filled.infer_objects()


def _decode(nodes: Nodes, node: int, states: np.ndarray) -> np.ndarray | pd.Categorical:
    """Return the value that stands for each state: a number, a boolean or a category."""
    column = nodes.columns[node]
    if column.is_categorical:
        return _name_states(nodes, node, states)
    return np.array(column.values)[states]


def _name_states(nodes: Nodes, node: int, states: np.ndarray) -> pd.Categorical:
    """Return the states by name, with a gap for ``HIDDEN``."""
    column = nodes.columns[node]
    if column == EMPTY:
        return pd.Categorical([None] * len(states))
    labels = nodes.state_labels(node)
    return pd.Categorical.from_codes(states, labels, ordered=column.is_binned, validate=False)
