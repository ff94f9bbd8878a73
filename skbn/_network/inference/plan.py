"""Find the parts of the hidden graph, and choose the order in which each is eliminated."""

from typing import NamedTuple

import numpy as np

from skbn._jit import kernel, subkernel
from skbn._network.arrays import Network

MAX_WIDTH = 25  # a table over more nodes than this has more than 2 ** 25 entries

_PART = np.dtype(
    [
        ("pattern", np.int64),
        ("first_bucket", np.int64),
        ("stop_bucket", np.int64),
        ("first_factor", np.int64),
        ("stop_factor", np.int64),
        ("n_entries", np.int64),  # in the tables of all its buckets
    ]
)
# A bucket is the table in which one node is eliminated. Its scope is that node and its neighbours.
_BUCKET = np.dtype(
    [
        ("width", np.int64),  # nodes in its scope
        ("size", np.int64),  # entries in its table
        ("start", np.int64),  # where that table starts among those of its part
        ("receiver", np.int64),  # the later bucket that takes its message; -1 for a part's last
    ]
)
# A factor is a node's table, which is multiplied into the first bucket that holds its family.
_FACTOR = np.dtype([("node", np.int64), ("bucket", np.int64)])

_NOT_REACHED = -1
_STALE = -1.0


class Plan(NamedTuple):
    """A tree of buckets for each part of each pattern of hidden nodes."""

    parts: np.ndarray  # (n_parts,) _PART
    buckets: np.ndarray  # _BUCKET, in the order of elimination
    scopes: np.ndarray  # a row for each bucket: its own node, and then its neighbours
    factors: np.ndarray  # _FACTOR
    # (n_patterns, n_nodes) 0, or a number that the nodes of a part over the limit share.
    left_out: np.ndarray
    families: np.ndarray  # as the network gives them
    most_entries: int = 0  # of any part


class _Graph(NamedTuple):
    n_states: np.ndarray
    families: np.ndarray
    # Node i belongs to the families of memberships[membership_starts[i] : membership_starts[i + 1]]
    membership_starts: np.ndarray
    memberships: np.ndarray


class _Scratch(NamedTuple):
    """Each has an entry for each node."""

    matters: np.ndarray  # whether the node is observed, a target, or an ancestor of either
    factor_taken: np.ndarray
    bucket_of: np.ndarray  # _NOT_REACHED until the node's part is found
    costs: np.ndarray
    nodes: np.ndarray  # the part in hand
    linked: np.ndarray  # (n_nodes, n_nodes)


def make_plan(
    network: Network,
    patterns: np.ndarray,
    is_target: np.ndarray,
    max_entries: int,
    *,
    every_part: bool = False,
    targets_last: bool = False,
) -> Plan:
    """Plan, for each row of booleans that says which nodes are hidden, the parts with a target.

    A hidden node with no target or evidence at or below it sums to 1, and is skipped.
    ``every_part`` plans the parts without a target too.
    """
    n_nodes = len(network.n_states)
    n_hidden = np.count_nonzero(patterns)
    families = network.families()
    plan = Plan(
        parts=np.empty(n_hidden, _PART),
        buckets=np.empty(n_hidden, _BUCKET),
        scopes=np.empty((n_hidden, MAX_WIDTH), np.int32),
        factors=np.empty(patterns.size, _FACTOR),
        left_out=np.zeros(patterns.shape, np.int16),
        families=families,
    )
    scratch = _Scratch(
        matters=np.empty(n_nodes, bool),
        factor_taken=np.empty(n_nodes, bool),
        bucket_of=np.empty(n_nodes, np.int64),
        costs=np.empty(n_nodes),
        nodes=np.empty(n_nodes, np.int64),
        linked=np.empty((n_nodes, n_nodes), bool),
    )
    graph = _Graph(
        network.n_states,
        families,
        membership_starts=np.zeros(n_nodes + 2, np.int64),
        memberships=np.empty(families.size, np.int64),
    )
    n_parts = _plan_patterns(
        graph, patterns, is_target, max_entries, every_part, targets_last, scratch, plan
    )
    parts = plan.parts[:n_parts]
    return plan._replace(parts=parts, most_entries=int(parts["n_entries"].max(initial=0)))


