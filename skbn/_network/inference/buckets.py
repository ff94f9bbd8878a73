"""The kernels of variable elimination. ``plan.py`` explains buckets, factors and messages.

Each bucket's table goes through three stages, with a function for each:

1. ``_absorb_evidence`` makes it the product of its factors, at the observed states.
2. ``_pass_up`` makes it P(its node | its neighbours, evidence).
3. ``_pass_down`` makes it P(its node, its neighbours | evidence).

Rows are solved a block at a time. The row, ``r``, is the last axis of every table, so the innermost
loops are vectorised. The kernels call each other, and so must share a file for numba's cache.
"""

import math
from typing import NamedTuple

import numpy as np

from skbn._jit import kernel, subkernel, unsigned
from skbn._network.inference.plan import Plan

# A part of the plan to solve for some rows. The "next" fields move on as the rows are solved.
TASK = np.dtype([(name, np.int64) for name in ("part", "next_row", "stop_row", "next_uniform")])


class Model(NamedTuple):
    """The arrays of a ``Network`` that elimination reads."""

    n_states: np.ndarray
    offsets: np.ndarray
    tables: np.ndarray
    log_tables: np.ndarray  # empty until a row needs them
    maximised: np.ndarray  # (n_nodes,) whether a node is maximised over, and not summed over


class Outputs(NamedTuple):
    """What a run adds its results to. It computes only those that are given."""

    log_evidence: np.ndarray  # (n_rows,) log probability of the evidence in the planned families
    marginals: np.ndarray = np.empty((0, 0))  # (n_rows, n_columns)
    columns: np.ndarray = np.empty(0, np.int64)  # (n_nodes,) each target's first column, or -1
    counts: np.ndarray = np.empty(0)  # the expected weight of each cell of the network's tables
    weights: np.ndarray = np.empty(0)  # (n_rows,) for the counts

    def take(self, rows: slice) -> "Outputs":
        """Return a view of the outputs for some rows."""
        log_evidence, marginals, columns, counts, weights = self
        return Outputs(log_evidence[rows], marginals[rows], columns, counts, weights[rows])


class Extras(NamedTuple):
    """For a run that assigns states or counts. Given None, numba need not compile that code."""

    assigns_states: bool
    uniforms: np.ndarray = np.empty(0)  # to draw the states with; if empty, the likeliest are taken
    equal_rows: bool = False  # whether a task's first row stands for all of them


class Limits(NamedTuple):
    steps_per_call: int  # Python must get control back often enough to notice Ctrl-C
    # Products are several times faster than sums of logarithms. A row whose evidence is less likely
    # than this may have lost digits to underflow, and is solved again in logarithms.
    smallest_safe: float


class Work(NamedTuple):
    """Memory that every block uses in turn."""

    tables: np.ndarray  # (entries of all the part's buckets, rows)
    message: np.ndarray  # (entries, rows) what the latest bucket has passed up
    sums: np.ndarray  # (entries, rows) a table, summed over some of its nodes
    places: np.ndarray  # (entries,) where each entry of a bucket lies in another table
    cells: np.ndarray  # (rows,) the cell of a factor that the observed states pick
    weights: np.ndarray  # (rows,) what each adds to the counts
    shifts: np.ndarray  # (rows,) the logarithm of what each was divided by
    solved: np.ndarray  # (rows,) whether this attempt answers the row


class _Block(NamedTuple):
    """An attempt to solve one part for a few rows."""

    part: np.void
    first_row: int
    n_rows: int
    in_logs: bool


