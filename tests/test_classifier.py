import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pgmpy.base import DAG
from scipy import sparse
from sklearn.exceptions import NotFittedError

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn._network import blocks, learner
from tests.oracles import random_data

CONTAINERS = {
    "list": np.ndarray.tolist,
    "bool": lambda a: a.astype(bool),
    "float16": lambda a: a.astype(np.float16),
    "fortran": np.asfortranarray,
    "object": lambda a: a.astype(object),
    "pandas": pd.DataFrame,
    "nullable": lambda a: pd.DataFrame(a).astype("Int64"),
    "nullable boolean": lambda a: pd.DataFrame(a == 1).astype("boolean"),
    "mixed": lambda a: pd.DataFrame(a).astype({0: bool, 1: float}),
    "pandas sparse": lambda a: pd.DataFrame(a).astype(pd.SparseDtype(int, 0)),
    "polars": lambda a: pl.DataFrame(a, orient="row"),
    "csr_array": sparse.csr_array,
    "csc_matrix": sparse.csc_matrix,
    "coo_array": sparse.coo_array,
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_answer(container):
    X, Y = random_data(0)
    expected = Classifier().fit(X, Y)
    model = Classifier().fit(container(X), container(Y))
    assert_array_equal(model.predict_proba(container(X)), expected.predict_proba(X))
    assert_array_equal(model.predict(container(X)), expected.predict(X))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_blocks_of_rows_change_nothing(container, monkeypatch):
    X, Y = random_data(1)
    expected = Classifier().fit(X, Y).predict_proba(X)
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 200)
    assert_array_equal(
        Classifier().fit(container(X), container(Y)).predict_proba(container(X)), expected
    )


def test_sparse_input_is_never_made_dense_whole(monkeypatch):
    X, Y = map(sparse.csr_array, random_data(1))
    sizes, toarray = [], sparse.csr_array.toarray
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 200)
    monkeypatch.setattr(
        sparse.csr_array, "toarray", lambda m: sizes.append(m.shape[0]) or toarray(m)
    )
    Classifier().fit(X * 2.5, Y).predict(X)
    assert max(sizes[1:]) < 64  # the first is Y, which guides the cuts


@pytest.mark.parametrize("metric", ["bic", "bdeu", "k2"])
def test_weights_count_as_repeated_rows(metric):
    X, Y = random_data(2)
    rng = np.random.default_rng(0)
    X, counts = X + rng.normal(0, 0.3, X.shape), rng.integers(4, size=len(X))
    weighted = Classifier(metric).fit(X, Y, sample_weight=counts)
    repeated = Classifier(metric).fit(X.repeat(counts, axis=0), Y.repeat(counts, axis=0))
    pd.testing.assert_frame_equal(weighted.edges_, repeated.edges_)
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))


def test_neighbouring_floats_are_still_cut_apart():
    X = np.array([[np.nextafter(3, 4)], [np.nextafter(np.nextafter(3, 4), 4)]] * 20)
    assert Classifier().fit(X, [[0], [1]] * 20).predict(X[:2]).tolist() == [[0], [1]]


def test_tables_are_frequencies_or_shrink_towards_the_nodes_own():
    X, Y = np.array([[0]] * 6 + [[1]] * 4), np.array([[1]] + [[0]] * 5 + [[1]] * 4)
    model = Classifier(search=DAG([("x_0", "y_0")]), smoothing=0)
    assert_allclose(model.fit(X, Y).predict_proba([[0], [1]])[:, 0], [1 / 6, 1])
    assert_allclose(
        model.set_params(smoothing=2).fit(X, Y).predict_proba([[0], [1]])[:, 0], [2 / 8, 5 / 6]
    )


@pytest.mark.parametrize("smoothing", [0, 1])
def test_a_feature_never_seen_in_training_changes_nothing(smoothing):
    X, Y = random_data(0)
    X[:, 0] = 0
    model = Classifier(smoothing=smoothing).fit(X, Y)
    assert_array_equal(model.predict_proba([[1, 0, 1, 0]]), model.predict_proba([[0, 0, 1, 0]]))


def test_predict_follows_the_marginals_and_the_most_probable_set_does_not():
    Y = np.array([[0, 0]] * 8 + [[1, 0]] * 7 + [[1, 1]] * 5)
    model = Classifier(search=DAG([("y_0", "y_1")]), smoothing=0).fit(np.zeros((20, 1)), Y)
    assert_allclose(model.predict_proba([[0]]), [[0.6, 0.25]])
    assert model.predict([[0]]).tolist() == [[1, 0]]
    assert model.predict_most_probable([[0]]).tolist() == [[0, 0]]
    assert_allclose(model.log_probability([[0]] * 2, [[1, 0], [1, np.nan]]), np.log([7 / 20, 0.6]))


