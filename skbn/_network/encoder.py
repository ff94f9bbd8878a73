"""Turn the columns of a table into the states of nodes, and states back into values."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, pairwise, zip_longest
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN, STATE
from skbn._network.columns import Coded, Table
from skbn._network.cuts import Numbers, Targets, choose_cuts
from skbn._validation import Matrix, is_binary, row_slice

MAX_STATES = 256
_FEW_CATEGORIES = 20  # so few are never taken for identifiers


class Column(NamedTuple):
    """How one column maps to the states of its node."""

    values: list[Any]  # what stands for each state: a category, 0 and 1, or an interval's median
    cuts: list[float] | None = None  # a number's state counts the cuts below it
    is_binned: bool = False

    @property
    def states(self) -> list[Any]:
        if not self.is_binned or self.cuts is None:
            return list(self.values)
        return [pd.Interval(*ends) for ends in pairwise([-np.inf, *self.cuts, np.inf])]

    def decode(self, states: np.ndarray) -> Any:
        """Return an array of the value that stands for each state."""
        if self.cuts is not None:
            return np.array(self.values)[states]
        return self.as_categorical(states)

    def as_categorical(self, states: np.ndarray) -> pd.Categorical:
        """Return the states by name, with a gap for ``HIDDEN``."""
        if self == EMPTY:
            return pd.Categorical([None] * len(states))
        categories = pd.Index(self.states, tupleize_cols=False)
        return pd.Categorical.from_codes(states, categories, self.is_binned, validate=False)

    def find_states(self, values: list[Any], name: str) -> list[int]:
        """Return the state of each value, or ``HIDDEN`` for a category that is not known."""
        known = {state: index for index, state in enumerate(self.states)}
        if self.cuts is None:
            self._check_same_type(values, name)
            return [known.get(value, HIDDEN) for value in values]
        for value in values:
            if value in known:
                continue
            if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
                raise ValueError(f"{name!r} must hold finite numbers, but holds {value!r}.")
            known[value] = int(np.searchsorted(self.cuts, float(value)))
        return [known[value] for value in values]

    def _check_same_type(self, values: list[Any], name: str) -> None:
        """Refuse "1" for 1, or True for "TRUE", which would all pass for unseen categories."""
        given_as_text = {isinstance(value, str) for value in values}
        known_as_text = {isinstance(value, str) for value in self.values}
        if values and self != EMPTY and not given_as_text & known_as_text:
            raise ValueError(
                f"{name!r} has categories such as {self.values[0]!r}, but is given values of "
                f"another type, such as {values[0]!r}. Convert them first."
            )


FLAG = Column([0, 1], [0.5])
BOOLEAN = Column([False, True], [0.5])
EMPTY = Column([None])  # training saw no value


class Encoder:
    """The columns of a network's nodes, in their order."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.n_states = np.array([len(column.values) for column in columns], np.int64)

    @cached_property
    def categorical(self) -> set[int]:
        return {place for place, column in enumerate(self.columns) if column.cuts is None}

    @cached_property
    def _are_flags(self) -> bool:
        return all(column.cuts == FLAG.cuts for column in self.columns)

    @cached_property
    def _cuts(self) -> np.ndarray:
        """Row k holds each column's k-th cut, or infinity if it has fewer."""
        cuts = (column.cuts or [np.inf] for column in self.columns)
        return np.array(list(zip_longest(*cuts, fillvalue=np.inf)))

    def encode(self, table: Table, rows: slice) -> np.ndarray:
        """Return the states of some rows of a table that holds the first of the columns."""
        numbers = row_slice(table.numbers, rows)
        if not table.coded:
            if self._are_flags and numbers.dtype.kind != "f":  # spares a conversion to floats
                return (numbers > 0).view(np.int8)
            return _cut(numbers, self._cuts[:, : numbers.shape[1]])
        states = np.empty((len(numbers), table.shape[1]), STATE, order="F")
        numeric = table.numeric
        states[:, numeric] = _cut(numbers, self._cuts[:, numeric])
        for place, (codes, categories, _) in table.coded.items():
            found = self.columns[place].find_states(categories, table.name(place))
            # The code of a gap is -1, which takes the last entry.
            np.array([*found, HIDDEN], STATE).take(codes[rows], out=states[:, place], mode="wrap")
        return states


