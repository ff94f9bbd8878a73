"""``BayesianNetwork``, against pgmpy and pyAgrum."""

import gzip
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyagrum as gum
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.readwrite import BIFReader, BIFWriter
from scipy.stats import chi2_contingency
from scipy.stats.contingency import association
from sklearn.exceptions import NotFittedError

from skbn import BayesianNetwork
from tests import oracles

# pgmpy's reader uses old pyparsing names.
reads_bif = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def random_model(seed):
    """A pgmpy model with mixed numbers of states, and parents in any order."""
    rng = np.random.default_rng(seed)
    names, sizes = list("abcdefg"), rng.integers(2, 5, 7)
    states = {name: [f"{name}{k}" for k in range(n)] for name, n in zip(names, sizes, strict=True)}
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(names)
    for child, family in enumerate(oracles.random_graph(7, rng)):
        members = [names[node] for node in (child, *rng.permutation(family))]
        shape = [len(states[name]) for name in members]
        table = rng.dirichlet([0.7] * shape[0], int(np.prod(shape[1:]))).T
        own = {name: states[name] for name in members}
        model.add_edges_from((parent, members[0]) for parent in members[1:])
        model.add_cpds(TabularCPD(members[0], shape[0], table, members[1:], shape[1:], own))
    return model


def pgmpy_query(model, nodes, evidence):
    factor = VariableElimination(model).query(nodes, evidence, show_progress=False)
    return factor.values.transpose([factor.variables.index(node) for node in nodes]).ravel()


