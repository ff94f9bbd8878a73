"""Run a plan of variable elimination: one pass up each tree of buckets, and one pass down.

Rows are solved a block at a time. The row is the last axis of every table, so the innermost loops
are short, plain and vectorised.
"""

import math
from typing import NamedTuple

import numpy as np

from skbn._jit import kernel, subkernel
from skbn._network.arrays import Network
from skbn._network.inference.plan import Plan
from skbn._network.inference.stopping import stop_if_asked

_MAX_BLOCK_ROWS = 64
_ENTRIES_PER_BLOCK = 1 << 19
_ENTRIES_PER_CALL = 1 << 24  # Python must get control back often enough to notice Ctrl-C
# Products are several times faster than sums of logarithms. A row whose evidence is less likely
# than this may have lost digits to underflow, and is solved again in logarithms.
_SMALLEST_SAFE = 1e-250
_NO_TABLES = np.empty((0, 0))


class Outputs(NamedTuple):
    """What a run adds its results to. It computes only those that are given."""

    log_evidence: np.ndarray  # (n_rows,) log probability of the evidence in the planned families
    marginals: np.ndarray = np.empty((0, 0))  # (n_rows, n_columns)
    columns: np.ndarray = np.empty(0, np.int64)  # (n_nodes,) each target's first column, or -1
    counts: np.ndarray = np.empty(0)  # the expected weight of each cell of the network's tables
    weights: np.ndarray = np.empty(0)  # (n_rows,) for the counts

    def take(self, rows: slice) -> "Outputs":
        """Return a view of the outputs for some rows."""
        return Outputs(
            self.log_evidence[rows],
            self.marginals[rows],
            self.columns,
            self.counts,
            self.weights[rows],
        )


class _Model(NamedTuple):
    n_states: np.ndarray
    offsets: np.ndarray
    tables: np.ndarray
    log_tables: np.ndarray  # empty until a row needs them
    maximised: np.ndarray  # (n_nodes,) bool


class _Extras(NamedTuple):
    """For all but marginals. Given None, numba leaves that code out, and compiles sooner."""

    assigns: bool
    uniforms: np.ndarray  # one for each row of each bucket, if the states are drawn


class _Work(NamedTuple):
    tables: np.ndarray  # (entries of a part, rows of a block)
    message: np.ndarray  # (entries of a bucket, rows of a block)
    places: np.ndarray  # (entries of a bucket,) where each lies in another table
    # The others have an entry for each row of a block.
    cells: np.ndarray
    totals: np.ndarray
    shifts: np.ndarray
    solved: np.ndarray  # whether the pass in hand answers the row
    pending: np.ndarray  # whether no pass has yet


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
    """Carry out the tasks in order. Each is a part of the plan, a first row and a stop row.

    The tasks are used up, as their first rows mark the progress.

    With ``rng``, each part's nodes are drawn from their posterior into ``states``. With
    ``maximised``, those nodes get their most probable joint state there instead; the plan must
    eliminate them last. ``equal_rows`` promises that a task's rows hold the same evidence, so that
    one pass up serves all their draws.
    """
    if not len(tasks):
        return
    n_rows = tasks[:, 2] - tasks[:, 1]
    extras = None
    if rng is not None:
        n_buckets = plan.parts["stop_bucket"] - plan.parts["first_bucket"]
        extras = _Extras(assigns=True, uniforms=rng.random(n_rows @ n_buckets[tasks[:, 0]]))
    elif maximised is not None or len(outputs.counts):
        extras = _Extras(assigns=maximised is not None, uniforms=np.empty(0))
    model = _Model(
        network.n_states,
        network.offsets,
        network.tables,
        log_tables=_NO_TABLES,
        maximised=np.zeros(len(network.n_states), bool) if maximised is None else maximised,
    )
    work = _make_work(plan.most_entries, 1 if equal_rows else int(n_rows[n_rows.argmax()]))

    n_uniforms_used = 0
    while True:
        stop_if_asked()
        n_done, n_uniforms_used, needs_logs = _run_tasks(
            model, plan, tasks, states, outputs, equal_rows, extras, n_uniforms_used, work
        )
        if n_done == len(tasks):
            return
        tasks = tasks[n_done:]
        if needs_logs:
            model = model._replace(log_tables=network.log_tables())


def make_tasks(plan: Plan, starts: np.ndarray) -> np.ndarray:
    """Return a task for each part, over the rows from its pattern's start to the next one's."""
    tasks = np.empty((len(plan.parts), 3), np.int64)
    tasks[:, 0] = np.arange(len(tasks))
    tasks[:, 1] = starts[plan.parts["pattern"]]
    tasks[:, 2] = starts[1:][plan.parts["pattern"]]
    return tasks


