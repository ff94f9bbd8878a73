"""Blocked Gibbs sampling, with many chains that check each other.

One node at a time, a chain cannot cross between the states of nodes that are nearly always equal.
So closely tied nodes form a *block*, which is redrawn as a whole by exact inference given all the
other nodes. A tied group that is too dense for that is a *region*. It is split into blocks at its
weakest ties, and now and then jumps as a whole to a fresh forward draw.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skbn._network.arrays import Network, edges_of
from skbn._network.inference.elimination import Outputs, eliminate, make_tasks
from skbn._network.inference.forward import draw_forward
from skbn._network.inference.plan import Plan, make_plan
from skbn._network.inference.sampling import MAX_GROWTH, TRUSTED_SHARE, Estimate, Subproblem

N_CHAINS = 32

_CLOSE_TIE = math.log(20)  # a parent that can make a state this much likelier starts in its block
_ENTRIES_PER_NODE = 32  # in a block; any block may have _MIN_BLOCK_ENTRIES
_MIN_BLOCK_ENTRIES = 1 << 10
_MIN_BURN_IN = 8
_SWEEPS_PER_JUMP = 4
_PROPOSALS_PER_JUMP = 16
_DRAWS_PER_ROUND = 1 << 20
# Stands in for a probability of 0, so that a chain that starts in an impossible state can leave it.
_ALMOST_NEVER = 1e-100


class _Moves(NamedTuple):
    plan: Plan  # a pattern for each block
    regions: list[np.ndarray]  # each (n_nodes,) bool


class Gibbs:
    """Runs the chains for longer, and with larger blocks, until they agree."""

    def __init__(self, problem: Subproblem, max_entries: int) -> None:
        tables = problem.network.tables
        self._is_never = np.where(tables[0] > 0, 0, -np.inf)
        self._network = problem.network._replace(tables=np.where(tables > 0, tables, _ALMOST_NEVER))
        self._log_table = self._network.log_tables()[0]
        self._problem = problem
        n_sampled = int(problem.is_sampled.sum())
        self._max_entries = min(max(_ENTRIES_PER_NODE * n_sampled, _MIN_BLOCK_ENTRIES), max_entries)
        self._ties = _ties(self._network, problem)
        self._quick_moves = self._make_moves(_CLOSE_TIE)

    def estimate(self, row: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Average each block's exact marginals over the sweeps and the chains."""
        return self._converge(self._start(row, rng), n_draws, rng)

    def draw(self, states: np.ndarray, n_draws: int, rng: np.random.Generator) -> tuple[bool, bool]:
        """Fill in the sampled nodes of equal rows. Return whether that is possible, and settled."""
        chains = self._start(states[0], rng)
        _, possible, settled = self._converge(chains, n_draws, rng)
        top = 0
        while possible and top < len(states):
            self._run(chains, self._thorough_moves, _SWEEPS_PER_JUMP, rng)
            draws = chains[self._are_possible(chains, rng)][: len(states) - top]
            is_sampled = self._problem.is_sampled
            states[top : top + len(draws), is_sampled] = draws[:, is_sampled]
            top += len(draws)
        return possible, settled

    @cached_property
    def _thorough_moves(self) -> _Moves:
        return self._make_moves(weakest_tie=0)

    def _start(self, row: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Start half the chains forward and half at random, so that stuck ones will disagree."""
        is_sampled = self._problem.is_sampled
        chains = np.tile(row, (N_CHAINS, 1))
        n_states = self._network.n_states[is_sampled]
        chains[:, is_sampled] = rng.integers(n_states, size=(N_CHAINS, len(n_states)))
        order = self._problem.factors_of(is_sampled)
        draw_forward(self._network, chains[: N_CHAINS // 2], order, is_sampled, rng)
        return chains

    def _converge(self, chains: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Run until the estimate is as good as n_draws independent draws would make it.

        Each run is twice as long as the last, which serves as its burn-in.
        """
        n_sweeps, moves = math.ceil(n_draws / N_CHAINS), self._quick_moves
        self._run(chains, moves, max(n_sweeps // 10, _MIN_BURN_IN), rng)
        growth = 1
        while True:
            means = self._run(chains, moves, growth * n_sweeps, rng)
            means = means[self._are_possible(chains, rng)]
            effective_size = _effective_size(means)
            is_hopeless = growth > 1 and not len(means)
            if effective_size >= n_draws or 2 * growth >= MAX_GROWTH or is_hopeless:
                break
            if growth == 1:
                moves = self._thorough_moves
                self._run(chains, moves, _MIN_BURN_IN, rng)
            growth *= 2
        marginals = means.sum(axis=0) / max(len(means), 1)
        return Estimate(marginals, len(means) > 0, effective_size >= TRUSTED_SHARE * n_draws)

    def _run(
        self, chains: np.ndarray, moves: _Moves, n_sweeps: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Redraw every block ``n_sweeps`` times, and return each chain's mean marginals."""
        problem = self._problem
        sweep = make_tasks(moves.plan, np.zeros(len(moves.plan.left_out) + 1, np.int64))
        sweep[:, 2] = N_CHAINS  # every block is for all the chains
        sums = np.zeros((N_CHAINS, problem.targets.n_columns))
        outputs = Outputs(np.zeros(N_CHAINS), sums, problem.targets.columns)
        step = _SWEEPS_PER_JUMP if moves.regions else _DRAWS_PER_ROUND // chains.size + 1
        for n_done in range(0, n_sweeps, step):
            for region in moves.regions:
                self._jump(chains, region, rng)
            tasks = np.tile(sweep, (min(step, n_sweeps - n_done), 1))
            eliminate(self._network, moves.plan, tasks, chains, outputs, rng=rng)
        return sums / n_sweeps

    def _jump(self, chains: np.ndarray, region: np.ndarray, rng: np.random.Generator) -> None:
        """Let each chain choose between its state and some forward draws of the region.

        Choosing by the likelihood of the region's children leaves the posterior as it is.
        """
        network, n_options = self._network, 1 + _PROPOSALS_PER_JUMP
        order = self._problem.factors_of(region)
        options = np.tile(chains, (n_options, 1))
        draw_forward(network, options[N_CHAINS:], order[region[order]], region, rng)
        children = order[~region[order]]
        log_weights = draw_forward(network, options, children, region, rng, self._log_table)
        # Adding Gumbel noise and taking the largest chooses in proportion to the weights.
        noisy = log_weights + rng.gumbel(size=len(options))
        chosen = noisy.reshape(n_options, N_CHAINS).argmax(axis=0)
        chains[:] = options[chosen * N_CHAINS + np.arange(N_CHAINS)]

    def _are_possible(self, chains: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        order = self._problem.factors_of(self._problem.is_sampled)
        nothing = np.zeros(chains.shape[1], bool)
        return draw_forward(self._network, chains, order, nothing, rng, self._is_never) == 0

    def _make_moves(self, weakest_tie: float) -> _Moves:
        """Group the nodes by their ties, and drop the weakest of a group until it fits a block."""
        strengths, parents, children = self._ties
        kept = np.flatnonzero(strengths >= weakest_tie)
        remaining = self._problem.is_sampled
        blocks: list[np.ndarray] = []
        regions: dict[bytes, np.ndarray] = {}
        while remaining.any():
            groups = _connected_groups(remaining, parents[kept], children[kept])
            is_single = groups.sum(axis=1) == 1
            fits = is_single | ~self._plan(groups, self._max_entries).left_out.any(axis=1)
            blocks.extend(groups[fits])
            regions.update({group.tobytes(): group for group in groups[~fits]})
            remaining = groups[~fits].any(axis=0)
            kept = kept[remaining[parents[kept]]]
            kept = kept[len(kept) // 4 + 1 :]
        max_entries = max(self._max_entries, int(self._network.n_states.max()))
        return _Moves(self._plan(np.array(blocks), max_entries), list(regions.values()))

    def _plan(self, blocks: np.ndarray, max_entries: int) -> Plan:
        hidden, is_sampled = self._problem.hidden, self._problem.is_sampled
        return make_plan(self._network, blocks | (hidden & ~is_sampled), is_sampled, max_entries)


def _ties(network: Network, problem: Subproblem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the strength, parent and child of each edge from a sampled node, weakest first.

    The strength is the most that the parent changes the log probability of any of the child's
    states. An observed child ties its parents to each other.
    """
    parents, children = edges_of(network.parents)
    matters = problem.is_sampled[parents] & (problem.is_sampled | ~problem.hidden)[children]
    parents, children = parents[matters], children[matters]
    strengths = np.empty(len(parents))
    for edge, (parent, child) in enumerate(zip(parents, children, strict=True)):
        family = [child, *network.parents[child]]
        stride = network.n_states[family[: family.index(parent)]].prod()
        by_parent = np.log(network.table(child)).reshape(-1, network.n_states[parent], stride)
        strengths[edge] = (by_parent.max(axis=1) - by_parent.min(axis=1)).max()
    order = np.argsort(strengths, kind="stable")
    return strengths[order], parents[order], children[order]


def _connected_groups(nodes: np.ndarray, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
    """Split some nodes into the groups that these edges connect, as a row of booleans each."""
    edges = coo_array((np.ones(len(parents)), (parents, children)), shape=(len(nodes), len(nodes)))
    _, labels = connected_components(edges, directed=False)
    return (labels == np.unique(labels[nodes])[:, None]) & nodes


def _effective_size(means: np.ndarray) -> float:
    """Return how many tosses of a fair coin would vary as little as the mean of these chains."""
    if len(means) < 2:
        return len(means)
    variance = means.var(axis=0, ddof=1).max(initial=0) / len(means)
    return 0.25 / variance if variance else math.inf
