import math

import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pgmpy import structure_score

from skbn._network.learning import packing
from skbn._network.learning.packing import pack, unpack
from skbn._network.learning.pruning import count_network
from skbn._network.learning.scores import CountScorer
from tests import oracles

METRICS = ["bic", "aic", "bdeu", "k2"]
N_STATES = np.array([3, 2, 4, 1, 5, 2, 3])


def mixed_data(seed, n_samples=600):
    rng = np.random.default_rng(seed)
    return oracles.draw(oracles.random_network(N_STATES, rng), n_samples, rng)


@given(
    st.integers(0, 10_000),
    st.integers(1, 200),
    st.sampled_from(METRICS),
    st.booleans(),
    st.sampled_from(["binary", "mixed", "mixed, as bits alone"]),
)
def test_score_and_gains_match_the_formulas(seed, n_samples, metric, weighted, kind):
    rng = np.random.default_rng(seed)
    n_states = np.full(6, 2) if kind == "binary" else rng.integers(1, 5, 6)
    chances = rng.choice([0, 0.05, 0.5, 0.9, 1], 6)
    data = rng.binomial(n_states - 1, chances, (n_samples, 6))
    weights = rng.exponential(size=n_samples) + 1 if weighted else None
    child, *parents = rng.permutation(6)[: rng.integers(1, 5)].tolist()
    packed = pack([data], n_samples, n_states, weights)
    if kind == "mixed, as bits alone":
        packed = packed._replace(states=None, indicators=None)

    score, gains = CountScorer(packed, metric)(child, tuple(parents), True)

    expected = oracles.family_score(data, child, parents, metric, weights, n_states=n_states)
    assert_allclose(score, expected, rtol=0, atol=1e-9)
    assert gains[child] == -np.inf
    for node in set(range(6)) - {child}:
        expected = oracles.family_score(
            data, child, set(parents) ^ {node}, metric, weights, n_states=n_states
        )
        assert_allclose(score + gains[node], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("parents", [(), (1,), (2, 5)])
def test_score_matches_pgmpy(metric, parents):
    data = mixed_data(0)
    frame = pd.DataFrame(data, columns=list("abcdefg")).astype("category")
    oracle = {
        "bic": structure_score.BIC(frame),
        "aic": structure_score.AIC(frame),
        "bdeu": structure_score.BDeu(frame, equivalent_sample_size=5),
        "k2": structure_score.K2(frame),
    }[metric]
    score, _ = CountScorer(pack([data], len(data), N_STATES), metric)(0, parents, False)
    expected = oracle.local_score("a", tuple(frame.columns[list(parents)]))
    assert_allclose(score, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("metric", ["bic", "k2"])
def test_score_matches_pyagrum(metric):
    data = mixed_data(0)
    learner = gum.BNLearner(pd.DataFrame(data, columns=list("abcdefg")).drop(columns="d"))
    getattr(learner, f"useScore{metric.upper()}")().useNoPrior()
    score, _ = CountScorer(pack([data], len(data), N_STATES), metric)(0, (2, 5), False)
    in_bits = learner.score("a", ["c", "f"])
    # pyAgrum approximates lgamma.
    assert_allclose(score, in_bits * math.log(2), rtol=1e-12 if metric == "bic" else 1e-8)


@pytest.mark.parametrize("metric", METRICS)
def test_counts_past_the_remembered_terms_and_the_small_counters(metric):
    data = mixed_data(1, 80_000) * (np.arange(80_000) % 9 == 0)[:, None]
    score, gains = CountScorer(pack([data], len(data), N_STATES), metric)(0, (2, 4), True)
    assert_allclose(
        score, oracles.family_score(data, 0, (2, 4), metric, n_states=N_STATES), rtol=1e-12
    )
    assert_allclose(
        score + gains[1], oracles.family_score(data, 0, (1, 2, 4), metric, n_states=N_STATES)
    )


@pytest.mark.parametrize("metric", METRICS)
def test_copies_of_the_rows_count_as_the_rows_once(metric):
    data = mixed_data(2)
    once = pack([data], len(data), N_STATES)
    thrice = pack([data.repeat(3, axis=0)], 3 * len(data), N_STATES, n_copies=3)
    assert_array_equal(unpack(thrice), data)
    for ours, expected in zip(
        *(CountScorer(d, metric)(0, (2,), True) for d in (thrice, once)), strict=True
    ):
        assert_allclose(ours, expected, atol=1e-9)


def test_a_full_family_scores_no_additions():
    data = mixed_data(2)
    _, gains = CountScorer(pack([data], len(data), N_STATES), "bic")(0, (2,), False)
    assert_array_equal(np.isfinite(gains), np.arange(7) == 2)


def test_a_parent_that_would_make_too_large_a_table_is_not_offered():
    n_states = np.array([100, 100, 100, 6])
    data = np.random.default_rng(0).integers(n_states, size=(50, 4))
    _, gains = CountScorer(pack([data], 50, n_states), "k2")(0, (1,), True)
    assert np.isfinite(gains).tolist() == [False, True, False, True]


@pytest.mark.parametrize("limit", [0, 1 << 28])
def test_packing_in_blocks_changes_nothing(limit, monkeypatch):
    monkeypatch.setattr(packing, "_MAX_INDICATOR_BYTES", limit)
    data, weights = mixed_data(3), np.arange(600.0)
    packed = pack(np.split(data, [50, 199]), 600, N_STATES, weights)
    indicators = np.column_stack(
        [data[:, node] == state for node, n in enumerate(N_STATES) for state in range(1, n)]
    )
    assert_array_equal(packed.pairs[:-1, :-1], indicators.T @ (indicators * weights[:, None]))
    assert_array_equal(unpack(pack(np.split(data, [50, 199]), 600, N_STATES)), data)


def test_real_weights_leave_empty_cells_empty():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 500)) < 0.5
    data = pack([np.column_stack([a, a | b, a & b])], 500, np.full(3, 2), rng.random(500))
    counts = count_network(data, [(1, 2), (), ()]).table(0)
    assert_array_equal(counts == 0, [[False, True], [False, False], [True, True], [True, False]])
