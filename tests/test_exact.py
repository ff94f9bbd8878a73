"""Exact inference on arrays, against enumeration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skbn._network import blocks
from skbn._network.arrays import HIDDEN, STATE
from skbn._network.inference import elimination, exact, marginals, queries
from tests.oracles import (
    enumerate_joint,
    enumerate_marginals,
    enumerate_posterior,
    make_network,
    random_problem,
)

seeds = st.integers(0, 10_000)


@pytest.fixture(params=["plain", "in logarithms", "in small pieces"])
def path(request, monkeypatch):
    """Send small problems down the paths that large ones take."""
    limits = elimination._LIMITS  # an argument of the kernel; numba would freeze a constant
    if request.param == "in logarithms":
        monkeypatch.setattr(elimination, "_LIMITS", limits._replace(smallest_safe=0.1))
    if request.param == "in small pieces":
        monkeypatch.setattr(elimination, "_LIMITS", limits._replace(steps_per_call=50))
        monkeypatch.setattr(elimination, "_MAX_BLOCK_ROWS", 3)
        monkeypatch.setattr(exact, "_CELLS_PER_CHUNK", 100)
        monkeypatch.setattr(marginals, "_SMALL_PART", 5)
        monkeypatch.setattr(blocks, "_BLOCK_CELLS", 100)


@given(seeds, st.booleans())
def test_marginals_match_enumeration(seed, own_tables):
    network, evidence, targets = random_problem(seed, own_tables)
    answer = queries.marginals(network, evidence, targets)
    expected = enumerate_marginals(network, evidence, targets)
    assert_allclose(answer.values, expected, rtol=0, atol=1e-12)
    assert not answer.impossible.any()
    assert not answer.unsettled.any()


@pytest.mark.parametrize("seed", range(8))
def test_every_query_matches_enumeration(seed, path):
    network, evidence, targets = random_problem(seed, own_tables=seed % 2, n_rows=30)
    before = evidence.copy()
    values = queries.marginals(network, evidence, targets).values
    likeliest = queries.most_probable(network, evidence, targets).values
    log_evidence = queries.log_probability(network, evidence)
    log_targets = queries.conditional_log_probability(network, evidence, targets).values
    assert_array_equal(evidence, before)

    assert_allclose(values, enumerate_marginals(network, evidence, targets), rtol=0, atol=1e-12)
    for i, row in enumerate(evidence):
        own, given = network.take([i]), row.copy()
        given[targets] = HIDDEN
        posterior = enumerate_posterior(own, row, targets)
        total, total_given = (enumerate_joint(own, cells)[1].sum() for cells in (row, given))
        assert_allclose(queries.joint(own, row, targets), posterior, rtol=0, atol=1e-12)
        assert posterior[tuple(likeliest[i])] == posterior.max()
        assert_allclose(log_evidence[i], np.log(total), atol=1e-12)
        assert_allclose(log_targets[i], np.log(total / total_given), atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_samples_follow_the_posterior(seed, path):
    network, evidence, targets = random_problem(seed)
    for row in (evidence[0], np.full(8, HIDDEN, STATE)):
        samples = queries.sample(network, row, 4000, seed).values
        assert (samples == row)[:, row != HIDDEN].all()
        counts = np.zeros(network.n_states[targets])
        np.add.at(counts, tuple(samples[:, targets].T), 1)
        expected = 4000 * enumerate_posterior(network, row, targets)
        assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected) + (expected > 0)).all()


def test_a_rows_answer_is_the_same_to_the_last_digit_in_any_batch(path):
    network, evidence, targets = random_problem(1, n_rows=100)
    alone = [queries.marginals(network, row[None], targets).values[0] for row in evidence]
    assert_array_equal(queries.marginals(network, evidence, targets).values, alone)


def test_equal_rows_are_solved_once_and_no_others_are_merged(monkeypatch):
    network = make_network([(), (0,)], [[0.5, 0.5], [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]])
    evidence = np.array([[HIDDEN, state] for state in (0, 2, HIDDEN, 1, 2, 0)], STATE)
    solved = []

    def spy(network, rows, *arguments):
        solved.extend(rows)
        return exact.solve_parts(network, rows, *arguments)

    monkeypatch.setattr(marginals, "solve_parts", spy)
    values = queries.marginals(network, evidence, np.array([0])).values
    assert_allclose(values[:, 1], [1 / 8, 7 / 8, 0.5, 0.5, 7 / 8, 1 / 8])
    assert len(solved) == 4


def test_an_empty_batch_has_an_empty_answer():
    network, evidence, targets = random_problem(0)
    n_columns = network.n_states[targets].sum()
    assert queries.marginals(network, evidence[:0], targets).values.shape == (0, n_columns)
    assert queries.log_probability(network, evidence[:0]).shape == (0,)
    assert queries.sample(network, evidence[0], 0, 0).values.shape == (0, 8)


@pytest.mark.parametrize("method", ["variable_elimination", "gibbs", "likelihood_weighting"])
def test_a_thousand_observed_children_do_not_underflow(method):
    against, in_favour = [[0.01, 0.99], [0.99, 0.01]], [[0.99, 0.01], [0.01, 0.99]]
    network = make_network([()] + [(0,)] * 1000, [[0.7, 0.3]] + [against] * 500 + [in_favour] * 500)
    evidence = np.array([[HIDDEN] + [1] * 1000], STATE)
    values = queries.marginals(network, evidence, np.array([0]), method).values
    assert_allclose(values, [[0.7, 0.3]], atol=0.05 if method == "likelihood_weighting" else 1e-9)
    assert_allclose(queries.log_probability(network, evidence), 500 * np.log(0.0099))


def test_evidence_that_cannot_happen_is_flagged():
    copy = np.eye(2)
    network = make_network([(), (0,), (0,)], [[0.5, 0.5], copy, copy])
    evidence, first = np.array([[HIDDEN, 0, 1], [HIDDEN, 1, 1]], STATE), np.array([0])
    for method in queries.METHODS:
        answer = queries.marginals(network, evidence, first, method, n_draws=50)
        assert answer.impossible.tolist() == [True, False]
        assert np.isfinite(answer.values).all()
        assert_allclose(answer.values[1], [0, 1], atol=1e-12)
    assert queries.most_probable(network, evidence, first).impossible.tolist() == [True, False]
    assert_allclose(queries.log_probability(network, evidence), [-np.inf, np.log(0.5)])
    assert not queries.joint(network, evidence[0], first).any()
    for row in (evidence[0], np.array([0, 1, HIDDEN], STATE)):
        assert queries.sample(network, row, 3, 0).impossible.all()


def test_the_limit_is_for_each_part_and_for_what_the_question_needs(monkeypatch):
    monkeypatch.setattr(exact, "MAX_ENTRIES", 6)  # two linked nodes fit, and three do not
    coin, noisy = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
    pairs = make_network([(), (0,), (), (2,), (3,)], [coin, noisy, coin, noisy, noisy])
    nothing = np.full((1, 5), HIDDEN, STATE)
    assert_allclose(queries.marginals(pairs, nothing, np.arange(4), queries.EXACT).values, 0.5)
    with pytest.raises(ValueError, match="too dense for exact inference.*6 table entries"):
        queries.marginals(pairs, nothing, np.arange(5), queries.EXACT)


def test_a_joint_of_too_many_states_is_refused():
    network = make_network([()] * 21, [[0.5, 0.5]] * 21)
    with pytest.raises(ValueError, match="21 nodes have 2,097,152 joint states"):
        queries.joint(network, np.full(21, HIDDEN, STATE), np.arange(21))
