"""How columns become states: categories, cuts, gaps, and what is refused."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import mutual_info_score, roc_auc_score

from skbn import BayesianNetwork, BayesianNetworkClassifier, BayesianNetworkMultiLabelClassifier
from skbn._network import columns

X_NORMAL = np.random.default_rng(0).normal(size=(2000, 1))


@pytest.mark.parametrize(
    "model", [BayesianNetworkClassifier(), BayesianNetworkMultiLabelClassifier()]
)
def test_a_number_is_cut_where_the_target_changes(model):
    y = abs(X_NORMAL[:, 0]) > 1
    model.fit(X_NORMAL, y)
    assert_allclose(model.cut_points_[0], [-1, 1], atol=0.02)
    assert roc_auc_score(y, model.predict_proba(X_NORMAL)[:, 1]) > 0.99


def test_each_target_gets_its_cuts():
    model = BayesianNetworkMultiLabelClassifier().fit(
        X_NORMAL.round(2), X_NORMAL.round(2) > [-1, 2]
    )
    assert_allclose(model.cut_points_[0], [-0.995, 2.005], atol=0.011)


@given(st.integers(0, 10_000))
def test_the_first_cut_has_the_most_information(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(2, 9, 400)
    y = np.where(rng.random(400) < 0.2, rng.integers(3, size=400), x > rng.integers(3, 7))
    (cut,) = BayesianNetworkClassifier(max_bins=2).fit(x[:, None], y).cut_points_[0]
    assert cut == max(np.arange(2.5, 8), key=lambda place: mutual_info_score(x > place, y))


def test_a_number_that_says_nothing_is_only_halved():
    y = np.random.default_rng(1).integers(3, size=2000)
    cuts = BayesianNetworkClassifier().fit(X_NORMAL, y).cut_points_[0]
    assert_allclose(cuts, [np.median(X_NORMAL)])


@pytest.mark.parametrize(
    ("n_rows", "max_bins", "n_bins"), [(81, 16, 3), (1296, 16, 6), (1296, 4, 4)]
)
def test_without_targets_intervals_hold_equal_shares_and_grow_with_the_rows(
    n_rows, max_bins, n_bins
):
    network = BayesianNetwork(max_bins=max_bins).fit(X_NORMAL[:n_rows])
    shares = network.discretize(X_NORMAL[:n_rows])["0"].value_counts()
    assert shares.tolist() == [n_rows // n_bins] * n_bins


@given(st.integers(0, 10_000), st.booleans())
def test_sparse_and_weighted_rows_give_the_cuts_of_dense_repeated_rows(seed, supervised):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 3)).round(1) * (rng.random((120, 3)) < 0.6)
    y, counts = X[:, 0] + X[:, 1] > 0.5, rng.integers(4, size=120)
    model = BayesianNetworkClassifier() if supervised else BayesianNetwork()
    expected = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).cut_points_
    for cuts, right in zip(
        model.fit(sparse.csr_array(X), y, counts).cut_points_, expected, strict=True
    ):
        assert_array_equal(cuts, right)


def test_each_kind_of_column_gets_its_states():
    table = pd.DataFrame(
        {
            "text": ["b", "a", "c", None],
            "ordered": pd.Categorical(list("hlhl"), list("lmh"), ordered=True),
            "boolean": [True, True, True, True],
            "boolean with a gap": [True, None, False, True],
            "flag": [0, 0, np.nan, 0],
            "few numbers": [1, 2, 4, 4],
            "code": [30, 10, 30, 20],
            "constant": 7.5,
            "empty": np.nan,
        }
    )
    network = BayesianNetwork(categorical_features=["code"], random_state=0).fit(table)
    assert network.states_ == {
        "text": ["a", "b", "c"],
        "ordered": ["l", "h"],
        "boolean": [False, True],
        "boolean with a gap": [False, True],
        "flag": [0, 1],
        "few numbers": list(pd.IntervalIndex.from_breaks([-np.inf, 1.5, 3, np.inf])),
        "code": [10, 20, 30],
        "constant": [pd.Interval(-np.inf, np.inf)],
        "empty": [None],
    }
    assert [len(cuts) for cuts in network.cut_points_] == [0, 0, 1, 1, 1, 2, 0, 0, 0]
    assert network.sample(3)["boolean"].dtype == bool
    assert network.impute(table).isna().sum().to_numpy().tolist() == [0] * 8 + [4]
    later = table.assign(empty="now a word", constant=-1.0)
    pd.testing.assert_frame_equal(network.marginals(later), network.marginals(table))


@pytest.mark.parametrize("chosen", [["b"], [1], [False, True], np.array([1])])
def test_categorical_features_by_name_place_or_mask(chosen):
    table = pd.DataFrame({"a": [3, 5], "b": [3, 5]})
    states = BayesianNetwork(categorical_features=chosen).fit(table).states_
    assert states["b"] == [3, 5]
    assert states["a"][0] == pd.Interval(-np.inf, 4)


def mixed_table():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=300)
    colour = np.array(["red", "green", "blue"], object)[np.where(rng.random(300) < 0.8, y, 0)]
    table = pd.DataFrame(
        {"colour": colour, "size": rng.normal(y), "big": y + rng.random(300) > 1.5}
    )
    return table.astype(object).mask(rng.random(table.shape) < 0.1, None), y


CONTAINERS = {
    "inferred": pd.DataFrame.infer_objects,
    "nullable": lambda table: table.infer_objects().convert_dtypes(),
    "arrow": lambda table: table.infer_objects().convert_dtypes(dtype_backend="pyarrow"),
    "polars": lambda table: pl.DataFrame(table.to_dict("list")),
    "polars categories": lambda table: pl.DataFrame(table.to_dict("list")).cast(
        {"colour": pl.Enum(["blue", "green", "red"])}
    ),
    "arrow table": pa.Table.from_pandas,
    "category": lambda table: table.astype({"colour": "category"}),
    "array": pd.DataFrame.to_numpy,
    "lists": lambda table: table.to_numpy().tolist(),
    "masked": lambda table: np.ma.MaskedArray(np.where(table.isna(), 1, table), table.isna()),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_of_a_mixed_table_with_gaps_gives_the_same_answer(container):
    X, y = mixed_table()
    expected = BayesianNetworkClassifier(random_state=0).fit(X, y).predict_proba(X)
    model = BayesianNetworkClassifier(random_state=0).fit(container(X), y)
    assert_array_equal(model.predict_proba(container(X)), expected)


@pytest.mark.parametrize("min_rows", [0, 10**9], ids=["in threads", "alone"])
def test_strings_in_several_chunks_are_read_as_they_stand(min_rows, monkeypatch):
    monkeypatch.setattr(columns, "_MIN_ROWS_FOR_THREADS", min_rows)
    chunks = [["b", "a", None], ["c", "b", "b"], [None, "a", "d"]]
    words = pd.concat([pd.Series(chunk, dtype="string[pyarrow]") for chunk in chunks])
    table = pd.DataFrame({"first": words.array[1:], "second": words.array[:-1]})
    states = BayesianNetwork(random_state=0).fit(table).discretize(table)
    pd.testing.assert_frame_equal(states.astype("string[pyarrow]"), table)


def test_masked_numbers_are_not_observed():
    y = X_NORMAL[:, 0] > 0
    model = BayesianNetworkMultiLabelClassifier(smoothing=0).fit(X_NORMAL, y)
    assert_allclose(model.predict_proba(np.ma.MaskedArray([[2.0]], [[True]]))[0, 1], y.mean())


def test_an_unseen_category_is_a_gap():
    X, y = mixed_table()
    model = BayesianNetworkClassifier(random_state=0).fit(X, y)
    unseen, gap, red = (
        model.predict_proba(X.assign(colour=value)) for value in ("pink", None, "red")
    )
    assert_array_equal(unseen, gap)
    assert abs(red - gap).max() > 0.1


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"id{i}" for i in range(600)], "'odd' has 600 categories in 600 rows.*identifiers"),
        ([f"id{i % 300}" for i in range(600)], "'odd' has 300 categories.*at most 256"),
        ([f"id{i}" for i in range(30)], "'odd' has 30 categories in 30 rows"),
        (pd.date_range("2020-01-01", periods=3), "'odd' of X holds datetime64"),
        ([datetime.date(2020, 1, 1), None], "'odd' of X holds date "),
        (pd.to_timedelta([1, 2], "D"), "'odd' of X holds timedelta"),
        (pd.period_range("2020", periods=3, freq="M"), "'odd' of X holds period"),
        (pd.date_range("2020", periods=3, tz="UTC"), "'odd' of X holds datetime"),
        ([1.0, np.inf], "infinity in column 'odd'"),
        ([["a"], ["b"]], "'odd' of X holds lists"),
    ],
)
def test_a_column_that_cannot_be_a_node_is_refused_by_name(values, message):
    with pytest.raises((ValueError, TypeError), match=message):
        BayesianNetwork().fit(pd.DataFrame({"word": "a", "odd": values}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": "large"}, "'size' must hold finite numbers, but holds 'large'"),
        ({"size": -np.inf}, "infinity in column 'size'"),
        ({"colour": 1}, "'colour' has categories such as 'blue'.*such as 1"),
    ],
)
def test_a_column_that_changed_its_type_is_refused_by_name(change, message):
    X, y = mixed_table()
    with pytest.raises(ValueError, match=message):
        BayesianNetworkClassifier().fit(X, y).predict(X.assign(**change))


@pytest.mark.parametrize("chosen", [["z"], [2], [True]])
def test_unknown_categorical_features_are_refused(chosen):
    with pytest.raises(ValueError, match="categorical_features"):
        BayesianNetwork(categorical_features=chosen).fit(pd.DataFrame({"a": [1], "b": [2]}))


def test_oversized_tables_are_refused():
    codes = np.arange(600)[:, None] % np.full(70, 250)
    with pytest.raises(ValueError, match="gives 2 a table of 15,625,000 cells"):
        BayesianNetwork(search=[(0, 2), (1, 2)], categorical_features=[0, 1, 2]).fit(codes[:, :3])
    with pytest.raises(ValueError, match="17,430 states beyond their first"):
        BayesianNetwork(categorical_features=[True] * 70).fit(codes)