def test_thresholds_leave_probabilities_alone():
    X, Y = np.zeros((20, 1)), np.tile(np.arange(20)[:, None] < 8, 2)
    model = Classifier(smoothing=0, threshold=[0.3, 1]).fit(X, Y)
    assert_allclose(model.predict_proba(X[:1]), 0.4)
    assert model.predict(X[:1]).tolist() == [[True, False]]
    assert model.predict(X[:1], known_labels=[[None, 1]]).tolist() == [[True, True]]


def test_rows_keep_their_order():
    X, Y = random_data(0)
    model = Classifier().fit(pd.DataFrame(X), Y)
    assert_array_equal(
        model.predict_proba(pd.DataFrame(X).loc[[9, 2, 5]]), model.predict_proba(X)[[9, 2, 5]]
    )


@pytest.mark.parametrize("random_state", [None, 0, np.random.RandomState(0)])
def test_numpys_global_generator_is_left_alone(random_state):
    X, Y = random_data(0)
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    Classifier(search="tabu", inference="gibbs", n_draws=9, random_state=random_state).fit(
        X, Y
    ).predict(X)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_a_seed_repeats_the_draws_and_another_does_not():
    X, Y = random_data(0)
    a, b, c = (
        Classifier(inference="rejection", n_draws=50, random_state=seed).fit(X, Y).predict_proba(X)
        for seed in (1, 1, 2)
    )
    assert_array_equal(a, b)
    assert not np.array_equal(a, c)


@pytest.mark.parametrize("inference", ["auto", "gibbs"])
def test_concurrent_calls_give_the_serial_answers(inference):
    X, Y = random_data(0)
    model = Classifier(inference=inference, n_draws=50).fit(X, Y)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            np.vstack(list(pool.map(model.predict_proba, np.split(X, 12)))), model.predict_proba(X)
        )


@pytest.mark.parametrize("search", ["hill_climb", "tabu", "exact", "chow_liu"])
@pytest.mark.parametrize(
    ("X", "Y"),
    [
        ([[1, 0]], [[1, 0]]),
        (np.ones((9, 3)), np.eye(9)[:, :1]),
        (np.eye(9)[:, :3], np.zeros((9, 2))),
        (np.zeros((9, 1)), np.ones((9, 1))),
    ],
    ids=["one row", "constant X", "constant Y", "both constant"],
)
def test_with_nothing_to_learn_the_answer_is_the_frequencies(search, X, Y):
    model = Classifier(search=search, smoothing=0, n_restarts=2).fit(X, Y)
    assert model.edges_.empty
    assert_allclose(model.predict_proba(X), np.tile(np.mean(Y, axis=0), (len(X), 1)))


def test_more_columns_than_rows():
    X = np.random.default_rng(0).integers(2, size=(30, 120))
    assert_array_equal(Classifier().fit(X, X[:, :2]).predict(X), X[:, :2])


def test_one_binary_target_with_its_own_classes():
    X = np.array([[0], [1]] * 20)
    model = Classifier().fit(X, pd.Series(["ham", "spam"] * 20, name="kind"))
    assert model.node_names_.tolist() == ["x_0", "y_kind"]
    assert model.predict(X[:2]).tolist() == ["ham", "spam"]
    assert_allclose(
        np.exp(model.log_probability(X[:2], ["ham", "ham"])), model.predict_proba(X[:2])[:, 0]
    )
    assert Classifier().fit(X, np.zeros(40, int)).predict(X[:1]).tolist() == [0]


