"""Edge directions, bootstrap frequencies, the averaged network, and the names of nodes."""

from graphlib import TopologicalSorter
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from pandas.testing import assert_frame_equal
from scipy import sparse
from scipy.special import rel_entr
from scipy.stats import binomtest, multinomial
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, OneHotEncoder

from skbn import BayesianNetwork, BayesianNetworkClassifier, ConditionalBayesianNetworkClassifier
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn.inspection import averaged_network, edge_stability
from skbn.inspection._stability import _acyclic_edges
from tests.oracles import edge_set, random_data


def colliders(edges):
    joined = set(map(frozenset, edges))
    return {
        (frozenset([a, b]), child)
        for (a, child), (b, other) in combinations(edges, 2)
        if child == other and frozenset([a, b]) not in joined
    }


@pytest.mark.parametrize("seed", range(25))
def test_an_edge_is_directed_if_no_equivalent_graph_reverses_it(seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(list("012345")).tolist()
    edges = [pair for pair in combinations(names, 2) if rng.random() < 0.45]
    reversible = set()
    for order in permutations(names):
        turned = [tuple(sorted(edge, key=order.index)) for edge in edges]
        if colliders(turned) == colliders(edges):
            reversible |= set(edges) - set(turned)
    table = BayesianNetwork(search=edges).fit(np.eye(6)).edges_
    assert set(table.set_index(["parent", "child"]).query("not directed").index) == reversible


def chance_that_bic_joins_a_bootstrap_sample(counts):
    """Go through every 2 x 2 table that a sample can have, and add up those that BIC joins."""
    n_rows = sum(counts)
    tables = np.array([t for t in product(range(n_rows + 1), repeat=3) if sum(t) <= n_rows])
    tables = np.column_stack([tables, n_rows - tables.sum(axis=1)])
    chances = multinomial.pmf(tables, n_rows, np.divide(counts, n_rows))
    cells = tables.reshape(-1, 2, 2)
    independent = cells.sum(axis=2, keepdims=True) * cells.sum(axis=1, keepdims=True) / n_rows
    likelihood_gains = rel_entr(cells, independent).sum(axis=(1, 2))
    return chances[likelihood_gains > np.log(n_rows) / 2].sum()


@pytest.mark.parametrize("counts", [(9, 7, 6, 8), (11, 4, 5, 10), (13, 2, 5, 10)])
def test_a_frequency_is_the_chance_that_a_bootstrap_sample_has_the_edge(counts):
    rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], counts, axis=0)
    table = edge_stability(BayesianNetwork(pruning=None), rows, n_bootstraps=500, random_state=0)
    (edge,) = table.itertuples()
    chance = chance_that_bic_joins_a_bootstrap_sample(counts)
    n_joined = round(500 * edge.frequency)
    assert binomtest(n_joined, 500, chance).pvalue > 0.001
    # Both directions score the same, so each is as likely.
    assert binomtest(round(n_joined * edge.direction), n_joined).pvalue > 0.001


def test_the_table_is_the_same_for_any_form_of_the_data_and_any_n_jobs():
    X, Y = random_data(3, n_samples=150)
    table = edge_stability(Classifier(), X, Y, n_bootstraps=20, random_state=0)
    assert table["frequency"].is_monotonic_decreasing
    assert table["direction"].between(0.5, 1).all()
    ends = np.sort(table[["parent", "child"]].to_numpy())
    assert table[["node_a", "node_b"]].to_numpy().tolist() == ends.tolist()
    pipe = make_pipeline(Binarizer(), Classifier())
    for scaled in (3.0 * X, sparse.csr_array(3.0 * X)):
        with parallel_config("threading"):
            other = edge_stability(pipe, scaled, Y, n_bootstraps=20, random_state=0, n_jobs=2)
        assert_frame_equal(other, table)


@pytest.mark.parametrize("estimator", [Classifier(), BayesianNetworkClassifier()])
def test_a_class_that_some_samples_lack_stops_nothing(estimator):
    X = np.arange(40)[:, None] % 2
    y = np.array(["rare"] + ["usual"] * 39)
    table = edge_stability(estimator, X, y, n_bootstraps=20, random_state=0)
    assert (table["frequency"] < 0.5).all()


