"""What ``make_entity_pipeline`` gains from a title, and what its graph gains from half a draft."""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, precision_score, recall_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, Remembered, duration, print_table, ratio
from skbn import (
    BayesianNetworkMultiLabelClassifier,
    CodeBERTEntityVectorizer,
    ConditionalBayesianNetworkClassifier,
    TunedThresholdMultiLabelClassifier,
    make_entity_pipeline,
)
from skbn._titles.features import fit_features
from skbn._titles.questions import to_questions
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import LabelCoveringSplit

N_FEW = 3000
BASELINE = "25 features, CatBoost at 0.5"
NETWORK = "25 features, network, tuned"
BY_HAND = "Logistic regressions in the conditional network, tuned"
ONE_VS_REST = "One-vs-rest on the pipeline's evidence, tuned"
PIPELINE = "`make_entity_pipeline`"
RANKED = ["Macro AP", "Macro F1", "Weighted F1"]
TARGETS = {"all": [1.31, 1.58, 1.46], "few": [1.27, 1.6, 1.43]}  # of RANKED, over BASELINE
TIME_TARGET = 1 / 3  # of BY_HAND's
DRAFT_TARGET, DRAFT_LEAD_TARGET = 0.6, 0.03  # the lead is over ONE_VS_REST


class PipelineEvidence(TransformerMixin, BaseEstimator):
    """The very columns that the pipeline's ridge regression reads, for another model to use."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.features_, _, _ = fit_features(CodeBERTEntityVectorizer("compact"), to_questions(X))
        return self

    def transform(self, X: Any) -> sparse.csr_array:
        blocks = self.features_.transform_in_blocks(to_questions(X))
        parts = [[sparse.csr_array(design.dense), design.sparse] for design, _ in blocks]
        return sparse.block_array(parts, format="csr")


def by_hand(cv: int | None) -> TunedThresholdMultiLabelClassifier:
    """The best pipeline that we built from the vectorizer and scikit-learn's own parts."""
    tagger = CodeBERTEntityVectorizer("compact", output=["binary", "probability", "embedding"])
    tf_idf = partial(TfidfVectorizer, dtype=np.float32)
    evidence = FeatureUnion(
        [
            ("entities", make_pipeline(tagger, StandardScaler())),
            ("words", tf_idf(ngram_range=(1, 2), min_df=3)),
            ("letters", tf_idf(analyzer="char_wb", ngram_range=(3, 5), min_df=10)),
        ],
        transformer_weights={"entities": 0.05, "words": 0.5, "letters": 0.5},
    )
    network = ConditionalBayesianNetworkClassifier(LogisticRegression(max_iter=1000))
    return TunedThresholdMultiLabelClassifier(make_pipeline(evidence, network), cv=cv)


def models(size: str) -> Iterator[tuple[str, Any, str]]:
    """Yield each row's name, its model, and the name of its input."""
    tuned = partial(TunedThresholdMultiLabelClassifier, cv=None)
    catboost = Remembered(CatBoostMultiLabelClassifier(n_jobs=1))
    yield BASELINE, catboost, "classes"
    yield PIPELINE, make_entity_pipeline("compact"), "titles"
    # On few rows it overfits, so its thresholds need folds of their own.
    yield BY_HAND, by_hand(cv=3 if size == "few" else None), "titles"
    if size == "few":
        return
    yield "25 features, CatBoost, tuned", tuned(catboost), "classes"
    yield NETWORK, tuned(BayesianNetworkMultiLabelClassifier()), "classes"
    yield "25 features, copy the title", CopyFeaturesClassifier(), "classes"
    # This C is about the pipeline's own penalty, allowing for the curvature of the log loss.
    one_vs_rest = OneVsRestClassifier(LogisticRegression(C=0.12, max_iter=1000))
    yield ONE_VS_REST, make_pipeline(PipelineEvidence(), tuned(one_vs_rest)), "titles"
    yield f"{PIPELINE}, with the tags", make_entity_pipeline("compact"), "questions"
    precise = make_entity_pipeline("compact").set_params(labels__min_precision=0.8)
    yield f"{PIPELINE}, for a precision of 0.8", precise, "titles"


