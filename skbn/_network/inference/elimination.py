"""Carry out a plan of variable elimination, in calls short enough for Ctrl-C to be heard."""

import numpy as np

from skbn._network.arrays import Network
from skbn._network.inference.buckets import TASK, Extras, Limits, Model, Work, run_tasks
from skbn._network.inference.buckets import Outputs as Outputs
from skbn._network.inference.plan import Plan
from skbn._network.inference.threads import stop_if_asked

_MAX_BLOCK_ROWS = 64
_ENTRIES_PER_BLOCK = 1 << 19
_LIMITS = Limits(steps_per_call=1 << 24, smallest_safe=1e-250)
_NO_TABLES = np.empty((0, 0))


def make_tasks(plan: Plan, first_rows: np.ndarray | int, stop_rows: np.ndarray | int) -> np.ndarray:
    """Return a task for each part of a plan: to solve it from a first row up to a stop row."""
    tasks = np.zeros(len(plan.parts), TASK)
    tasks["part"] = np.arange(len(tasks))
    tasks["next_row"] = first_rows
    tasks["stop_row"] = stop_rows
    return tasks


def eliminate(
    network: Network,
    plan: Plan,
    tasks: np.ndarray,
    states: np.ndarray,
    outputs: Outputs,
    *,
    maximised: np.ndarray | None = None,
    rng: np.random.Generator | None = None,
    equal_rows: bool = False,
) -> None:
    """Carry out the tasks in order, and add their results to ``outputs``. The tasks are used up.

    With ``rng``, each part's nodes are drawn, given the evidence, into ``states``. With
    ``maximised``, those nodes get their most probable joint state there instead; the plan must
    eliminate them last. ``equal_rows`` promises that a task's rows hold the same evidence, so that
    one pass up serves all their draws.
    """
    if len(tasks) == 0:
        return
    extras = None
    if rng is not None:
        uniforms = _draw_uniforms(plan, tasks, rng)
        extras = Extras(assigns_states=True, uniforms=uniforms, equal_rows=equal_rows)
    elif maximised is not None:
        extras = Extras(assigns_states=True)
    elif len(outputs.counts):
        extras = Extras(assigns_states=False)

    if maximised is None:
        maximised = np.zeros(len(network.n_states), bool)
    model = Model(network.n_states, network.offsets, network.tables, _NO_TABLES, maximised)
    longest_task = 1
    if len(states) > 1 and not equal_rows:
        longest_task = int((tasks["stop_row"] - tasks["next_row"]).max())
    work = _make_work(plan.most_entries, longest_task)

    while len(tasks):
        stop_if_asked()
        n_done, needs_logs = run_tasks(model, plan, tasks, states, outputs, extras, _LIMITS, work)
        tasks = tasks[n_done:]
        if needs_logs:
            model = model._replace(log_tables=network.log_tables())


def _draw_uniforms(plan: Plan, tasks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a number for each node of each row, and tell each task where its own numbers start."""
    n_nodes = plan.parts["stop_bucket"] - plan.parts["first_bucket"]
    n_needed = (tasks["stop_row"] - tasks["next_row"]) * n_nodes[tasks["part"]]
    stops = n_needed.cumsum()
    tasks["next_uniform"] = stops - n_needed
    return rng.random(stops[-1])


def _make_work(n_entries: int, longest_task: int) -> Work:
    rows_that_fit = _ENTRIES_PER_BLOCK // n_entries
    n_rows = max(min(rows_that_fit, _MAX_BLOCK_ROWS, longest_task), 1)
    # These sizes are generous, but memory that is never touched costs nothing.
    return Work(
        tables=np.empty((n_entries, n_rows)),
        message=np.empty((n_entries, n_rows)),
        sums=np.empty((n_entries, n_rows)),
        places=np.empty(n_entries, np.uint32),
        cells=np.empty(n_rows, np.uint64),
        weights=np.empty(n_rows),
        shifts=np.empty(n_rows),
        solved=np.empty(n_rows, bool),
    )
