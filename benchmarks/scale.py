"""Start-up time, growth with rows and columns, 24 million rows, and a 1 GB dump. Needs Linux.

Run as ``python -m benchmarks.scale [startup] [network] [transform] [dump]``.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from ctypes import CDLL
from itertools import cycle
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.common import DATA, duration, halves, print_table, questions
from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn import CodeBERTEntityVectorizer
from skbn.datasets import read_questions
from skbn.tagging._cache import process_cache

_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FIRST_USE = """
import time, numpy, sklearn
start = time.perf_counter()
import skbn
imported = time.perf_counter()
data = numpy.random.default_rng(0).random((495, 50)) < 0.2
X, Y = data[:, :25], data[:, 25:]
skbn.BayesianNetworkMultiLabelClassifier().fit(X, Y).predict_proba(X)
print(imported - start, time.perf_counter() - imported)
"""
_FIRST_TAGGING = """
import time, skbn
start = time.perf_counter()
skbn.CodeBERTEntityVectorizer("compact", verbose=False).transform(["How do I sort a list in Java?"])
print(time.perf_counter() - start)
"""


def measured(work: Callable[..., Any], *arguments: Any) -> list[str]:
    """Return the time of a call, and how far it raised the process's resident memory."""

    def megabytes(field: str) -> float:
        (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
        return int(kilobytes) / 1024

    CDLL("libc.so.6").malloc_trim(0)  # or memory freed earlier would hide the rise
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = megabytes("VmRSS"), time.perf_counter()
    work(*arguments)
    return [duration(time.perf_counter() - start), f"{megabytes('VmHWM') - before:,.0f} MB"]


def startup_rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as cache:
        for process, target in (
            ("First", "10 s for fit and predict"),
            ("Later", "1 s for the network"),
        ):
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            times = []
            for code in (_FIRST_USE, _FIRST_TAGGING):  # each in a new process
                output = subprocess.check_output([sys.executable, "-c", code], env=environment)
                times += [duration(float(seconds)) for seconds in output.split()]
            yield [process, *times, target]


def network_rows() -> Iterator[list[str]]:
    data = questions(24_000_000)
    Classifier().fit(*halves(data[:1000])).predict_proba(data[:10, :25])
    inputs = [(f"{n:,} x 50", *halves(data[:n])) for n in (24_000, 240_000, 2_400_000, 24_000_000)]
    wide = map(np.hstack, zip(*map(halves, np.split(data[:2_400_000], 10)), strict=True))
    inputs.append(("240,000 x 500", *wide))
    inputs.append(("2,400,000 x 50, sparse", *map(sparse.csr_array, inputs[2][1:])))
    for name, X, Y in inputs:
        model = Classifier()
        size = sum(
            m.data.nbytes + m.indices.nbytes if sparse.issparse(m) else m.nbytes for m in (X, Y)
        )
        fit = measured(model.fit, X, Y)
        predict = measured(model.predict_proba, X) if X.shape[0] < len(data) else ["", ""]
        yield [name, f"{size / 2**20:,.0f} MB", *fit, *predict]


def transform_rows() -> Iterator[list[str]]:
    titles = read_questions(DATA / "questions.jsonl.gz")["title"].tolist()
    transform = CodeBERTEntityVectorizer("compact", verbose=False).transform
    transform(titles[-100:])
    inputs = {f"{n:,} titles": titles[:n] for n in (300, 3000, 30_000)}
    inputs["300 texts of 10 titles"] = ["\n".join(titles[i : i + 10]) for i in range(0, 3000, 10)]
    letters = np.random.default_rng(0).integers(97, 123, 1_000_000, np.uint8).tobytes().decode()
    inputs |= {f"{n:,} letters without a space": [letters[:n]] for n in (100_000, 1_000_000)}
    for name, texts in inputs.items():
        process_cache.clear()
        yield [name, *measured(transform, texts)]


def dump_rows() -> Iterator[list[str]]:
    """Real questions, each followed by an answer as long; a real dump has more answers."""
    frame = pd.read_json(DATA / "questions.jsonl.gz", lines=True)
    posts = cycle(
        f'<row Id="{i}" PostTypeId="1" Title={quoteattr(title)} Body={quoteattr(body)} '
        f"Tags={quoteattr('|'.join(tags))} />\n"
        f'<row PostTypeId="2" Body={quoteattr(body)} />\n'.encode()
        for i, title, body, tags in frame[["id", "title", "body", "tags"]].to_numpy()
        if not _ILLEGAL_IN_XML.search(title + body)
    )
    for size in (100_000_000, 1_000_000_000):
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"<posts>\n")
            while file.tell() < size:
                file.write(next(posts))
            file.write(b"</posts>")
            file.flush()
            seconds, memory = measured(sum, map(len, read_questions(file.name, chunksize=10_000)))
        yield [
            f"{size // 10**6:,} MB",
            seconds,
            f"{size / 1e6 / float(seconds[:-2]):.0f} MB/s",
            memory,
            "20 MB/s",
        ]


SECTIONS = {
    "startup": (
        [
            "Process",
            "Import, after scikit-learn",
            "`fit` and `predict_proba`",
            "The compact tagger's first call",
            "Target",
        ],
        startup_rows,
    ),
    "network": (
        ["Input", "Its size", "`fit`", "Memory added", "`predict_proba`", "Memory added"],
        network_rows,
    ),
    "transform": (["Input", "`transform`", "Memory added"], transform_rows),
    "dump": (["`Posts.xml`", "`read_questions`", "Rate", "Memory added", "Target"], dump_rows),
}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        header, rows = SECTIONS[section]
        print_table(header, rows())
