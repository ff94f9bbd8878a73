"""What tuned thresholds and richer evidence add to the paper's models, on all the questions."""

import sys
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from benchmarks.common import DATA, Remembered, print_table, ratio
from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer, ConditionalBayesianNetworkClassifier, TunedThresholdMultiLabelClassifier
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import LabelCoveringSplit, compare_models

COLUMNS = ["average_precision", "f1_macro", "f1_weighted", "precision_weighted", "recall_weighted"]


def evidence(with_tags: bool = False) -> Any:
    entities = CodeBERTEntityVectorizer("compact", output=["binary", "probability", "embedding"], verbose=False)
    parts = [(entities, "title"), (TfidfVectorizer(min_df=3), "title")]
    if with_tags:
        parts.append((TfidfVectorizer(analyzer=list, min_df=3), "tags"))
    return make_column_transformer(*parts, sparse_threshold=1)


def network(features: Any) -> Any:
    base = LogisticRegression(C=0.3, max_iter=1000)
    return Remembered(make_pipeline(features, ConditionalBayesianNetworkClassifier(base, n_jobs=-1)))


def tuned(model: Any, **options: Any) -> Any:
    return TunedThresholdMultiLabelClassifier(model, cv=None, **options)


class AtTheRecallOfCopying(ClassifierMixin, BaseEstimator):
    """Gives each label the recall that copying the title has on the training rows."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> "AtTheRecallOfCopying":
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.classes_ = self.estimator_.classes_
        copied = CodeBERTEntityVectorizer("compact").transform(X["title"])
        self.thresholds_ = [
            np.sort(chances[present])[-n_found] if (n_found := copy[present].sum()) else np.inf
            for chances, copy, present in zip(self.estimator_.predict_proba(X).T, copied.T, y.to_numpy().T == 1, strict=True)
        ]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X) >= self.thresholds_
