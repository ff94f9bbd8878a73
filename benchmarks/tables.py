"""How well ``BayesianNetworkClassifier`` predicts, by default, on real and on simulated tables."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum
from pyagrum.skbn import createBNClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.common import known_network, print_table, real_table
from skbn import BayesianNetworkClassifier

# (X, Y, test rows) -> for each target, a frame of probabilities with a column for each class
Model = Callable[[pd.DataFrame, pd.DataFrame, pd.DataFrame], list[pd.DataFrame]]
N_TRAIN, N_TEST = 5000, 2000
DIAGNOSES = {
    "alarm": "HYPOVOLEMIA LVFAILURE ANAPHYLAXIS INSUFFANESTH PULMEMBOLUS INTUBATION KINKEDTUBE "
    "DISCONNECT",
    "child": "Disease",
    "insurance": "PropCost MedCost ILiCost",
    "hepar2": "THepatitis ChHepatitis RHepatitis PBC fibrosis Steatosis Cirrhosis carcinoma",
}


def ours(**options: Any) -> Model:
    def predict(X: pd.DataFrame, Y: pd.DataFrame, test: pd.DataFrame) -> list[pd.DataFrame]:
        model = BayesianNetworkClassifier(random_state=0, **options).fit(X, Y)
        by_target, classes = model.predict_proba(test), model.classes_
        if Y.shape[1] == 1:
            by_target, classes = [by_target], [classes]
        pairs = zip(by_target, classes, strict=True)
        return [pd.DataFrame(probabilities, columns=names) for probabilities, names in pairs]

    return predict


def for_each_target(make: Callable[[], Any], prepare: Callable[..., Any] | None = None) -> Model:
    def predict(X: pd.DataFrame, Y: pd.DataFrame, test: pd.DataFrame) -> list[pd.DataFrame]:
        if prepare is not None:
            X, test = prepare(X, X), prepare(test, X)
        models = [make().fit(X, Y[name]) for name in Y]
        return [pd.DataFrame(model.predict_proba(test), columns=model.classes_) for model in models]

    return predict


def as_categories(rows: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    return rows.astype(dict.fromkeys(training.select_dtypes(exclude="number"), "category"))


def without_gaps(rows: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Fill numbers with the median, and make a gap a category, as BNClassifier takes none."""
    rows = rows.fillna(training.median(numeric_only=True))
    for name in training.select_dtypes(exclude="number"):
        known, column = training[name].fillna("missing"), rows[name].fillna("missing")
        rows[name] = column.where(column.isin(known), known.mode()[0]).astype(object)
    return rows


def logistic_regression() -> Any:
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def pyagrum_classifier(method: str) -> Model:
    # Its default, five quantiles, fails on a column that is mostly one value.
    make = partial(createBNClassifier, learningMethod=method, discretizationStrategy="kmeans")
    return for_each_target(make, without_gaps)


def pyagrum_network(X: pd.DataFrame, Y: pd.DataFrame, test: pd.DataFrame) -> list[pd.DataFrame]:
    """Hill climbing with BIC over all columns, and tables with a prior of one row."""
    rows = X.join(Y).astype(str)
    template = gum.BayesNet()
    for name, column in X.join(Y).items():
        template.add(gum.LabelizedVariable(name, name, list(column.cat.categories)))
    graph, tables = gum.BNLearner(rows, template), gum.BNLearner(rows, template)
    graph.useGreedyHillClimbing().useScoreBIC().useNoPrior().setMaxIndegree(4)
    tables.useBDeuPrior(1)
    network = tables.learnParameters(graph.learnDAG())
    engine = gum.LazyPropagation(network)
    engine.setTargets(set(Y))
    answers: dict[str, list[np.ndarray]] = {name: [] for name in Y}
    for evidence in test.astype(str).to_dict("records"):
        engine.updateEvidence(evidence)
        for name in Y:
            answers[name].append(engine.posterior(name).toarray())
    return [pd.DataFrame(answers[name], columns=Y[name].cat.categories) for name in Y]