@pytest.mark.parametrize("convert", [np.ndarray.tolist, np.asarray, pl.DataFrame])
def test_shuffled_columns_keep_their_meaning_and_break_ties_both_ways(convert):
    codes = np.random.default_rng(0).integers(6, size=(300, 3))
    codes[:, 1] = codes[:, 0] % 2  # two intervals would all but hide this dependence
    network = BayesianNetwork(categorical_features=[0, 1], max_bins=2)
    table = edge_stability(network, convert(codes), n_bootstraps=20, random_state=0)
    assert (table.loc[0, "node_a"][-1], table.loc[0, "node_b"][-1]) == ("0", "1")
    assert table.loc[0, "frequency"] == 1
    assert table.loc[0, "direction"] < 0.8


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_a_fixed_graph_is_perfectly_steady(convert):
    X, Y = map(convert, random_data(3))
    edges = [("x_0", "x_2"), ("y_2", "y_1")]
    table = edge_stability(Classifier(search=edges), X, Y, n_bootstraps=5, random_state=0)
    assert table.iloc[:, 2:].to_numpy().tolist() == [[1, *edge, 1] for edge in edges]


@pytest.fixture
def shop():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "green", "blue"], 300)
    X = pd.DataFrame({"colour": colour, "price": rng.normal(size=300)})
    return X, pd.DataFrame({"sold": colour == "red", "returned": X["price"] > 0}).astype(int)


def encoded(estimator):
    encoder = make_column_transformer(
        (OneHotEncoder(drop="first"), ["colour"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    )
    return make_pipeline(encoder, Binarizer(), estimator)


@pytest.mark.parametrize("estimator", [Classifier(), BayesianNetworkClassifier()])
def test_names_come_from_the_transformers_and_the_average_still_refits(shop, estimator):
    table = edge_stability(encoded(estimator), *shop, n_bootstraps=5, random_state=0)
    assert ("x_price", "y_returned") in set(zip(table["node_a"], table["node_b"], strict=True))
    averaged = averaged_network(encoded(estimator), *shop, n_bootstraps=5, random_state=0)
    assert {"x_2", "y_returned"} in map(set, averaged[-1].search)
    refitted = clone(averaged).fit(shop[0][:50], shop[1][:50])
    assert edge_set(refitted[-1]) == edge_set(averaged[-1])


def test_a_step_without_names_leaves_the_columns_numbered(shop):
    pipe = encoded(make_pipeline(FunctionTransformer(np.fliplr), Classifier()))
    table = edge_stability(pipe, *shop, n_bootstraps=2, random_state=0)
    assert ("x_0", "y_returned") in set(zip(table["node_a"], table["node_b"], strict=True))


def test_the_average_has_the_steady_pairs_of_any_kind_of_network(shop):
    X, Y = random_data(3)
    conditional = ConditionalBayesianNetworkClassifier(LogisticRegression())
    for estimator, data in [
        (BayesianNetwork(), [pd.concat(shop, axis=1)[["colour", "sold", "price", "returned"]]]),
        (conditional, [X, np.column_stack([Y[:, 0], Y[:, 0]])]),
    ]:
        table = edge_stability(estimator, *data, n_bootstraps=3, random_state=0)
        steady = table.loc[table["frequency"] >= 0.5, ["node_a", "node_b"]].to_numpy().tolist()
        averaged = averaged_network(estimator, *data, n_bootstraps=3, random_state=0)
        assert sorted(map(sorted, edge_set(averaged))) == sorted(steady) != []
        assert not hasattr(estimator, "n_features_in_")


@pytest.mark.parametrize("seed", range(10))
def test_averaged_edges_keep_to_every_limit_whatever_the_votes(seed):
    rng = np.random.default_rng(seed)
    votes = pd.DataFrame(
        [rng.permutation(pair) for pair in combinations("abcdefg", 2)], columns=["parent", "child"]
    ).assign(frequency=rng.random(21), direction=rng.choice([0.6, 1], 21))
    edges = _acyclic_edges(votes, max_parents=3)
    parents = {child: [a for a, b in edges if b == child] for _, child in edges}
    TopologicalSorter(parents).prepare()  # raises on a cycle
    assert max(map(len, parents.values())) == 3
    unanimous = votes[votes["direction"] == 1]
    assert not set(zip(unanimous["child"], unanimous["parent"], strict=True)) & set(edges)
    assert tuple(votes.loc[votes["frequency"].idxmax(), ["parent", "child"]]) in edges
