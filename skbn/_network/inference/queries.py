"""The questions that a network answers, for batches in which rows may hide different nodes.

``targets`` is an array of nodes, in the order in which they are answered.
"""

import math
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from skbn._network.arrays import HIDDEN, Network, to_graph, topological_order
from skbn._network.inference.batches import rows_to_solve, runs_of_patterns
from skbn._network.inference.elimination import Outputs, eliminate, make_tasks
from skbn._network.inference.exact import add_observed_families, solve_parts
from skbn._network.inference.forward import draw_forward
from skbn._network.inference.gibbs import Gibbs
from skbn._network.inference.plan import make_plan
from skbn._network.inference.sampling import LikelihoodWeighting, Rejection, Subproblem

EXACT = "variable_elimination"
METHODS = ("auto", EXACT, "gibbs", "likelihood_weighting", "rejection")
MAX_DRAWS = 1_000_000
MAX_ENTRIES = 1 << 25  # in the tables of one part, for exact inference: 256 MB of float64
MAX_JOINT_STATES = 1 << 20

_DEFAULT_DRAWS = 2000
_SMALL_PART = 1 << 14  # entries; a larger part is worth a search for rows that are equal around it
_CELLS_PER_BLOCK = 1 << 22


class Answer(NamedTuple):
    values: np.ndarray
    # (n_rows,) whether the evidence is ruled out, or no draw fitted it. Its values mean nothing.
    impossible: np.ndarray
    # (n_rows,) whether a sampler drew up to its bound, and still is not to be trusted.
    unsettled: np.ndarray


def choose_method(network: Network, hidden: np.ndarray, method: str) -> str:
    """Say what ``"auto"`` comes to for rows with these hidden nodes, or refuse a method."""
    if method not in ("auto", EXACT):
        return method
    if not make_plan(network, hidden[None], hidden, MAX_ENTRIES).left_out.any():
        return EXACT
    if method == EXACT:
        raise _too_dense()
    return "gibbs"


def marginals(
    network: Network,
    evidence: np.ndarray,
    targets: np.ndarray,
    method: str = "auto",
    n_draws: int = _DEFAULT_DRAWS,
    seed: int = 0,
) -> Answer:
    """Return the probabilities of each target's states, side by side.

    Evidence that has no bearing on a hidden target cannot make a row impossible. A row's draws
    depend on it and the seed alone.
    """
    n_states = network.n_states[targets]
    columns = np.full(len(network.n_states), -1, np.int64)
    columns[targets] = np.cumsum(n_states) - n_states
    sample = partial(_sampled_marginals, method=method, n_draws=n_draws, seed=seed)

    def solve(network: Network, rows: np.ndarray) -> Answer:
        if method in ("auto", EXACT):
            answer = _marginals_by_part(
                network, rows, columns, sample if method == "auto" else None
            )
        else:
            answer = sample(network, rows, columns)
        known = rows[:, targets]
        if known.max(initial=HIDDEN) != HIDDEN:
            row, target = np.nonzero(known != HIDDEN)
            answer.values[row, columns[targets][target] + known[row, target]] = 1
        return answer

    return _solve_distinct_rows(solve, network, evidence)


def most_probable(network: Network, evidence: np.ndarray, targets: np.ndarray) -> Answer:
    """Return the likeliest joint state of the targets, with other hidden nodes summed out."""
    is_target = _mask(network, targets)

    def solve(network: Network, rows: np.ndarray) -> Answer:
        outputs = Outputs(np.zeros(len(rows)))
        if solve_parts(network, rows, is_target, MAX_ENTRIES, outputs, maximise=True) is not None:
            raise _too_dense()
        return _exact_answer(rows[:, targets], outputs.log_evidence)

    return _solve_distinct_rows(solve, network, evidence)


def log_probability(network: Network, evidence: np.ndarray) -> np.ndarray:
    """Return the log probability of each row's observed cells."""
    return _log_evidence(network, evidence, np.arange(len(network.n_states)))


def conditional_log_probability(
    network: Network, evidence: np.ndarray, targets: np.ndarray
) -> Answer:
    """Return log P(the observed targets | the other observed cells)."""
    is_target = _mask(network, targets)
    # Observed families without a target would cancel, and are left out in case they are 0.
    has_target = np.append(is_target, False)[network.families()].any(axis=1)
    log_joint = _log_evidence(network, evidence, np.flatnonzero(has_target))
    log_given = np.zeros(len(evidence))
    if not is_target.all():
        given = evidence.copy()
        given[:, targets] = HIDDEN
        log_given = _log_evidence(network, given, np.empty(0, np.int64))
    return _exact_answer(log_joint - np.where(log_given > -np.inf, log_given, 0), log_given)


