import numpy as np
import pytest
from numpy.testing import assert_allclose
from pgmpy.causal_discovery import ExpertKnowledge
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from skbn import ConditionalBayesianNetworkClassifier as Conditional
from skbn._network.learning.regression import RegressionScorer, _ridge, row_tables
from tests.oracles import all_states, edge_set


def truth(X, Y):
    """Label 1 depends on label 0; labels 0 and 2 only share a feature."""
    return expit(np.column_stack([2 * X[:, 0], X[:, 1] + 4 * Y[:, 0] - 2, 2 * X[:, 0] - 1]))


def sample(n_samples, seed=0):
    rng = np.random.default_rng(seed)
    X, uniform = rng.normal(size=(n_samples, 4)), rng.random((n_samples, 3))
    return X, (uniform < truth(X, uniform < truth(X, uniform))).astype(int)


@pytest.fixture(scope="module")
def fitted():
    return Conditional().fit(*sample(3000))


def test_only_the_dependence_that_x_does_not_explain_becomes_an_edge(fitted):
    assert list(map(set, edge_set(fitted))) == [{"y_0", "y_1"}]


def test_the_joint_is_near_the_truth_and_beats_one_vs_rest(fitted):
    X, Y = sample(3000, seed=1)
    independent = OneVsRestClassifier(LogisticRegression()).fit(*sample(3000)).predict_proba(X)
    best, baseline = (
        np.log(np.where(Y, p, 1 - p)).sum(axis=1).mean() for p in (truth(X, Y), independent)
    )
    assert best - 0.02 < fitted.log_probability(X, Y).mean() > baseline + 0.1


@pytest.mark.parametrize("inference", ["auto", "gibbs", "likelihood_weighting", "rejection"])
def test_every_query_agrees_with_the_enumerated_joint(inference):
    model = Conditional(inference=inference, n_draws=5000, random_state=0).fit(*sample(500))
    X, sets = sample(4, seed=2)[0], all_states(3)
    joint = np.exp([model.log_probability(X, np.tile(labels, (4, 1))) for labels in sets]).T
    given = joint * sets[:, 1]
    tolerance = 1e-12 if inference == "auto" else 0.04

    assert_allclose(joint.sum(axis=1), 1)
    assert_allclose(model.predict_proba(X), joint @ sets, atol=tolerance)
    known = np.tile([np.nan, 1, np.nan], (4, 1))
    assert_allclose(
        model.predict_proba(X, known), given @ sets / given.sum(axis=1)[:, None], atol=tolerance
    )
    assert_allclose(model.predict_most_probable(X), sets[joint.argmax(axis=1)])


@pytest.fixture
def scorer():
    X, Y = sample(400)
    Y = np.column_stack([Y, Y[:, 0] ^ Y[:, 2]])
    return RegressionScorer(X + 0.3, Y, "bic"), X + 0.3, Y


@pytest.mark.parametrize("parents", [(), (0,), (0, 3)])
def test_gains_are_differences_of_scores(scorer, parents):
    score, gains = scorer[0](1, parents, True)
    for node in (0, 2, 3):
        assert_allclose(score + gains[node], scorer[0](1, tuple(set(parents) ^ {node}), False)[0])


def test_weights_maximise_the_penalised_likelihood_of_the_tables(scorer):
    scorer, logits, Y = scorer

    def loss(weights):
        tables = row_tables(logits, [(2, 3)], [weights])
        chances = tables[np.arange(400), Y[:, 2] + 2 * Y[:, 3]]
        centred = weights + np.eye(6)[0] * weights[1] * logits[:, 0].mean()
        return _ridge(2) @ centred**2 / 2 - np.log(np.where(Y[:, 0], chances, 1 - chances)).sum()

    assert_allclose(scorer.fit_weights(0, (2, 3)), minimize(loss, np.zeros(6)).x, atol=1e-3)


def test_sparse_and_dense_features_agree():
    X, Y = sample(300)
    expected = Conditional().fit(X, Y).predict_proba(X)
    X, Y = sparse.csr_array(X), sparse.csr_array(Y)
    assert_allclose(Conditional().fit(X, Y).predict_proba(X), expected, atol=1e-6)


def test_tf_idf_in_a_pipeline(toy):
    Y = np.array([[tag in tags for tag in ("python", "android")] for tags in toy["tags"]])
    model = make_pipeline(TfidfVectorizer(), Conditional()).fit(toy["body"], Y)
    assert model.predict_proba(["My Python script", "My Android phone"]).argmax(
        axis=0
    ).tolist() == [0, 1]


def test_constant_and_very_rare_labels():
    X, Y = sample(200)
    Y = np.column_stack([Y, np.zeros(200), np.ones(200), np.arange(200) == 5])
    model = Conditional().fit(X, Y)
    assert_allclose(model.predict_proba(X)[:, 3:].mean(axis=0), [0, 1, 0], atol=0.02)
    assert set().union(*edge_set(model)) == {"y_0", "y_1"}


def test_any_base_model_splitter_and_search():
    X, Y = sample(600)
    X[::7, 3] = np.nan
    knowledge = ExpertKnowledge(required_edges=[("y_2", "y_0")], forbidden_edges=[("y_0", "y_1")])
    base, cv = (
        HistGradientBoostingClassifier(max_iter=20),
        ShuffleSplit(1, test_size=0.5, random_state=0),
    )
    model = Conditional(base, cv=cv, search="tabu", expert_knowledge=knowledge, random_state=0).fit(
        X, Y
    )
    assert {("y_2", "y_0"), ("y_1", "y_0")} <= edge_set(model)
    assert (model.predict(X) == Y).mean() > 0.7
    with pytest.raises(ValueError, match="X contains NaN"):
        Conditional().fit(X, Y)
