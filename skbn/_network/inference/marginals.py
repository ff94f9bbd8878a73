"""The marginals of hidden targets: exact for each part that fits, or from a sampler."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from skbn._network.arrays import Network, Targets
from skbn._network.inference import exact
from skbn._network.inference.batches import (
    Answer,
    exact_answer,
    runs_of_patterns,
    solve_distinct_rows,
)
from skbn._network.inference.elimination import Outputs
from skbn._network.inference.exact import solve_parts
from skbn._network.inference.gibbs import Gibbs
from skbn._network.inference.plan import make_plan
from skbn._network.inference.sampling import LikelihoodWeighting, Rejection, Subproblem

_SMALL_PART = 1 << 14  # entries; a larger part is worth a search for rows that are equal around it

# What answers for a part that is too dense for exact inference. With None, it is refused.
Fallback = Callable[[Network, np.ndarray, Targets], Answer] | None


def marginals_by_part(
    network: Network, rows: np.ndarray, targets: Targets, fallback: Fallback
) -> Answer:
    """Solve the small parts together, and then each large one: exactly, or with the fallback."""
    small_part = min(_SMALL_PART, exact.MAX_ENTRIES)
    answer, left_out = _exact_marginals(network, rows, targets, small_part)
    if left_out is None:
        return answer
    for hidden, run in _each_run(rows):
        part_of_node = left_out[run.start]
        for number in set(part_of_node.tolist()) - {0}:
            in_part = part_of_node == number
            is_own_target = in_part[targets.nodes]
            own_targets = Targets.of(network, targets.nodes[is_own_target])
            own_columns = is_own_target.repeat(network.n_states[targets.nodes])

            # Evidence far from the part has no bearing on it. Set to 0, it leaves more rows equal.
            nearby = rows[run] * (hidden | _neighbours(network, in_part))
            solve = partial(_solve_large_part, targets=own_targets, fallback=fallback)
            part = solve_distinct_rows(solve, network.take(run), nearby)
            answer.values[run, own_columns] = part.values
            answer.impossible[run] |= part.impossible
            answer.unsettled[run] |= part.unsettled
    return answer


def sampled_marginals(
    network: Network, rows: np.ndarray, targets: Targets, method: str, n_draws: int, seed: int
) -> Answer:
    """Estimate the marginals a row at a time, with draws that depend on the row and the seed."""
    values = np.zeros((len(rows), targets.n_columns))
    impossible = np.zeros(len(rows), bool)
    unsettled = np.zeros(len(rows), bool)
    order = network.parents_first()
    for hidden, run in _each_run(rows):
        # A plan with no room leaves out every part that has a target, and so lists their nodes.
        plan = make_plan(network, hidden[None], targets.mask, max_entries=0)
        is_sampled = plan.left_out[0] > 0
        if not is_sampled.any():
            continue
        for i in range(run.start, run.stop):
            if i == run.start or len(network.tables) > 1:  # rows with equal tables share a sampler
                own_network = network.take(slice(i, i + 1))
                problem = Subproblem(own_network, hidden, is_sampled, targets, order)
                sampler = _make_sampler(method, problem)
            rng = np.random.default_rng([seed, zlib.crc32(rows[i].tobytes())])
            values[i], possible, settled = sampler.estimate(rows[i], n_draws, rng)
            impossible[i] = not possible
            unsettled[i] = possible and not settled
    return Answer(values, impossible, unsettled)


def _each_run(rows: np.ndarray) -> Iterator[tuple[np.ndarray, slice]]:
    """Yield each pattern of hidden nodes, and the run of rows that have it."""
    patterns, starts = runs_of_patterns(rows)
    for hidden, (start, stop) in zip(patterns, pairwise(starts), strict=False):
        yield hidden, slice(start, stop)


def _solve_large_part(
    network: Network, rows: np.ndarray, targets: Targets, fallback: Fallback
) -> Answer:
    answer, left_out = _exact_marginals(network, rows, targets, exact.MAX_ENTRIES)
    if left_out is None:
        return answer
    if fallback is None:
        raise exact.too_dense()
    return fallback(network, rows, targets)


def _exact_marginals(
    network: Network, rows: np.ndarray, targets: Targets, max_entries: int
) -> tuple[Answer, np.ndarray | None]:
    """Return the marginals of the targets in parts that fit, and the parts left out."""
    values = np.zeros((len(rows), targets.n_columns))
    outputs = Outputs(np.zeros(len(rows)), values, targets.columns)
    left_out = solve_parts(network, rows, targets.mask, max_entries, outputs)
    return exact_answer(values, outputs.log_evidence), left_out


def _make_sampler(method: str, problem: Subproblem) -> Gibbs | LikelihoodWeighting | Rejection:
    if method == "likelihood_weighting":
        return LikelihoodWeighting(problem)
    if method == "rejection":
        return Rejection(problem)
    return Gibbs(problem, exact.MAX_ENTRIES)


def _neighbours(network: Network, is_member: np.ndarray) -> np.ndarray:
    """Return which nodes share a family with any of these."""
    members = network.families()[network.families_touching(is_member)]
    is_neighbour = np.zeros_like(is_member)
    is_neighbour[members[members >= 0]] = True
    return is_neighbour
