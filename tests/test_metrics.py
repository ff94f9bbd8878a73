import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn import TunedThresholdMultiLabelClassifier as Tuned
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

X, Y = (part.astype(int) for part in random_data(3, 3, 3))
NAMED = pd.DataFrame(Y, columns=list("pqr"))
WEIGHTS = np.random.default_rng(0).integers(4, size=300)
SCORERS = ["average_precision", "roc_auc", "neg_log_loss", "f1_macro", "precision_weighted"]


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


@given(st.integers(0, 10**6), st.integers(2, 60), st.sampled_from([0, 1, 9]))
def test_the_ranking_scores_are_scikit_learns(seed, n_rows, decimals):
    rng = np.random.default_rng(seed)
    y = np.append([0, 1], rng.integers(2, size=n_rows - 2))
    scores, weights = rng.normal(y).round(decimals), rng.exponential(size=n_rows)
    for ours, theirs in [
        (macro_average_precision, metrics.average_precision_score),
        (macro_roc_auc, metrics.roc_auc_score),
    ]:
        expected = theirs(y, scores, sample_weight=weights)
        assert_allclose(ours(y, scores, sample_weight=weights), expected)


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
        (lambda: label_log_loss([[1]], [[2.0]]), "needs probabilities"),
        (lambda: compare_models({"a": Classifier()}, X, Y, groups=WEIGHTS), "would ignore groups"),
        (lambda: get_scorer("f1"), "name must be one of"),
        (lambda: compare_models([Classifier()], *random_data(0)), "must be a dict"),
        (lambda: next(LabelCoveringSplit().split(np.eye(9))), "needs the label matrix"),
        (lambda: next(LabelCoveringSplit().split(None, np.eye(9))), "cannot hold every label"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", SCORERS)
@pytest.mark.parametrize("labels", [list("pqr"), [0, 1, 2], [2, 0, 1]])
def test_scorers_match_labels_by_name(name, labels):
    named, scorer = NAMED.set_axis(labels, axis=1), get_scorer(name)
    pipeline = make_pipeline(Classifier())
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, named)
    expected = scorer(search, X, Y)
    assert scorer(search, X, Y[:, [1, 2, 0]]) < expected - 0.01
    for model in (search, FrozenEstimator(search), search.best_estimator_[-1]):
        assert_allclose(scorer(model, X, named.iloc[:, [1, 2, 0]]), expected)


def test_a_frozen_model_keeps_its_labels_in_the_tuner_and_the_table():
    frozen, turned = FrozenEstimator(Classifier().fit(X, NAMED)), NAMED[["q", "r", "p"]]
    tuned = Tuned(frozen).fit(X, turned)
    assert_allclose(tuned.predict_proba(X), frozen.predict_proba(X)[:, [1, 2, 0]])
    tables = [compare_models({"frozen": frozen}, X, y, cv=2) for y in (NAMED, turned)]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("metric", [macro_average_precision, macro_roc_auc, label_log_loss])
def test_metrics_match_names_take_weights_and_skip_gaps(metric):
    scores = Classifier().fit(X, Y).predict_proba(X)
    named = pd.DataFrame(scores, columns=NAMED.columns)
    assert metric(NAMED, named[["q", "r", "p"]]) == metric(Y, scores)

    repeated = metric(Y.repeat(WEIGHTS, axis=0), scores.repeat(WEIGHTS, axis=0))
    assert_allclose(metric(Y, scores, sample_weight=WEIGHTS), repeated)
    gaps = np.ma.array(Y, mask=np.tile(WEIGHTS[:, None] == 0, 3))
    assert_allclose(metric(gaps, scores), metric(Y[WEIGHTS > 0], scores[WEIGHTS > 0]))


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_weighs_its_scores(routing):
    train, test = np.arange(150), np.arange(150, 300)
    model, scoring = Classifier(), {name: get_scorer(name) for name in SCORERS}
    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
            for scorer in scoring.values():
                scorer.set_score_request(sample_weight=True)
        search = GridSearchCV(model, {}, scoring=scoring, cv=[(train, test)], refit=False)
        results = search.fit(X, Y, sample_weight=WEIGHTS).cv_results_

    model.fit(X[train], Y[train], WEIGHTS[train])
    rows = test.repeat(WEIGHTS[test])
    predicted, scores = model.predict(X[rows]), model.predict_proba(X[rows])
    expected = [
        metrics.average_precision_score(Y[rows], scores),
        metrics.roc_auc_score(Y[rows], scores),
        -metrics.log_loss(Y[rows].ravel(), scores.ravel()),
        metrics.f1_score(Y[rows], predicted, average="macro", zero_division=0),
        metrics.precision_score(Y[rows], predicted, average="weighted", zero_division=0),
    ]
    assert_allclose([results[f"mean_test_{name}"][0] for name in SCORERS], expected)


