import itertools
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pgmpy.base import DAG
from pgmpy.causal_discovery import GES, PC, ExpertKnowledge, HillClimbSearch
from scipy.stats import chi2, chi2_contingency
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from skbn import BayesianNetwork
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn._network.learning import optimal, problem
from skbn._network.learning.association import associate
from skbn._network.learning.packing import pack
from skbn._network.learning.pruning import count_network
from tests import oracles
from tests.conftest import run_python
from tests.oracles import edge_set, learned_graph, random_data

METRICS = ["bic", "aic", "bdeu", "k2"]
SEARCHES = ["hill_climb", "tabu", "exact", "chow_liu"]


@given(
    st.integers(0, 10_000),
    st.sampled_from(METRICS),
    st.sampled_from(SEARCHES[:2]),
    st.integers(0, 3),
)
def test_local_searches_end_where_no_move_gains(seed, metric, search, max_parents):
    X, Y = random_data(seed, 3, 3, 150)
    options = {"max_parents": max_parents, "n_restarts": 3, "pruning": None, "random_state": seed}
    model = Classifier(metric, search=search, **options).fit(X, Y)
    data, graph = np.hstack([X, Y]), learned_graph(model)

    assert oracles.is_acyclic(graph)
    assert max(map(len, graph)) <= max_parents
    assert_allclose(
        model.structure_score_, oracles.graph_score(data, graph, metric), rtol=0, atol=1e-9
    )
    for other in oracles.neighbours(graph, max_parents):
        assert oracles.graph_score(data, other, metric) < model.structure_score_ + 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_hill_climbing_takes_the_best_move_each_time(seed):
    X, Y = random_data(seed, 3, 3)
    data, graph = np.hstack([X, Y]), [()] * 6

    def score(graph):
        return oracles.graph_score(data, graph, "k2")  # K2 has no ties between equivalent graphs

    while score(best := max(oracles.neighbours(graph, 4), key=score)) > score(graph) + 1e-7:
        graph = best
    assert_allclose(Classifier("k2").fit(X, Y).structure_score_, score(graph))


def test_ancestors_beyond_the_first_word_keep_the_graph_acyclic():
    model = Classifier("aic", pruning=None).fit(*random_data(0, 40, 30))
    assert len(model.edges_) > 100
    assert oracles.is_acyclic(learned_graph(model))


