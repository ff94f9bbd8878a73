"""Compatibility with scikit-learn, for every classifier."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

from skbn import (
    BayesianNetwork,
    BayesianNetworkClassifier,
    BayesianNetworkMultiLabelClassifier,
    ConditionalBayesianNetworkClassifier,
    TunedThresholdMultiLabelClassifier,
)
from skbn.baselines import CatBoostMultiLabelClassifier
from tests.oracles import random_data

CLASSIFIERS = [
    BayesianNetworkMultiLabelClassifier(),
    ConditionalBayesianNetworkClassifier(LogisticRegression()),
    TunedThresholdMultiLabelClassifier(BayesianNetworkMultiLabelClassifier()),
    CatBoostMultiLabelClassifier(iterations=20, n_jobs=1),
]


def expected_failures(estimator):
    if isinstance(estimator, CatBoostMultiLabelClassifier):
        reason = "CatBoost's learning rate and sampling depend on the number of rows"
        return {
            f"check_sample_weight_equivalence_on_{kind}_data": reason
            for kind in ("dense", "sparse")
        }
    if isinstance(estimator, TunedThresholdMultiLabelClassifier):
        return {"check_classifier_multioutput": "It expects a threshold of 0.5, not a tuned one"}
    return {}


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # scikit-learn, NaN in y
@parametrize_with_checks(
    [*CLASSIFIERS, BayesianNetwork(), BayesianNetworkClassifier()],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_labels", [1, 2, 3, 25])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda estimator: type(estimator).__name__)
def test_scorers_and_cross_val_predict_read_the_probabilities_right(estimator, n_labels):
    X, Y = random_data(3, n_labels=n_labels)
    folds = list(KFold(2).split(X))
    expected = [
        clone(estimator).fit(X[train], Y[train]).predict_proba(X[test]) for train, test in folds
    ]

    assert_allclose(
        cross_val_predict(estimator, X, Y, cv=folds, method="predict_proba"), np.vstack(expected)
    )
    results = cross_validate(
        estimator, X, Y, cv=folds, scoring=["roc_auc", "average_precision"], error_score="raise"
    )
    for name, score in (
        ("roc_auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ):
        assert_allclose(
            results[f"test_{name}"],
            [score(Y[t], p) for (_, t), p in zip(folds, expected, strict=True)],
        )
