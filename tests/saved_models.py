"""The saved models that every later release must open.

``python -m tests.saved_models`` writes the files that are missing. A released file is never
written again: a new format version gets a folder of its own.
"""

import pickle
from pathlib import Path

from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import skbn
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_toy_questions
from tests.oracles import random_data

FOLDER = Path(__file__).with_name("saved") / "v1"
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
}


def fit(name):
    X, Y = random_data(3, 4, 4)
    if name == "pipeline":
        toy = load_toy_questions()
        X, Y = toy["title"].tolist(), MODELS[name][0].transform(toy["body"])
    model = clone(MODELS[name]).fit(X, Y)
    return model, X[:10], model.predict_proba(X[:10])


if __name__ == "__main__":
    skbn.CodeBERTEntityVectorizer("compact", memory=FOLDER).transform([CACHED_TEXT])
    for name in MODELS:
        if not (path := FOLDER / f"{name}.pickle").exists():
            path.write_bytes(pickle.dumps(fit(name)))