@kernel
def _plan_patterns(
    graph: _Graph,
    patterns: np.ndarray,
    is_target: np.ndarray,
    max_entries: int,
    every_part: bool,
    targets_last: bool,
    scratch: _Scratch,
    plan: Plan,
) -> int:
    """Fill in the plan, and return its number of parts."""
    _list_memberships(graph)
    n_parts = n_buckets = n_factors = 0
    for pattern in range(len(patterns)):
        hidden = patterns[pattern]
        _start_pattern(graph, hidden, is_target, scratch)
        for node in range(len(hidden)):
            wanted = is_target[node] or (every_part and scratch.matters[node])
            if not (hidden[node] and wanted and scratch.bucket_of[node] == _NOT_REACHED):
                continue
            part = plan.parts[n_parts]
            part["pattern"] = pattern
            part["first_bucket"] = n_buckets
            part["first_factor"] = n_factors
            _find_part(graph, hidden, node, scratch, plan, part)
            _link_families(graph, hidden, scratch, plan, part)
            if _order_buckets(graph, is_target, targets_last, max_entries, scratch, plan, part):
                _connect_buckets(graph, hidden, scratch, plan, part)
                n_parts += 1
                n_buckets = part["stop_bucket"]
                n_factors = part["stop_factor"]
            else:
                for i in range(part["stop_bucket"] - n_buckets):
                    plan.left_out[pattern, scratch.nodes[i]] = node + 1
    return n_parts


@subkernel
def _list_memberships(graph: _Graph) -> None:
    """Sort the families by their members, by counting."""
    families, starts = graph.families, graph.membership_starts
    for family in range(len(families)):
        for member in families[family]:
            if member >= 0:
                starts[member + 2] += 1
    for i in range(1, len(starts)):
        starts[i] += starts[i - 1]
    for family in range(len(families)):
        for member in families[family]:
            if member >= 0:  # filling moves each start one place down, to where it belongs
                graph.memberships[starts[member + 1]] = family
                starts[member + 1] += 1


@subkernel
def _start_pattern(
    graph: _Graph, hidden: np.ndarray, is_target: np.ndarray, scratch: _Scratch
) -> None:
    """Forget the last pattern, and mark the nodes that matter in this one."""
    matters, stack, height = scratch.matters, scratch.nodes, 0
    for node in range(len(hidden)):
        scratch.bucket_of[node] = _NOT_REACHED
        scratch.factor_taken[node] = False
        matters[node] = is_target[node] or not hidden[node]
        stack[height] = node
        height += matters[node]
    while height:
        height -= 1
        for member in graph.families[stack[height]]:
            if member < 0:
                break
            if not matters[member]:
                matters[member] = True
                stack[height] = member
                height += 1


@subkernel
def _find_part(
    graph: _Graph, hidden: np.ndarray, first: int, scratch: _Scratch, plan: Plan, part: np.void
) -> None:
    """Collect the nodes and the factors of a node's part, by breadth-first search."""
    nodes, n_found, n_visited = scratch.nodes, 1, 0
    nodes[0] = first
    scratch.bucket_of[first] = 0
    part["stop_factor"] = part["first_factor"]
    while n_visited < n_found:
        node = nodes[n_visited]
        n_visited += 1
        for i in range(graph.membership_starts[node], graph.membership_starts[node + 1]):
            family = graph.memberships[i]
            if scratch.factor_taken[family] or not scratch.matters[family]:
                continue
            scratch.factor_taken[family] = True
            plan.factors[part["stop_factor"]]["node"] = family
            part["stop_factor"] += 1
            for member in graph.families[family]:
                if member < 0:
                    break
                if hidden[member] and scratch.bucket_of[member] == _NOT_REACHED:
                    scratch.bucket_of[member] = 0
                    nodes[n_found] = member
                    n_found += 1
    part["stop_bucket"] = part["first_bucket"] + n_found


@subkernel
def _link_families(
    graph: _Graph, hidden: np.ndarray, scratch: _Scratch, plan: Plan, part: np.void
) -> None:
    """Link the part's nodes that share a family, and no others."""
    nodes = scratch.nodes[: part["stop_bucket"] - part["first_bucket"]]
    for a in nodes:
        scratch.costs[a] = _STALE
        for b in nodes:
            scratch.linked[a, b] = False
    for factor in range(part["first_factor"], part["stop_factor"]):
        family = graph.families[plan.factors[factor]["node"]]
        for a in family:
            if a >= 0 and hidden[a]:
                for b in family:
                    if b >= 0:
                        scratch.linked[a, b] = a != b


