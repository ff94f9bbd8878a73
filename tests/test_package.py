"""Promises about the package as a whole."""

import io
import pickle
import pickletools
import runpy
import shutil
import signal
import sys
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skbn import CodeBERTEntityVectorizer
from skbn.tagging import _cache
from tests import saved_models
from tests.conftest import ROOT, finish, run_python, start_python


def test_importing_is_light_and_using_changes_no_global_state(tmp_path):
    code = """
        import csv, logging, os, pickle, random, sys, warnings
        import numpy as np
        import skbn, skbn.baselines, skbn.datasets, skbn.inspection, skbn.metrics
        heavy = {"torch", "transformers", "pgmpy", "catboost", "matplotlib", "pygraphviz"}
        assert not heavy & set(sys.modules)

        import threadpoolctl, torch, transformers
        from transformers import AutoTokenizer, ModernBertForTokenClassification
        from transformers import logging as their_logging

        def state():
            seeds = random.getstate(), np.random.get_state(), torch.get_rng_state().tolist()
            pools = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
            return {
                "seeds": pickle.dumps(seeds),
                "threads": (torch.get_num_threads(), pools),
                "logging": (logging.root.level, logging.root.handlers[:]),
                "theirs": (their_logging.get_verbosity(), their_logging.is_progress_bar_enabled()),
                "warnings": warnings.filters[:],
                "environment": dict(os.environ),
                "others": (torch.is_grad_enabled(), np.geterr(), csv.field_size_limit()),
            }

        before = state()
        questions = skbn.datasets.load_toy_questions()
        entities = skbn.CodeBERTEntityVectorizer("compact")
        X, Y = entities.transform(questions["title"]), entities.transform(questions["body"])
        model = skbn.BayesianNetworkMultiLabelClassifier(search="tabu", inference="gibbs")
        skbn.TunedThresholdMultiLabelClassifier(model.set_params(n_draws=9)).fit(X, Y).predict(X)
        print([name for name, value in state().items() if value != before[name]])
    """
    assert run_python(code, cwd=tmp_path) == "[]"
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sets HOME")
def test_kernels_run_with_nowhere_to_cache_them(tmp_path):
    shutil.copytree(
        ROOT / "skbn", tmp_path / "skbn", ignore=shutil.ignore_patterns("__pycache__", "compact")
    )
    for module in (tmp_path / "skbn").rglob("__init__.py"):
        module.with_name("__pycache__").touch()  # a file in the folder's place stops even root
    code = """
        import numpy as np
        from skbn._network.inference.batches import _distinct_rows, _number_rows
        print(len(_distinct_rows(np.eye(2, dtype=int))[0]), _number_rows.stats.cache_path)
    """
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], "/dev/null")
    assert run_python(code, cwd=tmp_path, **nowhere) == "2 None"


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_long_work():
    code = """
        import signal
        import numpy as np
        from skbn import BayesianNetworkMultiLabelClassifier as Classifier
        from skbn import CodeBERTEntityVectorizer
        from skbn.datasets import load_question_entities
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X, Y = load_question_entities(return_X_y=True)
        sampler = Classifier(inference="rejection", n_draws=10**6).fit(X, Y)
        entities = CodeBERTEntityVectorizer("compact", verbose=False)
        Classifier(inference="rejection", n_draws=1).fit(X, Y).predict(X[:1])
        entities.transform(["warm"])
        for work in (
            lambda: Classifier(search="tabu", n_restarts=10**6).fit(X, Y),
            lambda: Classifier(search="exact").fit(X, Y),
            lambda: sampler.predict(X),
            lambda: entities.transform([f"Question {i} about Java" for i in range(200_000)]),
        ):
            try:
                print("started", flush=True)
                work()
            except KeyboardInterrupt:
                print("stopped", flush=True)
    """
    with start_python(code) as process:
        for _ in range(4):
            assert process.stdout.readline() == "started\n"
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "stopped\n"
        finish(process)


