import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn.baselines import CopyFeaturesClassifier
from skbn.metrics import (
    LabelCoveringSplit,
    compare_models,
    get_scorer,
    label_log_loss,
    macro_average_precision,
    macro_roc_auc,
)
from tests.oracles import random_data


def test_constant_labels_do_not_spoil_the_ranking_scores():
    Y, scores = (
        [[1, 0, 1], [0, 0, 1], [1, 0, 1]],
        [[0.9, 0.5, 0.5], [0.8, 0.5, 0.5], [0.1, 0.5, 0.5]],
    )
    assert_allclose(macro_average_precision(Y, scores), (5 / 6 + 1) / 2)
    assert macro_roc_auc(Y, scores) == 0.5
    assert np.isnan(macro_roc_auc([[0]], [[0.5]]))
    with pytest.raises(ValueError, match="shape"):
        macro_roc_auc(Y, scores[:2])


def test_log_loss_counts_the_zeros():
    assert_allclose(
        label_log_loss([[1, 0], [0, 0]], [[0.8, 0.1], [0.3, 0.4]]),
        -np.log([0.8, 0.9, 0.7, 0.6]).mean(),
    )
    assert label_log_loss([[1, 0]], [[1, 1]]) > 10


@pytest.mark.parametrize(
    "name", ["average_precision", "roc_auc", "neg_log_loss", "f1_macro", "recall_weighted"]
)
@pytest.mark.parametrize("n_labels", [1, 2, 3])
def test_a_grid_search_finds_the_better_model_despite_a_constant_label(name, n_labels):
    X, _ = random_data(0)
    X[:, 0] = np.arange(300) % 3 == 0
    Y = np.column_stack([X[:, 0], np.zeros(300, int), X[:, 0]])[:, :n_labels]
    search = GridSearchCV(
        Classifier(), {"max_parents": [0, 2]}, scoring=get_scorer(name), cv=2
    ).fit(X, Y)
    assert search.best_params_ == {"max_parents": 2}


@given(st.integers(0, 1000))
def test_the_split_keeps_every_label_in_training(seed):
    Y = np.random.default_rng(seed).random((40, 12)) < 0.03
    splitter = LabelCoveringSplit(3, random_state=seed)
    splits = list(splitter.split(Y, Y))
    assert len({tuple(test) for _, test in splits}) == splitter.get_n_splits() == 3
    for train, test in splits:
        assert len(test) == 12
        assert sorted([*train, *test]) == list(range(40))
        assert (Y[train].any(axis=0) == Y.any(axis=0)).all()


def test_the_table_matches_scikit_learn():
    X, Y = (part.astype(int) for part in random_data(3, 3, 3))
    Y[:, 2] = np.arange(300) % 9 == 0
    splits = list(LabelCoveringSplit(3).split(X, Y))
    models = {"network": Classifier(), "copy": CopyFeaturesClassifier(), "ridge": RidgeClassifier()}
    table = compare_models(models, X, Y, cv=splits)

    pairs = [
        (Y[test], Classifier().fit(X[train], Y[train]).predict(X[test])) for train, test in splits
    ]
    for average in ("macro", "weighted"):
        scores = [
            metrics.precision_recall_fscore_support(*p, average=average, zero_division=0)[:3]
            for p in pairs
        ]
        columns = [f"{name}_{average}" for name in ("precision", "recall", "f1")]
        assert_allclose(table["mean"].loc["network", columns], np.mean(scores, axis=0))
        assert_allclose(table["std"].loc["network", columns], np.std(scores, axis=0, ddof=1))
    predicted = [metrics.precision_score(*p, average=None, zero_division=np.nan) for p in pairs]
    assert_allclose(
        table["mean"].loc["network", "precision_when_predicted"],
        np.nanmean(predicted, axis=1).mean(),
    )
    assert table["mean"]["labels_predicted"]["network"] <= 2
    assert table["mean"]["log_loss"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get_scorer("f1"), "name must be one of"),
        (lambda: compare_models([Classifier()], *random_data(0)), "must be a dict"),
        (lambda: next(LabelCoveringSplit().split(np.eye(9))), "needs the label matrix"),
        (lambda: next(LabelCoveringSplit().split(None, np.eye(9))), "cannot hold every label"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
