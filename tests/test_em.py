"""EM on arrays, with a plain count of the completed rows standing in for the searches."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skbn import BayesianNetwork
from skbn._network.arrays import HIDDEN
from skbn._network.inference import queries
from skbn._network.learning import em
from tests import oracles


def normalised(network, counts):
    result = network._replace(tables=counts[None].copy())
    for node in range(len(network.n_states)):
        table = result.table(node)
        table /= table.sum(axis=1, keepdims=True)
    return result


def count(network, states, weights):
    counts = network._replace(tables=np.zeros_like(network.tables))
    for node in range(len(network.n_states)):
        cells = oracles.configurations(network, node, states), states[:, node]
        np.add.at(counts.table(node), cells, weights)
    return counts.tables[0]


def fitter(network):
    def fit(completed):
        weights = 1 if completed.weights is None else completed.weights
        counts = count(network, completed.states, weights / completed.n_copies)
        return normalised(network, counts + 0.01)

    return fit


def with_gaps(seed, n_rows, share):
    rng = np.random.default_rng(seed)
    network = oracles.random_network([2, 3, 2, 4, 2, 3], rng, concentration=0.7)
    states = oracles.draw(network, n_rows, rng)
    states[rng.random(states.shape) < share] = HIDDEN
    return network, states, rng


@pytest.mark.parametrize("seed", range(4))
def test_a_round_of_exact_em_matches_enumeration(seed, monkeypatch):
    monkeypatch.setattr(em, "_MAX_TABLE_ROUNDS", 1)
    network, states, rng = with_gaps(seed, 60, 0.4)
    leaves = np.setdiff1d(np.arange(6), network.parents)
    states[:, leaves] = np.maximum(states[:, leaves], 0)  # hidden leaves are skipped, not counted
    states, weights = np.vstack([states, states[:9]]), rng.exponential(size=69)
    expected = 0
    for row, weight in zip(states, weights, strict=True):
        fillings, chances = oracles.enumerate_joint(network, row)
        expected += count(network, fillings, weight * chances / chances.sum())
    refined = em.refine_tables(network, states, weights, estimate=lambda counts: counts)
    assert_allclose(refined.tables[0], expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("max_entries", [1 << 12, 4])  # 4: most parts are drawn in halves
@pytest.mark.parametrize("seed", range(3))
def test_em_explains_the_rows_as_well_as_the_true_network(seed, max_entries, monkeypatch):
    monkeypatch.setattr(em, "_MAX_ENTRIES", max_entries)
    truth, states, _ = with_gaps(seed, 1500, 0.35)
    completed = em.complete_rows(states, truth.n_states, None, fitter(truth), seed)
    assert completed.states.min() == 0
    assert len(completed.states) == completed.n_copies * len(states)
    drawn = fitter(truth)(completed)
    refined = em.refine_tables(drawn, states, None, lambda c: normalised(truth, c + 0.01).tables[0])
    true_fit, drawn_fit, refined_fit = (
        queries.log_probability(network, states).sum() for network in (truth, drawn, refined)
    )
    assert refined_fit >= drawn_fit > true_fit


def test_a_seed_fixes_the_draws_and_the_input_is_kept():
    network, states, _ = with_gaps(0, 100, 0.3)
    before = states.copy()
    first, again, other = (
        em.complete_rows(states, network.n_states, None, fitter(network), seed).states
        for seed in (0, 0, 1)
    )
    assert_array_equal(first, again)
    assert (first != other).any()
    assert_array_equal(states, before)


def test_a_heavy_row_is_completed_in_many_ways():
    network = oracles.make_network([()], [[0.5, 0.5]])
    states, weights = np.array([[0], [1], [HIDDEN], [HIDDEN]], np.int16), np.array([1, 1, 2, 0])
    completed = em.complete_rows(states, network.n_states, weights * 1e5, fitter(network), 0)
    assert_allclose(np.bincount(completed.states[:, 0], completed.weights), 2e5, rtol=0.03)


def test_a_column_that_is_nearly_all_gaps_still_gets_its_edges():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.5
    sign = y ^ (rng.random(4000) < 0.15)
    noise = rng.random(4000) < 0.5
    rows = np.column_stack([sign, noise, np.where(np.arange(4000) < 80, y, np.nan)])
    network = BayesianNetwork(random_state=0).fit(rows)
    assert network.query("2", {"0": 1})[1] == pytest.approx(0.85, abs=0.12)