def _cut(numbers: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    states = (numbers > cuts[0]).view(np.int8)
    if len(cuts) > 1:
        states = states.astype(STATE)
        for row in cuts[1:]:
            states += numbers > row
    if numbers.dtype.kind == "f":
        states[np.isnan(numbers)] = HIDDEN
    return states


def learn_columns(
    table: Table,
    weights: np.ndarray | None,
    max_bins: int,
    targets: tuple[Table, Encoder] | None = None,
) -> list[Column]:
    """Choose the states of each column. Every weight must be positive."""
    columns = {
        place: learn_categories(coded, table.name(place)) for place, coded in table.coded.items()
    }
    if is_binary(table.numbers):
        columns |= dict.fromkeys(table.numeric, FLAG)
    else:
        weights = np.ones(table.shape[0]) if weights is None else weights
        guide = None
        if targets is not None:
            y, encoder = targets
            guide = Targets(encoder.encode(y, slice(0, y.shape[0])), encoder.n_states, weights)
        each = _observed_numbers(table.numbers, weights)
        for place, numbers in zip(table.numeric, each, strict=True):
            columns[place] = _learn_intervals(numbers, guide, max_bins)
    columns |= dict.fromkeys(table.booleans, BOOLEAN)
    return [columns[place] for place in range(len(columns))]


def learn_categories(coded: Coded, name: str) -> Column:
    """Give a state to each category that occurs."""
    occurs = np.zeros(len(coded.categories), bool)
    _mark_codes(coded.codes, occurs)
    categories = list(compress(coded.categories, occurs.tolist()))
    n_categories = len(categories)
    if n_categories > _FEW_CATEGORIES:
        n_rows = np.count_nonzero(coded.codes >= 0)
        if n_categories > min(MAX_STATES, 0.9 * n_rows):
            raise ValueError(
                f"Column {name!r} has {n_categories:,} categories in {n_rows:,} rows, but a node "
                f"may have at most {MAX_STATES}, and they must recur. Drop it if it holds "
                "identifiers; merge rare categories; or turn text and dates into features."
            )
    if not coded.is_sorted:
        categories.sort(
            key=lambda value: (0, value) if isinstance(value, Real) else (1, str(value))
        )
    return Column(categories) if categories else EMPTY


@kernel
def _mark_codes(codes: np.ndarray, occurs: np.ndarray) -> None:
    for code in codes:
        if code >= 0:
            occurs[code] = True


def _learn_intervals(numbers: Numbers, targets: Targets | None, max_bins: int) -> Column:
    if len(numbers.distinct) == 0:
        return EMPTY
    if is_binary(numbers.distinct):
        return FLAG
    cuts, medians = choose_cuts(numbers, targets, max_bins)
    return Column(medians.tolist(), cuts.tolist(), is_binned=True)


def _observed_numbers(matrix: Matrix, weights: np.ndarray) -> Iterator[Numbers]:
    """Yield each column without its gaps. The zeros of a sparse column are not spelled out."""
    all_rows, total = np.arange(matrix.shape[0]), weights.sum()
    stored = None if isinstance(matrix, np.ndarray) else matrix.tocsc()
    for place in range(matrix.shape[1]):
        if stored is None:
            rows, values = all_rows, matrix[:, place]
        else:
            own = slice(stored.indptr[place], stored.indptr[place + 1])
            rows, values = stored.indices[own].astype(np.int64), stored.data[own]
        has_zeros = len(rows) < len(all_rows)
        weight_of_zeros = max(total - weights[rows].sum(), 0) if has_zeros else 0

        observed = ~np.isnan(values)
        rows, values = rows[observed], values[observed].astype(np.float64)
        distinct, ranks = np.unique(np.append(values, [0] * has_zeros), return_inverse=True)
        by_value = np.bincount(ranks, np.append(weights[rows], [weight_of_zeros] * has_zeros))
        yield Numbers(
            distinct, by_value, rows, ranks[: len(rows)], ranks[-1] if has_zeros else None
        )
