"""Ctrl-C ends work that would take minutes. Times are CPU time, which load leaves alone."""

import gc
import signal
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from pgmpy.base import DAG

from skbn import BayesianNetworkMultiLabelClassifier as Classifier
from skbn import CodeBERTEntityVectorizer
from skbn.datasets import load_question_entities
from tests.conftest import run_python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sets a timer signal")


@contextmanager
def ctrl_c_after(seconds):
    gc.disable()  # Python ignores an interrupt that lands in the destructor of some earlier object
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
        gc.enable()


def fit(edges, n_features, n_labels, **options):
    rng = np.random.default_rng(0)
    X, Y = rng.integers(2, size=(2000, n_features)), rng.integers(2, size=(2000, n_labels))
    return Classifier(search=DAG(edges), random_state=0, **options).fit(X, Y), X


def assert_stops_in_time(work):
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.2):
        work()
    for _ in range(30):  # wait for the threads too, until nothing uses the processor
        before = time.process_time()
        time.sleep(0.1)
        if time.process_time() - before < 0.01:
            break
    assert time.process_time() - start < 1.5


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("method", ["gibbs", "likelihood_weighting", "rejection"])
def test_ctrl_c_stops_a_million_draws_of_475_labels(method, n_jobs):
    edges = [(f"y_{label}", f"y_{label + 1}") for label in range(474)] + [("y_0", "x_0")]
    model, X = fit(edges, 25, 475, inference=method, n_draws=50, n_jobs=n_jobs)
    model.predict_proba(X[:2])  # compiles
    assert_stops_in_time(lambda: model.set_params(n_draws=10**6).predict_proba(X))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_exact_inference_on_large_tables(n_jobs):
    pairs = np.transpose(np.triu_indices(19, 1))  # a child for each pair makes one clique
    edges = [(f"y_{label}", f"x_{i}") for i, pair in enumerate(pairs) for label in pair]
    model, X = fit(edges, len(pairs), 19, n_jobs=n_jobs)
    model.predict_proba(X[:2])
    assert_stops_in_time(lambda: model.predict_proba(X))


@pytest.mark.parametrize("search", ["tabu", "exact"])
def test_ctrl_c_stops_a_long_search(search):
    X, Y = load_question_entities(return_X_y=True)
    model = Classifier(search=search, n_restarts=2).fit(X.iloc[:, :3], Y.iloc[:, :3])  # compiles
    assert_stops_in_time(lambda: model.set_params(n_restarts=10**6).fit(X, Y))


def test_ctrl_c_stops_tagging():
    entities = CodeBERTEntityVectorizer("compact", verbose=False)
    entities.transform(["Load the model."])
    texts = [f"Question {number} about Java. " * 100 for number in range(1000)]
    assert_stops_in_time(lambda: entities.transform(texts))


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