def joint(network: Network, row: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return P(targets | row) with an axis for each target, or zeros if the row is ruled out."""
    shape = network.n_states[targets].tolist()
    n_joint_states = math.prod(shape)
    if n_joint_states > MAX_JOINT_STATES:
        raise ValueError(
            f"These {len(targets)} nodes have {n_joint_states:,} joint states, and the limit is "
            f"{MAX_JOINT_STATES:,}. Ask for fewer nodes together, or for their marginals."
        )
    log_joint = np.empty(n_joint_states)
    step = _CELLS_PER_BLOCK // len(row) + 1
    for top in range(0, n_joint_states, step):
        entries = np.arange(top, min(top + step, n_joint_states))
        rows = np.tile(row, (len(entries), 1))
        rows[:, targets] = np.transpose(np.unravel_index(entries, shape))
        fits = ((rows[:, targets] == row[targets]) | (row[targets] == HIDDEN)).all(axis=1)
        log_joint[entries] = np.where(fits, log_probability(network, rows), -np.inf)
    if log_joint.max() == -np.inf:
        return np.zeros(shape)
    weights = np.exp(log_joint - log_joint.max())
    return (weights / weights.sum()).reshape(shape)


def sample(network: Network, row: np.ndarray, n_samples: int, seed: int) -> Answer:
    """Draw the hidden nodes of one row ``n_samples`` times.

    Those above the evidence are drawn by exact inference, or by Gibbs sampling where they are too
    dense for it. The others are then drawn forward.
    """
    rng = np.random.default_rng(seed)
    states, order = np.tile(row, (n_samples, 1)), _parents_first(network)
    possible = settled = True
    if n_samples and (row != HIDDEN).any():
        possible, settled = _draw_above_evidence(network, states, order, rng)
    if n_samples and possible:
        is_drawn = states[0] == HIDDEN
        draw_forward(network, states, order[is_drawn[order]], is_drawn, rng)
    return Answer(states, np.full(n_samples, not possible), np.full(n_samples, not settled))


def _draw_above_evidence(
    network: Network, states: np.ndarray, order: np.ndarray, rng: np.random.Generator
) -> tuple[bool, bool]:
    """Fill in equal rows' ancestors of the evidence. Return if that is possible, and settled."""
    hidden = states[0] == HIDDEN
    outputs = Outputs(np.zeros(len(states)))
    add_observed_families(network, states[:1], order, outputs)
    plan = make_plan(network, hidden[None], np.zeros_like(hidden), MAX_ENTRIES, every_part=True)
    step = _CELLS_PER_BLOCK // len(hidden) + 1
    for top in range(0, len(states), step):
        tasks = make_tasks(plan, np.array([top, min(top + step, len(states))]))
        eliminate(network, plan, tasks, states, outputs, rng=rng, equal_rows=True)
    possible, is_sampled = outputs.log_evidence[0] > -np.inf, plan.left_out[0] > 0
    if not (possible and is_sampled.any()):
        return possible, True
    columns = np.where(is_sampled, np.cumsum(network.n_states * is_sampled) - network.n_states, -1)
    problem = Subproblem(network, states[0] == HIDDEN, is_sampled, columns, order)
    return Gibbs(problem, MAX_ENTRIES).draw(states, _DEFAULT_DRAWS, rng)


def _marginals_by_part(
    network: Network, rows: np.ndarray, columns: np.ndarray, fallback: Callable[..., Answer] | None
) -> Answer:
    """Solve the small parts together, and then each large one: exactly, or with the fallback."""
    answer, left_out = _exact_marginals(network, rows, columns, min(_SMALL_PART, MAX_ENTRIES))
    if left_out is None:
        return answer

    def solve_part(network: Network, rows: np.ndarray, columns: np.ndarray) -> Answer:
        answer, left_out = _exact_marginals(network, rows, columns, MAX_ENTRIES)
        if left_out is None:
            return answer
        if fallback is None:
            raise _too_dense()
        return fallback(network, rows, columns)

    patterns, starts = runs_of_patterns(rows)
    for hidden, top, stop in zip(patterns, starts[:-1], starts[1:], strict=True):
        run = slice(top, stop)
        for number in np.unique(left_out[top][left_out[top] > 0]):
            in_part = left_out[top] == number
            # Rows that differ only far from the part have the same answer for it.
            is_near = in_part | hidden | _neighbours(network, in_part)
            targets = np.flatnonzero(in_part & (columns >= 0))
            own_columns, places = _columns_within(network, targets, columns)
            solve = partial(solve_part, columns=own_columns)
            part = _solve_distinct_rows(solve, network.take(run), rows[run] * is_near)
            answer.values[run, places] = part.values
            answer.impossible[run] |= part.impossible
            answer.unsettled[run] |= part.unsettled
    return answer


def _exact_marginals(
    network: Network, rows: np.ndarray, columns: np.ndarray, max_entries: int
) -> tuple[Answer, np.ndarray | None]:
    """Return the marginals of the hidden targets in parts that fit, and the parts left out."""
    is_target = columns >= 0
    values = np.zeros((len(rows), network.n_states[is_target].sum()))
    outputs = Outputs(np.zeros(len(rows)), values, columns)
    left_out = solve_parts(network, rows, is_target, max_entries, outputs)
    return _exact_answer(values, outputs.log_evidence), left_out


def _sampled_marginals(
    network: Network, rows: np.ndarray, columns: np.ndarray, method: str, n_draws: int, seed: int
) -> Answer:
    """Estimate the marginals of the hidden targets, a row at a time."""
    is_target, order = columns >= 0, _parents_first(network)
    values = np.zeros((len(rows), network.n_states[is_target].sum()))
    answer = _exact_answer(values, np.zeros(len(rows)))
    patterns, starts = runs_of_patterns(rows)
    for hidden, top, stop in zip(patterns, starts[:-1], starts[1:], strict=True):
        # No part fits in no entries, so this finds the nodes of all those that matter.
        is_sampled = make_plan(network, hidden[None], is_target, max_entries=0).left_out[0] > 0
        if not is_sampled.any():
            continue
        for i in range(top, stop):
            if i == top or len(network.tables) > 1:
                own = network.take(slice(i, i + 1))
                sampler = _make_sampler(method, Subproblem(own, hidden, is_sampled, columns, order))
            rng = np.random.default_rng([seed, zlib.crc32(rows[i].tobytes())])
            values[i], possible, settled = sampler.estimate(rows[i], n_draws, rng)
            answer.impossible[i] = not possible
            answer.unsettled[i] = possible and not settled
    return answer


def _make_sampler(method: str, problem: Subproblem) -> Gibbs | LikelihoodWeighting | Rejection:
    if method == "likelihood_weighting":
        return LikelihoodWeighting(problem)
    if method == "rejection":
        return Rejection(problem)
    return Gibbs(problem, MAX_ENTRIES)


def _log_evidence(network: Network, evidence: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return log P(observed cells), counting a wholly observed family only for these nodes."""

    def solve(network: Network, rows: np.ndarray) -> Answer:
        outputs, no_target = Outputs(np.zeros(len(rows))), np.zeros(rows.shape[1], bool)
        if solve_parts(network, rows, no_target, MAX_ENTRIES, outputs, every_part=True) is not None:
            raise _too_dense()
        return _exact_answer(outputs.log_evidence, outputs.log_evidence)

    if evidence.min(initial=0) == HIDDEN:
        log_evidence = _solve_distinct_rows(solve, network, evidence).values
    else:
        log_evidence = np.zeros(len(evidence))
    if len(nodes):
        add_observed_families(network, np.ascontiguousarray(evidence), nodes, Outputs(log_evidence))
    return log_evidence


def _solve_distinct_rows(
    solve: Callable[[Network, np.ndarray], Answer], network: Network, evidence: np.ndarray
) -> Answer:
    """Call ``solve`` on a copy of the batch with each distinct row once, in runs of patterns."""
    if len(evidence) <= 1:
        return solve(network, evidence.copy())
    chosen, places = rows_to_solve(network, evidence)
    answer = solve(network.take(chosen), evidence.take(chosen, axis=0))
    return Answer(*(part.take(places, axis=0) for part in answer))


def _exact_answer(values: np.ndarray, log_evidence: np.ndarray) -> Answer:
    return Answer(values, log_evidence == -np.inf, np.zeros(len(values), bool))


def _columns_within(
    network: Network, targets: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the columns of some targets alone, and say where they stand among those of all."""
    n_states = network.n_states[targets]
    own_columns = np.full(len(columns), -1, np.int64)
    own_columns[targets] = np.cumsum(n_states) - n_states
    shifts = np.repeat(columns[targets] - own_columns[targets], n_states)
    return own_columns, np.arange(len(shifts)) + shifts


def _neighbours(network: Network, nodes: np.ndarray) -> np.ndarray:
    """Return which nodes share a family with any of these."""
    families = network.families()
    members = families[np.append(nodes, False)[families].any(axis=1)]
    return _mask(network, members[members >= 0])


def _mask(network: Network, nodes: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(network.n_states), bool)
    mask[nodes] = True
    return mask


def _parents_first(network: Network) -> np.ndarray:
    return np.array(topological_order(to_graph(network.parents)), np.int64)


def _too_dense() -> ValueError:
    return ValueError(
        f"The graph is too dense for exact inference, which is limited to {MAX_ENTRIES:,} table "
        "entries for each connected group of hidden nodes. Lower max_parents, give more evidence "
        "or, for probabilities of single nodes, use inference='auto'."
    )