@pytest.mark.parametrize(("seed", "metric"), list(itertools.product(range(4), METRICS)))
def test_exact_search_matches_enumeration(seed, metric, monkeypatch):
    # Without its head start, the integer program has to find the graph by itself.
    monkeypatch.setattr(optimal, "tabu_search", lambda problem, *_: problem.required)
    X, Y = random_data(seed, 3, 3)
    model = Classifier(metric, search="exact", max_parents=2 + seed % 2, pruning=None).fit(X, Y)
    assert model.optimality_gap_ == 0
    assert oracles.is_acyclic(learned_graph(model))
    assert_allclose(
        model.structure_score_, oracles.best_score(np.hstack([X, Y]), metric, 2 + seed % 2)
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_integer_program_alone_reaches_the_optimum(seed, monkeypatch):
    monkeypatch.setattr(optimal, "tabu_search", lambda problem, *_: problem.required)
    monkeypatch.setattr(optimal._Program, "_tighten_relaxation", lambda _: False)
    X, Y = random_data(seed, 3, 3)
    model = Classifier(search="exact", max_parents=2).fit(X, Y)
    assert_allclose(model.structure_score_, oracles.best_score(np.hstack([X, Y]), "bic", 2))


def test_each_search_beats_the_one_before_on_the_papers_problem(paper):
    climbed, tabu, exact = (
        Classifier(search=search, max_parents=2, random_state=0).fit(*paper).structure_score_
        for search in SEARCHES[:3]
    )
    assert climbed < (climbed + 2 * exact) / 3 < tabu <= exact + 1e-9


def test_exact_search_out_of_time_keeps_a_good_graph_and_a_true_bound():
    X, Y = random_data(0, 6, 6)
    with pytest.warns(ConvergenceWarning, match="time_limit.*may score up to"):
        rushed = Classifier(search="exact", time_limit=1e-9).fit(X, Y)
    best = Classifier(search="exact").fit(X, Y).structure_score_
    assert Classifier().fit(X, Y).structure_score_ <= rushed.structure_score_ + 1e-9
    assert rushed.structure_score_ + rushed.optimality_gap_ >= best


def test_exact_search_out_of_time_in_the_solver(monkeypatch):
    X, Y = random_data(1, 6, 6)
    best = Classifier(search="exact").fit(X, Y).structure_score_
    build = optimal._Program.__init__
    monkeypatch.setattr(
        optimal._Program, "__init__", lambda *args: build(*args[:-1], time.monotonic())
    )
    with pytest.warns(ConvergenceWarning):
        rushed = Classifier(search="exact").fit(X, Y)
    assert best <= rushed.structure_score_ + rushed.optimality_gap_ < 0


def test_exact_search_refuses_too_many_parent_sets():
    with pytest.raises(ValueError, match="limited to 5,000,000 parent sets.*Lower max_parents"):
        Classifier(search="exact", max_parents=8).fit(*random_data(0, 30, 20))


@pytest.mark.parametrize("seed", range(5))
def test_chow_liu_is_the_most_likely_tree(seed):
    X, Y = random_data(seed, 3, 3)
    data, graph = (
        np.hstack([X, Y]),
        learned_graph(Classifier(search="chow_liu", pruning=None).fit(X, Y)),
    )
    assert max(map(len, graph)) == 1
    assert_allclose(
        oracles.graph_score(data, graph, "likelihood"), oracles.best_score(data, "likelihood", 1)
    )


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("metric", ["bic", "bdeu"])
def test_constant_columns_stay_isolated(search, metric):
    X, Y = random_data(0, 8, 6)
    X[:, 0], X[:, 2], Y[:, 1] = 0, 1, 0
    model = Classifier(metric, search=search, pruning=None, n_restarts=5).fit(X, Y)
    assert len(model.edges_)
    assert not {"x_0", "x_2", "y_1"} & set(itertools.chain(*edge_set(model)))
    assert model.predict_proba(X).shape == Y.shape


def test_equal_columns_give_one_graph_in_every_process():
    code = """
        import numpy as np, pandas as pd
        from skbn import BayesianNetworkMultiLabelClassifier
        column = np.arange(50) % 2
        X, Y = pd.DataFrame({"a": column, "b": column}), pd.DataFrame({"c": column})
        edges = BayesianNetworkMultiLabelClassifier().fit(X, Y).edges_
        print(edges[["parent", "child"]].values.tolist())
    """
    graphs = {run_python(code, PYTHONHASHSEED=seed, OMP_NUM_THREADS=seed) for seed in "12"}
    assert graphs == {"[['x_a', 'x_b'], ['x_a', 'y_c']]"}


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_keeps_to_expert_knowledge(search):
    X, Y = random_data(3)
    Y[:, 2] = np.arange(len(Y)) % 2  # an edge to it must survive pruning on the demand alone
    free = edge_set(Classifier(search=search, random_state=0).fit(X, Y))
    forbidden = {min(free), min(free)[::-1]}
    knowledge = ExpertKnowledge(
        forbidden_edges=forbidden,
        required_edges=[("x_0", "y_2")],
        temporal_order=[["x_0", "x_1", "x_2", "x_3"], ["y_0", "y_1", "y_2"]],
    )
    edges = edge_set(Classifier(search=search, expert_knowledge=knowledge, n_restarts=20).fit(X, Y))
    assert ("x_0", "y_2") in edges
    assert len(edges) > 1
    assert not edges & forbidden
    assert not any(parent[0] == "y" and child[0] == "x" for parent, child in edges)


def test_exact_search_is_optimal_under_constraints():
    X, Y = random_data(4, 3, 3)
    knowledge = ExpertKnowledge(required_edges=[("y_0", "x_0")], forbidden_edges=[("x_1", "y_1")])
    model = Classifier(search="exact", max_parents=2, expert_knowledge=knowledge).fit(X, Y)

    def permitted(child, parents):
        return 3 in parents if child == 0 else not (child == 4 and 1 in parents)

    assert_allclose(
        model.structure_score_, oracles.best_score(np.hstack([X, Y]), "bic", 2, permitted)
    )


def test_search_space_lists_the_only_edges():
    X, Y = random_data(3)
    edge = tuple(Classifier().fit(X, Y).edges_.loc[0, ["child", "parent"]])
    assert edge_set(
        Classifier(expert_knowledge=ExpertKnowledge(search_space=[edge])).fit(X, Y)
    ) == {edge}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required_edges": [("x_0", "nope")]}, "names the node 'nope'.*x_0"),
        ({"temporal_order": [["x_0"], ["LANGUAGE"]]}, "names the node 'LANGUAGE'"),
        (
            {"required_edges": [("x_0", "y_0"), ("y_0", "x_0")]},
            "demands a cycle: ._0 -> ._0 -> ._0",
        ),
        ({"required_edges": [("x_0", "y_0")], "forbidden_edges": [("x_0", "y_0")]}, "also forbids"),
        (
            {"required_edges": [("x_0", "y_0")], "temporal_order": [["y_0"], ["x_0"]]},
            "also forbids",
        ),
        (
            {"required_edges": [(f"x_{i}", "y_0") for i in range(3)]},
            "gives y_0 3 parents.*limit is 2",
        ),
    ],
)
def test_impossible_knowledge_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Classifier(expert_knowledge=ExpertKnowledge(**options), max_parents=2).fit(*random_data(0))


