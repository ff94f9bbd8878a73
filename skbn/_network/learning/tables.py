"""Conditional probability tables from counts."""

import numpy as np


def state_frequencies(
    counts: np.ndarray, n_states: np.ndarray, offsets: np.ndarray, smoothing: float
) -> np.ndarray:
    """Return how often each state occurs, node after node. With any smoothing, none is 0."""
    return _frequencies(counts, n_states, _states_of_cells(n_states, offsets)[1], smoothing)


def estimate_tables(
    counts: np.ndarray, n_states: np.ndarray, offsets: np.ndarray, smoothing: float
) -> np.ndarray:
    """Return P(state | configuration), shrunk towards the node's own frequencies.

    A configuration that never occurs gets those frequencies, with or without smoothing.
    """
    rows, states = _states_of_cells(n_states, offsets)
    tables = _frequencies(counts, n_states, states, smoothing)[states]
    totals = np.bincount(rows, counts)[rows] + smoothing
    return np.divide(counts + smoothing * tables, totals, out=tables, where=totals > 0)


def _states_of_cells(n_states: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's row and state, both numbered through all the nodes."""
    nodes = np.arange(len(n_states)).repeat(offsets[1:] - offsets[:-1])
    own_states = (np.arange(len(nodes)) - offsets[nodes]) % n_states[nodes]
    first_states = n_states.cumsum() - n_states
    return (own_states == 0).cumsum(), first_states[nodes] + own_states


def _frequencies(
    counts: np.ndarray, n_states: np.ndarray, states: np.ndarray, smoothing: float
) -> np.ndarray:
    nodes = np.arange(len(n_states)).repeat(n_states)
    smoothed = np.bincount(states, counts) + min(smoothing, 1.0) / n_states[nodes]
    return smoothed / np.bincount(nodes, smoothed)[nodes]
