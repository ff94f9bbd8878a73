"""What tuned thresholds and richer evidence add to the paper's models, on all the questions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.common import DATA, Remembered, print_table, ratio
from skbn import (
    BayesianNetworkMultiLabelClassifier,
    CodeBERTEntityVectorizer,
    ConditionalBayesianNetworkClassifier,
    TunedThresholdMultiLabelClassifier,
)
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import LabelCoveringSplit, compare_models

COLUMNS = ["average_precision", "f1_macro", "f1_weighted", "precision_weighted", "recall_weighted"]


def tagger() -> CodeBERTEntityVectorizer:
    outputs = ["binary", "probability", "embedding"]
    return CodeBERTEntityVectorizer("compact", output=outputs, verbose=False)


def evidence(with_tags: bool = False) -> ColumnTransformer:
    tf_idf = partial(TfidfVectorizer, dtype=np.float32)
    parts = [
        ("entities", make_pipeline(tagger(), StandardScaler()), "title"),
        ("words", tf_idf(ngram_range=(1, 2), min_df=3), "title"),
        ("letters", tf_idf(analyzer="char_wb", ngram_range=(3, 5), min_df=10), "title"),
    ]
    if with_tags:
        parts.append(("tags", tf_idf(analyzer=list, min_df=3), "tags"))
    weights = {name: 0.05 if name == "entities" else 0.5 for name, _, _ in parts}
    return ColumnTransformer(parts, transformer_weights=weights)


def logistic_network() -> ConditionalBayesianNetworkClassifier:
    """The weights of the evidence set the penalty, so nothing may scale it again."""
    return ConditionalBayesianNetworkClassifier(LogisticRegression(max_iter=1000))


def network(features: ColumnTransformer) -> Remembered:
    return Remembered(make_pipeline(features, logistic_network()))


def tuned(model: Any) -> Any:
    return TunedThresholdMultiLabelClassifier(model, cv=None)


def precision_at_equal_recall(questions: Any, X: Any, Y: Any) -> list[float]:
    """Read each label's test curve at the recall of copying. Returns both weighted precisions."""
    splits = []
    for train, test in LabelCoveringSplit(5).split(X, Y):
        model = network(evidence()).fit(questions.iloc[train], Y.iloc[train])
        labels, copied = Y.iloc[test].to_numpy() == 1, X.iloc[test].to_numpy() == 1
        n_found = (labels & copied).sum(axis=0)
        n_needed = [
            (chances >= np.sort(chances[present])[-n]).sum() if n else 0
            for chances, present, n in zip(
                model.predict_proba(questions.iloc[test]).T, labels.T, n_found, strict=True
            )
        ]
        precisions = n_found / np.maximum([n_needed, copied.sum(axis=0)], 1)
        splits.append(np.average(precisions, axis=1, weights=labels.sum(axis=0)))
    return np.mean(splits, axis=0).tolist()


def main() -> None:
    X, Y = load_question_entities(return_X_y=True)
    questions = (
        read_questions(DATA / "questions.jsonl.gz").set_index("id").loc[X.index, ["title", "tags"]]
    )
    catboost, bic = (
        Remembered(CatBoostMultiLabelClassifier()),
        BayesianNetworkMultiLabelClassifier(),
    )
    # CatBoost takes seconds a tree on TF-IDF's 32,000 columns, so the two meet on the tagger's.
    tagged = tagger().transform(questions["title"])
    cheaper = {"rsm": 0.2, "border_count": 31}
    wide_catboost = CatBoostMultiLabelClassifier(
        iterations=300, learning_rate=0.1, catboost_params=cheaper
    )
    shrink = FunctionTransformer(lambda columns: 0.055 * columns)
    conditional = make_pipeline(StandardScaler(), shrink, logistic_network())
    rows = {
        "Bits, CatBoost at 0.5 (the paper's baseline)": (catboost, X),
        "Bits, BIC network at 0.5 (the paper's model)": (bic, X),
        "Bits, copy the title": (CopyFeaturesClassifier(), X),
        "Bits, CatBoost, tuned": (tuned(catboost), X),
        "Bits, BIC network, tuned": (tuned(bic), X),
        "**Rich, conditional network, tuned (recommended)**": (
            tuned(network(evidence())),
            questions,
        ),
        "The same, tuned out of fold for a precision of 0.8": (
            TunedThresholdMultiLabelClassifier(network(evidence()), min_precision=0.8),
            questions,
        ),
        "Rich and the question's tags, conditional network, tuned": (
            tuned(network(evidence(with_tags=True))),
            questions,
        ),
        "Tagger's outputs, conditional network, tuned": (tuned(conditional), tagged),
        "Tagger's outputs, CatBoost, tuned": (tuned(Remembered(wide_catboost)), tagged),
    }

    def cells() -> Iterator[list[str]]:
        baseline = None
        for name, (model, features) in rows.items():
            scores = compare_models({name: model}, features, Y, cv=LabelCoveringSplit(5))[
                "mean"
            ].iloc[0]
            baseline = scores if baseline is None else baseline
            shown = [
                f"{scores[column]:.3f} ({ratio(scores[column] / baseline[column])})"
                for column in COLUMNS[:3]
            ]
            yield [name, *(cell * ("nan" not in cell) for cell in shown), *scores[COLUMNS[3:]]]

    print_table(
        [
            "Evidence and model",
            "Macro AP",
            "Macro F1",
            "Weighted F1",
            "Weighted precision",
            "Weighted recall",
        ],
        cells(),
    )
    header = ["Recommended, at the recall of copying", "Copy the title"]
    print_table(header, [precision_at_equal_recall(questions, X, Y)])


if __name__ == "__main__":
    main()