BOOSTING = for_each_target(lambda: HistGradientBoostingClassifier(random_state=0), as_categories)
ON_REAL_TABLES = {
    "skbn": ours(),
    "skbn, tabu": ours(search="tabu"),
    "skbn, BIC": ours(score_metric="bic"),
    "pyAgrum": pyagrum_classifier("MIIC"),
    "pyAgrum, TAN": pyagrum_classifier("TAN"),
    "Logistic regression": for_each_target(logistic_regression),
    "Gradient boosting": BOOSTING,
}


def quality(Y: pd.DataFrame, by_target: list[pd.DataFrame]) -> float:
    """Return one target's average precision, or the share of rows with all targets right."""
    if Y.shape[1] == 1:
        return float(average_precision_score(Y.iloc[:, 0], by_target[0].iloc[:, 1]))
    predicted = np.column_stack([probabilities.idxmax(axis=1) for probabilities in by_target])
    return float((predicted == Y.to_numpy()).all(axis=1).mean())


def log_loss(Y: pd.DataFrame, by_target: list[pd.DataFrame]) -> float:
    """Return the sum of the targets' log losses."""
    total = 0.0
    for name, probabilities in zip(Y, by_target, strict=True):
        is_true_class = Y[[name]].to_numpy() == probabilities.columns.to_numpy()
        of_true_class = (probabilities.to_numpy() * is_true_class).sum(axis=1)
        total -= np.log(np.maximum(of_true_class, 1e-15)).mean()
    return float(total)


def real_rows() -> Iterator[list[Any]]:
    for name, n_folds, target in ("mammography", 5, 0.60), ("adult", 3, 0.78), ("thyroid", 3, 0.88):
        X, Y = real_table(name)
        splitter = StratifiedKFold if Y.shape[1] == 1 else KFold
        folds = list(splitter(n_folds, shuffle=True, random_state=0).split(X, Y))
        means = []
        for model in ON_REAL_TABLES.values():
            answers = (model(X.iloc[train], Y.iloc[train], X.iloc[test]) for train, test in folds)
            truths = (Y.iloc[test] for _, test in folds)
            means.append(float(np.mean(list(map(quality, truths, answers)))))
        yield [name, target, *means]


def simulate(name: str) -> tuple[pd.DataFrame, ...]:
    """Return X and Y for training and for testing, drawn from a known network."""
    rows, targets = known_network(name).sample(N_TRAIN + N_TEST, random_state=0), DIAGNOSES[name]
    X, Y = rows.drop(columns=targets.split()), rows[targets.split()]
    return X[:N_TRAIN], Y[:N_TRAIN], X[N_TRAIN:], Y[N_TRAIN:]


def diagnosis_rows() -> Iterator[list[Any]]:
    for name in DIAGNOSES:
        X, Y, X_test, Y_test = simulate(name)
        marginals = known_network(name).marginals(X_test, list(Y))
        models = ours(), ours(score_metric="bic"), pyagrum_network, BOOSTING
        answers = [model(X, Y, X_test) for model in models]
        answers.append([marginals[target] for target in Y])
        yield [name, *(log_loss(Y_test, answer) for answer in answers)]


def gap_rows() -> Iterator[list[Any]]:
    X, Y, X_test, Y_test = simulate("alarm")
    rng = np.random.default_rng(0)
    unlabelled = np.tile(rng.random((len(Y), 1)) < 0.5, Y.shape[1])
    cases = {
        "None": (X, Y),
        "Half of y's cells": (X, Y.mask(rng.random(Y.shape) < 0.5)),
        "All of y in half of the rows": (X, Y.mask(unlabelled)),
        "30% of X's cells": (X.mask(rng.random(X.shape) < 0.3), Y),
    }
    losses = {name: log_loss(Y_test, ours()(*case, X_test)) for name, case in cases.items()}
    for name, loss in losses.items():
        yield [name, loss, f"{loss / losses['None'] - 1:+.1%}"]


TABLES = {
    "real": (["Table", "Target", *ON_REAL_TABLES], real_rows),
    "diagnosis": (
        ["Network", "skbn", "skbn, BIC", "pyAgrum", "Gradient boosting", "True network"],
        diagnosis_rows,
    ),
    "gaps": (["Missing in training", "Log loss", "Against complete data"], gap_rows),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for chosen in sys.argv[1:] or TABLES:
        header, rows = TABLES[chosen]
        print_table(header, rows())
