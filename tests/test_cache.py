import sqlite3
import sys
import warnings
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skbn import CodeBERTEntityVectorizer
from skbn.tagging import _jobs
from skbn.tagging._cache import DiskCache, ProcessCache, process_cache
from tests.conftest import finish, run_python, start_python

RECORDS = {bytes([i] * 16): bytes([i]) * 500 for i in range(100)}


def on_disk(folder):
    return CodeBERTEntityVectorizer("compact", output="count", memory=folder)


def test_the_process_cache_is_bounded_and_drops_the_least_recent():
    cache, keys = ProcessCache(limit=8000), list(RECORDS)
    cache.put(RECORDS)
    assert list(cache.get(keys)) == keys[-10:]


def test_the_disk_cache_serves_any_output_and_holds_no_text(tmp_path, tagged):
    texts = ["My secret project uses Java", ""]
    counts = on_disk(tmp_path).transform(texts)
    process_cache.clear()
    assert_array_equal(on_disk(tmp_path).set_params(output="binary").transform(texts), counts)
    assert on_disk(tmp_path).extract(texts)["text"].tolist() == ["Java"]
    assert tagged == texts
    (file,) = tmp_path.iterdir()
    assert file.name == "tags-v1.sqlite3"
    assert b"secret" not in file.read_bytes()
    assert b"Java" not in file.read_bytes()


@pytest.mark.parametrize("disk", [False, True])
def test_an_interruption_keeps_what_was_tagged(disk, toy, tmp_path, tagged, monkeypatch):
    vectorizer, annotate = on_disk(tmp_path if disk else None), _jobs.annotate

    def interrupted(*args):
        if len(tagged) > 50:
            raise KeyboardInterrupt
        return annotate(*args)

    monkeypatch.setattr(_jobs, "CHARACTERS_PER_JOB", 1000)
    monkeypatch.setattr(_jobs, "annotate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        vectorizer.transform(toy["title"])
    monkeypatch.setattr(_jobs, "annotate", annotate)
    vectorizer.transform(toy["title"])
    assert sorted(tagged) == sorted(toy["title"])


WRITER = """
    import itertools, sys, warnings
    from skbn.tagging._cache import DiskCache
    warnings.simplefilter("error")
    cache = DiskCache(sys.argv[1])
    for i in range(int(sys.argv[2]), int(sys.argv[3])):
        cache.put({b"%d.%d" % (i, j): b"%d" % i * 2000 for j in range(50)})
        print(i, flush=True)
"""


def written(folder, stop):
    found = DiskCache(folder).get(b"%d.%d" % (i, j) for i in range(stop) for j in range(50))
    assert all(record == key.split(b".")[0] * 2000 for key, record in found.items())
    return len(found)


def test_two_processes_write_at_once(tmp_path):
    for process in [start_python(WRITER, tmp_path, start, start + 60) for start in (0, 40)]:
        finish(process)
    assert written(tmp_path, 100) == 5000


def test_a_kill_in_mid_write_loses_only_that_write(tmp_path):
    with start_python(WRITER, tmp_path, 0, 2000) as process:
        while process.stdout.readline() != "5\n" or process.poll():
            assert process.poll() is None
        while not list(tmp_path.glob("*-journal")):
            assert process.poll() is None
        process.kill()
    n_written = written(tmp_path, 2000)
    assert n_written >= 300
    assert n_written % 50 == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_costs_a_warning_and_nothing_that_was_kept(tmp_path):
    DiskCache(tmp_path).put(RECORDS)
    code = """
        import resource, sys, warnings
        from skbn.tagging._cache import DiskCache
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        with warnings.catch_warnings(record=True) as caught:
            DiskCache(sys.argv[1]).put({b"big": bytes(1_000_000)})
        print(*(warning.message for warning in caught))
    """
    assert "new tags may not be kept" in run_python(code, tmp_path)
    assert DiskCache(tmp_path).get([b"big", *RECORDS]) == RECORDS


def test_a_damaged_file_is_set_aside(tmp_path, tagged):
    (tmp_path / "tags-v1.sqlite3").write_bytes(b"not a database" * 100)
    with pytest.warns(UserWarning, match="set aside as damaged"):
        first = on_disk(tmp_path).transform(["I use Java"])
    assert_array_equal(on_disk(tmp_path).transform(["I use Java"]), first)
    assert len(tagged) == first.sum() == 1


def test_a_damaged_record_is_tagged_again(tmp_path, tagged):
    first = on_disk(tmp_path).transform(["I use Java"])
    with closing(sqlite3.connect(tmp_path / "tags-v1.sqlite3")) as database, database:
        database.execute("UPDATE tags SET record = zeroblob(length(record))")
    assert_array_equal(on_disk(tmp_path).transform(["I use Java"]), first)
    assert len(tagged) == 2


@pytest.mark.parametrize("seed", range(25))
def test_random_damage_never_gives_a_wrong_record(tmp_path, seed):
    DiskCache(tmp_path).put(RECORDS)
    path, rng = tmp_path / "tags-v1.sqlite3", np.random.default_rng(seed)
    content = np.fromfile(path, np.uint8)
    content[rng.integers(len(content), size=200)] = rng.integers(256, size=200)
    content.tofile(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The tag cache")
        assert DiskCache(tmp_path).get(RECORDS).items() < RECORDS.items()
