"""What must hold for the classifiers on any table of mixed columns, with gaps in X and in y."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skbn import (
    BayesianNetworkClassifier,
    BayesianNetworkMultiLabelClassifier,
    ConditionalBayesianNetworkClassifier,
    TunedThresholdMultiLabelClassifier,
)
from skbn._classifiers.blend import members
from tests.oracles import all_states

# Each turns a hidden number into a column of one kind.
NUMBERS = {
    "float": lambda hidden: hidden,
    "huge": lambda hidden: hidden * 1e12,
    "float32": lambda hidden: hidden.astype(np.float32),
    "count": lambda hidden: hidden.abs().round().astype("Int64"),
    "flag": lambda hidden: (hidden > 0).astype("boolean"),
    "rare": lambda hidden: (hidden > 1.5).astype(float),
    "constant": lambda hidden: 0 * hidden + 7,
}
CLASSES = {
    "string": lambda hidden: pd.cut(hidden, [-99, -1, 1, 99], labels=list("bca")).astype(object),
    "category": lambda hidden: pd.cut(hidden, [-99, 0, 1, 98, 99], labels=list("zyxw")),
    "flag": NUMBERS["flag"],
    "code": lambda hidden: (10 * np.sign(hidden)).astype("Int64"),
}
LABELS = {kind: NUMBERS[kind] for kind in ("flag", "rare")} | {"never": lambda hidden: 0 * hidden}


@st.composite
def tables(draw, feature_kinds, target_kinds):
    """Return X and y, whose columns all follow one hidden number, and perhaps weights."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    hidden = pd.Series(rng.normal(size=draw(st.integers(3, 90))))

    def frame(kinds, most_columns, gap_shares):
        columns = {}
        chosen = draw(st.lists(st.sampled_from(sorted(kinds)), min_size=1, max_size=most_columns))
        for place, kind in enumerate(chosen):
            is_gap = rng.random(len(hidden)) < draw(st.sampled_from(gap_shares))
            is_gap[0] = False  # a column of gaps alone is refused
            noisy = hidden + rng.normal(0, 0.4, len(hidden))
            columns[f"{kind} {place}"] = kinds[kind](noisy).mask(is_gap)
        return pd.DataFrame(columns)

    X, y = frame(feature_kinds, 4, [0, 0.2, 0.9]), frame(target_kinds, 3, [0, 0.3, 0.9])
    weights = np.append(1, rng.integers(3, size=len(X) - 1)) if draw(st.booleans()) else None
    return X, y, weights


def check_rows_and_containers(model, X):
    """A row's answer depends neither on its batch, nor on how the table or the model is stored."""

    def probabilities(model, X):
        found = model.predict_proba(X)
        return np.hstack(found) if isinstance(found, list) else found

    expected = probabilities(model, X)
    assert ((expected >= 0) & (expected <= 1)).all()
    assert_allclose(probabilities(model, X[-1:]), expected[-1:], atol=1e-5)
    assert_allclose(probabilities(model, X.iloc[::-1, ::-1]), expected[::-1], atol=1e-5)
    assert_allclose(probabilities(model, pl.from_pandas(X)), expected, atol=1e-5)
    assert_array_equal(probabilities(pickle.loads(pickle.dumps(model)), X), expected)


def check_labels_follow_one_distribution(model, X, y):
    """Marginals, conditionals and the best set all agree with the enumerated joint."""
    sets = all_states(y.shape[1])
    joint = np.exp([model.log_probability(X, np.tile(labels, (len(X), 1))) for labels in sets]).T
    assert_allclose(joint.sum(axis=1), 1)
    assert_allclose(model.predict_proba(X), joint @ sets, atol=1e-9)

    known = y.to_numpy(float, na_value=np.nan)[:, None]
    given_known = joint * ((sets == known) | np.isnan(known)).all(axis=2)
    totals = given_known.sum(axis=1, keepdims=True)
    assert_allclose(np.exp(model.log_probability(X, y)), totals[:, 0])
    assert_allclose(model.predict_proba(X, y), given_known @ sets / totals, atol=1e-9)
    best = model.predict_most_probable(X, y)
    assert_allclose(np.exp(model.log_probability(X, best)), given_known.max(axis=1))


@given(tables(NUMBERS | CLASSES, LABELS))
def test_the_multi_label_classifier(table):
    X, y, weights = table
    model = BayesianNetworkMultiLabelClassifier("k2", random_state=0).fit(X, y, weights)
    check_rows_and_containers(model, X)
    check_labels_follow_one_distribution(model, X, y)


@given(tables(NUMBERS | CLASSES, CLASSES))
def test_the_classifier_of_any_classes(table):
    X, y, weights = table
    model = BayesianNetworkClassifier(random_state=0).fit(X, y, weights)
    check_rows_and_containers(model, X)

    # A class that only rows without weight hold is not learned.
    X, y = (X, y) if weights is None else (X[weights > 0], y[weights > 0])
    is_known = y.notna().to_numpy()
    for predict in (model.predict, model.predict_most_probable):
        predicted = predict(X, y).reshape(y.shape)
        assert predicted[is_known].tolist() == y.to_numpy(object)[is_known].tolist()
    assert model.score(X, model.predict(X)) == 1
    assert model.score(X, y.iloc[:, ::-1]) == model.score(X, y)


@settings(max_examples=settings().max_examples // 4)  # the trees take a while
@pytest.mark.parametrize("max_cells", [0, 10**6], ids=["ridge alone", "whole blend"])
@given(table=tables(NUMBERS, LABELS))
def test_the_conditional_network(table, max_cells):
    X, y, weights = table
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(members, "_MAX_CELLS", max_cells)
        model = ConditionalBayesianNetworkClassifier(score_metric="aic").fit(X, y, weights)
    check_rows_and_containers(model, X)
    check_labels_follow_one_distribution(model, X, y)


@given(tables(NUMBERS | CLASSES, LABELS), st.sampled_from([None, 0.6]))
def test_the_tuner(table, min_precision):
    X, y, weights = table
    network = BayesianNetworkMultiLabelClassifier(random_state=0)
    tuned = TunedThresholdMultiLabelClassifier(network, min_precision=min_precision)
    tuned.fit(X, y, weights)
    probabilities = clone(network).fit(X, y, weights).predict_proba(X)
    assert_allclose(tuned.predict_proba(X), probabilities)
    assert_array_equal(tuned.predict(X), probabilities > tuned.thresholds_)
    assert tuned.score(X, tuned.predict(X)) == 1
    is_known = y.notna().to_numpy()
    assert_array_equal(tuned.predict(X, known_labels=y)[is_known], y.to_numpy()[is_known])