@kernel
def run_tasks(
    model: Model,
    plan: Plan,
    tasks: np.ndarray,
    states: np.ndarray,
    outputs: Outputs,
    extras: Extras | None,
    limits: Limits,
    work: Work,
) -> tuple[int, bool]:
    """Work for a while. Return the number of tasks done, and whether ``log_tables`` are needed."""
    n_steps_done = 0
    for n_done in range(len(tasks)):
        task = tasks[n_done]
        part = plan.parts[task["part"]]
        n_buckets = part["stop_bucket"] - part["first_bucket"]

        while task["next_row"] < task["stop_row"]:
            if n_steps_done > limits.steps_per_call:
                return n_done, False
            n_left = task["stop_row"] - task["next_row"]
            n_rows = min(n_left, len(work.solved))
            n_served = n_left if extras is not None and extras.equal_rows else n_rows

            for in_logs in (False, True):
                block = _Block(part, task["next_row"], n_rows, in_logs)
                _absorb_evidence(model, plan, states, block, work)
                _pass_up(model, plan, block, work)
                all_solved = _mark_solved_rows(block, limits.smallest_safe, work)
                if not all_solved and len(model.log_tables) == 0:
                    return n_done, True

                _add_log_evidence(block, work, outputs.log_evidence)
                if extras is not None and extras.assigns_states:
                    rows = states[block.first_row : block.first_row + n_served]
                    _assign_states(model, plan, part, extras, task["next_uniform"], work, rows)
                if len(outputs.marginals) or len(outputs.counts):
                    _pass_down(model, plan, block, work)
                if len(outputs.marginals):
                    _add_marginals(model, plan, block, work, outputs)
                if extras is not None and len(outputs.counts):
                    _add_counts(model, plan, states, block, work, outputs)
                if all_solved:
                    break

            task["next_row"] += n_served
            task["next_uniform"] += n_served * n_buckets
            n_steps_done += n_rows * part["n_steps"]
    return len(tasks), False


# The three stages


@subkernel
def _absorb_evidence(
    model: Model, plan: Plan, states: np.ndarray, block: _Block, work: Work
) -> None:
    """Make each bucket's table the product of its factors, at each row's observed states."""
    part, first_row, n_rows, in_logs = block
    _fill(work.tables[: part["n_entries"]], n_rows, 0.0 if in_logs else 1.0)
    source = model.log_tables if in_logs else model.tables
    row_step = 1 if len(source) > 1 else 0  # 0 if all rows share their tables
    for i in range(part["first_factor"], part["stop_factor"]):
        _locate_factor(model, plan, plan.factors[i], states, block, work)
        table = work.tables[_entries_of(plan, plan.factors[i]["bucket"])]
        for entry in range(len(table)):
            place = work.places[entry]
            for r in range(n_rows):
                value = source[unsigned((first_row + r) * row_step), work.cells[r] + place]
                table[entry, r] = table[entry, r] + value if in_logs else table[entry, r] * value


@subkernel
def _pass_up(model: Model, plan: Plan, block: _Block, work: Work) -> None:
    """Eliminate each bucket's node, and multiply the message that is left into the receiver.

    The last message has no node left in it, and is P(evidence).
    """
    part, _, n_rows, in_logs = block
    for bucket in range(part["first_bucket"], part["stop_bucket"]):
        node = plan.scopes[bucket, 0]
        table = work.tables[_entries_of(plan, bucket)]
        _eliminate_node(table, model.n_states[node], model.maximised[node], block, work)
        if plan.buckets[bucket]["receiver"] < 0:
            break
        _locate_message(model, plan, bucket, work.places)
        receiver = work.tables[_entries_of(plan, plan.buckets[bucket]["receiver"])]
        for entry in range(len(receiver)):
            message = work.message[work.places[entry]]
            for r in range(n_rows):
                before = receiver[entry, r]
                receiver[entry, r] = before + message[r] if in_logs else before * message[r]


