"""Edge directions, bootstrap frequencies, the averaged network, and the names of nodes."""

from graphlib import TopologicalSorter
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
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


def test_stability_counts_the_edges_of_refitted_graphs():
    X, Y = random_data(3, n_samples=150)
    table = edge_stability(Classifier(), X, Y, n_bootstraps=20, random_state=0)
    graphs = []
    for seed in np.random.default_rng(0).integers(2**31, size=20):
        rng = np.random.default_rng(seed)
        rows = rng.integers(150, size=150)
        shuffled = [pd.DataFrame(part[rows])[rng.permutation(part.shape[1])] for part in (X, Y)]
        graphs.append(edge_set(Classifier().fit(*shuffled)))
    assert len(table) == len({frozenset(edge) for graph in graphs for edge in graph})
    for a, b, frequency, parent, child, direction in table.to_numpy():
        this_way = np.mean([(parent, child) in graph for graph in graphs])
        other_way = np.mean([(child, parent) in graph for graph in graphs])
        assert_allclose([frequency, direction], [this_way + other_way, this_way / frequency])
        assert direction >= 0.5
        assert [a, b] == sorted([parent, child])
    pipe = make_pipeline(Binarizer(), Classifier())
    for scaled in (3.0 * X, sparse.csr_array(3.0 * X)):
        assert_frame_equal(edge_stability(pipe, scaled, Y, n_bootstraps=20, random_state=0), table)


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
