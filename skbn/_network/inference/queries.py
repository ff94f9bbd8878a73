"""The questions that a network answers, for batches in which rows may hide different nodes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skbn._network.arrays import HIDDEN, Network
from skbn._network.inference.exact import eliminate
from skbn._network.inference.plan import MAX_ENTRIES, MAX_WIDTH, Plan, make_plan
from skbn._network.inference.sampling import sample

EXACT = "variable_elimination"
MAX_AUTO_ENTRIES = 1 << 20  # 8 MB and about 20 ms a row; past it, sampling is the better default


class Answer(NamedTuple):
    values: np.ndarray
    # (n_rows,) 1 for a full answer, 0 if the evidence is impossible, and between the two if a
    # sampler got only that share of its draws.
    support: np.ndarray


def choose_method(method: str, parents: np.ndarray, hidden: np.ndarray) -> tuple[str, Plan | None]:
    """Resolve ``"auto"`` for rows with these hidden nodes, and plan them if the method is exact."""
    if method == "auto":
        plan = make_plan(parents, hidden)
        return (EXACT, plan) if plan.n_entries <= MAX_AUTO_ENTRIES else ("gibbs", None)
    return method, _exact_plan(parents, hidden) if method == EXACT else None


def marginals(
    network: Network, evidence: np.ndarray, method: str, n_draws: int, seed: int
) -> Answer:
    """Return P(label = 1 | row) for each label."""

    def solve(network: Network, rows: np.ndarray) -> Answer:
        chosen, plan = choose_method(method, network.parents, rows[0] == HIDDEN)
        if plan is None:
            return Answer(*sample(network, rows, chosen, n_draws, seed))
        return Answer(*eliminate(network, rows, plan)[:2])

    return _solve_each_kind(solve, network, evidence)


def most_probable(network: Network, evidence: np.ndarray) -> Answer:
    """Return the likeliest joint state of the labels, with hidden features summed out."""

    def solve(network: Network, rows: np.ndarray) -> Answer:
        plan = _exact_plan(network.parents, rows[0] == HIDDEN, network.first_label)
        return Answer(*eliminate(network, rows, plan, maximise=True)[:2])

    return _solve_each_kind(solve, network, evidence)


def log_probability(network: Network, evidence: np.ndarray) -> Answer:
    """Return log P(the labels in the evidence | the features in it)."""

    def solve(network: Network, rows: np.ndarray) -> Answer:
        result = eliminate(network, rows, _exact_plan(network.parents, rows[0] == HIDDEN))
        return Answer(result.log_evidence, result.possible)

    joint = _solve_each_kind(solve, network, evidence)
    if network.first_label == 0:
        return Answer(joint.values, np.ones(len(evidence)))
    features = evidence.copy()
    features[:, network.first_label :] = HIDDEN
    log_features, possible = _solve_each_kind(solve, network, features)
    return Answer(joint.values - np.where(possible, log_features, 0), possible)


def _exact_plan(parents: np.ndarray, hidden: np.ndarray, first_late: int = 0) -> Plan:
    plan = make_plan(parents, hidden, first_late)
    if plan.n_entries > MAX_ENTRIES:
        raise ValueError(
            f"The graph is too dense for exact inference, which is limited to tables over "
            f"{MAX_WIDTH} nodes and {MAX_ENTRIES:,} entries in all. Lower max_parents or, for "
            "predict and predict_proba, set inference='gibbs'."
        )
    return plan


def _solve_each_kind(
    solve: Callable[[Network, np.ndarray], Answer], network: Network, evidence: np.ndarray
) -> Answer:
    """Call ``solve`` once for each pattern of hidden nodes, with each distinct row once."""
    if len(evidence) == 1:
        return solve(network, evidence)
    hidden = evidence == HIDDEN
    if not (hidden == hidden[0]).all():
        _, kinds = _distinct_rows(hidden)
        order = np.argsort(kinds, kind="stable")
        answers = [
            _solve_each_kind(solve, network.take(rows), evidence[rows])
            for rows in np.split(order, np.cumsum(np.bincount(kinds))[:-1])
        ]
        back = np.argsort(order)
        return Answer(*(np.concatenate(part)[back] for part in zip(*answers, strict=True)))
    if len(network.tables) > 1:
        return solve(network, evidence)
    firsts, back = _distinct_rows(evidence == 1)
    return Answer(*(part[back] for part in solve(network, evidence[firsts])))


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct boolean row first stands, and which of them each row is."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), bool)
    padded[:, : rows.shape[1]] = rows
    n_bytes = padded.shape[1] // 8
    key_type = np.dtype("u8" if n_bytes == 8 else f"V{n_bytes}")  # integers sort faster
    keys = np.packbits(padded).view(key_type)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
