from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.causal_discovery import ExpertKnowledge
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from skbn import ConditionalBayesianNetworkClassifier as Conditional
from skbn._classifiers.threads import one_blas_thread
from tests.oracles import all_states, edge_set


def truth(X, Y):
    """Label 1 depends on label 0; labels 0 and 2 only share a feature."""
    return expit(np.column_stack([2 * X[:, 0], X[:, 1] + 4 * Y[:, 0] - 2, 2 * X[:, 0] - 1]))


def sample(n_samples, seed=0):
    rng = np.random.default_rng(seed)
    X, uniform = rng.normal(size=(n_samples, 4)), rng.random((n_samples, 3))
    return X, (uniform < truth(X, uniform < truth(X, uniform))).astype(int)


def logistic(**options):
    return Conditional(LogisticRegression(), **options)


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
    model = logistic(inference=inference, n_draws=5000, random_state=0).fit(*sample(500))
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


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
@pytest.mark.parametrize("n_labels", [1, 2])
def test_misleading_folds_never_reverse_the_ranking(estimator, n_labels):
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = X[:, 0] > -0.4
    order = y.argsort(kind="stable")
    Y = np.tile(y[:, None], n_labels)
    model = Conditional(estimator, cv=KFold(2)).fit(X[order], Y[order])
    assert np.min(roc_auc_score(Y, model.predict_proba(X), average=None)) > 0.99


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_labels_with_gaps_give_nearly_the_same_model(estimator):
    X, Y = sample(3000)
    gaps = np.random.default_rng(1).random(Y.shape) < 0.4
    model = Conditional(estimator).fit(X, np.ma.array(Y, mask=gaps))
    assert list(map(set, edge_set(model))) == [{"y_0", "y_1"}]
    both = Y[~gaps[:, :2].any(axis=1), :2]
    assert_allclose(model.edges_["correlation"], np.corrcoef(both.T)[0, 1])
    assert_allclose(model.edges_["support"], both.all(axis=1).sum())

    X, Y = sample(3000, seed=1)
    best = np.log(np.where(Y, truth(X, Y), 1 - truth(X, Y))).sum(axis=1).mean()
    assert model.log_probability(X, Y).mean() > best - 0.03


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_a_label_that_is_never_observed_is_left_alone(estimator):
    X, Y = sample(200)
    model = Conditional(estimator).fit(X, np.column_stack([Y, np.full(200, np.nan)]))
    assert_allclose(model.predict_proba(X)[:, 3], 0.5, atol=0.1)
    assert set().union(*edge_set(model)) == {"y_0", "y_1"}


def test_x_reaches_the_base_model_untouched():
    X, Y = sample(400)
    frame = pd.DataFrame({"sign": np.where(X[:, 0] > 0, "up", "down"), "size": X[:, 1]})
    frame.loc[::5, "size"] = None
    columns = make_column_transformer((OneHotEncoder(), ["sign"]), (SimpleImputer(), ["size"]))
    model = Conditional(make_pipeline(columns, LogisticRegression())).fit(frame, Y)
    assert roc_auc_score(Y, model.predict_proba(frame)) > 0.7
    assert_allclose(model.predict_proba(frame[["size", "sign"]]), model.predict_proba(frame))

    texts = frame["sign"].tolist()
    model = Conditional(make_pipeline(TfidfVectorizer(), LogisticRegression())).fit(texts, Y)
    assert model.predict(["up", "down"])[:, 0].tolist() == [1, 0]


@pytest.mark.parametrize("estimator", [None, make_pipeline(SimpleImputer(), LogisticRegression())])
def test_masked_features_are_gaps(estimator):
    X, Y = sample(100)
    masked = np.ma.masked_greater(X, 1)
    with_nan = masked.filled(np.nan)
    expected = Conditional(estimator).fit(with_nan, Y).predict_proba(with_nan)
    assert_allclose(Conditional(estimator).fit(masked, Y).predict_proba(masked), expected)


def test_a_search_over_the_base_models_parameters():
    grid = {"estimator__C": [1e-9, 1]}
    search = GridSearchCV(logistic(max_parents=0), grid, scoring="average_precision", cv=2)
    assert np.ptp(search.fit(*sample(200)).cv_results_["mean_test_score"]) > 0
    with pytest.raises(ValueError, match=r"estimator=LogisticRegression\(\)"):
        GridSearchCV(Conditional(), grid).fit(*sample(200))


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_base_models_run_on_one_blas_thread_and_the_limit_is_given_back():
    class Spy(LogisticRegression):
        def fit(self, X, y):
            seen.update(blas_threads())
            return super().fit(X, y)

    seen = set()
    with threadpool_limits(2):
        before = blas_threads()
        Conditional(Spy()).fit(*sample(50))
        assert (seen, blas_threads()) == ({1}, before)


@pytest.mark.parametrize("estimator", [None, "precomputed"])
def test_our_own_base_models_leave_the_threads_alone(estimator, monkeypatch):
    monkeypatch.delattr(ThreadpoolController, "limit")
    X, Y = sample(50)
    with_limit = Conditional(LogisticRegression())
    monkeypatch.setattr(ThreadpoolController, "info", lambda _: [{"num_threads": 2}])
    Conditional(estimator).fit(expit(X[:, :3]), Y)
    with pytest.raises(AttributeError, match="limit"):
        with_limit.fit(X, Y)


def test_fits_that_overlap_give_the_limit_back():
    entered, first_left = Event(), Event()

    def second():
        with one_blas_thread():
            entered.set()
            first_left.wait()

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before = blas_threads()
        with one_blas_thread():
            inside = pool.submit(second)
            entered.wait()
        first_left.set()
        inside.result()
        assert blas_threads() == before


def test_precomputed_probabilities_stand_in_for_the_base_model():
    rng = np.random.default_rng(0)
    chances = pd.DataFrame(rng.uniform(0.1, 0.9, (2000, 2)), columns=["a", "b"])
    Y = (chances > rng.random((2000, 2))).astype(int)
    model = Conditional("precomputed").fit(chances[["b", "a"]], Y)
    assert model.edges_.empty
    assert np.abs(model.predict_proba(chances) - chances.to_numpy()).max() < 0.06
    with pytest.raises(ValueError, match="'precomputed', X holds probabilities that are NaN or"):
        model.predict(2 * chances)
    with pytest.raises(ValueError, match="must have the columns"):
        model.fit(np.full((2000, 3), 0.5), Y)
