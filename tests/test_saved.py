"""Pickles: those of released versions open, and new ones will."""

import io
import pickle
import pickletools
import textwrap

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency
from sklearn.base import clone

from skbn import _saved
from skbn.baselines import CopyFeaturesClassifier
from tests import saved_models
from tests.conftest import run_python
from tests.oracles import random_data

CLASSIFIERS = ["network", "conditional", "tuned", "catboost", "copy"]
RELEASED = sorted(saved_models.FOLDER.glob("v*/*.pickle"))

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def released(name):
    return pickle.loads((saved_models.FOLDER / "v1" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_saved_models_still_load_and_answer_the_same(path):
    model, rows, expected = pickle.loads(path.read_bytes())
    # These two work in float32, whose rounding differs between processors.
    in_float32 = path.stem in ("titles", "conditional") and path.parent.name != "v1"
    assert_allclose(saved_models.answers(model, rows), expected, atol=1e-4 if in_float32 else 1e-9)
    if path.stem in CLASSIFIERS:
        assert model.predict(rows).shape == expected.shape


def test_every_kind_of_model_is_saved_in_the_current_format():
    folder = saved_models.FOLDER / f"v{_saved.FORMAT_VERSION}"
    assert {path.stem for path in folder.iterdir()} == set(saved_models.MODELS)


@pytest.mark.parametrize("name", saved_models.MODELS)
def test_pickles_name_no_private_part_of_the_package(name):
    content = pickle.dumps(saved_models.fit(name)[0])
    strings = {
        argument
        for _, argument, _ in pickletools.genops(io.BytesIO(content))
        if type(argument) is str
    }
    assert {text for text in strings if text.startswith(("skbn", "pandas."))} <= {
        "skbn",
        "skbn.baselines",
    }


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_newer_format_is_refused(name, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(_saved, "FORMAT_VERSION", 99)
        content = pickle.dumps(saved_models.MODELS[name])
    with pytest.raises(ValueError, match="newer skbn, in format version 99.*Upgrade skbn"):
        pickle.loads(content)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_released_model_has_todays_parameters(name):
    model = released(name)[0]
    assert clone(model).get_params().keys() == saved_models.MODELS[name].get_params().keys()


def test_only_an_older_format_is_upgraded(monkeypatch):
    versions = []
    monkeypatch.setattr(
        CopyFeaturesClassifier, "_upgrade", lambda self, state, version: versions.append(version)
    )
    pickle.loads(pickle.dumps(released("copy")))
    assert versions == [1]


@pytest.mark.parametrize("name", ["network", "conditional"])
def test_a_released_networks_edges_are_those_of_its_data(name):
    model, rows, expected = released(name)
    data = dict(zip(model.node_names_[::-1], np.hstack(random_data(3, 4, 4)).T[::-1], strict=False))
    assert len(model.edges_)
    for edge in model.edges_.itertuples():
        table = pd.crosstab(data[edge.parent], data[edge.child])
        assert_allclose([edge.chi2, edge.p_value], chi2_contingency(table)[:2])
        assert edge.support == table.loc[1, 1]
    assert model.inference_ == "variable_elimination"
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(rows), expected, atol=1e-9)


def test_a_released_model_of_numbers_keeps_its_cuts_and_gains_a_network():
    model, rows, expected = released("numbers")
    assert_allclose(model.predict_proba(rows), expected, atol=1e-12)
    assert [cuts.tolist() for cuts in model.cut_points_] == [[0.5], [14.5], [7]]
    marginals = model.network_.marginals(pd.DataFrame(rows).add_prefix("x_"))
    assert_allclose(marginals["y_0", 1], expected[:, 0])
    assert (model.network_.sample(50, {"x_1": 20})["x_1"] > 14.5).all()


def test_an_emptied_cache_of_kernels_costs_one_more_compilation(tmp_path):
    code = """
        import numpy as np
        from skbn._network.encoder import _mark_codes
        _mark_codes(np.zeros(1, int), np.zeros(1, bool))
        print(sum(_mark_codes.stats.cache_hits.values()))
    """
    hits = [run_python(code, NUMBA_CACHE_DIR=str(tmp_path))]
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    hits += [run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert hits == ["0", "0", "1"]


def test_a_cache_that_names_a_class_of_an_older_release_is_replaced(tmp_path):
    source = """
        from typing import NamedTuple
        from skbn._jit import kernel

        class Before(NamedTuple):
            number: int

        @kernel
        def double(arguments):
            return 2 * arguments.number

        print(double(Before(21)))
    """
    for name in ("Before", "Renamed"):
        (tmp_path / "kernels.py").write_text(textwrap.dedent(source).replace("Before", name))
        output = run_python("import kernels", cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
        assert output == "42"
