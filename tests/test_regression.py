"""The regressions that give the conditional network's tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from skbn._network.learning.logistic import Rows, fit_logistic
from skbn._network.learning.regression import RegressionScorer, row_tables
from tests.test_conditional import sample


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 200))
def test_bounded_newton_steps_do_as_well_as_scipy(seed, n_columns, n_rows):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(n_columns, n_rows)) + 3 * rng.normal(size=n_rows)  # correlated
    offset, weights = rng.normal(0, 4, n_rows), rng.exponential(size=n_rows)
    y = rng.random(n_rows) < expit(rng.normal(size=n_columns) @ design)
    ridge, lowest = rng.uniform(0.1, 2, n_columns), rng.choice([-np.inf, -0.3, 0], n_columns)

    def loss(coefficients):
        margins = np.where(y, 1, -1) * (offset + coefficients @ design)
        return ridge @ coefficients**2 / 2 - weights @ log_expit(margins)

    found = fit_logistic(Rows(design, offset, y.astype(float), weights), ridge, lowest)
    best = minimize(loss, np.zeros(n_columns), bounds=[(low, None) for low in lowest])
    assert (found >= lowest).all()
    assert loss(found) <= best.fun + 1e-6


@pytest.fixture
def weak_parents():
    """Base logits, and labels of which the first depends a little on the next two."""
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(2000, 4))
    Y = (rng.random((2000, 4)) < expit(logits)).astype(int)
    Y[:, 0] = rng.random(2000) < expit(0.3 + 0.7 * logits[:, 0] + 0.5 * Y[:, 1] - 0.3 * Y[:, 2])
    return logits, Y


def plain_regression(logits, Y, parents):
    """Return scikit-learn's probabilities of the first label, without any penalty."""
    columns = np.column_stack([logits[:, 0], Y[:, parents], expit(logits[:, parents])])
    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
    return model.fit(columns, Y[:, 0]).predict_proba(columns)[:, 1]


def test_with_rows_enough_to_outweigh_the_ridge_the_tables_are_scikit_learns(weak_parents):
    logits, Y = weak_parents
    scorer = RegressionScorer(logits, Y, np.full(2000, 1e6), "bic")
    table = row_tables(logits, [(1, 2)], [scorer.fit_coefficients(0, (1, 2))])
    probabilities = table[np.arange(2000), Y[:, 1] + 2 * Y[:, 2]]
    assert_allclose(probabilities, plain_regression(logits, Y, [1, 2]), atol=1e-5)


def test_what_parents_add_to_the_score_is_near_what_they_add_to_the_likelihood(weak_parents):
    logits, Y = weak_parents
    scorer = RegressionScorer(logits, Y, np.full(2000, 1e6), "aic")
    gain = scorer(0, (1, 2), False)[0] - scorer(0, (), False)[0]
    before, after = (log_loss(Y[:, 0], plain_regression(logits, Y, own)) for own in ([], [1, 2]))
    assert_allclose(gain / 2000e6, before - after, rtol=0.02)


@pytest.mark.parametrize("parents", [(), (1,), (1, 3)])
def test_gains_are_differences_of_scores(weak_parents, parents):
    scorer = RegressionScorer(*weak_parents, np.ones(2000), "bic")
    score, gains = scorer(0, parents, True)
    for node in (1, 2, 3):
        assert_allclose(score + gains[node], scorer(0, tuple(set(parents) ^ {node}), False)[0])


def test_the_logits_coefficient_stops_at_its_bound():
    X, Y = sample(2000)
    backwards = -2 * X[:, :1]
    scorer = RegressionScorer(backwards, Y[:, :1], np.ones(2000), "bic")
    table = row_tables(backwards, [()], [scorer.fit_coefficients(0, ())])[:, 0]
    assert (table.argsort() == backwards[:, 0].argsort()).all()
    assert_allclose(table.mean(), Y[:, 0].mean(), atol=1e-3)


def test_em_finds_the_strength_of_an_edge_through_gaps():
    X, Y = sample(20_000)
    gappy = Y[:, :2].astype(float)
    gappy[np.random.default_rng(1).random(20_000) < 0.7, 0] = np.nan
    scorer = RegressionScorer(X[:, :2] * [2, 1], gappy, np.ones(20_000), "bic")
    assert_allclose(scorer.fit_coefficients(1, (0,)), [-2, 0, 4, 0], atol=0.2)
