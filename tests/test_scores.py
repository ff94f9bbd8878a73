import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pgmpy import structure_score

from skbn._network.arrays import to_arrays
from skbn._network.learning.counts import CountScorer, count_families, pack
from tests.oracles import family_score, random_data

METRICS = ["bic", "aic", "bdeu", "k2"]


@given(st.integers(0, 10_000), st.integers(1, 200), st.sampled_from(METRICS), st.booleans())
def test_score_and_gains_match_the_formulas(seed, n_samples, metric, weighted):
    rng = np.random.default_rng(seed)
    data = rng.random((n_samples, 6)) < rng.choice([0, 0.05, 0.5, 0.9, 1], 6)
    weights = rng.exponential(size=n_samples) + 1 if weighted else None
    child, *parents = rng.permutation(6)[: rng.integers(1, 6)].tolist()

    score, gains = CountScorer(pack([data], data.shape, weights), metric)(
        child, tuple(parents), True
    )

    assert_allclose(score, family_score(data, child, parents, metric, weights), rtol=0, atol=1e-9)
    assert gains[child] == -np.inf
    for node in set(range(6)) - {child}:
        expected = family_score(data, child, list(set(parents) ^ {node}), metric, weights)
        assert_allclose(score + gains[node], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("parents", [(), (1,), (2, 4, 5)])
def test_score_matches_pgmpy(metric, parents):
    data = np.hstack(random_data(0))
    frame = pd.DataFrame(data, columns=list("abcdefg")).astype("category")
    oracle = {
        "bic": structure_score.BIC(frame),
        "aic": structure_score.AIC(frame),
        "bdeu": structure_score.BDeu(frame, equivalent_sample_size=5),
        "k2": structure_score.K2(frame),
    }[metric]
    score, _ = CountScorer(pack([data], data.shape), metric)(0, parents, False)
    assert_allclose(
        score, oracle.local_score("a", tuple(frame.columns[list(parents)])), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("metric", METRICS)
def test_counts_past_the_table_of_log_terms(metric):
    data = np.hstack(random_data(1, 1, 1, n_samples=80_000)) & (np.arange(80_000) % 9 == 0)[:, None]
    score, _ = CountScorer(pack([data], data.shape), metric)(0, (1,), False)
    assert_allclose(score, family_score(data, 0, (1,), metric), rtol=1e-12)


def test_a_full_family_scores_no_additions():
    data = np.hstack(random_data(2))
    _, gains = CountScorer(pack([data], data.shape), "bic")(0, (3,), False)
    assert_array_equal(np.isfinite(gains), np.arange(7) == 3)


def test_packing_in_blocks_changes_nothing():
    data, weights = np.hstack(random_data(3)), np.arange(300.0)
    whole, parts = (
        pack([data], data.shape, weights),
        pack(np.split(data, [64, 192]), data.shape, weights),
    )
    assert_array_equal(parts.bits, whole.bits)
    assert_array_equal(parts.pairs[:-1, :-1], data.T @ (data * weights[:, None]))


def test_real_weights_leave_empty_cells_empty():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 500)) < 0.5
    data = np.column_stack([a, a | b, a & b])
    parents, offsets = to_arrays([(1, 2), (), ()], np.full(3, 2))
    counts = count_families(pack([data], data.shape, rng.random(500)), parents, offsets // 2)
    assert_array_equal(
        counts[:4] == 0, [[False, True], [False, False], [True, True], [True, False]]
    )
