"""Promises about the package as a whole."""

import shutil
import sys

import pytest

from tests.conftest import ROOT, run_python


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
