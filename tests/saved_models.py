"""The saved models that every later release must open.

``python -m tests.saved_models`` writes those of the current format version that are
missing. A released file is never written again: a new format version gets a folder of its own.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import skbn
from skbn._saved import FORMAT_VERSION
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_toy_questions
from tests.oracles import random_data

FOLDER = Path(__file__).with_name("saved")
CACHE = FOLDER / "v1" / "tags-v1.sqlite3"
CACHED_TEXT = "I wrote it in Java"
MODELS = {
    "network": skbn.BayesianNetworkMultiLabelClassifier(),
    "conditional": skbn.ConditionalBayesianNetworkClassifier(),
    "tuned": skbn.TunedThresholdMultiLabelClassifier(skbn.BayesianNetworkMultiLabelClassifier()),
    "catboost": CatBoostMultiLabelClassifier(iterations=3, depth=2),
    "copy": CopyFeaturesClassifier(),
    "pipeline": make_pipeline(
        skbn.CodeBERTEntityVectorizer("compact").set_output(transform="pandas"),
        skbn.BayesianNetworkMultiLabelClassifier(),
    ),
    "titles": skbn.make_entity_pipeline("compact"),
    "table": skbn.BayesianNetwork(),
    "classes": skbn.BayesianNetworkClassifier(),
}


def mixed_table():
    """Return columns of strings, numbers, booleans and missing values, as plain lists."""
    rng = np.random.default_rng(0)
    size = rng.integers(3, size=300)
    weight = size + rng.normal(0, 0.4, 300)
    return {
        "size": np.array(["small", "medium", "large"])[size].tolist(),
        "weight": np.where(rng.random(300) < 0.1, np.nan, weight).tolist(),
        "by_post": (weight < 1).tolist(),
    }


def fit(name):
    """Return a fitted model, some rows for it, and its answers to them."""
    X, y = random_data(3, 4, 4)
    if name in ("pipeline", "titles"):
        toy = load_toy_questions()[:60]
        X, y = toy["title"].tolist(), MODELS["pipeline"][0].transform(toy["body"])
    if name in ("table", "classes"):
        X = pd.DataFrame(mixed_table())
        y = X.pop("size") if name == "classes" else None
    model = clone(MODELS[name]).fit(X, y)
    # Not a data frame, whose pickle another version of pandas may refuse.
    rows = X[:30].to_dict("list") if isinstance(X, pd.DataFrame) else X[:10]
    return model, rows, answers(model, rows)


def answers(model, rows):
    X = pd.DataFrame(rows) if isinstance(rows, dict) else rows
    if isinstance(model, skbn.BayesianNetwork):
        return np.asarray(model.score_samples(X))
    return model.predict_proba(X)


if __name__ == "__main__":
    folder = FOLDER / f"v{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    for name in MODELS:
        if not (path := folder / f"{name}.pickle").exists():
            path.write_bytes(pickle.dumps(fit(name)))
