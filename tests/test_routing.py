"""Weights and groups, with and without scikit-learn's metadata routing."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skbn import BayesianNetworkClassifier
from skbn import BayesianNetworkMultiLabelClassifier as Network
from skbn import ConditionalBayesianNetworkClassifier as Conditional
from skbn import TunedThresholdMultiLabelClassifier as Tuned
from tests.test_conditional import sample

X, Y = sample(240)
COUNTS = np.random.default_rng(0).integers(4, size=240)
GROUPS = np.arange(240) // 10


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def exact_logistic():
    return LogisticRegression(solver="newton-cholesky", tol=1e-10)


def test_weights_count_as_repeated_rows():
    def tuned(rows):
        cv = PredefinedSplit(rows % 3)
        return Tuned(Conditional(exact_logistic(), cv=cv), cv=None)

    rows = np.arange(240)
    weighted = tuned(rows).fit(X, Y, sample_weight=COUNTS)
    rows = rows.repeat(COUNTS)
    repeated = tuned(rows).fit(X[rows], Y[rows])
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-5)
    assert_allclose(weighted.thresholds_, repeated.thresholds_, atol=1e-5)
    assert_allclose(weighted.estimator_.structure_score_, repeated.estimator_.structure_score_)


@pytest.mark.parametrize("model", [Conditional(), Tuned(Network())], ids=["conditional", "tuned"])
def test_labels_of_rows_without_weight_change_nothing(model):
    spoiled = np.where(COUNTS[:, None] == 0, 1 - Y, Y)
    first, second = (clone(model).fit(X, labels, sample_weight=COUNTS) for labels in (Y, spoiled))
    assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=1e-6)
    assert (first.predict(X) == second.predict(X)).all()


@pytest.mark.parametrize("scale", [0.01, 1e9])
def test_fit_ends_for_any_weights(scale):
    model = Conditional(LogisticRegression()).fit(X, Y, sample_weight=scale * (COUNTS + 0.1))
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("model", [Conditional(), Tuned(Network())], ids=["conditional", "tuned"])
def test_a_fold_may_hold_all_the_weight_or_all_of_a_label(model):
    model = clone(model).set_params(cv=KFold(2))
    is_early = np.arange(240) < 120
    model.fit(X, Y, sample_weight=is_early)
    assert roc_auc_score(Y, model.predict_proba(X)) > 0.7
    model.fit(X, np.column_stack([Y[:, :2], np.where(is_early, Y[:, 2], np.nan)]))
    assert roc_auc_score(Y, model.predict_proba(X)) > 0.7


@pytest.mark.parametrize("total", [1, 1e-9])
@pytest.mark.parametrize(
    "model", [Network(), BayesianNetworkClassifier(), Conditional(exact_logistic())]
)
def test_weights_that_are_shares_still_count_every_row(model, total):
    weights = COUNTS + 1
    expected = clone(model).fit(X, Y, sample_weight=weights / weights.mean())
    shares = clone(model).fit(X, Y, sample_weight=total * weights / weights.sum())
    assert not shares.edges_.empty
    assert_allclose(shares.predict_proba(X), expected.predict_proba(X))


def test_adaboost_can_boost_a_network():
    boosted = AdaBoostClassifier(BayesianNetworkClassifier(), n_estimators=3).fit(X, Y[:, 0])
    assert boosted.score(X, Y[:, 0]) > 0.7


@pytest.mark.parametrize("enabled", [False, True])
@pytest.mark.parametrize("model", [Conditional(exact_logistic()), Tuned(Network())])
def test_groups_reach_the_splitter(model, enabled):
    by_hand = clone(model).set_params(cv=list(GroupKFold(3).split(X, Y, GROUPS))).fit(X, Y)
    with sklearn.config_context(enable_metadata_routing=enabled):
        routed = clone(model).set_params(cv=GroupKFold(3)).fit(X, Y, groups=GROUPS)
        with pytest.raises((TypeError, ValueError), match="groups"):
            clone(model).fit(X, Y, groups=GROUPS)
    assert_allclose(routed.predict_proba(X), by_hand.predict_proba(X))
    assert (routed.predict(X) == by_hand.predict(X)).all()


def test_metadata_passes_through_every_layer(routing):
    base = exact_logistic().set_fit_request(sample_weight=True)
    network = Conditional(base, cv=GroupKFold(2)).set_fit_request(sample_weight=True)
    scaler = StandardScaler().set_fit_request(sample_weight=False)
    tuned = Tuned(make_pipeline(scaler, network), cv=GroupKFold(2))
    tuned.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
    metadata = {"sample_weight": COUNTS, "groups": GROUPS}
    results = cross_validate(
        tuned, X, Y, cv=GroupKFold(2), params=metadata, return_estimator=True, return_indices=True
    )

    train = results["indices"]["train"][0]
    pipeline = results["estimator"][0].estimator_
    by_hand = exact_logistic().fit(pipeline[0].transform(X[train]), Y[train, 0], COUNTS[train])
    assert_allclose(pipeline[-1].estimators_[0].coef_, by_hand.coef_)


def test_a_base_model_without_weights_needs_routing():
    model = Conditional(KNeighborsClassifier())
    with pytest.raises(TypeError, match="sample_weight"):
        model.fit(X, Y, sample_weight=COUNTS)
    with sklearn.config_context(enable_metadata_routing=True):
        assert model.fit(X, Y, sample_weight=COUNTS).score(X, Y) > 0.3


def test_the_default_base_model_takes_routed_weights(routing):
    routed = Conditional().fit(X, Y, sample_weight=COUNTS).predict_proba(X)
    with sklearn.config_context(enable_metadata_routing=False):
        assert_allclose(routed, Conditional().fit(X, Y, sample_weight=COUNTS).predict_proba(X))
        with pytest.raises(TypeError, match="sample_wieght"):
            Conditional().fit(X, Y, sample_wieght=COUNTS)
