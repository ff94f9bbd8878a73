import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    f1_score,
    fbeta_score,
    precision_recall_curve,
    precision_score,
    recall_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from skbn import BayesianNetworkMultiLabelClassifier, ConditionalBayesianNetworkClassifier
from skbn import TunedThresholdMultiLabelClassifier as Tuned
from skbn.baselines import CatBoostMultiLabelClassifier
from skbn.datasets import load_question_entities


class Echo(ClassifierMixin, BaseEstimator):
    """Takes its input for the probabilities."""

    def fit(self, X, y, sample_weight=None):
        return self

    def predict_proba(self, X):
        return X


def calibrated(n_samples, seed=0):
    rng = np.random.default_rng(seed)
    probabilities = rng.beta([1, 0.5], [3, 4], (n_samples, 2))
    return probabilities, (rng.random((n_samples, 2)) < probabilities).astype(int)


@given(st.integers(0, 1000), st.sampled_from([0.5, 1, 2]))
def test_with_many_rows_no_other_threshold_has_a_better_f_score(seed, beta):
    X, Y = calibrated(100, seed)
    X, y = X[:, :1].round(1), Y[:, 0]
    (threshold,) = Tuned(Echo(), beta=beta).fit(X, y[:, None], sample_weight=1e12).thresholds_
    found, *others = (
        fbeta_score(y, X[:, 0] > cut, beta=beta, zero_division=0)
        for cut in [threshold, *np.arange(0.05, 1, 0.1)]
    )
    assert_allclose(found, max(others))


def test_with_few_positives_the_threshold_is_near_the_best_for_new_rows():
    X, Y = calibrated(20_000, seed=99)
    cuts = np.linspace(0.05, 0.5, 19)
    best = cuts[np.argmax([f1_score(Y[:, 1], X[:, 1] > cut) for cut in cuts])]

    ours, plain = [], []
    for seed in range(30):
        X, Y = calibrated(80, seed)  # about nine positives
        ours.append(Tuned(Echo(), cv=None).fit(X, Y).thresholds_[1])
        precision, recall, thresholds = precision_recall_curve(Y[:, 1], X[:, 1])
        plain.append(thresholds[np.argmax(precision * recall / (precision + recall + 1e-9))])
    assert np.abs(np.array(ours) - best).mean() < np.abs(np.array(plain) - best).mean() / 2


def test_a_demanded_precision_holds_when_many_rows_share_a_probability():
    X, Y = load_question_entities(return_X_y=True)
    tuned = Tuned(BayesianNetworkMultiLabelClassifier(), min_precision=0.5).fit(X, Y)
    predicted = tuned.predict(X)
    is_often_predicted = predicted.sum(axis=0) > 100
    precisions = precision_score(Y, predicted, average=None, zero_division=0)
    assert is_often_predicted.sum() > 10
    assert precisions[is_often_predicted].min() > 0.49


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_without_folds_a_conditional_network_is_still_tuned_out_of_fold(wrap):
    X, Y = calibrated(300)
    X = np.hstack([X, np.random.default_rng(0).normal(size=(300, 20))])
    model = wrap(ConditionalBayesianNetworkClassifier(RandomForestClassifier(20, random_state=0)))
    quick, slow = (Tuned(model, cv=cv).fit(X, Y) for cv in (None, 3))
    on_own_rows = Tuned(FrozenEstimator(quick.estimator_), cv=None).fit(X, Y)
    assert_allclose(quick.thresholds_, slow.thresholds_, atol=0.06)
    assert (on_own_rows.thresholds_ > quick.thresholds_ + 0.07).any()
    assert b"_out_of_fold" not in pickle.dumps(quick)


def test_a_demanded_precision_holds_on_new_rows_and_no_more():
    X, Y = calibrated(40_000, seed=1)
    predicted = Tuned(Echo(), min_precision=0.5).fit(*calibrated(40_000)).predict(X)
    assert_allclose(precision_score(Y, predicted, average=None), 0.5, atol=0.03)
    assert (recall_score(Y, predicted, average=None) > recall_score(Y, X > 0.5, average=None)).all()


def test_labels_that_are_hopeless_absent_or_lucky_are_never_predicted():
    X = np.tile(np.linspace(0.01, 0.02, 100)[:, None], 3)
    Y = np.column_stack([np.arange(100) % 10 == 0, np.zeros(100), np.arange(100) == 99])
    assert Tuned(Echo(), min_precision=0.8).fit(X, Y).thresholds_.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "estimator",
    [
        BayesianNetworkMultiLabelClassifier(),
        CatBoostMultiLabelClassifier(iterations=30),
        OneVsRestClassifier(LogisticRegression()),
        RandomForestClassifier(30, min_samples_leaf=5, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_estimator_gains_on_new_rows(estimator):
    tuned, (X, Y) = Tuned(estimator).fit(*calibrated(1000)), calibrated(2000, seed=1)
    plain = tuned.estimator_.predict_proba(X)
    assert_array_equal(
        tuned.predict_proba(X), np.array(plain)[..., 1].T if type(plain) is list else plain
    )
    before, after = (
        f1_score(Y, model.predict(X), average="macro") for model in (tuned.estimator_, tuned)
    )
    assert after > before + 0.08


def test_out_of_fold_tuning_sees_through_an_overfitted_model():
    X, Y = calibrated(500)
    forest = RandomForestClassifier(30, random_state=0)
    assert (
        Tuned(forest).fit(X, Y).thresholds_ < Tuned(forest, cv=None).fit(X, Y).thresholds_ - 0.15
    ).all()


def test_raw_text_sparse_labels_and_known_labels(toy):
    Y = sparse.csr_array(
        [[tag in tags for tag in ("python", "android", "absent")] for tags in toy["tags"]]
    )
    pipe = make_pipeline(CountVectorizer(min_df=5), BayesianNetworkMultiLabelClassifier())
    tuned = Tuned(pipe).fit(toy["body"].tolist(), Y)
    assert tuned.predict(["on Android"])[0, 1:].tolist() == [True, False]
    assert tuned.predict(["on Android"], known_labels=[[np.nan, 0, 1]])[0, 1:].tolist() == [
        False,
        True,
    ]


def test_gaps_in_the_labels_are_left_out():
    X, Y = calibrated(500)
    gaps = np.ma.array(Y, mask=np.tile(np.arange(500)[:, None] >= 300, 2))
    expected = Tuned(Echo()).fit(X[:300], Y[:300]).thresholds_
    assert_allclose(Tuned(Echo()).fit(X, gaps).thresholds_, expected)
    with pytest.raises(ValueError, match="NaN"):  # it must not learn from what the mask hides
        Tuned(RandomForestClassifier()).fit(X, gaps)


def test_sparse_probabilities():
    X, Y = calibrated(200)
    expected = Tuned(Echo()).fit(X, Y).thresholds_
    assert_allclose(Tuned(Echo()).fit(sparse.csr_array(X), Y).thresholds_, expected)
