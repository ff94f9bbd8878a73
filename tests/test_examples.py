"""The examples that run from the command line. The manual's build runs the gallery."""

import runpy
import sys

import numpy as np
import pandas as pd

from skbn import CodeBERTEntityVectorizer
from skbn.tagging import _cache
from tests.conftest import ROOT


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
