"""Marginals, sampling, row likelihoods and EM on known networks, against pyAgrum and bnlearn.

Run as ``python -m benchmarks.query_speed [marginals] [rows] [em]``. skbn is timed from frame to
frame. The peers' input is prepared beforehand, and their answers are left in their own form.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyagrum as gum
from pgmpy.base import DAG

from benchmarks.common import (
    DATA,
    best_time,
    duration,
    known_network,
    print_table,
    ratio,
    warm_time,
)
from skbn import BayesianNetwork

N_PEER_ROWS = 50  # pyAgrum answers a row at a time, so it is timed on these and scaled up


def unpack(name: str, folder: Path) -> str:
    path = folder / f"{name}.bif"
    path.write_bytes(gzip.decompress((DATA / "networks" / f"{name}.bif.gz").read_bytes()))
    return str(path)


def bnlearn_time(path: str, work: str, argument: Any) -> float:
    script = Path(__file__).with_name("bnlearn_queries.R")
    command = [os.environ.get("RSCRIPT", "Rscript"), str(script), path, work, str(argument)]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def with_gaps(rows: pd.DataFrame, share: float) -> pd.DataFrame:
    return rows.mask(np.random.default_rng(0).random(rows.shape) < share)


def line(work: str, rows_as: dict[str, float], peers: dict[str, float], target: int) -> list[str]:
    times = [duration(rows_as[kind]) if kind in rows_as else "" for kind in ("category", "str")]
    peer_times = [duration(peers[peer]) if peer in peers else "" for peer in ("pyAgrum", "bnlearn")]
    ratios = ", ".join(ratio(min(peers.values()) / ours) for ours in rows_as.values())
    return [work, *times, *peer_times, ratios, f"{target}x"]


def time_on_frames(method: Any, rows: pd.DataFrame) -> dict[str, float]:
    """Time a method on a frame of categories, and on one of strings."""
    strings = rows.astype(object).infer_objects()
    return {
        "category": warm_time(partial(method, rows.astype("category"))),
        "str": warm_time(partial(method, strings)),
    }


def pyagrum_marginals_time(path: str, rows: pd.DataFrame) -> float:
    network = gum.loadBN(path)
    inference = gum.LazyPropagation(network)
    evidence = [row.dropna().to_dict() for _, row in rows[:N_PEER_ROWS].iterrows()]
    names, last = network.names(), {}
    start = time.perf_counter()
    for row in evidence:
        # Updating keeps the junction tree, but works only if the same nodes are observed.
        (inference.updateEvidence if row.keys() == last.keys() else inference.setEvidence)(row)
        inference.makeInference()
        for name in names - row.keys():
            inference.posterior(name)
        last = row
    return (time.perf_counter() - start) * len(rows) / len(evidence)


def marginals_lines(folder: Path) -> Iterator[list[str]]:
    for name, target in (("alarm", 50), ("hepar2", 50), ("insurance", 10), ("hailfinder", 10)):
        network, path = known_network(name), unpack(name, folder)
        drawn = network.sample(20_000, random_state=0)
        hidden = np.random.default_rng(0).permutation(drawn.columns)[: drawn.shape[1] // 2]
        for gaps, rows in (
            ("half the columns hidden", drawn.drop(columns=hidden)),
            ("half the cells hidden", with_gaps(drawn, 0.5)),
        ):
            rows = rows.drop_duplicates()[:1000]
            ours = time_on_frames(network.marginals, rows)
            work = f"`marginals`, {name}, {len(rows):,} distinct rows, {gaps}"
            yield line(work, ours, {"pyAgrum": pyagrum_marginals_time(path, rows)}, target)


def rows_lines(folder: Path) -> Iterator[list[str]]:
    n_rows = 100_000
    for name in ("alarm", "hailfinder"):
        network, path = known_network(name), unpack(name, folder)
        theirs = gum.loadBN(path)
        generator = gum.BNDatabaseGenerator(theirs)
        peers = {
            "pyAgrum": best_time(partial(generator.drawSamples, n_rows // 10)) * 10,
            "bnlearn": bnlearn_time(path, "sample", n_rows),
        }
        ours = {"category": warm_time(partial(network.sample, n_rows, random_state=0))}
        yield line(f"`sample`, {name}, {n_rows:,} rows", ours, peers, 20)

        ours = time_on_frames(network.score_samples, network.sample(n_rows, random_state=0))
        peers = {"bnlearn": bnlearn_time(path, "score", n_rows)}  # pyAgrum has no batch of these
        yield line(f"`score_samples`, {name}, {n_rows:,} rows", ours, peers, 20)


def em_lines(folder: Path) -> Iterator[list[str]]:
    """pyAgrum's EM learns no graph, so it is timed on the tables of the true one alone."""
    name, n_rows = "alarm", 300  # the peers take minutes for more
    network, path = known_network(name), unpack(name, folder)
    rows, csv = with_gaps(network.sample(n_rows, random_state=0), 0.2), folder / "rows.csv"
    rows.to_csv(csv, index=False)
    work = f"{name}, {n_rows:,} rows, 20% of the cells missing"

    ours = time_on_frames(BayesianNetwork(random_state=0).fit, rows)
    yield line(f"`fit`, {work}", ours, {"bnlearn": bnlearn_time(path, "graph", csv)}, 20)

    theirs = gum.loadBN(path)
    learner = gum.BNLearner(rows.astype(object).fillna("?"), theirs, ["?"])
    learner.useSmoothingPrior(1)
    learner.useEM(1e-4)
    peers = {
        "pyAgrum": best_time(partial(learner.learnParameters, theirs.dag())),
        "bnlearn": bnlearn_time(path, "tables", csv),
    }
    given = BayesianNetwork(search=DAG(network.to_pgmpy().edges), random_state=0)
    yield line(f"`fit` of a given graph, {work}", time_on_frames(given.fit, rows), peers, 20)


if __name__ == "__main__":
    sections = {"marginals": marginals_lines, "rows": rows_lines, "em": em_lines}
    gum.setNumberOfThreads(os.cpu_count())
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Work", "Categories", "Strings", "pyAgrum", "bnlearn", "Ratio", "Target"],
            chain.from_iterable(sections[name](Path(folder)) for name in sys.argv[1:] or sections),
        )
