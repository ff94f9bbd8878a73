"""Find the equal rows of a batch, and group the others by the nodes that they hide."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN, MAX_NODES, Network

_HASH_FACTORS = np.random.default_rng(0).integers(1 << 31, size=MAX_NODES, dtype=np.int32)


class Answer(NamedTuple):
    """What a query found for each row of a batch."""

    values: np.ndarray
    # (n_rows,) whether the evidence is ruled out, or no draw fitted it. Its values mean nothing.
    impossible: np.ndarray
    # (n_rows,) whether a sampler drew up to its bound, and still is not to be trusted.
    unsettled: np.ndarray


def exact_answer(values: np.ndarray, log_evidence: np.ndarray) -> Answer:
    return Answer(values, log_evidence == -np.inf, np.zeros(len(values), bool))


def solve_distinct_rows(
    solve: Callable[[Network, np.ndarray], Answer], network: Network, evidence: np.ndarray
) -> Answer:
    """Call ``solve`` on a copy of the batch with each distinct row once, in runs of patterns."""
    if len(evidence) <= 1:
        return solve(network, evidence.copy())
    evidence = np.ascontiguousarray(evidence)
    chosen, places = rows_to_solve(network, evidence)
    answer = solve(network.take(chosen), evidence.take(chosen, axis=0))
    return Answer(*(part.take(places, axis=0) for part in answer))


def rows_to_solve(network: Network, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Choose one of each distinct row, with those that hide the same nodes next to each other.

    Returns the chosen rows' positions, and for each row of the batch its place among them.
    """
    if len(network.tables) > 1:  # rows with their own tables all differ
        chosen = places = np.arange(len(evidence))
    else:
        chosen, places = _distinct_rows(evidence)
    if len(chosen) <= 2:
        return chosen, places
    only_gaps = np.minimum(evidence[chosen], 0)  # HIDDEN where a node is hidden, and otherwise 0
    firsts, patterns = _distinct_rows(only_gaps)
    if len(firsts) in (1, len(chosen)):  # all alike or all different: any order is as good
        return chosen, places
    order = np.argsort(patterns, kind="stable")
    new_places = np.argsort(order)
    return chosen[order], new_places[places]


def runs_of_patterns(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut a batch into runs of rows that hide the same nodes.

    Returns a row of booleans for each run, and where each run starts and the last one stops.
    """
    hidden = evidence == HIDDEN
    if len(hidden) == 1 or np.array_equal(hidden[1:], hidden[:-1]):
        return hidden[:1], np.array([0, len(evidence)])
    differs_from_last = (hidden[1:] != hidden[:-1]).any(axis=1)
    later_starts = np.flatnonzero(differs_from_last) + 1
    starts = np.concatenate([[0], later_starts, [len(evidence)]])
    return hidden[starts[:-1]], starts


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct row first stands, and which of them each row is."""
    n_rows, n_columns = rows.shape
    factors = _HASH_FACTORS if n_columns <= MAX_NODES else np.resize(_HASH_FACTORS, n_columns)
    n_slots = 2 ** (n_rows.bit_length() + 1)  # a power of two, and at least twice the rows
    slots = np.full(n_slots, -1, np.int32)
    firsts, which = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    n_distinct = _number_rows(np.ascontiguousarray(rows), factors, slots, firsts, which)
    return firsts[:n_distinct], which


@kernel
def _number_rows(
    rows: np.ndarray, factors: np.ndarray, slots: np.ndarray, firsts: np.ndarray, which: np.ndarray
) -> int:
    """Number the distinct rows with a hash table of ``slots``, and return how many there are."""
    n_distinct = 0
    last_slot = len(slots) - 1  # all its bits are set, so ``& last_slot`` is ``% len(slots)``
    for row in range(len(rows)):
        key = 0
        for column in range(rows.shape[1]):
            key += rows[row, column] * factors[column]

        # Try one slot after another, until one is free or holds an equal row.
        slot = key & last_slot
        while slots[slot] >= 0:
            other = firsts[slots[slot]]
            differing_bits = 0
            for column in range(rows.shape[1]):
                differing_bits |= rows[row, column] ^ rows[other, column]
            if differing_bits == 0:
                break
            slot = (slot + 1) & last_slot
        if slots[slot] < 0:
            slots[slot] = n_distinct
            firsts[n_distinct] = row
            n_distinct += 1
        which[row] = slots[slot]
    return n_distinct
