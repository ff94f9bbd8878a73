"""Find the parts of the hidden graph, and choose the order in which each is eliminated.

To *eliminate* a node is to multiply all the tables that mention it, and to sum it out of the
product. The product is the node's *bucket*, and its *scope* is the node and its hidden neighbours.
What is left after the sum is a *message* over the neighbours, which goes into the bucket of the
first of them to be eliminated. The network's own tables, called *factors* here, go likewise into
the first bucket that can hold them. A good order keeps the scopes, and so the tables, small.
"""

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
        ("n_steps", np.int64),  # to solve a row: those entries, and a bucket's for each factor
    ]
)
_BUCKET = np.dtype(
    [
        ("width", np.int64),  # nodes in its scope
        ("size", np.int64),  # entries in its table
        ("start", np.int64),  # where that table starts among those of its part
        ("receiver", np.int64),  # the later bucket that takes its message; -1 for a part's last
    ]
)
_FACTOR = np.dtype([("node", np.int64), ("bucket", np.int64)])

_NOT_REACHED = -1  # for the bucket of a node whose part has not been found
_REACHED = 0  # and from then until the node has its bucket
_STALE = -1.0  # for a cost that must be worked out anew
_TOO_LARGE = 2.0**100  # for the size of a table over more than MAX_WIDTH nodes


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


