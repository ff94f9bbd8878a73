"""Exact inference over a batch: plan each pattern of hidden nodes once, and run it on its rows."""

from typing import Any

import numpy as np

from skbn._network.arrays import Network
from skbn._network.blocks import row_blocks
from skbn._network.inference.batches import runs_of_patterns
from skbn._network.inference.elimination import Outputs, eliminate, make_tasks
from skbn._network.inference.plan import Plan, make_plan

MAX_ENTRIES = 1 << 25  # in the tables of one part: 256 MB of float64

_CELLS_PER_CHUNK = 1 << 18  # rows are planned a chunk at a time, to keep the plan small
_MAX_RECENT_PLANS = 16

_recent_plans: dict[tuple, Plan] = {}


def too_dense() -> ValueError:
    return ValueError(
        f"The graph is too dense for exact inference, which is limited to {MAX_ENTRIES:,} table "
        "entries for each connected group of hidden nodes. Lower max_parents, give more evidence "
        "or, for probabilities of single nodes, use inference='auto'."
    )


def solve_parts(
    network: Network,
    states: np.ndarray,
    is_target: np.ndarray,
    max_entries: int,
    outputs: Outputs,
    *,
    every_part: bool = False,
    maximise: bool = False,
    rng: np.random.Generator | None = None,
) -> np.ndarray | None:
    """Solve the parts that fit the limit, and return ``Plan.left_out`` for each row if any do not.

    With ``rng`` their nodes are drawn into ``states``. With ``maximise`` the targets among them get
    their most probable joint state there.
    """
    left_out = None
    maximised = is_target if maximise else None
    for rows in row_blocks(len(states), states.shape[1], max_cells=_CELLS_PER_CHUNK):
        chunk = network.take(rows)
        patterns, starts = runs_of_patterns(states[rows])
        plan = _plan(chunk, patterns, is_target, max_entries, every_part, maximise)
        pattern_of_part = plan.parts["pattern"]
        tasks = make_tasks(plan, starts[pattern_of_part], starts[pattern_of_part + 1])
        eliminate(
            chunk, plan, tasks, states[rows], outputs.take(rows), maximised=maximised, rng=rng
        )
        if np.count_nonzero(plan.left_out):
            if left_out is None:
                left_out = np.zeros_like(states)
            left_out[rows] = np.repeat(plan.left_out, np.diff(starts), axis=0)
    return left_out


def solve_or_refuse(
    network: Network, states: np.ndarray, is_target: np.ndarray, outputs: Outputs, **options: Any
) -> None:
    """Run ``solve_parts`` for a question that has no other way to an answer."""
    if solve_parts(network, states, is_target, MAX_ENTRIES, outputs, **options) is not None:
        raise too_dense()


def _plan(
    network: Network,
    patterns: np.ndarray,
    is_target: np.ndarray,
    max_entries: int,
    every_part: bool,
    targets_last: bool,
) -> Plan:
    """Plan, or recall the plan of a single pattern: a service asks the same for every row."""
    options = {"every_part": every_part, "targets_last": targets_last}
    if len(patterns) > 1:
        return make_plan(network, patterns, is_target, max_entries, **options)
    arrays = network.n_states, network.parents, patterns, is_target
    key = (*(array.tobytes() for array in arrays), max_entries, every_part, targets_last)
    plan = _recent_plans.get(key)
    if plan is None:
        if len(_recent_plans) >= _MAX_RECENT_PLANS:
            _recent_plans.clear()
        plan = make_plan(network, patterns, is_target, max_entries, **options)
        _recent_plans[key] = plan
    return plan
