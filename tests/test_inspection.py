import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn import ConditionalBayesianNetworkClassifier, TunedThresholdMultiLabelClassifier
from skbn._network.arrays import HIDDEN
from skbn.inspection import evidence_effects
from tests.oracles import enumerate_marginals, random_data


def test_effects_are_the_change_from_hiding_one_feature():
    model = Classifier().fit(*random_data(3))
    table = evidence_effects(model, [[1, np.nan, 0, 1]])
    rows = np.array([[1, HIDDEN, 0, 1] + [HIDDEN] * 3] * 4)
    rows[[1, 2, 3], [0, 2, 3]] = HIDDEN
    marginals = enumerate_marginals(model.network_._arrays, rows, range(4, 7))[:, 1::2]
    assert table.index.tolist() == [("0", 1), ("2", 0), ("3", 1)]
    assert_allclose(table, marginals[0] - marginals[1:], atol=1e-12)
    assert np.abs(table.to_numpy()).max() > 0.05


def test_wrappers_are_seen_through():
    X, Y = random_data(3)
    pipe = make_pipeline(
        Binarizer(), "passthrough", TunedThresholdMultiLabelClassifier(Classifier())
    )
    search = GridSearchCV(pipe, {}, cv=2).fit(3.0 * X, Y)
    expected = evidence_effects(Classifier().fit(X, Y), X[:1])
    assert_frame_equal(evidence_effects(FrozenEstimator(search), 3.0 * X[:1]), expected)


def test_what_cannot_be_inspected_is_named():
    X, Y = random_data(3)
    with pytest.raises(TypeError, match="no nodes for features"):
        evidence_effects(ConditionalBayesianNetworkClassifier(), X[:1])
    with pytest.raises(ValueError, match="one row, but has 2"):
        evidence_effects(Classifier().fit(X, Y), X[:2])
