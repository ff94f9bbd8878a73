"""Names and gaps in what users pass to the multi-label classifiers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn._classifiers.any_model import label_probabilities
from skbn._classifiers.labels import to_targets
from skbn._validation import to_matrix
from tests.oracles import random_data

NAN = np.nan
WITH_GAPS = np.array([[1, NAN], [0, 1], [NAN, 0]])
MASKED = np.ma.array([[1, 7], [0, 1], [1, 0]], mask=np.isnan(WITH_GAPS))
GAPS = {
    "None": [[1, None], [0, 1], [None, 0]],
    "pd.NA": [[1, pd.NA], [0, 1], [pd.NA, 0]],
    "masked": MASKED,
    "masked objects": MASKED.astype(object),
    "masked rows": list(MASKED),
    "objects": pd.DataFrame([[True, pd.NA], [False, 1], [pd.NaT, 0]], dtype=object),
    **{
        f"pandas {dtype}": pd.DataFrame(WITH_GAPS).astype(dtype)
        for dtype in ("Int8", "Float64", "boolean", "category", "Sparse[float]", "int8[pyarrow]")
    },
    **{
        f"polars {dtype}": pl.DataFrame({"0": [1, 0, None], "1": [None, 1, 0]}).cast(dtype)
        for dtype in (pl.Int8, pl.Boolean, pl.Float32)
    },
}


def named_data(labels="pqr"):
    X, Y = random_data(3, 4, 3)
    return pd.DataFrame(X, columns=list("abcd")), pd.DataFrame(Y, columns=list(labels))


@pytest.fixture(scope="module")
def model():
    return Classifier().fit(*named_data())


@pytest.mark.parametrize("table", GAPS.values(), ids=GAPS)
def test_every_spelling_of_a_gap_is_a_gap(table):
    assert_array_equal(to_matrix(table, "X", allow_nan=True), WITH_GAPS)
    assert_array_equal(to_targets(table, 3, allow_nan=True).matrix, WITH_GAPS)
    with pytest.raises(ValueError, match="X contains NaN"):
        to_matrix(table, "X")

    X, Y = random_data(3, 2, 2)
    model = Classifier().fit(X, Y)
    assert_array_equal(model.predict_proba(table), model.predict_proba(WITH_GAPS))
    assert_array_equal(model.predict_proba(X[:3], table), model.predict_proba(X[:3], WITH_GAPS))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["no", NAN, "yes"], ["no", "yes"]),
        (["no", np.ma.masked, "yes"], ["no", "yes"]),
        ([1, None, 2], [1, 2]),
        (np.ma.array([1, 9, 2], mask=[0, 1, 0]), [1, 2]),
        (pd.Series([False, None, True], dtype="boolean"), [False, True]),
        (pd.Series(["no", None, "yes"], dtype="string"), ["no", "yes"]),
        (pd.Series(["no", None, "yes"], dtype="category"), ["no", "yes"]),
        (pl.Series(["no", None, "yes"]), ["no", "yes"]),
    ],
)
def test_gaps_in_one_target(y, classes):
    targets = to_targets(y, 3, allow_nan=True)
    assert_array_equal(targets.matrix, [[0], [NAN], [1]])
    assert targets.classes.tolist() == classes


@pytest.mark.parametrize(
    "known",
    [
        {"r": 1, "p": 0},
        {"r": [1, 1], "q": None, "p": np.zeros(2)},
        [{"r": True, "p": False}, {"p": 0, "q": pd.NA, "r": 1}],
        pd.Series({"r": 1, "p": 0}),
        pd.DataFrame({"r": [1, 1], "p": [0, 0]}),
        pl.DataFrame({"r": [1, 1], "q": [None, None], "p": [0, 0]}),
    ],
)
def test_known_labels_are_matched_by_name(model, known):
    X, by_position = named_data()[0][:2], [[0, NAN, 1]] * 2
    assert_array_equal(model.predict_proba(X, known), model.predict_proba(X, by_position))
    assert_array_equal(model.predict(X, known), model.predict(X, by_position))
    assert_array_equal(model.log_probability(X, known), model.log_probability(X, by_position))


def test_one_column_or_none_may_be_known(model):
    X, Y = named_data()
    assert_array_equal(model.predict(X, Y["q"])[:, 1], Y["q"])
    assert_array_equal(model.predict_proba(X, {}), model.predict_proba(X))


@given(st.permutations(range(3)), st.sampled_from(["pqr", [0, 1, 2], [2, 0, 1], [5, 6, 7]]))
def test_the_order_of_named_columns_changes_nothing(order, labels):
    X, Y = named_data(labels)
    thresholds = pd.Series([0.05, 0.5, 0.95], Y.columns)
    model = Classifier(threshold=thresholds.to_numpy()).fit(X, Y)
    expected, score = model.predict(X), model.score(X, Y.to_numpy())

    assert model.score(X, Y.iloc[:, order]) == score
    assert_array_equal(model.predict(X, Y.iloc[:, order]), Y)
    assert_array_equal(model.predict(X.iloc[:, [3, *order]]), expected)
    assert_array_equal(model.predict(pl.from_pandas(X)[:, [3, *order]]), expected)
    for threshold in (thresholds.iloc[order], thresholds.iloc[order].to_dict()):
        assert_array_equal(Classifier(threshold=threshold).fit(X, Y).predict(X), expected)


@pytest.mark.parametrize("known", [[1], [[1]], {"kind": 1}, pd.DataFrame({"kind": [1]})])
def test_a_known_target_is_read_as_its_class(known):
    model = Classifier().fit([[0], [1]] * 20, pd.Series([1, 2] * 20, name="kind"))
    assert model.predict([[1]], known).tolist() == [1]
    with pytest.raises(ValueError, match=r"only the classes \[1, 2\], but contains 0"):
        model.predict([[1]], [[0]])


def test_score_is_weighted_and_leaves_gaps_unjudged(model):
    X = named_data()[0][:4]
    Y = model.predict(X).astype(float)
    Y[0, 0], Y[1, 1], Y[2] = 1 - Y[0, 0], NAN, NAN
    assert_allclose(model.score(X, Y), 2 / 3)
    assert_allclose(model.score(X, Y, sample_weight=[6, 1, 50, 1]), 2 / 8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X, Y: model.predict(X, {"z": 1}), "unknown name 'z'"),
        (lambda model, X, Y: model.predict(X, {"p": [1, 0]}), "one for each of the 300 rows"),
        (lambda model, X, Y: model.predict(X, {"p": 2}), "column 'p' contains 2"),
        (lambda model, X, Y: model.score(X, Y[["p", "q"]]), r"y lacks \['r'\]"),
        (lambda model, X, Y: model.score(X, Y * NAN), "only missing values"),
        (lambda model, X, Y: model.score(X, Y[:1].reindex(Y.index), X.index > 0), "no score"),
        (lambda _, X, Y: Classifier(threshold=list("abc")).fit(X, Y), "a probability"),
        (lambda _, X, Y: to_targets(Y * NAN, 300, allow_nan=True), "only missing values"),
        (lambda _, X, Y: Classifier(threshold={"p": 0.1}).fit(X, Y), "threshold lacks"),
        (lambda _, X, Y: Classifier(threshold=[0, None, 1]).fit(X, Y), "a probability"),
    ],
)
def test_what_cannot_be_matched_is_named(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model, *named_data())


def test_other_models_probabilities():
    class Sparse:
        def predict_proba(self, X):
            return sparse.lil_matrix(X)

    assert_array_equal(label_probabilities(Sparse(), [[0.2, 0]], 2), [[0.2, 0]])
    never = RandomForestClassifier(2).fit([[0], [1]], [0, 0])
    assert_array_equal(label_probabilities(never, [[0]], 1), [[0]])
