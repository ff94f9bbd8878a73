import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from skbn import BayesianNetworkClassifier as Classifier
from skbn import BayesianNetworkMultiLabelClassifier
from tests.oracles import random_data

RNG = np.random.default_rng(0)
KIND = RNG.integers(3, size=600)
X = pd.DataFrame(
    {
        "length": RNG.normal(2 * KIND),
        "coat": np.array(["fur", "feathers", "scales"])[np.where(RNG.random(600) < 0.7, KIND, 0)],
    }
)
Y = pd.DataFrame(
    {
        "kind": np.array(["mammal", "bird", "fish"])[KIND],
        "legs": np.where(RNG.random(600) < 0.9, 4 - 2 * KIND, 2),
    }
)


@pytest.mark.parametrize("y", [Y["kind"], Y["legs"].to_numpy(np.int8), Y.astype(str), Y[["legs"]]])
@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_answers_are_shaped_as_a_forests(y):
    ours, forest = (
        model.fit(X[["length"]], y) for model in (Classifier(), RandomForestClassifier(2))
    )
    rows = X[["length"]][:5]
    assert type(ours.classes_) is type(forest.classes_)
    assert_array_equal(ours.classes_, forest.classes_)
    assert np.shape(ours.predict_proba(rows)) == np.shape(forest.predict_proba(rows))
    assert ours.predict(rows).shape == forest.predict(rows).shape
    assert ours.predict(rows).dtype == forest.predict(rows).dtype


def test_probabilities_are_those_of_the_network():
    model = Classifier().fit(X, Y)
    evidence = X.add_prefix("x_").iloc[7].to_dict()
    kinds, legs = model.predict_proba(X[7:8])
    assert_allclose(kinds[0], model.network_.query("y_kind", evidence))
    assert_allclose(legs[0], model.network_.query("y_legs", evidence))
    joint = model.network_.query(["y_kind", "y_legs"], evidence)
    assert tuple(model.predict_most_probable(X[7:8])[0]) == joint.idxmax()
    assert_allclose(np.exp(model.log_probability(X[7:8], Y[7:8])), joint[tuple(Y.iloc[7])])


def test_a_row_with_nothing_observed_gets_the_prior():
    blank = pd.DataFrame({"length": [np.nan], "coat": [None]})
    expected = Y["kind"].value_counts(normalize=True).sort_index()
    assert_allclose(Classifier().fit(X, Y["kind"]).predict_proba(blank)[0], expected, atol=0.005)


@pytest.mark.parametrize(
    "known",
    [
        {"legs": 0},
        pd.DataFrame({"legs": [0, 0], "kind": None}),
        pl.DataFrame({"legs": [0, 0]}),
        [[None, 0], [np.nan, 0]],
    ],
)
def test_known_labels_are_matched_by_name(known):
    model = Classifier().fit(X, Y)
    expected = model.network_.marginals(X[:2].add_prefix("x_").assign(y_legs=0))["y_kind"]
    assert_allclose(model.predict_proba(X[:2], known)[0], expected)
    assert model.predict(X[:2], known)[:, 1].tolist() == [0, 0]


@pytest.mark.parametrize("model", [Classifier(), BayesianNetworkMultiLabelClassifier()])
@pytest.mark.parametrize(
    "known",
    [
        ["yes", None],
        [{"flies": "yes"}, {}],
        {"flies": ["yes", None]},
        pd.Series(["yes", None]),
        pl.Series("other", ["yes", None]),
    ],
)
def test_a_single_target_is_known_in_any_form(model, known):
    model.fit(X, pd.Series(np.where(KIND == 1, "yes", "no"), name="flies"))
    assert_allclose(model.predict_proba(X[:2], known), [[0, 1], model.predict_proba(X[:2])[1]])


def test_score_matches_by_name_skips_gaps_and_counts_new_classes_as_wrong():
    model = Classifier().fit(X, Y)
    right = model.predict(X) == Y.to_numpy()
    assert model.score(X, Y[["legs", "kind"]]) == right.all(axis=1).mean() > 0.7
    assert model.score(X, Y.assign(legs=None)) == right[:, 0].mean()
    assert model.score(X, Y.assign(kind="insect")) == 0


def test_scorers_read_the_classes_of_a_categorical_target_in_their_order():
    y = Y["kind"].astype(pd.CategoricalDtype(["mammal", "fish", "bird", "never"]))
    assert cross_val_score(Classifier(), X, y, scoring="neg_log_loss", cv=2).min() > -0.4


def test_rows_without_a_class_are_used_and_make_no_class():
    model = Classifier(random_state=0).fit(X, Y["kind"].mask(np.arange(600) % 2 == 0))
    assert model.classes_.tolist() == ["bird", "fish", "mammal"]
    assert model.score(X, Y["kind"]) > Classifier().fit(X, Y["kind"]).score(X, Y["kind"]) - 0.03


def test_the_multi_label_classifier_takes_the_same_features_and_gaps():
    labels = pd.get_dummies(Y["kind"], dtype=float).mask(RNG.random((600, 3)) < 0.3)
    model = BayesianNetworkMultiLabelClassifier(random_state=0).fit(X, labels)
    assert model.network_.states_["x_coat"] == ["feathers", "fur", "scales"]
    assert model.score(X, labels) > 0.8
    with pytest.raises(ValueError, match="BayesianNetworkClassifier"):
        model.fit(X, Y["kind"])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (X["length"], "Unknown label type: column 'length' of y is continuous"),
        (Y.assign(legs=None), "'legs' of y holds only missing values"),
        (Y[:5], "X has 600 rows and y has 5"),
        ([f"row {i}" for i in range(600)], "600 categories in 600 rows"),
    ],
)
def test_bad_targets_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        Classifier().fit(X, y)


def test_an_unknown_class_is_refused_as_a_known_label():
    with pytest.raises(ValueError, match="holds 'bat', but the classes of 'kind' are"):
        Classifier().fit(X, Y).predict(X, {"kind": "bat"})


def test_the_second_climb_never_lowers_the_score_and_sometimes_raises_it():
    leads = []
    for seed in range(12):
        data = random_data(seed, 8, 2)
        once = BayesianNetworkMultiLabelClassifier("k2").fit(*data)
        leads.append(Classifier().fit(*data).structure_score_ - once.structure_score_)
    assert min(leads) > -1e-6
    assert max(leads) > 1