class _Request(NamedTuple):
    """The arguments of ``make_plan`` that hold for every pattern."""

    is_target: np.ndarray
    max_entries: int
    every_part: bool
    targets_last: bool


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
    bucket_of: np.ndarray
    costs: np.ndarray  # of eliminating the node next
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
    ``every_part`` plans the parts without a target too. ``targets_last`` eliminates a part's
    targets after its other nodes.
    """
    n_nodes = len(network.n_states)
    n_hidden = np.count_nonzero(patterns)
    graph = _make_graph(network)
    plan = Plan(
        parts=np.empty(n_hidden, _PART),
        buckets=np.empty(n_hidden, _BUCKET),
        scopes=np.empty((n_hidden, MAX_WIDTH), np.int32),
        factors=np.empty(patterns.size, _FACTOR),
        left_out=np.zeros(patterns.shape, np.int16),
        families=graph.families,
    )
    scratch = _Scratch(
        matters=np.empty(n_nodes, bool),
        factor_taken=np.empty(n_nodes, bool),
        bucket_of=np.empty(n_nodes, np.int64),
        costs=np.empty(n_nodes),
        nodes=np.empty(n_nodes, np.int64),
        linked=np.empty((n_nodes, n_nodes), bool),
    )
    request = _Request(is_target, max_entries, every_part, targets_last)
    n_parts = _plan_patterns(graph, patterns, request, scratch, plan)
    parts = plan.parts[:n_parts]
    return plan._replace(parts=parts, most_entries=int(parts["n_entries"].max(initial=0)))


def _make_graph(network: Network) -> _Graph:
    families = network.families()
    family_of_member, slots = np.nonzero(families >= 0)
    members = families[family_of_member, slots]
    membership_starts = np.append(0, np.bincount(members).cumsum())
    memberships = family_of_member[members.argsort(kind="stable")]
    return _Graph(network.n_states, families, membership_starts, memberships)


@kernel
def _plan_patterns(
    graph: _Graph, patterns: np.ndarray, request: _Request, scratch: _Scratch, plan: Plan
) -> int:
    """Fill in the plan, and return its number of parts."""
    n_parts = n_buckets = n_factors = 0
    for pattern in range(len(patterns)):
        hidden = patterns[pattern]
        _start_pattern(graph, hidden, request.is_target, scratch)
        for node in range(len(hidden)):
            if not hidden[node] or scratch.bucket_of[node] != _NOT_REACHED:
                continue
            is_wanted = scratch.matters[node] if request.every_part else request.is_target[node]
            if not is_wanted:
                continue

            part = plan.parts[n_parts]
            part["pattern"] = pattern
            part["first_bucket"] = n_buckets
            part["first_factor"] = n_factors
            _find_part(graph, hidden, node, scratch, plan, part)
            _link_families(graph, hidden, scratch, plan, part)
            fits = _order_buckets(graph, request, scratch, plan, part)
            if fits:
                _connect_buckets(graph, hidden, scratch, plan, part)
                n_parts += 1
                n_buckets = part["stop_bucket"]
                n_factors = part["stop_factor"]
            else:  # the next part takes its place in the plan
                for i in range(part["stop_bucket"] - part["first_bucket"]):
                    plan.left_out[pattern, scratch.nodes[i]] = node + 1
    return n_parts


@subkernel
def _start_pattern(
    graph: _Graph, hidden: np.ndarray, is_target: np.ndarray, scratch: _Scratch
) -> None:
    """Forget the last pattern, and mark the nodes that matter in this one."""
    matters = scratch.matters
    stack = scratch.nodes  # those that matter, and whose parents are still to be marked
    height = 0
    for node in range(len(hidden)):
        scratch.bucket_of[node] = _NOT_REACHED
        scratch.factor_taken[node] = False
        matters[node] = is_target[node] or not hidden[node]
        if matters[node]:
            stack[height] = node
            height += 1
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
    nodes = scratch.nodes
    nodes[0] = first
    scratch.bucket_of[first] = _REACHED
    n_found, n_visited = 1, 0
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
                    scratch.bucket_of[member] = _REACHED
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
    graph: _Graph, request: _Request, scratch: _Scratch, plan: Plan, part: np.void
) -> bool:
    """Eliminate the cheapest node again and again. Return whether the part fits the limit."""
    part["n_entries"] = 0
    for bucket in range(part["first_bucket"], part["stop_bucket"]):
        remaining = scratch.nodes[: part["stop_bucket"] - bucket]
        scope = plan.scopes[bucket]
        cheapest = _find_cheapest(graph, request, scratch, remaining, scope)
        node = remaining[cheapest]
        width, size = _find_scope(graph, scratch.linked, remaining, node, scope)
        if part["n_entries"] + size > request.max_entries:
            return False

        plan.buckets[bucket]["width"] = width
        plan.buckets[bucket]["size"] = size
        plan.buckets[bucket]["start"] = part["n_entries"]
        part["n_entries"] += int(size)
        scratch.bucket_of[node] = bucket
        remaining[cheapest] = remaining[-1]
        remaining[-1] = node  # where the next, shorter ``remaining`` leaves it out
        _link_neighbours(scope[1:width], remaining, scratch.linked, scratch.costs)
    return True


@subkernel
def _find_cheapest(
    graph: _Graph, request: _Request, scratch: _Scratch, remaining: np.ndarray, scope: np.ndarray
) -> int:
    """Return the index of the remaining node that adds the fewest links, using ``scope``."""
    costs = scratch.costs
    best, best_must_wait, best_cost = 0, True, np.inf
    for i in range(len(remaining)):
        node = remaining[i]
        if costs[node] == _STALE:
            width, size = _find_scope(graph, scratch.linked, remaining, node, scope)
            fill_in = _fill_in(graph, scratch.linked, scope[:width])
            tie_breaker = size / (size + 1)  # below 1, and lower for a smaller table
            costs[node] = fill_in + tie_breaker if size <= request.max_entries else np.inf
        must_wait = request.targets_last and request.is_target[node]
        is_better = costs[node] < best_cost if must_wait == best_must_wait else best_must_wait
        if is_better:
            best, best_must_wait, best_cost = i, must_wait, costs[node]
    return best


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
                return 1, _TOO_LARGE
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

    part["n_steps"] = part["n_entries"]
    for factor in range(part["first_factor"], part["stop_factor"]):
        receiver = last
        for member in graph.families[plan.factors[factor]["node"]]:
            if member >= 0 and hidden[member]:
                receiver = min(receiver, scratch.bucket_of[member])
        plan.factors[factor]["bucket"] = receiver
        part["n_steps"] += plan.buckets[receiver]["size"]
