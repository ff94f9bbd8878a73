"""The questions that a network answers, for batches in which rows may hide different nodes.

``targets`` is an array of nodes, in the order in which they are answered.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from skbn._network.arrays import HIDDEN, STATE, Network, Targets
from skbn._network.blocks import row_blocks
from skbn._network.inference import exact
from skbn._network.inference.batches import Answer as Answer
from skbn._network.inference.batches import exact_answer, solve_distinct_rows
from skbn._network.inference.elimination import Outputs, eliminate, make_tasks
from skbn._network.inference.forward import draw_forward, sum_cells
from skbn._network.inference.gibbs import Gibbs
from skbn._network.inference.marginals import marginals_by_part, sampled_marginals
from skbn._network.inference.plan import make_plan
from skbn._network.inference.sampling import Subproblem

EXACT = "variable_elimination"
METHODS = ("auto", EXACT, "gibbs", "likelihood_weighting", "rejection")
MAX_DRAWS = 1_000_000
MAX_JOINT_STATES = 1 << 20

_DEFAULT_DRAWS = 2000


def choose_method(network: Network, hidden: np.ndarray, method: str) -> str:
    """Say what ``"auto"`` comes to for rows with these hidden nodes, or refuse a method."""
    if method not in ("auto", EXACT):
        return method
    plan = make_plan(network, hidden[None], is_target=hidden, max_entries=exact.MAX_ENTRIES)
    if not plan.left_out.any():
        return EXACT
    if method == EXACT:
        raise exact.too_dense()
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
    wanted = Targets.of(network, targets)
    estimate = partial(sampled_marginals, method=method, n_draws=n_draws, seed=seed)

    def solve(network: Network, rows: np.ndarray) -> Answer:
        if method == "auto":
            answer = marginals_by_part(network, rows, wanted, fallback=estimate)
        elif method == EXACT:
            answer = marginals_by_part(network, rows, wanted, fallback=None)
        else:
            answer = estimate(network, rows, wanted)
        _mark_observed_targets(rows, wanted, answer.values)
        return answer

    return solve_distinct_rows(solve, network, evidence)


def likeliest_states(
    network: Network, evidence: np.ndarray, targets: np.ndarray, **options: Any
) -> Answer:
    """Return the most probable state of each target by itself. See ``marginals`` for options."""
    answer = marginals(network, evidence, targets, **options)
    each_target = Targets.of(network, targets).split(answer.values)
    states = np.column_stack([chances.argmax(axis=1) for chances in each_target])
    return answer._replace(values=states)


def most_probable(network: Network, evidence: np.ndarray, targets: np.ndarray) -> Answer:
    """Return the likeliest joint state of the targets, with other hidden nodes summed out."""
    is_target = Targets.of(network, targets).mask

    def solve(network: Network, rows: np.ndarray) -> Answer:
        outputs = Outputs(np.zeros(len(rows)))
        exact.solve_or_refuse(network, rows, is_target, outputs, maximise=True)
        return exact_answer(rows[:, targets], outputs.log_evidence)

    return solve_distinct_rows(solve, network, evidence)


def log_probability(network: Network, evidence: np.ndarray) -> np.ndarray:
    """Return the log probability of each row's observed cells."""
    return _log_evidence(network, evidence, np.arange(len(network.n_states)))


def conditional_log_probability(
    network: Network, evidence: np.ndarray, targets: np.ndarray
) -> Answer:
    """Return log P(the observed targets | the other observed cells)."""
    is_target = Targets.of(network, targets).mask
    # Observed families without a target would cancel, and are left out in case they are 0.
    has_target = network.families_touching(is_target)
    log_joint = _log_evidence(network, evidence, np.flatnonzero(has_target))
    log_given = np.zeros(len(evidence))
    if not is_target.all():
        given = evidence.copy()
        given[:, targets] = HIDDEN
        log_given = _log_evidence(network, given, np.empty(0, np.int64))
    is_possible = log_given > -np.inf
    return exact_answer(log_joint - np.where(is_possible, log_given, 0), log_given)


