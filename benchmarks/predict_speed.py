"""Prediction against pyAgrum and pgmpy on the same network, and the whole job against CatBoost.

The peers answer a row at a time, so they are timed on some of the rows and scaled up to all.
"""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyagrum as gum
from pgmpy.factors.discrete import State
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFWriter
from pgmpy.sampling import BayesianModelSampling
from scipy import sparse
from sklearn.pipeline import make_pipeline

from benchmarks.common import best_time, duration, halves, print_table, questions, ratio, warm_time
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn.baselines import CatBoostMultiLabelClassifier

N_DRAWS = 2000
LABELS = [f"y_{i}" for i in range(25)]
Answer = Callable[[dict[str, int]], Any]


def pyagrum(model: Classifier, engine: Any) -> Answer:
    with tempfile.NamedTemporaryFile(suffix=".bif") as file:
        BIFWriter(model.to_pgmpy()).write(file.name)
        network = gum.loadBN(file.name)
    inference = engine(network)
    if engine is not gum.LazyPropagation:
        inference.setMaxIter(N_DRAWS)
        inference.setEpsilon(1e-300)
        inference.setMinEpsilonRate(1e-300)
        inference.setMaxTime(3600)

    def answer(evidence: dict[str, int], _kept_alive: Any = network) -> list[float]:
        inference.updateEvidence(evidence)
        inference.makeInference()
        return [inference.posterior(label)[1] for label in LABELS]

    return answer


def pgmpy_exact(model: Classifier) -> Answer:
    inference = VariableElimination(model.to_pgmpy())
    return lambda row: [
        inference.query([label], row, show_progress=False).values[1] for label in LABELS
    ]


def pgmpy_sampler(model: Classifier, method: str) -> Answer:
    sample = getattr(BayesianModelSampling(model.to_pgmpy()), method)
    return lambda row: sample([State(*item) for item in row.items()], N_DRAWS, show_progress=False)


def time_peer(answer: Answer, X: np.ndarray, n_timed: int) -> tuple[float, list[Any]]:
    rows = [{f"x_{i}": int(value) for i, value in enumerate(row)} for row in X[:n_timed]]
    start = time.perf_counter()
    answers = list(map(answer, rows))
    return (time.perf_counter() - start) * len(X) / len(rows), answers


def line(work: str, ours: float, peer: str, theirs: float, target: int) -> list[str]:
    return [work, duration(ours), f"{peer}, {duration(theirs)}", ratio(theirs / ours), f"{target}x"]


def exact_rows() -> Iterator[list[str]]:
    X, Y = halves(questions(707))
    small, large = Classifier().fit(X[:495], Y[:495]), Classifier().fit(*halves(questions(7000)))
    many = halves(questions(100_000))[0]
    distinct = np.random.default_rng(0).permutation(np.unique(many, axis=0))[:1000]
    for work, model, rows in (
        # Only skbn skips repeated rows, so these two compare like with like.
        ("1,000 distinct rows", small, distinct),
        ("1,000 distinct rows, network from 7,000", large, distinct),
        ("212 rows", small, X[495:]),
        ("100,000 rows", small, many),
        ("212 rows, network from 7,000", large, many[:212]),
        ("100,000 rows, network from 7,000", large, many),
    ):
        ours = warm_time(lambda: model.predict_proba(rows))  # noqa: B023
        theirs, answers = time_peer(pyagrum(model, gum.LazyPropagation), rows, 500)
        np.testing.assert_allclose(answers, model.predict_proba(rows[:500]), atol=1e-4)
        yield line(f"Exact, {work}", ours, "pyAgrum", theirs, 300)
    ours = warm_time(lambda: small.predict_proba(X[495:]))
    yield line(
        "Exact, 212 rows", ours, "pgmpy", time_peer(pgmpy_exact(small), X[495:], 30)[0], 2000
    )
    ours = warm_time(lambda: [small.predict_proba(row[None]) for row in X[495:]]) / 212
    theirs = time_peer(pyagrum(small, gum.LazyPropagation), X[495:], 212)[0] / 212
    yield line("Exact, one row", ours, "pyAgrum", theirs, 5)


def sampler_rows() -> Iterator[list[str]]:
    """Time distinct rows, common ones because the peers' rejection of a rare row does not end."""
    X, Y = halves(questions(707))
    distinct, counts = np.unique(X[495:], axis=0, return_counts=True)
    rows = distinct[np.argsort(-counts)[:5]]
    for method, engine, pgmpy_method in (
        ("gibbs", gum.GibbsSampling, None),
        ("likelihood_weighting", gum.WeightedSampling, "likelihood_weighted_sample"),
        ("rejection", gum.MonteCarloSampling, "rejection_sample"),
    ):
        model = Classifier(inference=method, n_draws=N_DRAWS, random_state=0).fit(X[:495], Y[:495])
        ours = warm_time(lambda: model.predict_proba(rows))  # noqa: B023
        times = {"pyAgrum": time_peer(pyagrum(model, engine), rows, 5)[0]}
        if pgmpy_method:
            times["pgmpy"] = time_peer(pgmpy_sampler(model, pgmpy_method), rows, 5)[0]
        yield line(f"{method}, 5 rows", ours, *min(times.items(), key=lambda item: item[1]), 50)


def interface_rows() -> Iterator[list[str]]:
    X, Y = halves(questions(707))

    def job(model: Any, container: Any) -> Callable[[], Any]:
        train, labels, test = container(X[:495]), container(Y[:495]), container(X[495:])
        return lambda: model.fit(train, labels).predict_proba(test)

    theirs = best_time(job(CatBoostMultiLabelClassifier(), np.asarray))
    for name, model, container in (
        ("arrays", Classifier(), np.asarray),
        ("pandas", Classifier(), lambda array: pd.DataFrame(array).add_prefix("c")),
        ("polars", Classifier(), pl.DataFrame),
        ("sparse", Classifier(), sparse.csr_array),
        ("Pipeline", make_pipeline("passthrough", Classifier()), np.asarray),
    ):
        yield line(
            f"`fit` and `predict_proba`, {name}",
            warm_time(job(model, container)),
            "CatBoost",
            theirs,
            1000,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    gum.setNumberOfThreads(2)
    print_table(
        ["Work", "skbn", "Peer", "Ratio", "Target"],
        chain(exact_rows(), sampler_rows(), interface_rows()),
    )
