import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pgmpy.base import DAG
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader, BIFWriter, XMLBIFReader, XMLBIFWriter

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn._network.arrays import HIDDEN
from tests.oracles import enumerate_marginals, random_data

METHODS = ["variable_elimination", "gibbs", "likelihood_weighting", "rejection"]


@pytest.mark.parametrize("method", METHODS)
def test_fifty_nodes_with_evidence(method, paper):
    X, Y = paper
    rows = X[X.sum(axis=1) <= 2][:3]
    expected = Classifier().fit(X, Y).predict_proba(rows)
    model = Classifier(inference=method, n_draws=4000, random_state=0).fit(X, Y)
    assert model.inference_ == method
    assert_allclose(model.predict_proba(rows), expected, atol=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_no_rows_answer_depends_on_its_batch(method):
    X, Y = random_data(0)
    model = Classifier(inference=method, n_draws=50).fit(X, Y)
    rows = np.where(np.random.default_rng(0).random((12, 4)) < 0.2, np.nan, X[:12])
    together = model.predict_proba(rows)
    assert_array_equal(together, np.vstack([model.predict_proba(row[None]) for row in rows]))
    assert_array_equal(together, model.set_params(n_jobs=2).predict_proba(rows[::-1])[::-1])


@pytest.mark.parametrize("method", METHODS)
def test_known_labels_and_missing_features(method):
    X, Y = random_data(3)
    model = Classifier(inference=method, n_draws=5000, random_state=0).fit(X, Y)
    evidence = np.array([[1, -1, 0, 1, -1, 1, -1], [-1, -1, -1, -1, 0, -1, -1]])
    given = np.where(evidence == HIDDEN, np.nan, evidence)
    answers = model.predict_proba(given[:, :4], known_labels=given[:, 4:])
    expected = enumerate_marginals(model.network_._arrays, evidence, range(4, 7))[:, 1::2]
    assert_allclose(answers, expected, atol=0.04)
    assert answers[0, 1] == 1
    assert answers[1, 0] == 0


@pytest.fixture
def exclusive():
    """a and b never occur together, whatever y is."""
    X, Y = np.array([[0, 0], [1, 0], [0, 0], [0, 1]]), np.array([[0], [0], [1], [1]])
    return Classifier(search=DAG([("y_0", "x_0"), ("y_0", "x_1")]), smoothing=0, n_draws=10), X, Y


@pytest.mark.parametrize("method", METHODS)
def test_impossible_evidence_gets_the_frequencies_and_one_warning(method, exclusive):
    model, X, Y = exclusive
    model.set_params(inference=method).fit(X, Y)
    with pytest.warns(UserWarning, match="2 of 3 rows.*training frequencies") as caught:
        answers = model.predict_proba([[1, 1], [0, 1], [1, 1]])
    assert len(caught) == 1
    assert_allclose(answers[:, 0], [0.5, 1, 0.5])


def test_impossible_evidence_in_the_joint_queries(exclusive):
    model, X, Y = exclusive
    model.fit(X, Y)
    with pytest.warns(UserWarning, match="1 of 2 rows"):
        assert_allclose(model.log_probability([[1, 1], [0, 1]], [[1], [0]]), [np.log(0.5), -np.inf])
    with pytest.warns(UserWarning, match="1 of 2 rows"):
        assert model.predict_most_probable([[1, 1], [0, 1]]).tolist() == [[0], [1]]


def test_rejection_says_when_it_runs_out_of_tries():
    y = (np.arange(4000) == 0)[:, None]
    model = Classifier(search=DAG([("y_0", "x_0")]), smoothing=0, inference="rejection", n_draws=40)
    with pytest.warns(UserWarning, match="1 of 1 rows may be far off"):
        assert model.set_params(random_state=0).fit(y, y).predict_proba([[1]]) == 1


def dense_model(n_labels, **options):
    """Every pair of labels shares a child, so that the labels form one clique."""
    pairs = np.transpose(np.triu_indices(n_labels, 1))
    dag = DAG([(f"y_{label}", f"x_{i}") for i, pair in enumerate(pairs) for label in pair])
    rng = np.random.default_rng(0)
    X, Y = rng.integers(2, size=(50, len(pairs))), rng.integers(2, size=(50, n_labels))
    return Classifier(search=dag, n_draws=5, random_state=0, **options), X, Y


def test_auto_samples_a_graph_too_dense_to_solve_and_a_named_method_refuses_it():
    model, X, Y = dense_model(26)
    assert model.fit(X, Y).inference_ == "gibbs"
    assert model.predict_proba(X[:1]).shape == (1, 26)
    with pytest.raises(ValueError, match="too dense for exact inference.*max_parents"):
        model.predict_most_probable(X[:1])
    with pytest.raises(ValueError, match="too dense for exact inference"):
        model.set_params(inference="variable_elimination").fit(X, Y)


def test_many_labels_cost_only_the_graphs_width():
    dag = DAG([(f"y_{i}", f"y_{i + 1}") for i in range(119)])
    Y = np.random.default_rng(0).integers(2, size=(40, 120))
    model = Classifier(search=dag, smoothing=0).fit(np.zeros((40, 1)), Y)
    assert model.inference_ == "variable_elimination"
    assert_allclose(model.predict_proba([[0]])[0], Y.mean(axis=0))


@pytest.fixture(scope="module")
def exported():
    X, Y = random_data(3, 4, 4, 2000)
    X = pd.DataFrame(X, columns=["CODE BLOCK", "CODE_BLOCK", "C++", "<\u00e9>"])
    X["never"] = 0
    model = Classifier("aic").fit(X, Y)
    assert model.edges_["child"].value_counts().max() > 1
    evidence = {"x_CODE_BLOCK_": 1, "x_CODE_BLOCK": 0, "x_C__": 1, "x____": 0, "x_never": 0}
    return (
        model.to_pgmpy(ascii_names=True),
        evidence,
        model.predict_proba(pd.DataFrame([[1, 0, 1, 0, 0]], columns=X.columns))[0],
    )


def pgmpy_marginals(network, evidence):
    inference = VariableElimination(network)
    return [inference.query([f"y_{i}"], evidence, show_progress=False).values[1] for i in range(4)]


def test_pgmpy_gives_the_same_marginals_on_the_exported_network(exported):
    network, evidence, expected = exported
    assert network.check_model()
    assert_allclose(pgmpy_marginals(network, evidence), expected, rtol=0, atol=1e-12)
    assert network.is_dconnected(*next(iter(network.edges)))
    assert not network.is_dconnected("x_never", "y_0")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pgmpy's reader uses old pyparsing names
@pytest.mark.parametrize(
    ("writer", "reader", "suffix"),
    [(BIFWriter, BIFReader, "bif"), (XMLBIFWriter, XMLBIFReader, "bifxml")],
)
def test_files_read_back_in_pgmpy_and_pyagrum(exported, tmp_path, writer, reader, suffix):
    network, evidence, expected = exported
    path = str(tmp_path / f"network.{suffix}")
    writer(network).write(path)
    states = {name: str(state) for name, state in evidence.items()}
    assert_allclose(pgmpy_marginals(reader(path).get_model(), states), expected, atol=1e-9)
    theirs = gum.loadBN(path)
    assert_allclose(
        [gum.getPosterior(theirs, evs=states, target=f"y_{i}")[1] for i in range(4)],
        expected,
        atol=1e-6,
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pgmpy's reader uses old pyparsing names
def test_letters_of_any_script_are_exported(tmp_path):
    names = ["größe", "погода", "天気", "मौसम", "طقس"]
    X = pd.DataFrame(np.eye(6), columns=[*names, "a, b"])
    network = Classifier().fit(X, np.eye(6)[:, :1]).to_pgmpy()
    xml = str(tmp_path / "network.bifxml")
    XMLBIFWriter(network).write(xml)
    expected = {*(f"x_{name}" for name in names), "x_a__b", "y_0"}
    assert set(BIFReader(string=str(BIFWriter(network))).get_model()) == expected
    assert set(gum.loadBN(xml).names()) == expected
