"""Choose the states of each column of a table, and turn its values into those states."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, pairwise, zip_longest
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skbn._jit import kernel, unsigned
from skbn._network.arrays import HIDDEN, STATE
from skbn._network.columns import Coded, Table
from skbn._network.cuts import TargetCounter, choose_cuts
from skbn._network.distinct import Numbers, observed_numbers
from skbn._validation import is_binary, row_slice

MAX_STATES = 256
_FEW_CATEGORIES = 20  # so few are never taken for identifiers
_MAX_CATEGORIES_PER_ROW = 0.9


class Column(NamedTuple):
    """How one column maps to the states of its node."""

    values: list[Any]  # what stands for each state: a category, 0 and 1, or an interval's median
    cuts: list[float] | None = None  # a number's state counts the cuts below it
    is_binned: bool = False

    @property
    def is_categorical(self) -> bool:
        return self.cuts is None

    @property
    def states(self) -> list[Any]:
        """The states as users see them."""
        if not self.is_binned or self.cuts is None:
            return list(self.values)
        return [pd.Interval(*ends) for ends in pairwise([-np.inf, *self.cuts, np.inf])]

    def find_states(self, values: list[Any], name: str) -> list[int]:
        """Return the state of each value, or ``HIDDEN`` for a category that is not known."""
        state_of = {label: state for state, label in enumerate(self.states)}
        if self.cuts is None:
            self._check_same_type(values, name)
            return [state_of.get(value, HIDDEN) for value in values]
        for value in values:
            if value in state_of:  # such as an interval itself
                continue
            if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
                raise ValueError(f"{name!r} must hold finite numbers, but holds {value!r}.")
            state_of[value] = int(np.searchsorted(self.cuts, float(value)))
        return [state_of[value] for value in values]

    def _check_same_type(self, values: list[Any], name: str) -> None:
        """Refuse "1" for 1, or True for "TRUE", which would all pass for unseen categories."""
        if not values or self == EMPTY:
            return
        given_kinds = {"text" if isinstance(value, str) else "other" for value in values}
        known_kinds = {"text" if isinstance(value, str) else "other" for value in self.values}
        if given_kinds.isdisjoint(known_kinds):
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
        return {place for place, column in enumerate(self.columns) if column.is_categorical}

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
            _look_up_codes(codes[rows], np.array([HIDDEN, *found], STATE), states[:, place])
        return states


@kernel
def _look_up_codes(codes: np.ndarray, lookup: np.ndarray, states: np.ndarray) -> None:
    """Turn codes into states. The lookup starts with a gap, whose code is -1."""
    for row in range(len(codes)):
        states[row] = lookup[unsigned(codes[row] + 1)]


def _cut(numbers: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Count the cuts below each number. ``cuts`` has a column for each column of numbers."""
    states = (numbers > cuts[0]).view(np.int8)
    if len(cuts) > 1:
        states = states.astype(STATE)
        for next_cuts in cuts[1:]:
            states += numbers > next_cuts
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
        counter = None
        if targets is not None:
            y, encoder = targets
            target_states = encoder.encode(y, slice(0, y.shape[0]))
            counter = TargetCounter(target_states, encoder.n_states, weights)
        each_column = observed_numbers(table.numbers, weights)
        for place, numbers in zip(table.numeric, each_column, strict=True):
            columns[place] = _learn_intervals(numbers, counter, max_bins)
    columns |= {place: BOOLEAN for place in table.booleans if columns[place] is not EMPTY}
    return [columns[place] for place in range(len(columns))]


def learn_categories(coded: Coded, name: str) -> Column:
    """Give a state to each category that occurs."""
    occurs = np.zeros(len(coded.categories), bool)
    _mark_codes(coded.codes, occurs)
    categories = list(compress(coded.categories, occurs.tolist()))
    n_categories = len(categories)
    if n_categories > _FEW_CATEGORIES:
        n_rows = np.count_nonzero(coded.codes >= 0)
        if n_categories > min(MAX_STATES, _MAX_CATEGORIES_PER_ROW * n_rows):
            raise ValueError(
                f"Column {name!r} has {n_categories:,} categories in {n_rows:,} rows, but a node "
                f"may have at most {MAX_STATES}, and they must recur. Drop it if it holds "
                "identifiers; merge rare categories; or turn text and dates into features."
            )
    if not coded.keeps_order:
        categories.sort(key=_numbers_then_text)
    return Column(categories) if categories else EMPTY


def _numbers_then_text(value: Any) -> tuple[int, Any]:
    return (0, value) if isinstance(value, Real) else (1, str(value))


@kernel
def _mark_codes(codes: np.ndarray, occurs: np.ndarray) -> None:
    for code in codes:
        if code >= 0:
            occurs[code] = True


def _learn_intervals(numbers: Numbers, targets: TargetCounter | None, max_bins: int) -> Column:
    if len(numbers.distinct) == 0:
        return EMPTY
    if is_binary(numbers.distinct):
        return FLAG
    cuts, medians = choose_cuts(numbers, targets, max_bins)
    return Column(medians.tolist(), cuts.tolist(), is_binned=True)