def test_scorers_are_independent_and_pickle():
    get_scorer("roc_auc").set_score_request(sample_weight=True)
    assert not get_scorer("roc_auc").get_metadata_routing().consumes("score", ["sample_weight"])
    assert b"skbn.metrics._" not in pickle.dumps([get_scorer("roc_auc"), LabelCoveringSplit()])


def test_a_scorer_saved_by_version_1_still_scores():
    decision_score = pickle.loads(b"cskbn.metrics\n_decision_score\n.")
    saved, model = metrics.make_scorer(decision_score, name="f1_macro"), Classifier().fit(X, Y)
    assert saved(model, X, Y) == get_scorer("f1_macro")(model, X, Y)


@pytest.mark.parametrize("name", SCORERS)
def test_one_target_with_its_own_classes(name):
    scores = [
        cross_validate(Classifier(), X, y, cv=2, scoring=get_scorer(name), error_score="raise")
        for y in (Y[:, 0], np.array(["no", "yes"])[Y[:, 0]])
    ]
    assert_allclose(scores[0]["test_score"], scores[1]["test_score"])


@pytest.mark.parametrize("routing", [False, True])
def test_the_table_takes_weights_and_groups(routing):
    groups, model = np.arange(300) // 10, Classifier()
    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
        table = compare_models(
            {"network": model}, X, Y, cv=GroupKFold(3), sample_weight=WEIGHTS, groups=groups
        )
    splits = [
        (train.repeat(WEIGHTS[train]), test.repeat(WEIGHTS[test]))
        for train, test in GroupKFold(3).split(X, Y, groups)
    ]
    pd.testing.assert_frame_equal(table, compare_models({"network": model}, X, Y, cv=splits))


def test_the_details_of_each_split_and_label():
    splits = list(LabelCoveringSplit(3).split(X, Y))
    models = {"network": Classifier(), "copy": CopyFeaturesClassifier()}
    details = compare_models(models, X, NAMED, cv=splits, return_details=True)
    pd.testing.assert_frame_equal(details.summary, compare_models(models, X, NAMED, cv=splits))
    assert details.summary.index.tolist() == ["network", "copy"]

    train, test = splits[1]
    model = Classifier().fit(X[train], Y[train])
    by_label = details.by_label.loc["network"].loc[1]
    assert by_label.index.tolist() == ["p", "q", "r"]
    assert_allclose(
        by_label[["precision", "recall", "f1", "support"]].T,
        metrics.precision_recall_fscore_support(Y[test], model.predict(X[test]), zero_division=0),
    )
    assert_allclose(
        by_label.loc["q", "log_loss"],
        metrics.log_loss(Y[test, 1], model.predict_proba(X[test])[:, 1]),
    )
    f1 = details.by_split.loc["network", "f1_macro"]
    assert_allclose(f1[1], by_label["f1"].mean())
    assert details.formatted.loc["network", ("F1", "Macro")] == f"{f1.mean():.2f} ± {f1.std():.2f}"

    single = compare_models(models, X, NAMED, cv=splits[1:2], return_details=True)
    assert single.formatted.loc["network", ("F1", "Macro")] == f"{f1[1]:.2f}"
