"""What the samplers share, and the two that draw forward: likelihood weighting and rejection.

A sampler is set up for one pattern of hidden nodes, and then estimates one row at a time.
"""

from typing import NamedTuple

import numpy as np

from skbn._jit import kernel, unsigned
from skbn._network.arrays import HIDDEN, Network, Targets
from skbn._network.inference.forward import draw_forward, sum_cells

MAX_GROWTH = 64  # a sampler that is unsure of a row draws up to this many times n_draws
MAX_TRIES_PER_DRAW = 1_000  # for rejection
# A sampler aims for the worth of n_draws independent draws, and is trusted with this share of it.
TRUSTED_SHARE = 0.2

_CELLS_PER_ROUND = 1 << 21
_STRAY_SHARE = 0.25  # of the draws, in which some node gets a random state


class Subproblem(NamedTuple):
    """The nodes to sample, for rows that hide the same nodes and share their tables."""

    network: Network
    hidden: np.ndarray  # (n_nodes,) bool
    is_sampled: np.ndarray  # (n_nodes,) bool, whole parts
    targets: Targets
    order: np.ndarray  # all nodes, parents first

    @property
    def has_state(self) -> np.ndarray:
        """Whether each node is sampled or observed. The others have no bearing on the targets."""
        return self.is_sampled | ~self.hidden

    def factors_of(self, region: np.ndarray) -> np.ndarray:
        """Return some sampled nodes and their children that matter, parents first."""
        involved = self.network.families_touching(region) & self.has_state
        return self.order[involved[self.order]]


class Estimate(NamedTuple):
    """A sampler's answer for one row."""

    marginals: np.ndarray  # (n_columns,) 0 for the targets that were not sampled
    possible: bool  # whether any draw fitted the evidence
    settled: bool  # whether the marginals can be trusted


class Proposal:
    """Draws some nodes forward, and weighs each draw by the likelihood of their children.

    Weights cannot reveal a state that is never drawn, however strongly the evidence points to it.
    So about one draw in four gives some node a random state, and is weighted to make up for that.
    """

    def __init__(self, problem: Subproblem, region: np.ndarray) -> None:
        network = problem.network
        table_sizes = np.diff(network.offsets)
        is_drawn = region.repeat(table_sizes)  # this and the next have an entry for each cell
        n_states = network.n_states.repeat(table_sizes)

        stray_chance = is_drawn * (_STRAY_SHARE / region.sum())
        proposed = (1 - stray_chance) * network.tables + stray_chance / n_states
        self._network = network._replace(tables=proposed)
        # A draw's weight is its true probability, over the probability with which it was drawn.
        self._log_factors = network.log_tables() - np.log(np.where(is_drawn, proposed, 1))
        self._order = problem.factors_of(region)
        self._region = region

    def draw(self, columns: np.ndarray, rng: np.random.Generator) -> None:
        draw_forward(self._network, columns, self._order, self._region, rng)

    def log_weights(self, columns: np.ndarray) -> np.ndarray:
        return sum_cells(self._network, self._log_factors, columns, self._order)


