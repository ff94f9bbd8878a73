"""The nodes of a fitted network, and the ways in which users name them and their states."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skbn._network.arrays import HIDDEN, STATE
from skbn._network.columns import as_table, read_table
from skbn._network.encoder import Column, Encoder
from skbn._validation import column_names, match_names


class Nodes(Encoder):
    """An encoder whose columns have names."""

    def __init__(self, names: list[str], columns: Sequence[Column]) -> None:
        super().__init__(columns)
        self.names = names

    def find(self, names: Iterable[Any]) -> np.ndarray:
        """Return the place of each named node."""
        places = {name: place for place, name in enumerate(self.names)}
        asked = list(map(str, names))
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
        for node, value in zip(self.find(given) if given else [], given.values(), strict=True):
            name, column = self.names[node], self.columns[node]
            if pd.api.types.is_list_like(value) and not isinstance(value, tuple):
                raise ValueError(f"The evidence on {name!r} must be one value, but is {value!r}.")
            if value is np.ma.masked or pd.isna(value):
                continue
            (row[node],) = column.find_states([value], name)
            if row[node] == HIDDEN:
                raise ValueError(
                    f"{name!r} has no state {value!r}. Its states are {_some(column.states)}."
                )
        return row

    def read_rows(self, X: Any, estimator: str) -> tuple[Callable[[slice], np.ndarray], int]:
        """Return a function that gives the states of some rows of X, and the number of rows.

        A frame is matched by name, and may leave nodes out.
        """
        X = as_table(X)
        names, n_nodes = column_names(X, "X"), len(self.names)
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
    shown = list(map(repr, items[:12]))
    return ", ".join(shown if len(items) <= 12 else [*shown, "..."])