X3, Y3 = pd.DataFrame(np.eye(3), columns=list("abc")), pd.DataFrame(np.eye(3), columns=list("pqr"))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X3.replace(1, np.inf), Y3, "X contains infinity"),
        (X3[["a", "a"]], Y3, r"X repeats the column names \['a'\]"),
        (X3[:0], Y3[:0], "0 sample"),
        (X3, Y3[["p", "p"]], "y repeats the column names"),
        (X3, Y3.assign(q=[0, 2, 1]), "column 'q' contains 2 in row 1.*y > 0"),
        (X3, sparse.csr_array(-np.eye(3)), "column '0' contains -1 "),
        (X3, Y3.assign(q=np.nan), "'q' of y holds only missing values"),
        (X3, Y3[:2], "X has 3 rows and y has 2"),
        (X3, ["a body", "another", "a third"], "CodeBERTEntityVectorizer"),
        (X3, Y3.assign(q=list("xyz")), "y must hold only numbers.*CodeBERTEntityVectorizer"),
        (X3, [["A"], ["A", "B"], []], "MultiLabelBinarizer"),
        (X3, pd.Series([{"A"}, {"B"}, set()]), "MultiLabelBinarizer"),
        (X3, ["same"] * 3, "only one class"),
        (np.zeros((3, 4998)), Y3, "5,001 nodes.*ConditionalBayesianNetworkClassifier"),
    ],
)
def test_bad_training_data_is_refused_before_any_kernel(X, y, message, monkeypatch):
    monkeypatch.delattr(learner, "pack")
    with pytest.raises(ValueError, match=message):
        Classifier().fit(X, y)


@pytest.mark.parametrize(
    ("weights", "message"),
    [([0, 0, 0], "zero"), ([1, -1, 1], "Negative"), ([1, np.nan, 1], "NaN"), ([1, 1], "shape")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        Classifier().fit(X3, Y3, sample_weight=weights)


@pytest.mark.parametrize(
    "options",
    [
        {"max_parents": 13},
        {"n_draws": 10**7},
        {"threshold": [0.5]},
        {"threshold": [0, 1, 2]},
        {"search": "best"},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Classifier(**options).fit(X3, Y3)


@pytest.mark.parametrize(
    ("X", "known", "message"),
    [
        (X3.rename(columns={"a": "z"}), None, "unseen at fit time"),
        (X3.replace(1, -np.inf), None, "infinity"),
        (X3, Y3.rename(columns={"p": "z"}), "known_labels must have the columns"),
        (X3, np.zeros((3, 2)), "known_labels must have the columns"),
        (X3, Y3[:1], "X has 3 rows and known_labels has 1"),
        (X3, Y3 - 1, "known_labels must hold only 0 and 1"),
    ],
)
def test_bad_queries_are_refused(X, known, message):
    with pytest.raises(ValueError, match=message):
        Classifier().fit(X3, Y3).predict_proba(X, known_labels=known)


def test_log_probability_needs_labels():
    with pytest.raises(ValueError, match="y is None"):
        Classifier().fit(X3, Y3).log_probability(X3, None)


def test_other_columns_are_refused_whatever_their_names_are():
    X = X3.set_axis([10, 20, "c"], axis=1)
    model = Classifier().fit(X, Y3)
    assert model.node_names_[:3].tolist() == ["x_10", "x_20", "x_c"]
    with pytest.raises(ValueError, match="X has the columns"):
        model.predict(X.rename(columns={10: 11}))


def test_a_failed_fit_leaves_the_estimator_as_it_was():
    X, Y = random_data(0)
    model, fresh = Classifier().fit(X, Y), Classifier()
    expected = model.predict_proba(X)
    for estimator in (model, fresh):
        with pytest.raises(ValueError, match="zero"):
            estimator.fit(X3, Y3, sample_weight=[0, 0, 0])
    assert_array_equal(model.predict_proba(X), expected)
    with pytest.raises(NotFittedError):
        fresh.predict(X3)


def test_an_unfitted_estimator_can_be_inspected():
    assert not hasattr(Classifier(), "edges_")
    assert "BayesianNetwork" in Classifier()._repr_html_()


def test_parameters_set_after_fit_are_checked_and_take_effect():
    X, Y = random_data(0)
    model = Classifier().fit(X, Y)
    assert model.inference_ == "variable_elimination"
    assert model.set_params(inference="rejection").inference_ == "rejection"
    for wrong in ({"n_draws": 2.5}, {"n_draws": 0}, {"n_draws": 9, "inference": "best"}):
        with pytest.raises(ValueError, match=list(wrong)[-1]):
            model.set_params(**wrong).predict_proba(X)


def test_fit_on_many_rows_needs_far_less_memory_than_the_labels_take():
    data = np.random.default_rng(0).integers(2, size=(3_000_000, 21), dtype=np.uint8)
    X, Y = data[:, :1], data[:, 1:]
    Classifier().fit(X[:100], Y[:100])  # compiles
    tracemalloc.start()
    Classifier().fit(X, Y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < Y.nbytes / 2
