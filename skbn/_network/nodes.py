"""The nodes of a fitted network, and the ways in which users name them and their states."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from skbn._network.arrays import HIDDEN, STATE
from skbn._network.columns import as_table, read_table
from skbn._network.encoder import Column, Encoder
from skbn._validation import column_names, match_names

RowEncoder = Callable[[slice], np.ndarray]  # some rows of a table -> the state of each node in each

_MAX_SHOWN = 12  # names in an error


class Nodes(Encoder):
    """An encoder whose columns have names."""

    def __init__(self, names: list[str], columns: Sequence[Column]) -> None:
        super().__init__(columns)
        self.names = names
        self._state_labels: dict[int, pd.Index] = {}

    def state_labels(self, node: int) -> pd.Index:
        """Return a node's states as an index, which is slow enough to make that it is kept."""
        if node not in self._state_labels:
            self._state_labels[node] = pd.Index(self.columns[node].states, tupleize_cols=False)
        return self._state_labels[node]

    def find(self, names: Any) -> np.ndarray:
        """Return the place of each node, given one name or several."""
        places = {name: place for place, name in enumerate(self.names)}
        asked = [str(name) for name in names] if is_list_like(names) else [str(names)]
        if unknown := [name for name in asked if name not in places]:
            raise ValueError(
                f"The network has no node {unknown[0]!r}. Its nodes are {_some(self.names)}."
            )
        if not asked or len(set(asked)) < len(asked):
            raise ValueError(f"Name at least one node, and each only once; got {asked}.")
        return np.array([places[name] for name in asked])

    def read_evidence(self, evidence: Mapping[str, Any] | None) -> np.ndarray:
        """Return one row of states. A state that was typed by hand must exist."""
        row = np.full(len(self.names), HIDDEN, STATE)
        given = {} if evidence is None else dict(evidence)
        if not given:
            return row
        for node, value in zip(self.find(list(given)), given.values(), strict=True):
            name, column = self.names[node], self.columns[node]
            if is_list_like(value) and not isinstance(value, tuple):
                raise ValueError(f"The evidence on {name!r} must be one value, but is {value!r}.")
            if value is np.ma.masked or pd.isna(value):
                continue
            (row[node],) = column.find_states([value], name)
            if row[node] == HIDDEN:
                raise ValueError(
                    f"{name!r} has no state {value!r}. Its states are {_some(column.states)}."
                )
        return row

    def read_rows(self, X: Any, estimator: str) -> tuple[RowEncoder, int]:
        """Return a function that gives the states of some rows of X, and the number of rows.

        A frame is matched by name, and may leave nodes out.
        """
        X = as_table(X)
        names = column_names(X, "X")
        n_nodes = len(self.names)
        if names is None and len(X.shape) == 2 and X.shape[1] != n_nodes:
            raise ValueError(
                f"X has {X.shape[1]} features, but {estimator} is expecting {n_nodes} features as "
                "input. To leave nodes out, pass a data frame."
            )
        places = self.match(names)
        encoder = Encoder([self.columns[place] for place in places])
        table = read_table(X, "X", encoder.categorical)

        def encode(rows: slice) -> np.ndarray:
            given = encoder.encode(table, rows)
            if places == list(range(n_nodes)):
                return np.asarray(given, STATE)
            states = np.full((len(given), n_nodes), HIDDEN, STATE)
            states[:, places] = given
            return states

        return encode, table.shape[0]

    def match(self, names: list[str] | None) -> list[int]:
        """Return the node of each column of a table with these names."""
        n_columns = len(self.names if names is None else names)
        return match_names(names, n_columns, self.names, "X", partial=True)


def _some(items: list[Any]) -> str:
    shown = ", ".join(repr(item) for item in items[:_MAX_SHOWN])
    return shown if len(items) <= _MAX_SHOWN else f"{shown}, ..."
