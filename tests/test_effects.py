"""Why a row got its prediction."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse

from skbn import (
    BayesianNetworkMultiLabelClassifier,
    ConditionalBayesianNetworkClassifier,
)
from skbn._network.arrays import HIDDEN
from skbn.inspection import evidence_effects
from tests.oracles import enumerate_marginals


@pytest.fixture(scope="module")
def chain():
    """Six 0/1 columns, each a noisy copy of the one before, as three features and three labels."""
    flips = np.random.default_rng(0).random((500, 6)) < [0.5, 0.2, 0.2, 0.2, 0.2, 0.2]
    data = pd.DataFrame(np.cumsum(flips, axis=1) % 2, columns=list("apbqrc"))
    return data[["a", "b", "c"]], data[["p", "q", "r"]]


def test_effects_are_the_change_from_hiding_a_feature_or_a_known_label(chain):
    X, Y = chain
    model = BayesianNetworkMultiLabelClassifier().fit(X.to_numpy(), Y)
    table = evidence_effects(model, [[1, np.nan, 0]], known_labels={"r": 1, "p": 0})
    rows = np.array([[1, HIDDEN, 0, 0, HIDDEN, 1]] * 5)
    rows[[1, 2, 3, 4], [0, 2, 3, 5]] = HIDDEN
    marginals = enumerate_marginals(model.network_._arrays, rows, range(3, 6))[:, 1::2]
    assert table.index.tolist() == [("0", 1), ("2", 0), ("known p", 0), ("known r", 1)]
    assert_allclose(table, marginals[0] - marginals[1:], atol=1e-12)
    assert table.loc[("known r", 1), "q"] > 0.1
    as_arrays = evidence_effects(model, sparse.csr_array([[1, np.nan, 0]]), [[0, np.nan, 1]])
    assert_frame_equal(as_arrays, table)


def test_one_binary_target_has_one_column(chain):
    X, Y = chain
    model = BayesianNetworkMultiLabelClassifier().fit(X, Y["p"].map({0: "no", 1: "yes"}))
    table = evidence_effects(model, X[X["a"] == 1][:1])
    assert table.columns.tolist() == ["p"]
    assert table.loc[("a", 1), "p"] > 0.1


def test_what_has_no_effects_is_named(chain):
    X, Y = chain
    with pytest.raises(TypeError, match="no nodes for features"):
        evidence_effects(ConditionalBayesianNetworkClassifier(), X[:1])
    with pytest.raises(ValueError, match="one row, but has 2"):
        evidence_effects(BayesianNetworkMultiLabelClassifier().fit(X, Y), X[:2])