class LikelihoodWeighting:
    """Draws the hidden nodes forward, and weighs each draw by the likelihood of the evidence."""

    def __init__(self, problem: Subproblem) -> None:
        self._problem = problem
        self._proposal = Proposal(problem, problem.is_sampled)

    def estimate(self, row: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Draw until the weights are worth ``n_draws`` equal ones: their effective sample size."""
        tally = _Tally(self._problem)
        columns = _copies(row, n_draws)
        for _ in range(0, MAX_GROWTH * n_draws, columns.shape[1]):
            self._proposal.draw(columns, rng)
            tally.add(columns, self._proposal.log_weights(columns))
            if tally.effective_size >= n_draws:
                break
        return tally.estimate(TRUSTED_SHARE * n_draws)


class Rejection:
    """Draws the hidden nodes forward, and keeps the draws that fit the evidence.

    A draw is kept with the probability of its likelihood over the highest that any could have.
    That leaves the same distribution as drawing the evidence too and waiting for a match, and
    wastes far fewer draws.
    """

    def __init__(self, problem: Subproblem) -> None:
        self._problem = problem
        self._order = problem.factors_of(problem.is_sampled)
        self._observed = self._order[~problem.hidden[self._order]]
        self._log_tables = problem.network.log_tables()

    def estimate(self, row: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Draw until ``n_draws`` are kept, or the tries run out."""
        network = self._problem.network
        tally = _Tally(self._problem)
        ceiling = self._highest_log_likelihood(row)
        columns = _copies(row, n_draws)
        n_kept = 0
        for _ in range(0, MAX_TRIES_PER_DRAW * n_draws, columns.shape[1]):
            draw_forward(network, columns, self._order, self._problem.is_sampled, rng)
            log_likelihoods = sum_cells(network, self._log_tables, columns, self._observed)
            # The logarithm of a uniform number is minus an exponential one.
            floors = ceiling - rng.standard_exponential(len(log_likelihoods))
            kept = np.flatnonzero(log_likelihoods > floors)[: n_draws - n_kept]
            tally.add(columns.take(kept, axis=1), np.zeros(len(kept)))
            n_kept += len(kept)
            if n_kept == n_draws:
                break
        return tally.estimate(n_draws)

    def _highest_log_likelihood(self, row: np.ndarray) -> float:
        """Bound the evidence's log likelihood by the best cell that fits it in each table."""
        network = self._problem.network
        states = row.tolist()
        total = 0.0
        for node, family in zip(self._observed, network.families()[self._observed], strict=True):
            axes = family[family >= 0][::-1]  # NumPy's last axis varies fastest
            fitting = tuple(slice(None) if states[i] == HIDDEN else states[i] for i in axes)
            table = self._log_tables[0, network.offsets[node] : network.offsets[node + 1]]
            total += table.reshape(network.n_states[axes])[fitting].max()
        return total


class _Tally:
    """Sums weighted draws, in units of the heaviest so far, or much evidence would underflow."""

    def __init__(self, problem: Subproblem) -> None:
        self._targets = np.flatnonzero(problem.is_sampled & problem.targets.mask)
        self._first_columns = problem.targets.columns[self._targets]
        self._sums = np.zeros(problem.targets.n_columns)
        self._total = self._total_of_squares = 0.0
        self._log_unit = -np.inf

    @property
    def effective_size(self) -> float:
        return self._total**2 / self._total_of_squares if self._total else 0.0

    def add(self, columns: np.ndarray, log_weights: np.ndarray) -> None:
        log_unit = log_weights.max(initial=self._log_unit)
        if log_unit == -np.inf:
            return
        shrink = np.exp(self._log_unit - log_unit)  # turns the sums so far into the new unit
        weights = np.exp(log_weights - log_unit)
        self._log_unit = log_unit
        self._sums *= shrink
        _add_weights(columns, weights, self._targets, self._first_columns, self._sums)
        self._total = self._total * shrink + weights.sum()
        self._total_of_squares = self._total_of_squares * shrink**2 + np.square(weights).sum()

    def estimate(self, trusted_size: float) -> Estimate:
        marginals = np.minimum(self._sums / (self._total or 1), 1)  # rounding may pass 1
        settled = self.effective_size >= trusted_size
        return Estimate(marginals, possible=self._total > 0, settled=settled)


def _copies(row: np.ndarray, n_draws: int) -> np.ndarray:
    """Return columns to draw into: a copy of the row for each draw, or enough for a round."""
    draws_per_round = _CELLS_PER_ROUND // len(row) + 1
    return row[:, None].repeat(min(n_draws, draws_per_round), axis=1)


@kernel
def _add_weights(
    columns: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    first_columns: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(weights)):
        for i in range(len(targets)):
            state = columns[targets[i], row]
            sums[unsigned(first_columns[i] + state)] += weights[row]
