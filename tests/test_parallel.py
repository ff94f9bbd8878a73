"""Tagging and searching through every joblib backend, a Dask cluster included."""

import os
import pickle

import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn.metrics import get_scorer
from skbn.tagging import _jobs
from skbn.tagging._cache import process_cache

# Dask leaves sockets to the garbage collector, and Python warns of any fork beside threads.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning",
    "ignore::pytest.PytestUnraisableExceptionWarning",
    "ignore:`apply_async` is deprecated",  # joblib 1.5 warns of its own Dask backend
    "ignore:.*use of fork:DeprecationWarning",
)


@pytest.fixture
def serial(toy, monkeypatch):
    counts = CodeBERTEntityVectorizer("compact", output="count").transform(toy["body"])
    process_cache.clear()
    monkeypatch.setattr(_jobs, "CHARACTERS_PER_JOB", 400)
    return counts


def tag_in_parallel(toy):
    return CodeBERTEntityVectorizer("compact", output="count", n_jobs=2, verbose=False).transform(
        toy["body"]
    )


def grid_scores(toy, Y, n_jobs):
    pipe = make_pipeline(
        CodeBERTEntityVectorizer("compact", verbose=False), BayesianNetworkMultiLabelClassifier()
    )
    grid = {"bayesiannetworkmultilabelclassifier__score_metric": ["bic", "k2"]}
    search = GridSearchCV(
        pipe, grid, scoring=get_scorer("neg_log_loss"), cv=2, n_jobs=n_jobs, refit=False
    )
    return search.fit(toy["title"], Y).cv_results_["mean_test_score"]


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_backends_give_the_serial_answers(backend, toy, serial):
    with joblib.parallel_config(backend):
        assert_array_equal(tag_in_parallel(toy), serial)
        scores = grid_scores(toy, serial > 0, n_jobs=2)
    assert_array_equal(scores, grid_scores(toy, serial > 0, n_jobs=None))


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield client


def count_loads():
    from skbn.tagging._loading import _load

    return _load.cache_info().misses


def test_a_dask_cluster_loads_the_model_once_a_worker_and_is_sent_no_weights(
    cluster, toy, serial, monkeypatch
):
    sizes = []

    def measured(function):
        def call(*args):
            sizes.append(len(pickle.dumps((function, args))))
            return joblib.delayed(function)(*args)

        return call

    monkeypatch.setattr(_jobs, "delayed", measured)
    with joblib.parallel_config("dask"):
        assert_array_equal(tag_in_parallel(toy), serial)
        scores = grid_scores(toy, serial > 0, n_jobs=2)
    assert list(cluster.run(count_loads).values()) == [1, 1]
    assert len(sizes) > 10
    assert max(sizes) < 5000
    assert_array_equal(scores, grid_scores(toy, serial > 0, n_jobs=None))


def die_in_the_second_job():
    annotate, done = _jobs.annotate, []

    def doomed(*args):
        done.append(args)
        return os._exit(1) if len(done) == 2 else annotate(*args)

    _jobs.annotate = doomed


def test_killing_a_dask_worker_loses_nothing(cluster, toy, serial):
    victim = min(cluster.nthreads())
    cluster.run(die_in_the_second_job, workers=[victim])
    with joblib.parallel_config("dask"):
        assert_array_equal(tag_in_parallel(toy), serial)
    assert victim not in cluster.nthreads()
