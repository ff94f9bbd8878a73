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

from benchmarks.common import DATA, duration, print_table, ratio, warm_time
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
N_TEXTS = {"body": 80, "title": 400}
TARGET = "4x"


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


def peer_pipeline(model: str) -> Any:
    """Return ``transformers.pipeline``, warm, and set to read long texts to their end as we do."""
    folder = str(locate(model, None).folder)
    peer = transformers.pipeline(
        "token-classification", folder, aggregation_strategy="simple", stride=0, dtype=torch.float32
    )
    peer(["Warm it up."])
    return peer


def tagging_rows(base: str, questions: Any) -> Iterator[list[str]]:
    """Give each side the same weights. Rates count the base-size model's tokens throughout."""
    cases = [("compact", "compact", False, 5), ("base-size, float32", base, False, 1)]
    if HAS_BFLOAT16:
        cases.append(("base-size, bfloat16", base, True, 1))
    for name, model, bfloat16, size_factor in cases:
        ours = tagger(model, bfloat16)
        peer = peer_pipeline(model)
        for column, n_texts in N_TEXTS.items():
            texts = questions[column].sample(size_factor * n_texts, random_state=0).tolist()
            seconds = uncached_time(ours, texts)
            plain = uncached_time(peer, texts)
            by_length = sorted(texts, key=len)
            batched = min(uncached_time(peer, by_length, batch_size=size) for size in (8, 32))
            n_tokens = count_tokens(base, texts)
            peers = (
                f"{n_tokens / theirs:,.0f} ({ratio(theirs / seconds)})"
                for theirs in (plain, batched)
            )
            yield [f"{column}, {name}", f"{n_tokens / seconds:,.0f}", *peers, TARGET]


def count_tokens(model: str, texts: list[str]) -> int:
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(model, None).folder)
    return sum(map(len, tokenizer(texts, add_special_tokens=False)["input_ids"]))


def product_rows(questions: Any) -> Iterator[list[str]]:
    """Compare the compact tagger's arithmetic with the processor's rate on one large product."""
    matrix = torch.rand(1500, 1500)
    peak = 2 * len(matrix) ** 3 / warm_time(lambda: matrix @ matrix)
    source = locate("compact", None)
    tokenizer, model = _loading.read_model(source)
    layers = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    operations_per_piece = 2 * sum(layer.weight.numel() for layer in layers)

    texts = questions["body"].sample(1500, random_state=1).tolist()
    sentences = prose_words(texts, keep_marks=True).sentences
    windows = _loading.window_tokenizer(tokenizer, model).windows(sentences)
    n_pieces = sum(len(window.ids) for window in windows)
    rate = n_pieces * operations_per_piece / uncached_time(tagger("compact"), texts)
    yield [f"{rate / 1e9:.0f}", f"{peak / 1e9:.0f}", f"{rate / peak:.0%}"]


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
        "Pipeline, sorted and batched",
        "Target",
    ]
    print_table(header, tagging_rows(sys.argv[1], frame))
    print_table(["Compact tagger, GFLOPS", "One large product", "Share"], product_rows(frame))
    print_table(["Case", "Time", "Reference", "Ratio", "At most"], compact_rows(frame))
    print_table(
        ["6 x 5 grid", "On raw titles", "One pass, and the grid on matrices", "Ratio", "Target"],
        grid_rows(frame),
    )
    if HAS_BFLOAT16:
        header = ["Words", "Mislabelled by bfloat16 alone", "Widest lead among those", "Margin"]
        print_table(header, rounding_rows(sys.argv[1], frame))