def joint(network: Network, row: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return P(targets | row) with an axis for each target, or zeros if the row is ruled out."""
    shape = network.n_states[targets].tolist()
    n_joint_states = math.prod(shape)
    if n_joint_states > MAX_JOINT_STATES:
        raise ValueError(
            f"These {len(targets)} nodes have {n_joint_states:,} joint states, and the limit is "
            f"{MAX_JOINT_STATES:,}. Ask for fewer nodes together, or for their marginals."
        )
    given = row[targets]
    log_joint = np.empty(n_joint_states)
    for block in row_blocks(n_joint_states, len(row)):
        entries = np.arange(block.start, block.stop)
        combinations = np.column_stack(np.unravel_index(entries, shape))
        rows = np.tile(row, (len(combinations), 1))
        rows[:, targets] = combinations
        fits_evidence = ((combinations == given) | (given == HIDDEN)).all(axis=1)
        log_joint[block] = np.where(fits_evidence, log_probability(network, rows), -np.inf)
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
    order = network.parents_first()
    possible = settled = True
    if n_samples and (row != HIDDEN).any():
        states = np.tile(row, (n_samples, 1))
        possible, settled = _draw_above_evidence(network, states, order, rng)
        columns = states.T.copy()
        is_undrawn = states[0] == HIDDEN
    else:
        columns = np.empty((len(row), n_samples), STATE)
        is_undrawn = row == HIDDEN
    if possible:
        draw_forward(network, columns, order, is_undrawn, rng)
    return Answer(columns.T, np.full(n_samples, not possible), np.full(n_samples, not settled))


def _draw_above_evidence(
    network: Network, states: np.ndarray, order: np.ndarray, rng: np.random.Generator
) -> tuple[bool, bool]:
    """Fill in equal rows' ancestors of the evidence. Return if that is possible, and settled."""
    hidden = states[0] == HIDDEN
    # Elimination sees only families with a hidden node, but the others can rule out the row too.
    log_observed = sum_cells(network, network.log_tables(), states[:1].T.copy(), order)[0]

    no_target = np.zeros_like(hidden)
    plan = make_plan(network, hidden[None], no_target, exact.MAX_ENTRIES, every_part=True)
    outputs = Outputs(np.zeros(len(states)))
    for rows in row_blocks(*states.shape):
        tasks = make_tasks(plan, rows.start, rows.stop)
        eliminate(network, plan, tasks, states, outputs, rng=rng, equal_rows=True)

    possible = log_observed + outputs.log_evidence[0] > -np.inf
    too_dense = plan.left_out[0] > 0
    if not possible or not too_dense.any():
        return possible, True
    targets = Targets.of(network, np.flatnonzero(too_dense))
    problem = Subproblem(network, states[0] == HIDDEN, too_dense, targets, order)
    return Gibbs(problem, exact.MAX_ENTRIES).draw(states, _DEFAULT_DRAWS, rng)


def _mark_observed_targets(rows: np.ndarray, targets: Targets, values: np.ndarray) -> None:
    """Give the probability 1 to the state of each target that a row shows."""
    states = rows.take(targets.nodes, axis=1)
    is_observed = states != HIDDEN
    if np.count_nonzero(is_observed):
        row, target = np.nonzero(is_observed)
        first_columns = targets.columns[targets.nodes]
        values[row, first_columns[target] + states[is_observed]] = 1


def _log_evidence(network: Network, evidence: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return log P(observed cells), counting a wholly observed family only for these nodes."""

    def solve(network: Network, rows: np.ndarray) -> Answer:
        outputs = Outputs(np.zeros(len(rows)))
        no_target = np.zeros(rows.shape[1], bool)
        exact.solve_or_refuse(network, rows, no_target, outputs, every_part=True)
        return exact_answer(outputs.log_evidence, outputs.log_evidence)

    columns = np.ascontiguousarray(evidence.T)
    log_evidence = sum_cells(network, network.log_tables(), columns, nodes)
    if columns.min(initial=0) == HIDDEN:  # the families with a hidden node are still to come
        log_evidence += solve_distinct_rows(solve, network, evidence).values
    return log_evidence