@pytest.mark.parametrize("seed", range(6))
def test_tables_and_answers_match_pgmpy(seed):
    model = random_model(seed)
    network, evidence = BayesianNetwork.from_pgmpy(model), {"c": "c1", "f": "f0"}
    for source in (model, network.to_pgmpy()):
        assert_allclose(
            network.query("a", evidence), pgmpy_query(source, ["a"], evidence), atol=1e-9
        )
        joint = network.query(["g", "b"], evidence)
        assert_allclose(joint, pgmpy_query(source, ["g", "b"], evidence), atol=1e-9)
    assert joint.index.names == ["g", "b"]
    assert joint.index[1] == ("g0", "b1")

    marginals = network.marginals(pd.DataFrame([evidence], index=["mine"]))
    assert_allclose(marginals.loc["mine", "a"], network.query("a", evidence))
    assert marginals.loc["mine", ("c", "c1")] == 1
    score = network.score_samples(pd.DataFrame([evidence]))
    assert_allclose(np.exp(score), model.get_state_probability(evidence), atol=1e-9)

    for node, parents in network.parents_.items():
        table = network.table(node)
        configuration = table.reset_index().iloc[len(table) // 3][list(parents)].to_dict()
        expected = model.get_cpds(node).get_value(**configuration, **{node: f"{node}1"})
        assert_allclose(table[f"{node}1"].iloc[len(table) // 3], expected)


@reads_bif
@pytest.mark.parametrize("name", ["alarm", "child", "insurance"])
def test_known_networks_match_pyagrum_to_their_files_digits(name, shared_data, tmp_path):
    text = gzip.decompress((shared_data / "networks" / f"{name}.bif.gz").read_bytes()).decode()
    model = BIFReader(string=text).get_model()
    network = BayesianNetwork.from_pgmpy(model)
    theirs = gum.BayesNet()
    for node, states in network.states_.items():
        theirs.add(gum.LabelizedVariable(node, node, states))
    for cpd in model.cpds:
        for parent in reversed(cpd.variables[1:]):
            theirs.addArc(parent, cpd.variable)
        theirs.cpt(cpd.variable).fillWith(cpd.get_values().T.ravel().tolist())
    rows = network.sample(3, random_state=0).iloc[:, ::3]
    marginals = network.marginals(rows)
    for row, evidence in enumerate(rows.to_dict("records")):
        for node in network.node_names_:
            expected = gum.getPosterior(theirs, evs=evidence, target=node).toarray()
            assert_allclose(marginals[node].iloc[row], expected, atol=1e-6)


@pytest.fixture(scope="module")
def truth():
    return BayesianNetwork.from_pgmpy(random_model(1))


@pytest.fixture(scope="module")
def rows(truth):
    return truth.sample(20_000, random_state=0)


@pytest.mark.parametrize("search", ["hill_climb", "tabu", "exact"])
def test_fit_recovers_the_distribution_of_its_samples(search, truth, rows):
    network = BayesianNetwork(search=search, random_state=0).fit(rows)
    fresh = truth.sample(5000, random_state=1)
    assert network.states_ == truth.states_
    assert BayesianNetwork(max_parents=0).fit(rows).score(fresh) < truth.score(fresh) - 0.3
    assert network.score(fresh) > truth.score(fresh) - 0.03


def test_gaps_cost_little_and_the_same_seed_gives_the_same_network(truth, rows):
    some = rows[:4000]
    holed = some.mask(np.random.default_rng(0).random(some.shape) < 0.25)
    first, second = (BayesianNetwork(random_state=0).fit(holed) for _ in range(2))
    assert_array_equal(first.score_samples(holed), second.score_samples(holed))
    assert first.score(rows) > BayesianNetwork().fit(some).score(rows) - 0.1
    assert first.score(rows) > BayesianNetwork().fit(holed.dropna()).score(rows)


def test_edges_of_larger_tables_match_scipy(rows):
    edges = BayesianNetwork().fit(rows[:2000]).edges_
    assert edges["correlation"].isna().any()
    for edge in edges.itertuples():
        table = pd.crosstab(rows[edge.parent][:2000], rows[edge.child][:2000])
        assert_allclose([edge.chi2, edge.p_value], chi2_contingency(table)[:2], atol=1e-9)
        assert_allclose(edge.cramers_v, association(table))


def test_the_correlation_of_binned_numbers_is_that_of_their_intervals():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    table = pd.DataFrame({"x": x, "y": noise - x})
    network = BayesianNetwork().fit(table)
    codes = network.discretize(table).apply(lambda column: column.cat.codes)
    assert_allclose(network.edges_["correlation"], codes["x"].corr(codes["y"]))


def test_samples_keep_to_the_evidence_and_the_seed(truth):
    samples = truth.sample(20_000, {"c": "c1"}, random_state=0)
    assert set(samples["c"]) == {"c1"}
    for node in "abdefg":
        shares = samples[node].value_counts(normalize=True, sort=False)
        assert_allclose(shares, truth.query(node, {"c": "c1"}), atol=0.015)
    pd.testing.assert_frame_equal(truth.sample(9, random_state=3), truth.sample(9, random_state=3))


def test_a_named_sampler_answers_queries_too(truth):
    sampled = pickle.loads(pickle.dumps(truth)).set_params(inference="rejection")
    error = abs(sampled.query("a", {"c": "c1"}) - truth.query("a", {"c": "c1"})).max()
    assert 0 < error < 0.05


PETS = pd.DataFrame(
    {"pet": ["cat", "dog"] * 50, "kilos": [4.0, 30.0] * 50, "barks": [False, True] * 50}
)


def test_impute_fills_gaps_and_keeps_everything_else():
    network = BayesianNetwork().fit(PETS)
    given = pd.DataFrame({"kilos": [np.nan, 28.5, 3.0], "pet": ["cat", None, "fox"]}, [9, 2, 5])
    before = given.copy()
    expected = {"kilos": [4, 28.5, 3], "pet": ["cat", "dog", "fox"], "barks": [False, True, False]}
    filled = network.impute(given)
    assert filled.to_dict("list") == expected
    assert filled.index.tolist() == [9, 2, 5]
    pd.testing.assert_frame_equal(given, before)
    assert network.impute(pl.from_pandas(given)).to_dict("list") == expected
    assert network.impute(given.astype({"pet": "category"}))["pet"].cat.codes.tolist() == [0, 2, 1]
    assert network.impute(pa.Table.from_pandas(given)).to_dict("list") == expected
    assert network.impute(given.assign(barks=[np.nan, np.nan, 0]))["barks"].dtype == float
    assert network.impute([["dog", None, None]]).tolist() == [["dog", 30.0, True]]


def test_a_number_or_its_interval_is_evidence():
    network = BayesianNetwork().fit(PETS)
    heavy = network.states_["kilos"][1]
    expected = network.query("pet", {"kilos": heavy})
    assert expected["dog"] > 0.95
    assert_allclose(network.query("pet", {"kilos": 99, "barks": None}), expected)
    assert_array_equal(network.score_samples(network.discretize(PETS)), network.score_samples(PETS))


@reads_bif
def test_categories_and_intervals_read_back_from_a_file(tmp_path):
    network = BayesianNetwork().fit(PETS)
    BIFWriter(network.to_pgmpy()).write(str(tmp_path / "pets.bif"))
    again = BayesianNetwork.from_pgmpy(BIFReader(str(tmp_path / "pets.bif")).get_model())
    assert again.states_["kilos"] == ["-inf_to_17.0", "17.0_to_inf"]
    assert_allclose(again.query("kilos", {"pet": "dog"}), network.query("kilos", {"pet": "dog"}))


def test_what_the_network_rules_out():
    network = BayesianNetwork(smoothing=0, search=[("pet", "kilos"), ("pet", "barks")]).fit(PETS)
    evidence = {"kilos": 4, "barks": True}
    for ask in (lambda: network.query("pet", evidence), lambda: network.sample(2, evidence)):
        with pytest.raises(ValueError, match="rules out the evidence"):
            ask()
    assert network.score_samples(pd.DataFrame([evidence])) == -np.inf
    with pytest.warns(UserWarning, match="1 of 1 rows"):
        assert_allclose(network.marginals(pd.DataFrame([evidence]), "pet"), 0.5)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda net: net.query("pets"), "no node 'pets'. Its nodes are 'pet', 'kilos'"),
        (lambda net: net.query(["pet", "pet"]), "each only once"),
        (lambda net: net.query("barks", {"pet": "Dog"}), "no state 'Dog'.*'cat', 'dog'"),
        (lambda net: net.query("barks", {"pet": ["cat", "dog"]}), "must be one value"),
        (lambda net: net.query("pet", {"kilos": "heavy"}), "'kilos' must hold finite numbers"),
        (lambda net: net.marginals(PETS.assign(id=1)), r"unknown names \['id'\]"),
        (lambda net: net.marginals([["cat", 4]]), "X has 2 features"),
        (lambda net: net.marginals(["cat", 4, True]), r"2D table for X.*shape \(3,\)"),
        (lambda net: net.sample(0), "n_samples"),
        (lambda net: net.set_params(search=["pet"]).fit(PETS), "pairs of a parent and a child"),
    ],
)
def test_bad_questions_are_refused(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(BayesianNetwork().fit(PETS))


def test_only_a_complete_discrete_model_is_taken_from_pgmpy():
    with pytest.raises(TypeError, match="DiscreteBayesianNetwork.*got DAG"):
        BayesianNetwork.from_pgmpy(DAG([("a", "b")]))
    with pytest.raises(ValueError, match="No CPD"):
        BayesianNetwork.from_pgmpy(DiscreteBayesianNetwork([("a", "b")]))


def test_an_unfitted_network_says_so():
    with pytest.raises(NotFittedError):
        BayesianNetwork().query("a")


def test_a_pickle_names_only_public_classes():
    network = BayesianNetwork().fit(PETS.astype({"pet": "category"}))
    content = pickle.dumps(network)
    assert b"skbn._" not in content
    assert b"pandas" not in content
    pd.testing.assert_frame_equal(pickle.loads(content).marginals(PETS), network.marginals(PETS))