def score(truth: np.ndarray, chances: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    occurs = truth.any(axis=0)
    weighted = {"average": "weighted", "zero_division": 0}
    return {
        "Macro AP": average_precision_score(truth[:, occurs], chances[:, occurs]),
        "Macro F1": f1_score(truth, predicted, average="macro", zero_division=0),
        "Weighted F1": f1_score(truth, predicted, **weighted),
        "Weighted precision": precision_score(truth, predicted, **weighted),
        "Weighted recall": recall_score(truth, predicted, **weighted),
    }


class Drafts:
    """Each class that a body has and its title lacks is hidden in turn; the rest is the draft."""

    def __init__(self, in_title: np.ndarray, in_body: np.ndarray) -> None:
        self.rows, self._hidden = np.nonzero(in_body & ~in_title)
        in_draft = in_body[self.rows]
        in_draft[np.arange(len(self.rows)), self._hidden] = False
        # A draft says which classes are present. It rules none out.
        self.known_labels = np.where(in_draft, 1, np.nan)
        self._is_candidate = ~in_draft & ~in_title[self.rows]

    def in_top_three(self, chances: np.ndarray) -> float:
        of_hidden = chances[np.arange(len(self.rows)), self._hidden, None]
        ranks = np.sum(self._is_candidate & (chances >= of_hidden), axis=1)
        return float(np.mean(ranks <= 3))


def run_split(
    size: str, inputs: dict[str, Any], Y: pd.DataFrame, train: np.ndarray, test: np.ndarray
) -> Iterator[dict[str, Any]]:
    truth = Y.iloc[test].to_numpy() == 1
    drafts = Drafts(inputs["classes"].iloc[test].to_numpy() == 1, truth)
    frequencies = np.tile(Y.iloc[train].mean(), (len(drafts.rows), 1))
    for name, model, input_name in models(size):
        X_train, X_test = inputs[input_name].iloc[train], inputs[input_name].iloc[test]
        start = time.process_time()
        model.fit(X_train, Y.iloc[train])
        row = {"model": name, "fit": time.process_time() - start}
        chances = model.predict_proba(X_test)
        row |= score(truth, chances, model.predict(X_test))
        row["frequency"] = drafts.in_top_three(frequencies)
        row["title"] = drafts.in_top_three(chances[drafts.rows])
        if size == "all" and name in (NETWORK, BY_HAND, PIPELINE):
            helped = model.predict_proba(X_test.iloc[drafts.rows], known_labels=drafts.known_labels)
            row["draft"] = drafts.in_top_three(helped)
        yield row


def print_quality(size: str, results: pd.DataFrame) -> None:
    ratios = results / results.loc[BASELINE]
    others = ["Weighted precision", "Weighted recall"]
    rows = [
        [name, *(f"{row[key]:.3f} ({ratios.loc[name, key]:.3f}x)" for key in RANKED), *row[others]]
        for name, row in results.iterrows()
    ]
    print_table(["Model", *RANKED, *others], [*rows, ["Target", *map(ratio, TARGETS[size])]])
    ours, theirs = results.loc[[PIPELINE, BY_HAND], "fit"]
    print(
        f"\nCPU time of fit: {duration(ours)} against {duration(theirs)}, {ratio(ours / theirs)}."
    )


def print_drafts(results: pd.DataFrame) -> None:
    shown = results.loc[[NETWORK, BY_HAND, ONE_VS_REST, PIPELINE], ["frequency", "title", "draft"]]
    header = ["Hidden class in the top three", "By frequency", "From the title", "With the draft"]
    print_table(header, shown.itertuples())
    ours = results.loc[PIPELINE, "draft"]
    lead = ours - results.loc[ONE_VS_REST, "title"]
    print(f"\nWith the draft: {ours:.3f}, for a target of {DRAFT_TARGET}.")
    print(f"Lead over one-vs-rest: {lead:.3f}, for a target of {DRAFT_LEAD_TARGET}.")


def main(n_splits: int) -> None:
    X, Y = load_question_entities(return_X_y=True)
    questions = read_questions(DATA / "questions.jsonl.gz").set_index("id").loc[X.index]
    inputs = {"classes": X, "titles": questions["title"], "questions": questions[["title", "tags"]]}
    # Tag every title and compile the kernels, so that no fit pays for either.
    make_entity_pipeline("compact").fit(inputs["titles"][:500], Y[:500]).predict(inputs["titles"])

    for size in TARGETS:
        rows: list[dict[str, Any]] = []
        for train, test in LabelCoveringSplit(n_splits).split(X, Y):
            used = np.random.default_rng(0).permutation(train)[:N_FEW] if size == "few" else train
            with threadpool_limits(1):
                rows += run_split(size, inputs, Y, used, test)
        results = pd.DataFrame(rows).groupby("model", sort=False).mean()
        print(f"\n{len(used):,} training questions, {n_splits} split(s)")
        print_quality(size, results)
        if size == "all":
            print(f"The target for that is {ratio(TIME_TARGET)}.")
            print_drafts(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=1, help="each takes a few minutes")
    main(parser.parse_args().splits)
