import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from skbn.datasets import load_question_entities, load_toy_questions, read_questions
from skbn.tagging import _jobs
from skbn.tagging._cache import process_cache

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("SKBN_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the development data; set SKBN_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def toy():
    return load_toy_questions()


@pytest.fixture(scope="session")
def paper():
    return load_question_entities("paper", return_X_y=True)


@pytest.fixture
def read(tmp_path):
    """Save some text or bytes as a file, and read its questions."""

    def save_and_read(content, name="questions.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_questions(tmp_path / name, **options)

    return save_and_read


@pytest.fixture
def tagged(monkeypatch):
    """Start from an empty cache, and list every text that reaches the model."""
    process_cache.clear()
    texts, annotate = [], _jobs.annotate

    def spy(some, *args):
        texts.extend(some)
        return annotate(some, *args)

    monkeypatch.setattr(_jobs, "annotate", spy)
    return texts


def start_python(code, *arguments, cwd=None, **environment):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "NUMBA_DISABLE_JIT": "0", **environment}
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, cwd=cwd, text=True, **pipes)


def finish(process):
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output.strip()


def run_python(code, *arguments, **environment):
    """Run code in a new process, and return what it prints."""
    return finish(start_python(code, *arguments, **environment))