@subkernel
def _pass_down(model: Model, plan: Plan, block: _Block, work: Work) -> None:
    """Multiply each table by P(neighbours | evidence), which is a sum over its receiver's table."""
    part, _, n_rows, _ = block
    last_bucket = part["stop_bucket"] - 1  # it has no neighbours, and so is finished already
    for bucket in range(last_bucket - 1, part["first_bucket"] - 1, -1):
        table = work.tables[_entries_of(plan, bucket)]
        receiver = work.tables[_entries_of(plan, plan.buckets[bucket]["receiver"])]
        n_states = model.n_states[plan.scopes[bucket, 0]]

        neighbours = work.sums[: len(table) // n_states]
        _fill(neighbours, n_rows, 0.0)
        _locate_message(model, plan, bucket, work.places)
        for entry in range(len(receiver)):
            total = neighbours[work.places[entry]]
            for r in range(n_rows):
                total[r] += receiver[entry, r]

        for configuration in range(len(neighbours)):
            for state in range(n_states):
                chances = table[configuration * n_states + state]
                for r in range(n_rows):
                    chances[r] *= neighbours[configuration, r]


@subkernel
def _eliminate_node(
    table: np.ndarray, n_states: int, maximise: bool, block: _Block, work: Work
) -> None:
    """Sum or maximise over a table's first node into the message, and divide the table by it."""
    _, _, n_rows, in_logs = block
    for configuration in range(len(table) // n_states):
        by_state = table[configuration * n_states : (configuration + 1) * n_states]
        message = work.message[configuration]
        if in_logs:
            _leave_logs(by_state, n_rows, work.shifts)
        for r in range(n_rows):
            message[r] = 0.0
        for state in range(n_states):
            for r in range(n_rows):
                value = by_state[state, r]
                message[r] = max(message[r], value) if maximise else message[r] + value
        for state in range(n_states):
            for r in range(n_rows):
                by_state[state, r] /= max(message[r], 1e-300)  # what cannot happen stays 0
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
def _mark_solved_rows(block: _Block, smallest_safe: float, work: Work) -> bool:
    """Mark the rows that the pass up has just answered, and return whether none is left."""
    all_solved = True
    for r in range(block.n_rows):
        if block.in_logs:  # the second attempt answers what the first did not
            work.solved[r] = not work.solved[r]
        else:
            work.solved[r] = work.message[0, r] >= smallest_safe
            all_solved &= work.solved[r]
    return all_solved


# Reading the answers off the tables


@subkernel
def _add_log_evidence(block: _Block, work: Work, log_evidence: np.ndarray) -> None:
    last_message = work.message[0]
    for r in range(block.n_rows):
        if work.solved[r]:
            in_logs = last_message[r] if block.in_logs else math.log(last_message[r])
            log_evidence[block.first_row + r] += in_logs


@subkernel
def _assign_states(
    model: Model,
    plan: Plan,
    part: np.void,
    extras: Extras,
    first_uniform: int,
    work: Work,
    rows: np.ndarray,
) -> None:
    """Go back through the buckets, and give each node a state given those of its neighbours."""
    for step in range(part["stop_bucket"] - part["first_bucket"]):
        bucket = part["stop_bucket"] - 1 - step
        scope = plan.scopes[bucket, : plan.buckets[bucket]["width"]]
        table = work.tables[_entries_of(plan, bucket)]
        n_states = model.n_states[scope[0]]
        for row in range(len(rows)):
            r = 0 if extras.equal_rows else row
            if not work.solved[r]:
                continue
            first = 0  # of the entries that agree with the neighbours' states
            stride = n_states
            for i in range(1, len(scope)):
                first += rows[row, scope[i]] * stride
                stride *= model.n_states[scope[i]]

            chosen = 0
            if len(extras.uniforms):
                remainder = extras.uniforms[first_uniform + step * len(rows) + row]
                for state in range(n_states - 1):
                    remainder -= table[first + state, r]
                    chosen += remainder >= 0
            else:
                for state in range(1, n_states):
                    if table[first + state, r] > table[first + chosen, r]:
                        chosen = state
            rows[row, scope[0]] = chosen


@subkernel
def _add_marginals(model: Model, plan: Plan, block: _Block, work: Work, outputs: Outputs) -> None:
    """Sum each target's table over its neighbours."""
    part, first_row, n_rows, _ = block
    for bucket in range(part["first_bucket"], part["stop_bucket"]):
        node = plan.scopes[bucket, 0]
        if outputs.columns[node] < 0:
            continue
        table = work.tables[_entries_of(plan, bucket)]
        n_states = model.n_states[node]

        sums = work.sums[:n_states]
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
                marginal = outputs.marginals[first_row + r, outputs.columns[node] :]
                for state in range(n_states):
                    marginal[state] += sums[state, r] / total


@subkernel
def _add_counts(
    model: Model, plan: Plan, states: np.ndarray, block: _Block, work: Work, outputs: Outputs
) -> None:
    """Share each row's weight among the cells of each factor, by their probabilities."""
    part, first_row, n_rows, _ = block
    for r in range(n_rows):
        work.weights[r] = outputs.weights[first_row + r] if work.solved[r] else 0.0
    for i in range(part["first_factor"], part["stop_factor"]):
        _locate_factor(model, plan, plan.factors[i], states, block, work)
        table = work.tables[_entries_of(plan, plan.factors[i]["bucket"])]
        for entry in range(len(table)):
            for r in range(n_rows):
                cell = work.cells[r] + work.places[entry]
                outputs.counts[cell] += work.weights[r] * table[entry, r]


# Finding one table's entries in another


@subkernel
def _locate_factor(
    model: Model, plan: Plan, factor: np.void, states: np.ndarray, block: _Block, work: Work
) -> None:
    """Make ``cells[row] + places[entry]`` the cell of a factor that a bucket's entry needs."""
    _, first_row, n_rows, _ = block
    family = plan.families[factor["node"]]
    scope = plan.scopes[factor["bucket"], : plan.buckets[factor["bucket"]]["width"]]
    _locate_entries(model.n_states, scope, family, work.places)
    for r in range(n_rows):
        work.cells[r] = model.offsets[factor["node"]]
    stride = 1
    for member in family:
        if member < 0:
            break
        is_hidden = False
        for node in scope:
            is_hidden |= node == member
        if not is_hidden:
            for r in range(n_rows):
                work.cells[r] += unsigned(states[unsigned(first_row + r), member] * stride)
        stride *= model.n_states[member]


@subkernel
def _locate_message(model: Model, plan: Plan, bucket: int, places: np.ndarray) -> None:
    """Find each entry of the receiver's table in a bucket's message."""
    receiver = plan.buckets[bucket]["receiver"]
    scope = plan.scopes[receiver, : plan.buckets[receiver]["width"]]
    neighbours = plan.scopes[bucket, 1 : plan.buckets[bucket]["width"]]
    _locate_entries(model.n_states, scope, neighbours, places)


@subkernel
def _locate_entries(
    n_states: np.ndarray, scope: np.ndarray, members: np.ndarray, places: np.ndarray
) -> None:
    """Find each entry of a table over ``scope`` in a table over ``members``.

    In both the first node varies fastest. For binary nodes, the scope (a, b) and the members
    (c, b) give the places 0, 0, 2, 2: a does not matter, and c is taken to be in its first state.
    """
    places[0] = 0
    n_found = 1
    for node in scope:
        step = 0  # how far one more state of the node moves in the members' table
        stride = 1
        for member in members:
            if member < 0:
                break
            if member == node:
                step = stride
                break
            stride *= n_states[member]
        # Each further state of the node repeats the places before it, one step further on.
        for entry in range(n_found * (n_states[node] - 1)):
            places[unsigned(n_found + entry)] = places[entry] + step
        n_found *= n_states[node]


@subkernel
def _entries_of(plan: Plan, bucket: int) -> slice:
    start = plan.buckets[bucket]["start"]
    return slice(start, start + plan.buckets[bucket]["size"])


@subkernel
def _fill(table: np.ndarray, n_rows: int, value: float) -> None:
    for entry in range(len(table)):
        for r in range(n_rows):
            table[entry, r] = value
