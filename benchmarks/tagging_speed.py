"""Tagging against ``transformers.pipeline``: ``python -m benchmarks.tagging_speed BASE_MODEL``."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from benchmarks.common import DATA, duration, print_table, ratio
from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn._tagging.cache import process_cache
from skbn._tagging.products import has_bfloat16
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import get_scorer

PEER_WINDOW = 510  # tokens; the pipeline drops the rest of a longer text


def uncached_time(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    process_cache.clear()
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def tagging_rows(base: str, questions: Any) -> Iterator[list[str]]:
    peer = transformers.pipeline("token-classification", base, aggregation_strategy="first")
    ours, compact = (
        CodeBERTEntityVectorizer(model, verbose=False).transform for model in (base, "compact")
    )
    for tag in (peer, ours, compact):
        tag(["Load the model and warm it up."])
    target = "4x" if has_bfloat16(torch.device("cpu")) else "1.5x"

    def n_tokens(texts: list[str]) -> int:
        return sum(map(len, peer.tokenizer(texts, add_special_tokens=False)["input_ids"]))

    for column, n_texts in (("body", 60), ("title", 300)):
        sample = questions[column].sample(30 * n_texts, random_state=0).tolist()
        texts = [text for text in sample[:n_texts] if n_tokens([text]) <= PEER_WINDOW]
        plain = n_tokens(texts) / uncached_time(peer, texts)
        tuned = n_tokens(texts) / uncached_time(peer, sorted(texts, key=len), batch_size=8)
        for name, tag, own, goal in (
            ("base-size", ours, texts, target),
            ("compact", compact, sample, "60x"),
        ):
            rate = n_tokens(own) / uncached_time(tag, own)
            peers = (f"{theirs:,.0f} ({ratio(rate / theirs)})" for theirs in (plain, tuned))
            yield [f"{column}, {name}", f"{rate:,.0f}", *peers, goal]


def grid_rows(questions: Any) -> Iterator[list[str]]:
    titles, Y = questions["title"], load_question_entities().target.loc[questions["id"]]
    grid = {"clf__score_metric": ["bic", "bdeu", "k2"], "clf__max_parents": [2, 4]}

    def search(first_step: Any, X: Any, n_jobs: int) -> None:
        pipe = Pipeline([("entities", first_step), ("clf", BayesianNetworkMultiLabelClassifier())])
        GridSearchCV(pipe, grid, scoring=get_scorer("f1_weighted"), n_jobs=n_jobs).fit(
            X, Y[: len(X)]
        )

    entities = CodeBERTEntityVectorizer("compact", verbose=False)
    one_pass, matrix = uncached_time(entities.transform, titles), entities.transform(titles)
    for n_jobs in (1, 2):
        search(entities, titles[:50].str.upper(), n_jobs)  # starts the workers, loads their models
        reference = one_pass + uncached_time(search, "passthrough", matrix, n_jobs)
        with tempfile.TemporaryDirectory() as folder:
            step = CodeBERTEntityVectorizer(
                "compact", memory=folder if n_jobs > 1 else None, verbose=False
            )
            seconds = uncached_time(search, step, titles, n_jobs)
        name = "`n_jobs=1`" if n_jobs == 1 else "`n_jobs=2`, `memory`"
        yield [
            name,
            duration(seconds),
            duration(reference),
            ratio(seconds / reference),
            "at most 1.3x",
        ]


if __name__ == "__main__":
    frame = read_questions(DATA / "questions.jsonl.gz")
    header = [
        "Texts, weights",
        "skbn, tokens/s",
        "Pipeline",
        "Pipeline, sorted in batches of 8",
        "Target",
    ]
    print_table(header, tagging_rows(sys.argv[1], frame))
    print_table(
        ["6 x 5 grid", "On raw titles", "One pass, and the grid on matrices", "Ratio", "Target"],
        grid_rows(frame),
    )