@subkernel
def _order_buckets(
    graph: _Graph,
    is_target: np.ndarray,
    targets_last: bool,
    max_entries: int,
    scratch: _Scratch,
    plan: Plan,
    part: np.void,
) -> bool:
    """Eliminate the cheapest node again and again. Return whether the part fits the limit."""
    nodes, costs = scratch.nodes, scratch.costs
    part["n_entries"] = 0
    for bucket in range(part["first_bucket"], part["stop_bucket"]):
        remaining = nodes[: part["stop_bucket"] - bucket]
        scope = plan.scopes[bucket]
        best, best_is_late, best_cost = 0, True, np.inf
        for i in range(len(remaining)):
            node = remaining[i]
            if costs[node] == _STALE:
                width, size = _find_scope(graph, scratch.linked, remaining, node, scope)
                fill_in = _fill_in(graph, scratch.linked, scope[:width])
                costs[node] = fill_in + size / (size + 1) if size <= max_entries else np.inf
            is_late = targets_last and is_target[node]
            if is_late < best_is_late or (is_late == best_is_late and costs[node] < best_cost):
                best, best_is_late, best_cost = i, is_late, costs[node]

        node = remaining[best]
        width, size = _find_scope(graph, scratch.linked, remaining, node, scope)
        if part["n_entries"] + size > max_entries:
            return False
        plan.buckets[bucket]["width"] = width
        plan.buckets[bucket]["size"] = size
        plan.buckets[bucket]["start"] = part["n_entries"]
        part["n_entries"] += int(size)
        scratch.bucket_of[node] = bucket
        remaining[best] = remaining[-1]
        remaining[-1] = node
        _link_neighbours(scope[1:width], remaining, scratch.linked, costs)
    return True


@subkernel
def _find_scope(
    graph: _Graph, linked: np.ndarray, remaining: np.ndarray, node: int, scope: np.ndarray
) -> tuple[int, float]:
    """List a node and its neighbours. Return their number, and the size of a table over them."""
    scope[0] = node
    width, size = 1, float(graph.n_states[node])
    for other in remaining:
        if linked[node, other]:
            if width == MAX_WIDTH:
                return 1, 2.0**100
            scope[width] = other
            width += 1
            size *= graph.n_states[other]
    return width, size


@subkernel
def _fill_in(graph: _Graph, linked: np.ndarray, scope: np.ndarray) -> int:
    """Count the links that eliminating a node would add, each weighted by its pairs of states."""
    fill_in = 0
    for a in scope:
        for b in scope:
            if b == a:
                break
            if not linked[a, b]:
                fill_in += graph.n_states[a] * graph.n_states[b]
    return fill_in


@subkernel
def _link_neighbours(
    neighbours: np.ndarray, remaining: np.ndarray, linked: np.ndarray, costs: np.ndarray
) -> None:
    """Link an eliminated node's neighbours to each other, and mark the costs that this changes."""
    for a in neighbours:
        costs[a] = _STALE
        for b in neighbours:
            if a < b and not linked[a, b]:
                linked[a, b] = linked[b, a] = True
                for other in remaining:
                    if linked[a, other] and linked[b, other]:
                        costs[other] = _STALE


@subkernel
def _connect_buckets(
    graph: _Graph, hidden: np.ndarray, scratch: _Scratch, plan: Plan, part: np.void
) -> None:
    """Send each message and each factor to the bucket of its first node to be eliminated."""
    last = part["stop_bucket"] - 1
    for bucket in range(part["first_bucket"], last):
        receiver = last
        for i in range(1, plan.buckets[bucket]["width"]):
            receiver = min(receiver, scratch.bucket_of[plan.scopes[bucket, i]])
        plan.buckets[bucket]["receiver"] = receiver
    plan.buckets[last]["receiver"] = -1

    for factor in range(part["first_factor"], part["stop_factor"]):
        receiver = last
        for member in graph.families[plan.factors[factor]["node"]]:
            if member >= 0 and hidden[member]:
                receiver = min(receiver, scratch.bucket_of[member])
        plan.factors[factor]["bucket"] = receiver