def collider():
    rng = np.random.default_rng(0)
    X = (rng.random((600, 3)) < [0.4, 0.4, 0]).astype(int)
    return X, (rng.random((600, 1)) < 0.1 + 0.4 * X.sum(axis=1, keepdims=True)).astype(int)


@pytest.mark.parametrize("learner", [PC(n_jobs=1), GES()], ids=["PC", "GES"])
def test_pgmpy_learners_are_cloned_and_their_result_oriented(learner):
    assert edge_set(Classifier(search=learner).fit(*collider())) == {("x_0", "y_0"), ("x_1", "y_0")}
    assert not hasattr(learner, "causal_graph_")
    assert learner.return_type == "pdag"


def test_pgmpy_searches_go_in_a_grid():
    grid = {"search": [DAG(), DAG([("x_0", "y_0")]), GES()]}
    search = GridSearchCV(Classifier(), grid, scoring="average_precision", cv=2).fit(*collider())
    assert search.cv_results_["rank_test_score"].tolist() == [3, 2, 1]


def test_a_fixed_dag_is_not_pruned():
    assert edge_set(Classifier(search=DAG([("x_0", "x_1")])).fit(*collider())) == {("x_0", "x_1")}


@pytest.mark.parametrize("edge", [("x_0", "y_0"), ("y_0", "x_0")])
def test_pc_is_given_the_expert_knowledge(edge):
    X, Y = collider()
    model = Classifier(search=PC(n_jobs=1), expert_knowledge=ExpertKnowledge([edge[::-1]]))
    assert edge_set(model.fit(X[:, :1], Y)) == {edge}


def test_a_pgmpy_learner_with_nothing_to_learn_from():
    assert Classifier(search=GES()).fit(np.zeros((5, 2)), np.zeros((5, 1))).edges_.empty


@pytest.mark.parametrize(
    ("search", "knowledge", "message"),
    [
        (GES(), ExpertKnowledge(), "search=GES cannot use expert_knowledge"),
        (DAG([("x_0", "z")]), None, "search names the node 'z'"),
        (
            DAG([("x_0", "y_0")]),
            ExpertKnowledge([("x_0", "y_0")]),
            "has the forbidden edge x_0 -> y_0",
        ),
        (
            DAG(),
            ExpertKnowledge(required_edges=[("x_0", "y_0")]),
            "lacks the required edge x_0 -> y_0",
        ),
        ("tabu", {"required_edges": []}, "must be a pgmpy.causal_discovery.ExpertKnowledge"),
    ],
)
def test_what_a_search_cannot_honour_is_refused_by_name(search, knowledge, message):
    with pytest.raises(ValueError, match=message):
        Classifier(search=search, expert_knowledge=knowledge).fit(*collider())


def test_pgmpy_learners_refuse_weights():
    with pytest.raises(ValueError, match="search=GES cannot use sample_weight"):
        Classifier(search=GES()).fit(*collider(), sample_weight=np.ones(600))


def named_columns(X, Y):
    return pd.concat([pd.DataFrame(X).add_prefix("x_"), pd.DataFrame(Y).add_prefix("y_")], axis=1)


def test_edge_table_and_pruning_match_scipy():
    X, Y = random_data(5, 5, 5)
    data, full = named_columns(X, Y), Classifier("aic", pruning=None).fit(X, Y)
    graph, names = learned_graph(full), list(data)
    for edge in full.edges_.itertuples():
        table = pd.crosstab(data[edge.parent], data[edge.child])
        assert_allclose([edge.chi2, edge.p_value], chi2_contingency(table)[:2], atol=1e-12)
        assert_allclose(edge.correlation, data[edge.parent].corr(data[edge.child]))
        assert edge.support == table.loc[1, 1]
        child = names.index(edge.child)
        without = set(graph[child]) - {names.index(edge.parent)}
        scores = [
            oracles.family_score(data.values, child, ps, "aic") for ps in (graph[child], without)
        ]
        assert_allclose(edge.score_gain, scores[0] - scores[1])

    pruned = Classifier("aic", pruning="chi2").fit(X, Y)
    kept = {(edge.parent, edge.child) for edge in full.edges_.itertuples() if edge.p_value < 0.05}
    assert edge_set(pruned) == kept < edge_set(full)
    assert pruned.structure_score_ == full.structure_score_
    assert full.edges_["score_gain"].is_monotonic_decreasing


