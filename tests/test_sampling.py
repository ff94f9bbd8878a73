"""The samplers, against exact inference."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skbn._network.arrays import HIDDEN, STATE
from skbn._network.inference import exact, gibbs, queries
from tests.oracles import draw, enumerate_marginals, make_network, random_network, random_problem

SAMPLERS = ["gibbs", "likelihood_weighting", "rejection"]


def noisy_copy(noise):
    return [[1 - noise, noise], [noise, 1 - noise]]


def rare_topic(n_labels, noise, rng):
    """A rare root, labels that each follow most of three earlier ones, and four signs of them.

    Three signs are on, which makes it about as likely that all labels are 1 as that all are 0.
    """
    graph, tables = [(), (0,), (1,)], [[0.98, 0.02], noisy_copy(noise), noisy_copy(noise)]
    majority = [noisy_copy(noise)[configuration.bit_count() > 1] for configuration in range(8)]
    for label in range(3, n_labels):
        graph.append(tuple(sorted(rng.choice(label, 3, replace=False).tolist())))
        tables.append(majority)
    graph += [(label,) for label in rng.choice(n_labels, 4, replace=False).tolist()]
    tables += [noisy_copy(0.1)] * 4
    return make_network(graph, tables), np.array([[HIDDEN] * n_labels + [1, 1, 1, 0]], STATE)


def lopsided(rng):
    """Mixed numbers of states, and tables that all but fix most nodes."""
    network = random_network(rng.integers(2, 4, 60), rng, concentration=0.05)
    evidence = draw(network, 2, rng)
    evidence[:, rng.random(60) < 0.8] = HIDDEN
    return network, evidence


HARD_NETWORKS = {
    "equal labels": lambda rng: rare_topic(24, 0.0, rng),
    "near-equal labels": lambda rng: rare_topic(30, 0.001, rng),
    "similar labels": lambda rng: rare_topic(30, 0.05, rng),
    "lopsided": lopsided,
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", HARD_NETWORKS)
def test_auto_stays_near_the_exact_answer_past_the_limit(name, seed, monkeypatch):
    network, evidence = HARD_NETWORKS[name](np.random.default_rng(seed))
    nodes = np.arange(evidence.shape[1])
    expected = queries.marginals(network, evidence, nodes, queries.EXACT).values
    monkeypatch.setattr(exact, "MAX_ENTRIES", 128)
    assert queries.choose_method(network, evidence[0] == HIDDEN, "auto") == "gibbs"
    answer = queries.marginals(network, evidence, nodes, seed=seed)
    assert_allclose(answer.values, expected, atol=0.05)
    assert not answer.unsettled.any()


def test_auto_samples_only_the_part_that_is_too_dense(monkeypatch):
    dense, row = rare_topic(12, 0.05, np.random.default_rng(0))
    graph = [tuple(family[family >= 0].tolist()) for family in dense.parents] + [(), (16,)]
    tables = [dense.table(node) for node in range(16)] + [[0.7, 0.3], noisy_copy(0.1)]
    network, evidence = make_network(graph, tables), np.append(row, [[HIDDEN] * 2], 1).astype(STATE)
    targets = np.array([17, 11, 16])
    expected = queries.marginals(network, evidence, targets).values[0]
    monkeypatch.setattr(exact, "MAX_ENTRIES", 16)
    errors = np.abs(queries.marginals(network, evidence, targets).values[0] - expected)
    assert_array_equal(errors[[0, 1, 4, 5]], 0)
    assert 1e-9 < errors[2] < 0.05


def test_samples_given_evidence_follow_the_posterior_past_the_limit(monkeypatch):
    network, evidence = rare_topic(16, 0.01, np.random.default_rng(0))
    expected = queries.marginals(network, evidence, np.arange(20)).values[0, 1::2]
    monkeypatch.setattr(exact, "MAX_ENTRIES", 32)
    answer = queries.sample(network, evidence[0], 3000, seed=0)
    assert_allclose(answer.values.mean(axis=0), expected, atol=0.05)
    assert not answer.unsettled.any()


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("seed", range(4))
def test_samplers_are_within_their_sampling_error(method, seed):
    network, evidence, targets = random_problem(seed, own_tables=seed == 3, n_rows=3)
    runs = np.array(
        [
            queries.marginals(network, evidence, targets, method, 400, run).values
            for run in range(25)
        ]
    )
    error = runs.std(axis=0, ddof=1) / 5
    bias = runs.mean(axis=0) - enumerate_marginals(network, evidence, targets)
    assert (np.abs(bias) <= 4.5 * error + 1e-12).all()
    assert error.max() < 0.008


def surprise(n_labels, prior):
    """Independent rare labels, each with a sign that is on and all but proves it."""
    graph = [()] * n_labels + [(label,) for label in range(n_labels)]
    tables = [[1 - prior, prior]] * n_labels + [noisy_copy(prior / 100)] * n_labels
    return make_network(graph, tables), np.array([[HIDDEN] * n_labels + [1] * n_labels], STATE)


def test_likelihood_weighting_finds_a_state_that_the_prior_never_draws():
    answer = queries.marginals(*surprise(1, 1e-6), np.array([0]), "likelihood_weighting")
    assert_allclose(answer.values[0, 1], 100 / 101, atol=0.01)
    assert not answer.unsettled.any()


def test_likelihood_weighting_knows_when_its_weights_collapse():
    answer = queries.marginals(*surprise(8, 1e-3), np.arange(8), "likelihood_weighting")
    assert answer.unsettled.all()


def test_gibbs_knows_when_its_chains_disagree(monkeypatch):
    network, evidence = rare_topic(24, 1e-9, np.random.default_rng(0))
    monkeypatch.setattr(exact, "MAX_ENTRIES", 16)
    monkeypatch.setattr(gibbs, "_jump", lambda *arguments: None)  # now nothing crosses over
    assert queries.marginals(network, evidence, np.arange(24), "gibbs", 500).unsettled.all()


def test_gibbs_finds_the_one_possible_state_that_no_forward_draw_would():
    graph = [()] * 30 + [(node,) for node in range(30)]
    network = make_network(graph, [[0.9, 0.1]] * 30 + [np.eye(2)] * 30)
    evidence = np.array([[HIDDEN] * 30 + [1] * 30], STATE)
    answer = queries.marginals(network, evidence, np.arange(30), "gibbs")
    assert_allclose(answer.values[0, 1::2], 1)
    assert not answer.impossible.any()
