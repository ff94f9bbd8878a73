"""Pickles of other format versions. ``test_package.py`` checks the released files' predictions."""

import pickle

import pytest
from sklearn.base import clone

from skbn import _saved
from skbn.baselines import CopyFeaturesClassifier
from tests import saved_models

CLASSIFIERS = [name for name in saved_models.MODELS if name != "pipeline"]


def released(name):
    return pickle.loads((saved_models.FOLDER / f"{name}.pickle").read_bytes())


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
