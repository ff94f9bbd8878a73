"""Which edges point the same way in every graph that fits the data equally well."""

from skbn._network.arrays import Graph, topological_order


def compelled_parents(graph: Graph) -> list[set[int]]:
    """Return, for each node, the parents whose edge no equivalent graph reverses.

    This is the algorithm of Chickering, "A transformational characterization of equivalent
    Bayesian network structures" (1995).
    """
    order = topological_order(graph)
    position = {node: place for place, node in enumerate(order)}
    compelled: list[set[int]] = [set() for _ in graph]
    for child in order:
        parents = set(graph[child])
        if not parents:
            continue
        last = max(parents, key=position.__getitem__)
        continues_chain = not compelled[last] <= parents  # a -> last -> child, without a -> child
        is_collider = not parents <= {last, *graph[last]}  # a -> child <- last, without a -> last
        compelled[child] = parents if continues_chain or is_collider else compelled[last]
    return compelled
