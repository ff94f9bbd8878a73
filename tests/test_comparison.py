"""The permutation test of two networks."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.special import xlogy
from scipy.stats.contingency import association
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline

from skbn import BayesianNetwork, BayesianNetworkClassifier, ConditionalBayesianNetworkClassifier
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn.inspection import compare_networks
from skbn.inspection._odds_ratios import compare_odds_ratios
from tests.oracles import random_data


def weather(seed, wind_brings_rain=True, share_of_wind=0.5, n_rows=400):
    rng = np.random.default_rng(seed)
    wind = rng.random(n_rows) < share_of_wind
    season = rng.integers(3, size=n_rows)
    return pd.DataFrame(
        {
            "wind": wind.astype(int),
            "season": np.array(["spring", "summer", "winter"])[season],
            "warmth": season + rng.normal(0, 0.3, n_rows),
            "rain": (rng.random(n_rows) < 0.2 + 0.6 * wind * wind_brings_rain).astype(int),
        }
    )


def compare(estimator, first, second, **options):
    options = {"n_permutations": 19, "random_state": 0} | options
    return compare_networks(estimator, first, second, **options)


def different_pairs(result):
    return result.differences[["node_a", "node_b"]].to_numpy().tolist()


@pytest.mark.parametrize(("n_a", "n_b"), [(2, 2), (3, 2), (3, 4)])
def test_the_statistic_is_the_deviance_of_a_log_linear_model(n_a, n_b):
    rng = np.random.default_rng(0)
    sample, a, b = rng.integers([2, n_a, n_b], size=(500, 3)).T.copy()
    b[:100] = np.minimum(a * sample, n_b - 1)[:100]
    a[-20:] = -1
    states = np.array([a, b], np.int16)
    n_states, pairs = np.array([n_a, n_b]), np.array([[0, 1]])
    statistic, freedom = compare_odds_ratios(states, n_states, pairs, sample)

    counts = pd.DataFrame({"s": sample, "a": a, "b": b})[:-20].astype(str).value_counts()
    cells = counts.index.to_frame()
    margins = pd.DataFrame({pair: cells[pair[0]] + cells[pair[1]] for pair in ("sa", "sb", "ab")})
    design = pd.get_dummies(margins)
    expected = PoissonRegressor(alpha=0, tol=1e-9, max_iter=999).fit(design, counts).predict(design)
    assert_allclose(statistic, 2 * xlogy(counts, counts / expected).sum(), atol=1e-3)
    assert freedom == (n_a - 1) * (n_b - 1)


def test_a_planted_change_is_found_and_described():
    first, second = weather(0), weather(1, wind_brings_rain=False)
    second.loc[:5, "season"] = None
    result = pickle.loads(pickle.dumps(compare(BayesianNetwork(), first, second)))
    assert result.p_value == 0.05
    assert different_pairs(result) == [["rain", "wind"]]
    changed, same = result.pairs.itertuples()
    assert (changed.edge_1, changed.edge_2, result.n_different_edges) == (True, False, 1)
    correlations = [days["wind"].corr(days["rain"]) for days in (first, second)]
    assert_allclose([changed.correlation_1, changed.correlation_2], correlations)
    assert_allclose([changed.cramers_v_1, changed.cramers_v_2], np.abs(correlations))
    assert np.isnan(same.correlation_1)
    states = BayesianNetwork().fit(pd.concat([first, second])).discretize(first)
    assert_allclose(same.cramers_v_1, association(pd.crosstab(states["season"], states["warmth"])))


def test_a_node_that_is_only_more_common_is_no_difference():
    first, second = weather(0, n_rows=2000), weather(1, share_of_wind=0.1, n_rows=2000)
    result = compare(BayesianNetwork(), first[["wind", "rain"]], second[["wind", "rain"]])
    assert result.p_value > 0.05
    assert len(result.pairs) == 1


def test_p_values_are_spread_evenly_on_random_halves():
    p_values = []
    for seed in range(60):
        rows = np.hstack(random_data(seed, n_samples=200))
        options = {"n_permutations": 9, "random_state": seed}
        result = compare(BayesianNetwork(), rows[:80], rows[80:], **options)
        p_values.append([result.p_value, result.pairs["p_value"].min()])
    assert (np.mean(np.array(p_values) <= 0.2, axis=0) < 0.33).all()
    assert (np.abs(np.nanmean(p_values, axis=0) - 0.57) < 0.12).all()


@pytest.mark.parametrize(
    "convert", [lambda X: X[X.columns[::-1]], pl.from_pandas, lambda X: X.set_axis(X.index[::-1])]
)
def test_frames_are_matched_by_name(convert):
    first, second = weather(0), weather(1, wind_brings_rain=False)
    X1, X2 = first.drop(columns="rain"), second.drop(columns="rain")
    y1, y2 = (days["rain"].map({0: "dry", 1: "wet"}) for days in (first, second))
    expected = compare(BayesianNetworkClassifier("bic"), (X1, y1), (X2, y2))
    result = compare(BayesianNetworkClassifier("bic"), (X1, y1), (convert(X2), y2))
    assert_frame_equal(result.pairs, expected.pairs)
    assert different_pairs(result)[0] == ["x_wind", "y_rain"]


def test_sparse_matrices_texts_and_the_conditional_network():
    samples = [weather(0), weather(1, wind_brings_rain=False)]
    matrices = [(sparse.csr_array(days[["wind"]]), days["rain"].to_numpy()) for days in samples]
    assert different_pairs(compare(Classifier(), *matrices)) == [["x_0", "y_0"]]

    texts = [(["windy" * wind for wind in days["wind"]], days[["rain"]]) for days in samples]
    pipe = make_pipeline(CountVectorizer(), Classifier())
    assert different_pairs(compare(pipe, *texts)) == [["x_windy", "y_rain"]]

    labels = [(days[["warmth"]], days[["wind", "rain"]]) for days in samples]
    conditional = ConditionalBayesianNetworkClassifier(LogisticRegression(), cv=2)
    result = compare(conditional, *labels, n_permutations=4, alpha=0.2)
    assert different_pairs(result) == [["y_rain", "y_wind"]]


def test_networks_without_edges_do_not_differ():
    result = compare(BayesianNetwork(max_parents=0), weather(0), weather(1), n_permutations=3)
    assert result.p_value == 1
    assert result.differences.empty


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (weather(0), weather(1).drop(columns="rain"), r"only one X has \['rain'\]"),
        (np.eye(3), np.eye(4), "same columns"),
        (weather(0), weather(1)[:0], "second has no rows"),
        ((np.eye(3), [0, 1, 0]), np.eye(3), "Only one of the samples has a y"),
        ((np.eye(3), [0, 1]), (np.eye(3), [0, 1, 0, 1]), "inconsistent numbers"),
    ],
)
def test_samples_that_do_not_match_are_refused(first, second, message):
    with pytest.raises(ValueError, match=message):
        compare(BayesianNetwork(), first, second)


@pytest.mark.parametrize("categorical_sample", [0, 1])
def test_numbers_that_either_sample_calls_categories_are_not_binned(categorical_sample):
    shop = np.arange(400) % 6
    samples = [pd.DataFrame({"shop": shop, "sold": shop % 2})] * 2
    samples[categorical_sample] = samples[0].astype({"shop": "category"})
    result = compare(BayesianNetwork(max_bins=2), *samples, n_permutations=1)
    assert_allclose(result.pairs[["cramers_v_1", "cramers_v_2"]], [[1, 1]])
