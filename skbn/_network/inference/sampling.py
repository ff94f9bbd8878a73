"""Gibbs sampling, likelihood weighting and rejection sampling.

Each sampler solves one row. It fills in the labels' marginals, and returns the share of the draws
asked for that they rest on, which is 0 if nothing it drew fits the evidence.
"""

import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN, Network, to_graph, topological_order

MAX_DRAWS = 1_000_000
MAX_TRIES_A_DRAW = 1_000
_SWEEPS_A_JUMP = 8


class _Row(NamedTuple):
    parents: np.ndarray
    offsets: np.ndarray
    table: np.ndarray
    log_table: np.ndarray
    first_label: int
    evidence: np.ndarray
    order: np.ndarray  # the nodes whose family has a hidden member, parents first
    rng: np.ndarray  # the state of _uniform


def sample(
    network: Network, evidence: np.ndarray, method: str, n_draws: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Solve rows that all hide the same nodes. A row's draws depend on it and the seed alone."""
    parents, offsets, tables, first_label = network
    hidden = np.append(evidence[0] == HIDDEN, False)  # the extra entry serves the padding
    order = np.array(topological_order(to_graph(parents)))
    order = order[(hidden[:-1] | hidden[parents].any(axis=1))[order]]
    log_tables = network.log_tables()
    marginals, shares = np.zeros((len(evidence), len(parents) - first_label)), []
    for i, row in enumerate(evidence):
        own = i if len(tables) > 1 else 0
        rng = np.random.SeedSequence([seed, zlib.crc32(row.tobytes())]).generate_state(2, np.uint64)
        problem = _Row(parents, offsets, tables[own], log_tables[own], first_label, row, order, rng)
        shares.append(SAMPLERS[method](problem, n_draws, marginals[i]))
    return marginals, np.array(shares)


def _likelihood_weighting(row: _Row, n_draws: int, marginals: np.ndarray) -> float:
    weight = _draw_forward(*row, n_draws, n_draws, False, marginals)
    marginals /= weight or 1
    return float(weight > 0)


def _rejection(row: _Row, n_draws: int, marginals: np.ndarray) -> float:
    n_kept, tries_left = 0, MAX_TRIES_A_DRAW * n_draws
    while n_kept < n_draws and tries_left > 0:  # in rounds, so that Ctrl-C is noticed
        n_tries = min(tries_left, (1 << 25) // len(row.parents))
        n_kept += int(_draw_forward(*row, n_draws - n_kept, n_tries, True, marginals))
        tries_left -= n_tries
    marginals /= n_kept or 1
    return n_kept / n_draws


def _gibbs(row: _Row, n_draws: int, marginals: np.ndarray) -> float:
    children, slots = np.nonzero(row.parents >= 0)
    parents = row.parents[children, slots]
    by_parent = np.argsort(parents, kind="stable")
    starts = np.searchsorted(parents[by_parent], np.arange(len(row.parents) + 1))
    return _run_chain(*row, starts, children[by_parent], 2 << slots[by_parent], n_draws, marginals)


SAMPLERS: dict[str, Callable[[_Row, int, np.ndarray], float]] = {
    "gibbs": _gibbs,
    "likelihood_weighting": _likelihood_weighting,
    "rejection": _rejection,
}


@kernel
def _uniform(rng: np.ndarray) -> float:
    """Draw from [0, 1) with Blackman and Vigna's xoroshiro128+, adding the top 53 bits only."""
    u = np.uint64
    a, b = rng[0], rng[1]
    mixed = a ^ b
    rng[0] = (a << u(24) | a >> u(40)) ^ mixed ^ mixed << u(16)
    rng[1] = mixed << u(37) | mixed >> u(27)
    return np.int64((a >> u(11)) + (b >> u(11)) & u((1 << 53) - 1)) / (1 << 53)


@kernel
def _draw(
    parents: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    log_table: np.ndarray,
    evidence: np.ndarray,
    order: np.ndarray,
    rng: np.ndarray,
    ceilings: np.ndarray,
    floor: Any,
    state: np.ndarray,
    entries: np.ndarray,
) -> float:
    """Draw the hidden nodes into ``state``, and where each family then stands into ``entries``.

    Returns the log likelihood of the evidence below its ceilings, or -inf as soon as that has
    sunk under ``floor``.
    """
    log_weight = 0.0
    for node in order:
        at = offsets[node]
        for slot in range(parents.shape[1]):
            if parents[node, slot] < 0:
                break
            at += state[parents[node, slot]] << slot
        if evidence[node] == HIDDEN:
            state[node] = _uniform(rng) < table[at]
        else:
            state[node] = evidence[node]
            log_weight += log_table[2 * at + state[node]] - ceilings[node]
            if not log_weight > floor:
                return -np.inf
        entries[node] = 2 * at + state[node]
    return log_weight


@kernel
def _ceilings(
    parents: np.ndarray, offsets: np.ndarray, log_table: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    """Return the highest log probability that each observed node can have in this row."""
    ceilings = np.full(len(parents), -np.inf)
    for node in range(len(parents)):
        for configuration in range(offsets[node + 1] - offsets[node] if evidence[node] >= 0 else 0):
            fits = True
            for slot in range(parents.shape[1]):
                parent = parents[node, slot]
                fits &= parent < 0 or evidence[parent] != 1 - (configuration >> slot & 1)
            if fits:
                entry = 2 * (offsets[node] + configuration) + int(evidence[node])
                ceilings[node] = max(ceilings[node], log_table[entry])
    return ceilings


@kernel
def _draw_forward(
    parents: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    log_table: np.ndarray,
    first_label: int,
    evidence: np.ndarray,
    order: np.ndarray,
    rng: np.ndarray,
    n_wanted: int,
    n_tries: int,
    reject: bool,
    ones: np.ndarray,
) -> float:
    """Add the weight of the draws with each label at 1 to ``ones``, and return that of all.

    Rejection keeps a draw with probability likelihood / ceiling. That leaves the same distribution
    as drawing the evidence too and waiting for a match, and wastes far fewer draws.
    """
    ceilings = _ceilings(parents, offsets, log_table, evidence)
    state, entries = evidence.astype(np.int64), np.zeros(len(parents), np.int64)
    total, n_kept, log_unit = 0.0, 0, -np.inf
    for _ in range(n_tries):
        floor = math.log(1 - _uniform(rng)) if reject else -np.inf
        log_weight = _draw(
            parents,
            offsets,
            table,
            log_table,
            evidence,
            order,
            rng,
            ceilings,
            floor,
            state,
            entries,
        )
        if log_weight == -np.inf:
            continue
        weight, shrink = 1.0, 1.0
        if not reject:  # count in units of the heaviest draw, or much evidence would underflow
            if log_weight > log_unit:
                shrink, log_unit = math.exp(log_unit - log_weight), log_weight
            weight = math.exp(log_weight - log_unit)
        total = total * shrink + weight
        for label in range(len(ones)):
            ones[label] = ones[label] * shrink + weight * state[first_label + label]
        n_kept += 1
        if n_kept == n_wanted:
            break
    return total


@kernel
def _run_chain(
    parents: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    log_table: np.ndarray,
    first_label: int,
    evidence: np.ndarray,
    order: np.ndarray,
    rng: np.ndarray,
    child_starts: np.ndarray,
    children: np.ndarray,
    child_strides: np.ndarray,
    n_sweeps: int,
    marginals: np.ndarray,
) -> float:
    """Resample each hidden node given its Markov blanket, and average those probabilities.

    One node at a time cannot cross between the states of near-equal nodes, so every few sweeps a
    Metropolis step proposes a whole fresh draw.
    """
    n_nodes = len(parents)
    ceilings = np.zeros(n_nodes)
    state, entries = evidence.astype(np.int64), np.zeros(n_nodes, np.int64)
    fresh_state, fresh_entries = state.copy(), entries.copy()
    sums, chances = np.zeros(n_nodes), np.zeros(n_nodes)
    stale = np.ones(n_nodes + 1, np.bool_)  # a blanket has changed; the extra entry serves padding
    started, sweep = False, -(n_sweeps // 10) - _SWEEPS_A_JUMP
    tries_left = 10 * MAX_TRIES_A_DRAW
    while sweep < n_sweeps:
        if not started or sweep % _SWEEPS_A_JUMP == 0:
            floor = math.log(1 - _uniform(rng)) if started else -np.inf
            for node in order:
                if started and evidence[node] != HIDDEN:
                    floor += log_table[entries[node]]
            log_weight = _draw(
                parents, offsets, table, log_table, evidence, order, rng, ceilings, floor,
                fresh_state, fresh_entries,
            )  # fmt: skip
            if log_weight > floor:
                started = True
                for node in order:
                    state[node], entries[node], stale[node] = (
                        fresh_state[node],
                        fresh_entries[node],
                        True,
                    )
            elif not started:
                tries_left -= 1
                if tries_left == 0:
                    return 0.0
                continue
        for node in order:
            if evidence[node] != HIDDEN:
                continue
            if stale[node]:
                log_odds = log_table[entries[node] | 1] - log_table[entries[node] & ~1]
                for edge in range(child_starts[node], child_starts[node + 1]):
                    child, stride = children[edge], child_strides[edge]
                    at = entries[child] - state[node] * stride
                    log_odds += log_table[at + stride] - log_table[at]
                chances[node], stale[node] = 1 / (1 + np.exp(-log_odds)), False
            if sweep >= 0:
                sums[node] += chances[node]
            change = int(_uniform(rng) < chances[node]) - state[node]
            if change:
                state[node] += change
                entries[node] += change
                for slot in range(parents.shape[1]):
                    stale[parents[node, slot]] = True
                for edge in range(child_starts[node], child_starts[node + 1]):
                    child = children[edge]
                    entries[child] += change * child_strides[edge]
                    stale[child] = True
                    for slot in range(parents.shape[1]):
                        stale[parents[child, slot]] = True
        sweep += 1
    for node in range(first_label, n_nodes):
        hidden = evidence[node] == HIDDEN
        marginals[node - first_label] = sums[node] / n_sweeps if hidden else evidence[node]
    return 1.0
