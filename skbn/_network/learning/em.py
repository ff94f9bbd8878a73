"""Learning from rows with gaps, by expectation maximisation (EM).

The graph is learned on completed rows: draw the gaps from the present network, learn a new
network from the result, and repeat. The searches and scores thus never see a gap. The tables of
the final graph then get exact EM, which shares each row among all the ways to fill it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skbn._network.arrays import HIDDEN, Network
from skbn._network.inference.batches import rows_to_solve
from skbn._network.inference.elimination import Outputs
from skbn._network.inference.exact import solve_parts
from skbn._network.inference.forward import count_observed_cells

# Even few gaps need these rounds, as they may hide most of what a rare state would show.
_GRAPH_ROUNDS = 8
_WARM_UP_ROUNDS = 3
_MAX_TABLE_ROUNDS = 20
_TOLERANCE = 1e-4  # the share of the counts that may still move in a round
# Several copies of a row, each completed differently, average out the luck of the draws.
_MAX_COPIES = 8
_ENOUGH_ROWS = 20_000
# For a part of one row, so that a round's time is bounded by the data's size.
_MAX_ENTRIES = 1 << 12


class Completed(NamedTuple):
    """Rows without gaps. Each counts as its weight divided by ``n_copies``."""

    states: np.ndarray
    weights: np.ndarray | None
    n_copies: int

    def take(self, rows: np.ndarray) -> "Completed":
        weights = None if self.weights is None else self.weights[rows]
        return Completed(self.states[rows], weights, self.n_copies)


def complete_rows(
    states: np.ndarray,
    n_states: np.ndarray,
    weights: np.ndarray | None,
    fit: Callable[[Completed], Network],
    seed: int,
) -> Completed:
    """Fill the gaps with draws from a network that ``fit`` learns, graph and tables, in rounds."""
    rng = np.random.default_rng(seed)
    completed = _copy_rows(states, weights)
    hidden = completed.states == HIDDEN
    _fill_independently(completed.states, hidden, n_states, rng)

    # If a column is mostly gaps, their first random states drown what its other rows show, and
    # no edge to it is ever found. So the rows that have it go first.
    is_scarce = hidden.mean(axis=0) > 0.5
    shows_scarce = ~hidden[:, is_scarce].all(axis=1)
    if 0 < shows_scarce.mean() <= 0.5:
        first_rows = completed.take(shows_scarce)
        for _ in range(_WARM_UP_ROUNDS):
            _redraw(fit(first_rows), first_rows.states, hidden[shows_scarce], rng)
        _redraw(fit(first_rows), completed.states, hidden, rng)

    for _ in range(_GRAPH_ROUNDS):
        _redraw(fit(completed), completed.states, hidden, rng)
    return completed


def refine_tables(
    network: Network,
    states: np.ndarray,
    weights: np.ndarray | None,
    estimate: Callable[[np.ndarray], np.ndarray],
) -> Network:
    """Improve the tables by exact EM. ``estimate`` turns counts into tables, both flat.

    If a row hides too dense a part for that, the tables from the completed rows stay.
    """
    chosen, places = rows_to_solve(network, states)
    states = states[chosen]
    weights = np.bincount(places, weights).astype(np.float64)

    observed = count_observed_cells(network, states.T.copy(), weights)
    observed += 1e-200 * network.tables[0]  # keeps the tables that no row says anything about
    no_target = np.zeros(states.shape[1], bool)
    last_counts = observed
    for _ in range(_MAX_TABLE_ROUNDS):
        counts = observed.copy()
        outputs = Outputs(np.zeros(len(states)), counts=counts, weights=weights)
        left_out = solve_parts(network, states, no_target, _MAX_ENTRIES, outputs, every_part=True)
        if left_out is not None:
            break
        network = network._replace(tables=estimate(counts)[None])
        if np.abs(counts - last_counts).sum() <= _TOLERANCE * counts.sum():
            break
        last_counts = counts
    return network


def _copy_rows(states: np.ndarray, weights: np.ndarray | None) -> Completed:
    """Repeat the rows, with those that hide the same nodes together, so that they share a plan."""
    patterns = np.packbits(states == HIDDEN, axis=1)
    order = np.lexsort(patterns.T)
    states = states[order]
    if weights is None:
        n_copies = min(math.ceil(_ENOUGH_ROWS / len(states)), _MAX_COPIES)
        return Completed(states.repeat(n_copies, axis=0), None, n_copies)

    # A heavy row stands for many, and one draw of its gaps must not pass for all of theirs.
    weights = weights[order]
    n_rows = min(_MAX_COPIES * weights.sum(), max(_ENOUGH_ROWS, len(states)))
    repeats = np.ceil(weights / weights.sum() * n_rows).astype(np.int64)
    is_complete = (states != HIDDEN).all(axis=1)
    repeats[is_complete & (weights > 0)] = 1
    shares = weights / np.maximum(repeats, 1)
    return Completed(states.repeat(repeats, axis=0), shares.repeat(repeats), 1)


def _fill_independently(
    states: np.ndarray, hidden: np.ndarray, n_states: np.ndarray, rng: np.random.Generator
) -> None:
    """Fill each column's gaps with states drawn from its other rows."""
    for node in np.flatnonzero(hidden.any(axis=0)):
        gaps = hidden[:, node]
        seen = np.arange(n_states[node]) if gaps.all() else states[~gaps, node]
        states[gaps, node] = rng.choice(seen, np.count_nonzero(gaps))


def _redraw(
    network: Network, states: np.ndarray, hidden: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw the hidden cells anew, given the others.

    A part that is too dense is drawn in halves, each given the present states of the other. That
    is a step of Gibbs sampling, which the following rounds carry on.
    """
    drawn = np.where(hidden, HIDDEN, states)
    all_nodes = np.ones(states.shape[1], bool)
    outputs = Outputs(np.zeros(len(states)))
    left_out = solve_parts(network, drawn, all_nodes, _MAX_ENTRIES, outputs, rng=rng)
    if left_out is None:
        states[:] = drawn
        return
    too_dense = left_out > 0
    np.copyto(states, drawn, where=~too_dense)

    dense_nodes = rng.permutation(np.flatnonzero(too_dense.any(axis=0)))
    in_first_half = np.isin(np.arange(states.shape[1]), dense_nodes[::2])
    is_unfinished = too_dense.any(axis=1)
    unfinished = states[is_unfinished]
    for half in (in_first_half, ~in_first_half):
        _redraw(network, unfinished, too_dense[is_unfinished] & half, rng)
    states[is_unfinished] = unfinished
