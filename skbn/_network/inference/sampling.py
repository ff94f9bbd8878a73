"""What the samplers share, and the two that draw forward: likelihood weighting and rejection.

A sampler is set up for one pattern of hidden nodes, and then estimates one row at a time.
"""

from typing import NamedTuple

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN, Network, Targets
from skbn._network.inference.forward import draw_forward

MAX_GROWTH = 64  # a sampler that is unsure of a row draws up to this many times n_draws
MAX_TRIES_PER_DRAW = 1_000  # for rejection
# A sampler aims for the worth of n_draws independent draws, and is trusted with this share of it.
TRUSTED_SHARE = 0.2

_CELLS_PER_ROUND = 1 << 21
_STRAY_SHARE = 0.25


class Subproblem(NamedTuple):
    """The nodes to sample, for rows that hide the same nodes and share their tables."""

    network: Network
    hidden: np.ndarray  # (n_nodes,) bool
    is_sampled: np.ndarray  # (n_nodes,) bool, whole parts
    targets: Targets
    order: np.ndarray  # all nodes, parents first

    def factors_of(self, region: np.ndarray) -> np.ndarray:
        """Return some sampled nodes and their children that matter, parents first."""
        involved = self.network.families_touching(region) & (self.is_sampled | ~self.hidden)
        return self.order[involved[self.order]]


class Estimate(NamedTuple):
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
        stray = np.repeat(region * (_STRAY_SHARE / region.sum()), table_sizes)
        tables = (1 - stray) * network.tables + stray / np.repeat(network.n_states, table_sizes)
        self._network = network._replace(tables=tables)
        self._log_factors = network.log_tables()[0] - np.log(np.where(stray > 0, tables[0], 1))
        self._order, self._region = problem.factors_of(region), region

    def draw(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the nodes into ``states``, and return each row's log weight."""
        return draw_forward(
            self._network, states, self._order, self._region, rng, self._log_factors
        )

    def weigh(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the log weights that the rows would have if they had been drawn."""
        nothing = np.zeros_like(self._region)
        return draw_forward(self._network, states, self._order, nothing, rng, self._log_factors)


class LikelihoodWeighting:
    """Draws the hidden nodes forward, and weighs each draw by the likelihood of the evidence."""

    def __init__(self, problem: Subproblem) -> None:
        self._problem = problem
        self._proposal = Proposal(problem, problem.is_sampled)

    def estimate(self, row: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        """Draw until the weights are worth ``n_draws`` equal ones: their effective sample size."""
        tally = _Tally(self._problem)
        states = _copies(row, n_draws)
        for _ in range(0, MAX_GROWTH * n_draws, len(states)):
            log_weights = self._proposal.draw(states, rng)
            tally.add(states, log_weights)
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

    def estimate(self, row: np.ndarray, n_draws: int, rng: np.random.Generator) -> Estimate:
        problem, tally = self._problem, _Tally(self._problem)
        log_factors = self._log_chances_of_keeping(row)
        states = _copies(row, n_draws)
        n_kept = 0
        for _ in range(0, MAX_TRIES_PER_DRAW * n_draws, len(states)):
            log_weights = draw_forward(
                problem.network, states, self._order, problem.is_sampled, rng, log_factors, True
            )
            kept = states[log_weights > -np.inf][: n_draws - n_kept]
            tally.add(kept, np.zeros(len(kept)))
            n_kept += len(kept)
            if n_kept == n_draws:
                break
        return tally.estimate(n_draws)

    def _log_chances_of_keeping(self, row: np.ndarray) -> np.ndarray:
        network = self._problem.network
        log_tables, families = network.log_tables()[0], network.families()
        log_chances = np.zeros_like(log_tables)
        for node in self._order[row[self._order] != HIDDEN]:
            cells = slice(network.offsets[node], network.offsets[node + 1])
            axes = families[node, families[node] >= 0][::-1]  # NumPy's last axis varies fastest
            fitting = tuple(slice(None) if state == HIDDEN else state for state in row[axes])
            ceiling = log_tables[cells].reshape(network.n_states[axes])[fitting].max()
            log_chances[cells] = log_tables[cells] - ceiling if ceiling > -np.inf else -np.inf
        return log_chances


class _Tally:
    """Sums weighted draws, in units of the heaviest so far, or much evidence would underflow."""

    def __init__(self, problem: Subproblem) -> None:
        self._targets = np.flatnonzero(problem.is_sampled & problem.targets.mask)
        self._columns = problem.targets.columns[self._targets]
        self._sums = np.zeros(problem.targets.n_columns)
        self._total = self._total_of_squares = 0.0
        self._log_unit = -np.inf

    @property
    def effective_size(self) -> float:
        return self._total**2 / self._total_of_squares if self._total else 0.0

    def add(self, states: np.ndarray, log_weights: np.ndarray) -> None:
        log_unit = log_weights.max(initial=self._log_unit)
        if log_unit == -np.inf:
            return
        shrink = np.exp(self._log_unit - log_unit)
        weights = np.exp(log_weights - log_unit)
        self._log_unit = log_unit
        self._sums *= shrink
        _add_weights(states, weights, self._targets, self._columns, self._sums)
        self._total = self._total * shrink + weights.sum()
        self._total_of_squares = self._total_of_squares * shrink**2 + np.square(weights).sum()

    def estimate(self, trusted_size: float) -> Estimate:
        marginals = np.minimum(self._sums / (self._total or 1), 1)  # rounding may pass 1
        return Estimate(marginals, self._total > 0, self.effective_size >= trusted_size)


def _copies(row: np.ndarray, n_draws: int) -> np.ndarray:
    """Return copies of a row to draw into: one for each draw, or as many as make a round."""
    return np.tile(row, (min(n_draws, _CELLS_PER_ROUND // len(row) + 1), 1))


@kernel
def _add_weights(
    states: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(states)):
        if weights[row] > 0:  # other rows may be unfinished
            for i in range(len(targets)):
                sums[columns[i] + states[row, targets[i]]] += weights[row]
