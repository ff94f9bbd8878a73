"""Tagging against ``transformers.pipeline``: ``python -m benchmarks.tagging_speed BASE_MODEL``."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import transformers
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from benchmarks.common import DATA, duration, print_table, ratio
from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import get_scorer
from skbn.tagging import _loading, _runner
from skbn.tagging._annotate import read_words
from skbn.tagging._cache import process_cache
from skbn.tagging._onednn import has_bfloat16
from skbn.tagging._prose import prose_words
from skbn.tagging._source import locate

HAS_BFLOAT16 = has_bfloat16(torch.device("cpu"))
PEER_WINDOW = 510  # tokens; the pipeline drops the rest of a longer text


def uncached_time(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    process_cache.clear()
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def tagger(model: str, bfloat16: bool = True) -> Callable[..., Any]:
    """Return a ``transform`` whose model is loaded and warm."""
    _loading._load.cache_clear()
    transform = CodeBERTEntityVectorizer(model, device="cpu", verbose=False).transform
    with patch.object(_runner, "has_bfloat16", return_value=bfloat16 and HAS_BFLOAT16):
        uncached_time(transform, ["Load the model and warm it up."])
    return transform


def tagging_rows(base: str, questions: Any) -> Iterator[list[str]]:
    peer = transformers.pipeline("token-classification", base, aggregation_strategy="first")
    peer(["Warm it up."])

    def n_tokens(texts: list[str]) -> int:
        return sum(map(len, peer.tokenizer(texts, add_special_tokens=False)["input_ids"]))

    for column, n_texts in (("body", 120), ("title", 600)):
        sample = questions[column].sample(30 * n_texts, random_state=0).tolist()
        texts = [text for text in sample[:n_texts] if n_tokens([text]) <= PEER_WINDOW]
        plain = n_tokens(texts) / uncached_time(peer, texts)
        tuned = n_tokens(texts) / uncached_time(peer, sorted(texts, key=len), batch_size=8)
        cases = [("base-size, bfloat16", base, True, texts, "4x")] if HAS_BFLOAT16 else []
        cases.append(("base-size, float32", base, False, texts, "1.5x"))
        cases.append(("compact", "compact", False, sample, "60x"))
        for name, model, bfloat16, own, target in cases:
            rate = n_tokens(own) / uncached_time(tagger(model, bfloat16), own)
            peers = (f"{theirs:,.0f} ({ratio(rate / theirs)})" for theirs in (plain, tuned))
            yield [f"{column}, {name}", f"{rate:,.0f}", *peers, target]


def compact_rows(questions: Any) -> Iterator[list[str]]:
    """Time what the newest tagger, kept code and a long list of names add, on 1,500 bodies."""
    prose = questions["body"][:1500].tolist()
    with_code = next(read_questions(DATA / "questions.jsonl.gz", keep_code=True, chunksize=1500))
    names = {"LIBRARY": [f"our-sdk-{number}" for number in range(100_000)]}

    def seconds(texts: Any, **options: Any) -> float:
        transform = CodeBERTEntityVectorizer("compact", verbose=False, **options).transform
        return min(uncached_time(transform, texts) for _ in range(2))

    plain = seconds(prose)
    for name, own, reference, target in (
        ("The newest tagger, against revision 1", plain, seconds(prose, revision="1"), "1.3x"),
        ("Code kept, against left out", seconds(with_code["body"]), plain, "2x"),
        ("100,000 names, against none", seconds(prose, names=names), plain, ""),
    ):
        yield [name, duration(own), duration(reference), ratio(own / reference), target]


def rounding_rows(base: str, questions: Any) -> Iterator[list[Any]]:
    """Find how close a call must be for bfloat16 to get it wrong, which sets the margin."""
    texts, logits = questions["body"].sample(1500, random_state=5).tolist(), []
    for bfloat16 in (True, False):
        with patch.object(_runner, "BFLOAT16_MARGIN", 0):
            tagger(base, bfloat16)
        words = prose_words(texts, keep_marks=False)
        logits.append(read_words(words, locate(base, None), "cpu")[1])
    wrong = logits[0].argmax(axis=1) != logits[1].argmax(axis=1)
    leads = np.diff(np.sort(logits[0][wrong])[:, -2:])
    yield [f"{len(wrong):,}", wrong.sum(), float(leads.max(initial=0)), _runner.BFLOAT16_MARGIN]


def grid_rows(questions: Any) -> Iterator[list[str]]:
    titles, Y = questions["title"], load_question_entities().target.loc[questions["id"]]
    grid = {"clf__score_metric": ["bic", "bdeu", "k2"], "clf__max_parents": [2, 4]}

    def search(first_step: Any, X: Any, n_jobs: int) -> None:
        pipe = Pipeline([("entities", first_step), ("clf", BayesianNetworkMultiLabelClassifier())])
        GridSearchCV(pipe, grid, scoring=get_scorer("f1_weighted"), n_jobs=n_jobs).fit(
            X, Y[: len(X)]
        )

    entities = CodeBERTEntityVectorizer("compact", verbose=False)
    entities.transform(["Load the model."])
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
    print_table(["Case", "Time", "Reference", "Ratio", "At most"], compact_rows(frame))
    print_table(
        ["6 x 5 grid", "On raw titles", "One pass, and the grid on matrices", "Ratio", "Target"],
        grid_rows(frame),
    )
    if HAS_BFLOAT16:
        header = ["Words", "Mislabelled by bfloat16 alone", "Widest lead among those", "Margin"]
        print_table(header, rounding_rows(sys.argv[1], frame))
