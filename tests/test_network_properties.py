"""What holds for ``BayesianNetwork`` on any table of mixed columns with gaps.

The oracle uses only the public tables, and multiplies them out for every combination of states.
"""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from skbn import BayesianNetwork

WORDS = ["low", "", "nan", "é \N{SNOWMAN}"]
EXTREMES = [-1.7e308, 5e-324, 1.0, math.nextafter(1, 2)]
# A kind of column: four values, its pandas type, and the gaps that the type can hold.
KINDS = [
    (WORDS, "string", [None]),
    (WORDS, "string[python]", [pd.NA]),
    (WORDS, "large_string[pyarrow]", [None]),
    (WORDS, object, [None, np.nan, pd.NA]),
    (WORDS, pd.CategoricalDtype(["unused", *WORDS], ordered=True), [None]),
    ([30, 10, 20, 0], "category", [None]),
    (["a", 2, 2.5, "2"], object, [None, np.nan]),
    ([3, -1, 0, 70], "int64", []),
    ([3, 1, 0, 200], "UInt8", [pd.NA]),
    ([3, -1, 0.5, 70], object, [None, np.nan, pd.NA]),
    ([0.1, 0.2, -0.0, 7], "float32", [np.nan]),
    ([0.1, 0.2, 0.3, 7], "Float64", [pd.NA]),
    (EXTREMES, "float64", [np.nan]),
    ([0, 1, 1, 0], "float64", [np.nan]),
    ([True, False, False, True], "bool", []),
    ([True, False, False, True], "boolean", [pd.NA]),
    ([True, False, False, True], object, [None, np.nan, pd.NA]),
]


@st.composite
def tables(draw, gap_shares=(0, 0.1, 0.5, 1)):
    """Up to four columns, which mostly follow one unseen cause, under an index with repeats."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n_rows = draw(st.sampled_from([60, 25, 3, 1]))
    cause = rng.integers(4, size=n_rows)
    columns = {}
    for name in "abcd"[: draw(st.sampled_from([4, 3, 1]))]:
        values, dtype, gaps = draw(st.sampled_from(KINDS))
        picks = np.where(rng.random(n_rows) < 0.85, cause, rng.integers(4, size=n_rows))
        cells = [values[pick] for pick in picks % draw(st.sampled_from([4, 2, 1]))]
        gap_share = draw(st.sampled_from(gap_shares)) if gaps else 0
        for row in np.flatnonzero(rng.random(n_rows) < gap_share):
            cells[row] = gaps[rng.integers(len(gaps))]
        columns[name] = pd.Series(cells, dtype=dtype)
    return pd.DataFrame(columns).set_axis(rng.integers(50, size=n_rows))


def fit(table):
    return BayesianNetwork("aic", max_bins=3, random_state=0).fit(table)


def state_numbers(network, table):
    """Return the number of each cell's state, or -1 for a gap."""
    return np.column_stack([column.cat.codes for _, column in network.discretize(table).items()])


def enumerate_joint(network):
    """Return every combination of the states' numbers, and its probability."""
    names = list(network.states_)
    sizes = [len(states) for states in network.states_.values()]
    combinations = np.array(list(itertools.product(*map(range, sizes))))
    chances = np.ones(len(combinations))
    for name, parents in network.parents_.items():
        family = [names.index(member) for member in (*parents, name)]
        table = network.table(name).to_numpy().reshape([sizes[member] for member in family])
        chances *= table[tuple(combinations[:, family].T)]
    return combinations, chances


@given(tables())
def test_every_training_cell_lies_in_its_state(table):
    states = fit(table).discretize(table)
    assert_array_equal(states.index, table.index)
    assert_array_equal(states.isna(), table.isna())
    for name in table:
        for value, state in zip(table[name].dropna(), states[name].dropna(), strict=True):
            assert float(value) in state if isinstance(state, pd.Interval) else value == state


