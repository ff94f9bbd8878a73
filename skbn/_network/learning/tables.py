"""Conditional probability tables from counts."""

import numpy as np


def state_frequencies(
    counts: np.ndarray, n_states: np.ndarray, offsets: np.ndarray, smoothing: float
) -> np.ndarray:
    """Return how often each state occurs, node after node. With any smoothing, none is 0."""
    _, state_of_cell = _number_cells(n_states, offsets)
    return _frequencies(counts, n_states, state_of_cell, smoothing)


def estimate_tables(
    counts: np.ndarray, n_states: np.ndarray, offsets: np.ndarray, smoothing: float
) -> np.ndarray:
    """Return P(state | configuration), shrunk towards the node's own frequencies.

    A configuration that never occurs gets those frequencies, with or without smoothing.
    """
    row_of_cell, state_of_cell = _number_cells(n_states, offsets)
    frequencies = _frequencies(counts, n_states, state_of_cell, smoothing)[state_of_cell]
    smoothed_counts = counts + smoothing * frequencies
    row_totals = np.bincount(row_of_cell, counts)[row_of_cell] + smoothing
    return np.divide(smoothed_counts, row_totals, out=frequencies, where=row_totals > 0)


def _number_cells(n_states: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's row and state, both numbered through all the nodes.

    A node of two states, and then one of three states with the first as its parent, give the rows
    1 1, 2 2 2, 3 3 3 and the states 0 1, 2 3 4, 2 3 4.
    """
    node_of_cell = np.arange(len(n_states)).repeat(offsets[1:] - offsets[:-1])
    place_in_table = np.arange(len(node_of_cell)) - offsets[node_of_cell]
    place_in_row = place_in_table % n_states[node_of_cell]
    first_states = n_states.cumsum() - n_states
    return (place_in_row == 0).cumsum(), first_states[node_of_cell] + place_in_row


def _frequencies(
    counts: np.ndarray, n_states: np.ndarray, state_of_cell: np.ndarray, smoothing: float
) -> np.ndarray:
    node_of_state = np.arange(len(n_states)).repeat(n_states)
    extra = min(smoothing, 1.0) / n_states[node_of_state]  # at most one row, shared evenly
    smoothed = np.bincount(state_of_cell, counts) + extra
    return smoothed / np.bincount(node_of_state, smoothed)[node_of_state]