@pytest.mark.skipif(sys.platform == "win32", reason="sets a timer signal")
def test_an_interrupt_at_any_moment_is_a_keyboard_interrupt():
    code = """
        import signal
        import numpy as np
        from skbn import BayesianNetworkMultiLabelClassifier as Classifier
        rng = np.random.default_rng(0)
        X = rng.random((50, 8)) < 0.5
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for method in ("auto", "gibbs", "rejection"):
            model = Classifier(inference=method, n_draws=20)
            model.fit(X, X).predict(X[:2])
            for delay in rng.uniform(0.0002, 0.003, 200):
                try:
                    signal.setitimer(signal.ITIMER_REAL, delay)
                    for _ in range(100):
                        model.fit(X, X).predict(X[:2])
                    print("missed")
                except KeyboardInterrupt:
                    pass
    """
    assert run_python(code) == ""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory and processor time")
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time():
    code = """
        import resource
        import numpy as np
        from scipy import sparse
        from skbn import BayesianNetworkMultiLabelClassifier as Classifier
        from skbn import CodeBERTEntityVectorizer

        class Dag:
            nodes = ()
            def __init__(self, edges): self.edges = lambda: edges

        data = np.random.default_rng(0).random((100, 800)) < 0.5
        Classifier().fit(data[:, :5], data[:, 5:10])
        pairs = enumerate(zip(*np.triu_indices(40, 1)))
        clique = Dag([(f"y_{label}", f"x_{i}") for i, pair in pairs for label in pair])
        star = Dag([(f"x_{i}", "y_0") for i in range(40)])
        exact = {"inference": "variable_elimination"}
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 2**28,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 20,) * 2)
        for work in (
            lambda: Classifier().fit(sparse.eye_array(100, 10**6, format="csr"), data[:, :2]),
            lambda: Classifier(search=star).fit(data, data[:, :1]),
            lambda: Classifier(search=clique, **exact).fit(data, data[:, :40]),
            lambda: Classifier(search="exact").fit(data, data[:, :2]),
            lambda: CodeBERTEntityVectorizer("compact").transform(["x" * 10**7]),
        ):
            try:
                work()
            except ValueError as error:
                print("limit" in str(error))
    """
    assert run_python(code).split() == ["True"] * 5


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", saved_models.MODELS)
def test_saved_models_still_load_and_predict_the_same(name):
    model, X, expected = pickle.loads((saved_models.FOLDER / f"{name}.pickle").read_bytes())
    assert_allclose(model.predict_proba(X), expected, atol=1e-9)
    assert model.predict(X).shape == expected.shape


@pytest.mark.parametrize("name", saved_models.MODELS)
def test_pickles_name_no_private_part_of_the_package(name):
    content = pickle.dumps(saved_models.fit(name)[0])
    strings = {
        argument
        for _, argument, _ in pickletools.genops(io.BytesIO(content))
        if type(argument) is str
    }
    assert {text for text in strings if text.startswith(("skbn", "pandas."))} <= {
        "skbn",
        "skbn.baselines",
    }


def run_example(name, *arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


def test_the_main_example_from_raw_text(toy, tmp_path, monkeypatch, capsys):
    toy[["title", "body"]].to_csv(tmp_path / "questions.csv", sep=";")
    table = run_example("predict_entities.py", tmp_path / "questions.csv", monkeypatch=monkeypatch)[
        "table"
    ]
    assert (table["f1_weighted"] > 0).all()
    assert "70% of 150 questions" in capsys.readouterr().out


def test_the_dump_example_carries_on_where_it_stopped(toy, tmp_path, monkeypatch, tagged):
    toy.to_parquet(tmp_path / "dump")
    for _ in range(2):
        _cache.process_cache.clear()
        run_example("tag_a_dump.py", tmp_path / "dump", tmp_path / "tags", monkeypatch=monkeypatch)
    assert len(tagged) == 300
    expected = CodeBERTEntityVectorizer("compact").transform(toy["body"])
    assert np.array_equal(pd.read_parquet(tmp_path / "tags").filter(like="body_"), expected)