def test_conditional_pruning_matches_a_test_in_each_stratum():
    X, Y = random_data(5, 5, 5)
    data, full = named_columns(X, Y), Classifier("aic", pruning=None).fit(X, Y).edges_

    def p_value(child, parent, others):
        strata = [stratum for _, stratum in data.groupby(others)] if others else [data]
        tables = [pd.crosstab(stratum[parent], stratum[child]) for stratum in strata]
        statistics = [chi2_contingency(table)[0] for table in tables if table.shape == (2, 2)]
        return chi2.sf(sum(statistics), len(statistics))

    expected = set()
    for child, parents in full.groupby("child")["parent"].agg(set).items():
        while parents:
            worst, parent = max((p_value(child, p, list(parents - {p})), p) for p in parents)
            if worst < 0.05:
                break
            parents.remove(parent)
        expected |= {(parent, child) for parent in parents}
    assert 0 < len(expected) < len(full)
    assert edge_set(Classifier("aic", pruning="conditional_chi2").fit(X, Y)) == expected


def test_one_shared_row_shows_as_a_support_of_one():
    rare = (np.arange(500) == 0)[:, None]
    edge = Classifier().fit(rare, rare).edges_.iloc[0]
    assert edge["p_value"] < 1e-20
    assert edge["support"] == 1


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("total", [1e-200, 1e8, 1e18, 1e150])
def test_fit_ends_for_any_weights(metric, total):
    X, Y = random_data(0, 8, 8)
    weights = np.random.default_rng(1).exponential(total / len(X), len(X))
    model = Classifier(metric, search="tabu", n_restarts=2, random_state=0).fit(X, Y, weights)
    assert oracles.is_acyclic(learned_graph(model))
    assert np.isfinite(model.predict_proba(X)).all()


def test_the_default_pruning_keeps_an_interaction():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 2)) < [0.5, 0.2]
    y = X[:, 0] ^ X[:, 1] ^ (rng.random(2000) < 0.05)
    assert Classifier(pruning="chi2").fit(X, y).score(X, y) < 0.8
    assert Classifier().fit(X, y).score(X, y) > 0.93


def test_pc_keeps_to_a_partial_temporal_order():
    X, Y = collider()
    for first, second in (("x_0", "y_0"), ("y_0", "x_0")):
        knowledge = ExpertKnowledge(temporal_order=[[first], [second]])
        model = Classifier(search=PC(n_jobs=1), expert_knowledge=knowledge)
        assert edge_set(model.fit(X[:, ::2], Y)) == {(first, second)}


@pytest.mark.parametrize("ours", [None, ExpertKnowledge(required_edges=[("y_0", "x_1")])])
def test_a_learners_own_knowledge_is_kept_beside_ours(ours):
    own = ExpertKnowledge(required_edges=[("x_0", "x_1")], forbidden_edges=[("x_0", "y_0")])
    learner = HillClimbSearch(expert_knowledge=own)
    edges = edge_set(Classifier(search=learner, expert_knowledge=ours).fit(*collider()))
    assert edges >= own.required_edges | (ours.required_edges if ours else set())
    assert ("x_0", "y_0") not in edges


def mixed_states(seed):
    rng, n_states = np.random.default_rng(seed), np.array([3, 2, 4, 2, 3])
    network = oracles.random_network(n_states, rng, concentration=0.7)
    return oracles.draw(network, 500, rng), n_states


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("search", "metric"), [("exact", "bic"), ("exact", "k2"), ("chow_liu", "")]
)
def test_searches_that_prove_their_graph_do_so_with_more_states(seed, search, metric, monkeypatch):
    monkeypatch.setattr(optimal, "tabu_search", lambda problem, *_: problem.required)
    data, n_states = mixed_states(seed)
    network = BayesianNetwork(metric or "bic", search=search, max_parents=2, pruning=None).fit(data)
    best = oracles.best_score(data, metric, 2 if search == "exact" else 1, n_states=n_states)
    assert_allclose(oracles.graph_score(data, learned_graph(network), metric, n_states), best)


def test_conditional_pruning_with_more_states_matches_a_test_in_each_stratum():
    data, n_states = mixed_states(0)
    counted = count_network(pack([data], 500, n_states), [(1, 2, 4), (), (), (), ()])
    found, frame = associate(counted, conditional=True), pd.DataFrame(data)
    for edge, parent in enumerate((1, 2, 4)):
        strata = frame.groupby([other for other in (1, 2, 4) if other != parent])
        tests = [chi2_contingency(pd.crosstab(rows[parent], rows[0])) for _, rows in strata]
        assert_allclose(found.chi2[edge], sum(test.statistic for test in tests))
        assert found.degrees_of_freedom[edge] == sum(test.dof for test in tests)


def test_a_search_without_memory_finds_the_same_graph(monkeypatch):
    X, Y = random_data(0, 6, 6)
    expected = Classifier().fit(X, Y).edges_
    monkeypatch.setattr(problem, "_REMEMBERED_GAINS", 24)
    pd.testing.assert_frame_equal(Classifier().fit(X, Y).edges_, expected)