def _make_work(n_entries: int, n_rows: int) -> _Work:
    block = max(min(_ENTRIES_PER_BLOCK // n_entries, _MAX_BLOCK_ROWS, n_rows), 1)
    return _Work(
        tables=np.empty((n_entries, block)),
        message=np.empty((n_entries, block)),  # pages that no bucket reaches cost nothing
        places=np.empty(n_entries, np.uint32),
        cells=np.empty(block, np.uint64),
        totals=np.empty(block),
        shifts=np.empty(block),
        solved=np.empty(block, bool),
        pending=np.empty(block, bool),
    )


@kernel
def _run_tasks(
    model: _Model,
    plan: Plan,
    tasks: np.ndarray,
    states: np.ndarray,
    outputs: Outputs,
    equal_rows: bool,
    extras: _Extras | None,
    n_used: int,
    work: _Work,
) -> tuple[int, int, bool]:
    """Work for a while. Return the tasks done, the uniforms used, and whether logs are needed."""
    n_entries_done = 0
    for task in range(len(tasks)):
        part, stop = plan.parts[tasks[task, 0]], tasks[task, 2]
        n_buckets = part["stop_bucket"] - part["first_bucket"]
        while tasks[task, 1] < stop:
            if n_entries_done > _ENTRIES_PER_CALL:
                return task, n_used, False
            top = tasks[task, 1]
            n_rows = min(stop - top, len(work.totals))
            n_served = stop - top if equal_rows else n_rows
            for r in range(n_rows):
                work.pending[r] = True

            for attempt in range(2):
                in_logs = attempt == 1
                _absorb_evidence(model, plan, part, states, top, n_rows, in_logs, work)
                _pass_up(model, plan, part, n_rows, in_logs, work)
                all_solved = _note_solved_rows(n_rows, in_logs, work)
                if not all_solved and len(model.log_tables) == 0:
                    return task, n_used, True
                for r in range(n_rows):
                    if work.solved[r]:
                        result = work.message[0, r]
                        outputs.log_evidence[top + r] += result if in_logs else math.log(result)
                if extras is not None and extras.assigns:
                    rows, uniforms = states[top : top + n_served], extras.uniforms[n_used:]
                    _assign_states(model, plan, part, rows, equal_rows, uniforms, work)
                if len(outputs.marginals) or len(outputs.counts):
                    _pass_down(model, plan, part, n_rows, work)
                if len(outputs.marginals):
                    _add_marginals(model, plan, part, top, n_rows, work, outputs)
                if extras is not None and len(outputs.counts):
                    _add_counts(model, plan, part, states, top, n_rows, work, outputs)
                if all_solved:
                    break

            tasks[task, 1] += n_served
            n_used += n_served * n_buckets
            n_entries_done += n_rows * (
                part["n_entries"] + part["stop_factor"] - part["first_factor"]
            )
    return len(tasks), n_used, False


@subkernel
def _index_entries(
    n_states: np.ndarray, scope: np.ndarray, members: np.ndarray, index: np.ndarray
) -> None:
    """Find each entry of a table over ``scope`` in a table over ``members``.

    In both the first node varies fastest. For binary nodes, the scope (a, b) and the members
    (c, b) give the index 0, 0, 2, 2: a does not matter, and c is taken to be in its first state.
    """
    index[0], size = 0, 1
    for node in scope:
        stride, step = 1, 0
        for member in members:
            if member < 0:
                break
            if member == node:
                step = stride
                break
            stride *= n_states[member]
        for entry in range(size * (n_states[node] - 1)):
            index[np.uint64(size + entry)] = index[entry] + step
        size *= n_states[node]


@subkernel
def _locate_factor(
    model: _Model, plan: Plan, factor: np.void, states: np.ndarray, top: int, n_rows: int,
    work: _Work,
) -> None:  # fmt: skip
    """Make ``cells[row] + places[entry]`` the cell of a factor that a bucket's entry needs."""
    family = plan.families[factor["node"]]
    scope = plan.scopes[factor["bucket"], : plan.buckets[factor["bucket"]]["width"]]
    _index_entries(model.n_states, scope, family, work.places)
    for r in range(n_rows):
        work.cells[r] = model.offsets[factor["node"]]
    stride = 1
    for member in family:
        if member < 0:
            break
        for node in scope:
            if node == member:
                break
        else:  # the member is observed
            for r in range(n_rows):
                work.cells[r] += np.uint64(states[np.uint64(top + r), member] * stride)
        stride *= model.n_states[member]


@subkernel
def _index_message(model: _Model, plan: Plan, bucket: int, index: np.ndarray) -> None:
    """Find each entry of the receiver's table in a bucket's message."""
    receiver = plan.buckets[bucket]["receiver"]
    scope = plan.scopes[receiver, : plan.buckets[receiver]["width"]]
    neighbours = plan.scopes[bucket, 1 : plan.buckets[bucket]["width"]]
    _index_entries(model.n_states, scope, neighbours, index)


@subkernel
def _entries_of(plan: Plan, bucket: int) -> slice:
    start = plan.buckets[bucket]["start"]
    return slice(start, start + plan.buckets[bucket]["size"])


@subkernel
def _fill(table: np.ndarray, n_rows: int, value: float) -> None:
    for entry in range(len(table)):
        for r in range(n_rows):
            table[entry, r] = value


@subkernel
def _absorb_evidence(
    model: _Model, plan: Plan, part: np.void, states: np.ndarray, top: int, n_rows: int,
    in_logs: bool, work: _Work,
) -> None:  # fmt: skip
    """Make each bucket's table the product of its factors, at each row's observed states."""
    _fill(work.tables[: part["n_entries"]], n_rows, 0.0 if in_logs else 1.0)
    source = model.log_tables if in_logs else model.tables
    row_step = 1 if len(source) > 1 else 0
    for i in range(part["first_factor"], part["stop_factor"]):
        _locate_factor(model, plan, plan.factors[i], states, top, n_rows, work)
        table = work.tables[_entries_of(plan, plan.factors[i]["bucket"])]
        for entry in range(len(table)):
            shift = work.places[entry]
            for r in range(n_rows):
                value = source[np.uint64((top + r) * row_step), work.cells[r] + shift]
                table[entry, r] = table[entry, r] + value if in_logs else table[entry, r] * value


@subkernel
def _pass_up(
    model: _Model, plan: Plan, part: np.void, n_rows: int, in_logs: bool, work: _Work
) -> None:
    """Eliminate each bucket's node, and multiply the message that is left into the receiver.

    Each table becomes P(node | neighbours, evidence), and the last message is P(evidence).
    """
    for bucket in range(part["first_bucket"], part["stop_bucket"]):
        node = plan.scopes[bucket, 0]
        table = work.tables[_entries_of(plan, bucket)]
        _eliminate_node(table, model.n_states[node], model.maximised[node], n_rows, in_logs, work)
        if plan.buckets[bucket]["receiver"] < 0:
            break
        _index_message(model, plan, bucket, work.places)
        table = work.tables[_entries_of(plan, plan.buckets[bucket]["receiver"])]
        for entry in range(len(table)):
            message = work.message[work.places[entry]]
            for r in range(n_rows):
                old = table[entry, r]
                table[entry, r] = old + message[r] if in_logs else old * message[r]


@subkernel
def _eliminate_node(
    table: np.ndarray, n_states: int, maximise: bool, n_rows: int, in_logs: bool, work: _Work
) -> None:
    """Sum or maximise over a table's first node into the message, and divide the table by it."""
    for configuration in range(len(table) // n_states):
        own = table[configuration * n_states : (configuration + 1) * n_states]
        message = work.message[configuration]
        if in_logs:
            _leave_logs(own, n_rows, work.shifts)
        for r in range(n_rows):
            message[r] = 0.0
        for state in range(n_states):
            for r in range(n_rows):
                value = own[state, r]
                message[r] = max(message[r], value) if maximise else message[r] + value
        for state in range(n_states):
            for r in range(n_rows):
                own[state, r] /= max(message[r], 1e-300)  # what cannot happen stays 0
        if in_logs:
            for r in range(n_rows):
                message[r] = work.shifts[r] + np.log(message[r])


@subkernel
def _leave_logs(table: np.ndarray, n_rows: int, shifts: np.ndarray) -> None:
    """Turn logarithms into numbers relative to each row's largest, whose logarithm is the shift."""
    for r in range(n_rows):
        shifts[r] = -1e300  # finite, as -inf less -inf is NaN
        for entry in range(len(table)):
            shifts[r] = max(shifts[r], table[entry, r])
        for entry in range(len(table)):
            table[entry, r] = math.exp(table[entry, r] - shifts[r])


@subkernel
def _note_solved_rows(n_rows: int, in_logs: bool, work: _Work) -> bool:
    """Mark the rows that the pass up has just answered, and return whether none is left."""
    all_solved = True
    for r in range(n_rows):
        is_safe = in_logs or work.message[0, r] >= _SMALLEST_SAFE
        work.solved[r] = work.pending[r] and is_safe
        work.pending[r] = not is_safe
        all_solved &= is_safe
    return all_solved


@subkernel
def _assign_states(
    model: _Model, plan: Plan, part: np.void, rows: np.ndarray, equal_rows: bool,
    uniforms: np.ndarray, work: _Work,
) -> None:  # fmt: skip
    """Go back through the buckets, and give each node a state given those of its neighbours.

    The state is drawn or, if there are no uniforms, the likeliest.
    """
    for step in range(part["stop_bucket"] - part["first_bucket"]):
        bucket = part["stop_bucket"] - 1 - step
        scope = plan.scopes[bucket, : plan.buckets[bucket]["width"]]
        table, n_states = work.tables[_entries_of(plan, bucket)], model.n_states[scope[0]]
        for row in range(len(rows)):
            r = 0 if equal_rows else row
            if not work.solved[r]:
                continue
            first, stride = 0, n_states
            for i in range(1, len(scope)):
                first += rows[row, scope[i]] * stride
                stride *= model.n_states[scope[i]]
            chosen = 0
            if len(uniforms):
                left = uniforms[step * len(rows) + row]
                for state in range(n_states - 1):
                    left -= table[first + state, r]
                    chosen += left >= 0
            else:
                for state in range(1, n_states):
                    if table[first + state, r] > table[first + chosen, r]:
                        chosen = state
            rows[row, scope[0]] = chosen


@subkernel
def _pass_down(model: _Model, plan: Plan, part: np.void, n_rows: int, work: _Work) -> None:
    """Make each table the posterior of its scope, by multiplying in that of the neighbours."""
    for bucket in range(part["stop_bucket"] - 2, part["first_bucket"] - 1, -1):
        table, n_states = (
            work.tables[_entries_of(plan, bucket)],
            model.n_states[plan.scopes[bucket, 0]],
        )
        neighbours = work.message[: len(table) // n_states]
        _fill(neighbours, n_rows, 0.0)
        _index_message(model, plan, bucket, work.places)
        above = work.tables[_entries_of(plan, plan.buckets[bucket]["receiver"])]
        for entry in range(len(above)):
            total = neighbours[work.places[entry]]
            for r in range(n_rows):
                total[r] += above[entry, r]
        for configuration in range(len(neighbours)):
            for state in range(n_states):
                own = table[configuration * n_states + state]
                for r in range(n_rows):
                    own[r] *= neighbours[configuration, r]


@subkernel
def _add_marginals(
    model: _Model, plan: Plan, part: np.void, top: int, n_rows: int, work: _Work, outputs: Outputs
) -> None:
    """Sum the posterior in each target's bucket over its neighbours."""
    for bucket in range(part["first_bucket"], part["stop_bucket"]):
        node = plan.scopes[bucket, 0]
        if outputs.columns[node] < 0:
            continue
        table, n_states = work.tables[_entries_of(plan, bucket)], model.n_states[node]
        sums = work.message[:n_states]
        _fill(sums, n_rows, 0.0)
        for first in range(0, len(table), n_states):
            for state in range(n_states):
                for r in range(n_rows):
                    sums[state, r] += table[first + state, r]
        for r in range(n_rows):
            total = 0.0  # 1 but for rounding, which must not take a probability above 1
            for state in range(n_states):
                total += sums[state, r]
            if work.solved[r] and total > 0:
                marginal = outputs.marginals[top + r, outputs.columns[node] :]
                for state in range(n_states):
                    marginal[state] += sums[state, r] / total


@subkernel
def _add_counts(
    model: _Model, plan: Plan, part: np.void, states: np.ndarray, top: int, n_rows: int,
    work: _Work, outputs: Outputs,
) -> None:  # fmt: skip
    """Share each row's weight among the cells of each factor, by their posterior."""
    for r in range(n_rows):
        work.totals[r] = outputs.weights[top + r] if work.solved[r] else 0.0
    for i in range(part["first_factor"], part["stop_factor"]):
        _locate_factor(model, plan, plan.factors[i], states, top, n_rows, work)
        table = work.tables[_entries_of(plan, plan.factors[i]["bucket"])]
        for entry in range(len(table)):
            for r in range(n_rows):
                cell = work.cells[r] + work.places[entry]
                outputs.counts[cell] += work.totals[r] * table[entry, r]