@given(tables())
def test_marginals_scores_and_queries_match_enumeration(table):
    network, rows = fit(table), table[:6]
    combinations, chances = enumerate_joint(network)
    assert_allclose(chances.sum(), 1)
    marginals, scores = network.marginals(rows), network.score_samples(rows)
    for i, states in enumerate(state_numbers(network, rows)):
        fits = ((combinations == states) | (states == -1)).all(axis=1)
        posterior = chances * fits / chances[fits].sum()
        expected = [np.bincount(column, posterior) for column in combinations.T]
        assert_allclose(marginals.iloc[i], np.concatenate(expected), atol=1e-12)
        assert_allclose(scores[i], np.log(chances[fits].sum()), atol=1e-12)
        evidence = {name: rows[name].iloc[i] for name in rows}
        assert_allclose(network.query(list(rows), evidence), posterior, atol=1e-12)


@given(tables(), st.randoms())
def test_answers_follow_their_rows_and_columns_in_any_order(table, random):
    network = fit(table)
    rows = random.sample(range(len(table)), len(table))
    shuffled = table[random.sample(list(table), table.shape[1])].iloc[rows]
    assert_frame_equal(network.marginals(shuffled), network.marginals(table).iloc[rows])
    assert_array_equal(network.score_samples(shuffled), network.score_samples(table)[rows])
    assert fit(shuffled).states_ == network.states_


@given(tables(gap_shares=[0]), st.integers(0, 10_000))
def test_shuffled_or_weighted_complete_rows_give_the_same_network(table, seed):
    rng = np.random.default_rng(seed)
    repeats = rng.integers(1, 4, len(table))
    shuffled = table.iloc[rng.permutation(np.arange(len(table)).repeat(repeats))]
    expected = fit(shuffled)
    network = fit(table).fit(table, sample_weight=repeats)
    assert network.parents_ == expected.parents_
    for name in table:
        assert_frame_equal(network.table(name), expected.table(name))


@given(tables())
def test_a_column_left_out_is_a_column_of_gaps(table):
    network = fit(table.assign(extra=np.arange(len(table)) % 2))
    for gap in (None, np.nan, pd.NA):
        assert_frame_equal(network.marginals(table.assign(extra=gap)), network.marginals(table))


@given(tables())
def test_other_containers_give_the_same_answers(table):
    network = fit(table)
    expected = network.marginals(table).to_numpy()
    plain = table.astype(object).where(table.notna(), None)
    containers = [plain.to_numpy(), plain.to_numpy().tolist(), table.astype("category")]
    kinds = [{isinstance(cell, str) for cell in plain[name].dropna()} for name in plain]
    if {True, False} not in kinds:  # polars cannot hold words among numbers
        containers.append(pl.DataFrame(plain.to_dict("list"), strict=False))
    for container in containers:
        assert_array_equal(network.marginals(container), expected)


@given(tables())
def test_a_pickled_or_exported_network_is_the_same_network(table):
    network = fit(table)
    assert_frame_equal(
        pickle.loads(pickle.dumps(network)).marginals(table), network.marginals(table)
    )
    exported = BayesianNetwork.from_pgmpy(network.to_pgmpy())
    assert_allclose(enumerate_joint(exported)[1], enumerate_joint(network)[1])


@given(tables())
def test_samples_read_back_as_the_states_that_were_drawn(table):
    network = fit(table)
    evidence = {"a": table["a"].iloc[0]}
    samples = network.sample(3000, evidence, random_state=0)
    assert_array_equal(samples.isna().any(), table.isna().all())
    assert np.isfinite(network.score_samples(samples)).all()
    # Each sample shows every state, so the mean of their marginals is the share of each state.
    expected = network.marginals(table[["a"]][:1]).iloc[0]
    assert_allclose(network.marginals(samples).mean(), expected, atol=0.05)


@given(tables())
def test_impute_fills_each_gap_with_its_likeliest_state_and_keeps_the_rest(table):
    network, before = fit(table), table.copy()
    filled, marginals = network.impute(table), network.marginals(table)
    assert_frame_equal(table, before)
    states = state_numbers(network, filled)
    for place, name in enumerate(table):
        is_given = table[name].notna().to_numpy()
        assert filled[name][is_given].tolist() == table[name][is_given].tolist()
        if is_given.any():
            assert_array_equal(states[:, place], marginals[[name]].to_numpy().argmax(axis=1))
        if table[name].dtype != object and is_given.any():
            assert filled[name].dtype == table[name].dtype
