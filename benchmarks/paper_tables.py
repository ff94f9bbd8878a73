"""The paper's two tables, with the baselines that it lacks."""

import warnings
from collections.abc import Iterator
from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.common import DATA, Remembered, print_table
from skbn import BayesianNetworkMultiLabelClassifier
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import LabelCoveringSplit, compare_models

COLUMNS = [
    f"{name}_{average}"
    for name in ("precision", "recall", "f1")
    for average in ("macro", "weighted")
]
PUBLISHED = {
    "CatBoost": [0.41, 0.58, 0.19, 0.35, 0.24, 0.41],
    "BIC": [0.56, 0.66, 0.20, 0.33, 0.28, 0.42],
    "BDeu": [0.48, 0.63, 0.20, 0.35, 0.26, 0.43],
    "K2": [0.51, 0.66, 0.24, 0.34, 0.29, 0.43],
    "Chow-Liu, exact": [0.47, 0.63, 0.21, 0.33, 0.25, 0.41],
    "Chow-Liu, weighting": [0.48, 0.63, 0.17, 0.29, 0.22, 0.37],
    "Chow-Liu, Gibbs": [0.41, 0.57, 0.13, 0.25, 0.18, 0.33],
    "Chow-Liu, rejection": [0.23, 0.44, 0.07, 0.15, 0.10, 0.22],
}


def as_in_the_paper(**options: Any) -> BayesianNetworkMultiLabelClassifier:
    return BayesianNetworkMultiLabelClassifier(
        smoothing=0, max_parents=12, pruning="chi2", random_state=0, **options
    )


def models() -> dict[str, Any]:
    methods = ("variable_elimination", "likelihood_weighting", "gibbs", "rejection")
    papers = [
        Remembered(CatBoostMultiLabelClassifier()),
        *(as_in_the_paper(score_metric=metric) for metric in ("bic", "bdeu", "k2")),
        *(as_in_the_paper(search="chow_liu", inference=method) for method in methods),
    ]
    return dict(zip(PUBLISHED, papers, strict=True)) | {
        "BIC, skbn's defaults": BayesianNetworkMultiLabelClassifier(),
        "Logistic regression": OneVsRestClassifier(LogisticRegression()),
        "Copy the title": CopyFeaturesClassifier(),
    }


def table_1(subset: Any, n_splits: int, left_out: tuple[str, ...] = ()) -> None:
    X, Y = load_question_entities(subset, return_X_y=True)
    chosen = {name: model for name, model in models().items() if not name.endswith(left_out)}
    table = compare_models(chosen, X, Y, cv=LabelCoveringSplit(n_splits))

    def cells(name: str, columns: list[str], published: list[float] | None) -> Iterator[str]:
        yield name
        for i, column in enumerate(columns):
            mean, spread = table.loc[name, [("mean", column), ("std", column)]]
            yield f"{mean:.3f} \u00b1 {spread:.3f}" + (
                f" ({published[i]:.2f})" if published else ""
            )

    beside = PUBLISHED if subset == "paper" else {}
    print_table(
        ["Model", *COLUMNS], (cells(name, COLUMNS, beside.get(name)) for name in table.index)
    )
    others = ["average_precision", "log_loss", "labels_predicted", "precision_when_predicted"]
    print_table(["Model", *others], table["mean"][others].itertuples())


def table_2() -> None:
    X, Y = load_question_entities("paper", return_X_y=True)
    train, test = next(LabelCoveringSplit().split(X, Y))
    model = as_in_the_paper(score_metric="k2").fit(X.iloc[train], Y.iloc[train])
    shown = X.iloc[test[:6]]
    predicted = pd.DataFrame(model.predict(shown), shown.index, Y.columns)
    titles = read_questions(DATA / "questions.jsonl.gz").set_index("id")["title"]
    print_table(
        ["Question", "Title", "In the title", "In the body", "Predicted"],
        (
            [i, titles[i], *(", ".join(Y.columns[m.loc[i] == 1]) for m in (X, Y, predicted))]
            for i in shown.index
        ),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # without smoothing, some rows are impossible
    table_1("paper", 20)
    table_2()
    # The samplers repeat elimination, and benchmarks.evidence has CatBoost on all the questions.
    table_1("all", 5, left_out=("CatBoost", "weighting", "Gibbs", "rejection"))
