"""Blocked Gibbs sampling, with many chains that check each other.

A *chain* is a row whose hidden nodes are redrawn again and again, each given the others. A *sweep*
redraws every node once. The first sweeps, the *burn-in*, are left out of the estimate.

One node at a time, a chain cannot cross between the states of nodes that are nearly always equal.
So closely tied nodes form a *block*, which is redrawn as a whole by exact inference given all the
other nodes. A tied group that is too dense for that is a *region*. It is split into blocks at its
weakest ties, and now and then jumps as a whole to a fresh forward draw.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skbn._network.arrays import STATE, edges_of
from skbn._network.inference.elimination import Outputs, eliminate, make_tasks
from skbn._network.inference.forward import draw_forward, sum_cells
from skbn._network.inference.plan import Plan, make_plan
from skbn._network.inference.sampling import (
    MAX_GROWTH,
    TRUSTED_SHARE,
    Estimate,
    Proposal,
    Subproblem,
)

N_CHAINS = 32

_CLOSE_TIE = math.log(20)  # a parent that can make a state this much likelier starts in its block
# A block's tables may have this many entries for each sampled node, and at least the minimum.
_ENTRIES_PER_NODE = 32
_MIN_BLOCK_ENTRIES = 1 << 10
_MIN_BURN_IN = 8
_SWEEPS_PER_JUMP = 4
_N_SPLITS = 4  # ways to split the regions, so that no tie is always cut
_PROPOSALS_PER_JUMP = 16
_DRAWS_PER_ROUND = 1 << 20
# Stands in for a probability of 0, so that a chain that starts in an impossible state can leave it.
_ALMOST_NEVER = 1e-100


class _Moves(NamedTuple):
    """A way to redraw all the sampled nodes."""

    plan: Plan  # a pattern for each block
    n_sweeps: int  # how many of the blocks each node is in
    jumps: list[Proposal]  # one for each region


class Gibbs:
    """Runs the chains for longer, and with larger blocks, until they agree."""

    def __init__(self, problem: Subproblem, max_entries: int) -> None:
        tables = problem.network.tables
        self._is_never = np.where(tables > 0, 0.0, 1.0)
        self._network = problem.network._replace(tables=np.where(tables > 0, tables, _ALMOST_NEVER))
        self._problem = problem._replace(network=self._network)
        self._strengths, self._edges = _ties(self._problem)

        affordable = max(_ENTRIES_PER_NODE * int(problem.is_sampled.sum()), _MIN_BLOCK_ENTRIES)
        largest_node = int(self._network.n_states.max())  # a block of one node must always fit
        self._max_entries = max(min(affordable, max_entries), largest_node)

    def estimate(self, row: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Average each block's exact marginals over the sweeps and the chains."""
        return self._converge(self._start(row, rng), n_draws, rng)

    def draw(self, states: np.ndarray, n_draws: int, rng: np.random.Generator) -> tuple[bool, bool]:
        """Fill in the sampled nodes of equal rows. Return whether that is possible, and settled."""
        chains = self._start(states[0], rng)
        _, possible, settled = self._converge(chains, n_draws, rng)
        is_sampled = self._problem.is_sampled
        unfilled = states
        while possible and len(unfilled):
            self._run(chains, self._thorough_moves, _SWEEPS_PER_JUMP, rng)
            draws = chains[self._are_possible(chains)][: len(unfilled)]
            unfilled[: len(draws), is_sampled] = draws[:, is_sampled]
            unfilled = unfilled[len(draws) :]
        return possible, settled

    @cached_property
    def _quick_moves(self) -> _Moves:
        """Small blocks, which join only closely tied nodes."""
        blocks, regions = self._split(self._strengths, _CLOSE_TIE)
        return self._make_moves(blocks, 1, regions)

    @cached_property
    def _thorough_moves(self) -> _Moves:
        """Blocks as large as will fit, with each region split in several ways."""
        blocks, regions = self._split(self._strengths, weakest_tie=0)
        n_splits = _N_SPLITS if regions else 1
        rng = np.random.default_rng(0)
        for _ in range(n_splits - 1):
            shuffled = self._strengths * rng.lognormal(size=len(self._strengths))
            blocks += self._split(shuffled, weakest_tie=0)[0]
        return self._make_moves(blocks, n_splits, regions)

    def _make_moves(
        self, blocks: list[np.ndarray], n_sweeps: int, regions: list[np.ndarray]
    ) -> _Moves:
        jumps = [Proposal(self._problem, region) for region in regions]
        return _Moves(self._plan(blocks), n_sweeps, jumps)

    def _start(self, row: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Start half the chains forward and half at random, so that stuck ones will disagree."""
        is_sampled = self._problem.is_sampled
        forward = row[:, None].repeat(N_CHAINS // 2, axis=1)
        draw_forward(self._network, forward, self._problem.order, is_sampled, rng)
        any_states = rng.integers(self._network.n_states[:, None], size=forward.shape)
        at_random = np.where(is_sampled[:, None], any_states, forward)
        return np.ascontiguousarray(np.hstack([forward, at_random]).T, STATE)

    def _converge(self, chains: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Run until the estimate is as good as n_draws independent draws would make it.

        Each run is twice as long as the last, which serves as its burn-in.
        """
        n_sweeps = math.ceil(n_draws / N_CHAINS)
        moves = self._quick_moves
        self._run(chains, moves, max(n_sweeps // 10, _MIN_BURN_IN), rng)
        growth = 1
        while True:
            means = self._run(chains, moves, growth * n_sweeps, rng)
            means = means[self._are_possible(chains)]
            effective_size = _effective_size(means)
            is_hopeless = growth > 1 and not len(means)
            if effective_size >= n_draws or 2 * growth >= MAX_GROWTH or is_hopeless:
                break
            if growth == 1:
                moves = self._thorough_moves
                self._run(chains, moves, _MIN_BURN_IN, rng)
            growth *= 2
        return Estimate(
            marginals=means.sum(axis=0) / max(len(means), 1),
            possible=len(means) > 0,
            settled=effective_size >= TRUSTED_SHARE * n_draws,
        )

    def _run(
        self, chains: np.ndarray, moves: _Moves, n_sweeps: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Redraw every node at least ``n_sweeps`` times, and return each chain's mean marginals."""
        targets = self._problem.targets
        sums = np.zeros((N_CHAINS, targets.n_columns))
        outputs = Outputs(np.zeros(N_CHAINS), sums, targets.columns)

        # A round is the jumps, and then one call that redraws every block several times.
        every_block = make_tasks(moves.plan, 0, N_CHAINS)
        sweeps_per_round = _SWEEPS_PER_JUMP if moves.jumps else _DRAWS_PER_ROUND // chains.size
        n_repeats = max(min(sweeps_per_round, n_sweeps) // moves.n_sweeps, 1)
        n_done = 0
        while n_done < n_sweeps:
            for proposal in moves.jumps:
                _jump(chains, proposal, rng)
            tasks = np.tile(every_block, n_repeats)
            eliminate(self._network, moves.plan, tasks, chains, outputs, rng=rng)
            n_done += n_repeats * moves.n_sweeps
        return sums / n_done

    def _are_possible(self, chains: np.ndarray) -> np.ndarray:
        """Return which chains are in no cell whose true probability is 0."""
        nodes = self._problem.factors_of(self._problem.is_sampled)
        return sum_cells(self._network, self._is_never, chains.T.copy(), nodes) == 0

    def _split(
        self, strengths: np.ndarray, weakest_tie: float
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Group the nodes by their ties, and drop the weakest of a group until it fits a block.

        Returns the blocks, and the groups that did not fit.
        """
        weakest_first = np.argsort(strengths, kind="stable")
        is_strong = strengths[weakest_first] >= weakest_tie
        edges = self._edges[weakest_first][is_strong]
        remaining = self._problem.is_sampled
        blocks: list[np.ndarray] = []
        regions: dict[bytes, np.ndarray] = {}  # keyed by their nodes, so that each counts once
        while remaining.any():
            groups = _connected_groups(remaining, edges)
            fits = ~self._plan(groups).left_out.any(axis=1)
            blocks.extend(groups[fits])
            regions.update({group.tobytes(): group for group in groups[~fits]})
            remaining = np.any(groups[~fits], axis=0)
            edges = edges[remaining[edges[:, 0]]]
            edges = edges[len(edges) // 4 + 1 :]  # the weakest quarter goes
        return blocks, list(regions.values())

    def _plan(self, blocks: Sequence[np.ndarray] | np.ndarray) -> Plan:
        """Plan each block as if the other sampled nodes were observed."""
        is_sampled = self._problem.is_sampled
        stays_hidden = self._problem.hidden & ~is_sampled
        patterns = np.array(blocks) | stays_hidden
        return make_plan(self._network, patterns, is_sampled, self._max_entries)


def _jump(chains: np.ndarray, proposal: Proposal, rng: np.random.Generator) -> None:
    """Let each chain choose by weight between its state and some fresh draws of a region."""
    options = np.ascontiguousarray(np.tile(chains.T, 1 + _PROPOSALS_PER_JUMP))
    proposal.draw(options, rng)
    options[:, :N_CHAINS] = chains.T  # each chain's first option is to stay
    # Adding Gumbel noise and taking the largest chooses in proportion to the weights.
    noisy = proposal.log_weights(options) + rng.gumbel(size=options.shape[1])
    chosen = noisy.reshape(-1, N_CHAINS).argmax(axis=0)
    chains[:] = options[:, chosen * N_CHAINS + np.arange(N_CHAINS)].T


def _ties(problem: Subproblem) -> tuple[np.ndarray, np.ndarray]:
    """Return the strength of each edge from a sampled node, and its parent and child.

    The strength is the most that the parent changes the log probability of any of the child's
    states. An observed child ties its parents to each other.
    """
    network = problem.network
    parents, children = edges_of(network.parents)
    matters = problem.is_sampled[parents] & problem.has_state[children]
    edges = np.column_stack([parents, children])[matters]
    strengths = np.empty(len(edges))
    for edge, (parent, child) in enumerate(edges):
        family = [child, *network.parents[child]]
        faster_members = family[: family.index(parent)]
        stride = network.n_states[faster_members].prod()
        by_parent = np.log(network.table(child)).reshape(-1, network.n_states[parent], stride)
        strengths[edge] = (by_parent.max(axis=1) - by_parent.min(axis=1)).max()
    return strengths, edges


def _connected_groups(nodes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Split some nodes into the groups that these edges connect, as a row of booleans each."""
    links = coo_array((np.ones(len(edges)), edges.T), shape=(len(nodes), len(nodes)))
    _, labels = connected_components(links, directed=False)
    own_labels = np.unique(labels[nodes])
    return (labels == own_labels[:, None]) & nodes


def _effective_size(means: np.ndarray) -> float:
    """Return how many tosses of a fair coin would vary as little as the mean of these chains."""
    if len(means) < 2:
        return len(means)
    variance = means.var(axis=0, ddof=1).max(initial=0) / len(means)
    variance_of_coin = 0.25
    return variance_of_coin / variance if variance else math.inf
