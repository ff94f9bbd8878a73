"""Structure learning in pyAgrum, pgmpy and R's bnlearn, each in a process that can be stopped.

Only the search is timed, not loading the data or estimating tables, which favours the peers.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Edges = list[tuple[str, str]]
TIME_LIMIT = float(os.environ.get("SKBN_PEER_SECONDS", "600"))


class Result(NamedTuple):
    seconds: float
    graph: list[tuple[int, ...]] | None  # None if the peer was stopped at its time limit


def learn(
    peer: str,
    data: np.ndarray,
    search: str = "hill_climb",
    metric: str = "bic",
    max_parents: int = 4,
    time_limit: float = TIME_LIMIT,
) -> Result:
    if peer == "bnlearn":
        command = [os.environ.get("RSCRIPT", "Rscript"), str(Path(__file__).with_name("bnlearn.R"))]
        search = {"hill_climb": "hc", "chow_liu": "chow.liu"}.get(search, search)
        metric = {"bdeu": "bde"}.get(metric, metric)
    else:
        command = [sys.executable, __file__, peer]
    with tempfile.NamedTemporaryFile() as file:
        data.astype(np.uint8).tofile(file.name)
        command += [file.name, str(data.shape[1]), search, metric, str(max_parents)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout is not None
            if process.stdout.readline() != "ready\n":
                raise RuntimeError(f"{peer} did not start")
            try:
                seconds, *ends = process.communicate(timeout=time_limit)[0].split()
            except subprocess.TimeoutExpired:
                process.kill()
                return Result(time_limit, None)
    graph: list[tuple[int, ...]] = [()] * data.shape[1]
    for parent, child in np.array([int(name[1:]) for name in ends]).reshape(-1, 2).tolist():
        graph[child] = tuple(sorted((*graph[child], parent)))
    return Result(float(seconds), graph)


def _pyagrum(frame: pd.DataFrame, search: str, metric: str, max_parents: int) -> Any:
    import pyagrum as gum

    template = gum.BayesNet()
    for name in frame:
        template.add(gum.LabelizedVariable(name, name, max(int(frame[name].max()) + 1, 2)))
    learner = gum.BNLearner(frame, template)
    learner.setNumberOfThreads(os.cpu_count())
    learner.useLocalSearchWithTabuList() if search == "tabu" else learner.useGreedyHillClimbing()
    getattr(learner, "useScore" + {"bdeu": "BDeu"}.get(metric, metric.upper()))()
    learner.useBDeuPrior(5) if metric == "bdeu" else learner.useNoPrior()
    learner.setMaxIndegree(max_parents)
    return lambda: [tuple(map(learner.nameFromId, arc)) for arc in learner.learnDAG().arcs()]


def _pgmpy(frame: pd.DataFrame, search: str, metric: str, max_parents: int) -> Any:
    from pgmpy.causal_discovery import HillClimbSearch
    from pgmpy.estimators import TreeSearch

    if search == "chow_liu":
        return lambda: TreeSearch(frame, "v1", n_jobs=1).estimate(show_progress=False).edges()
    frame = frame.astype(
        {name: pd.CategoricalDtype(range(max(frame[name].max() + 1, 2))) for name in frame}
    )
    options = {"max_indegree": max_parents, "return_type": "dag", "show_progress": False}
    return lambda: HillClimbSearch(f"{metric}-d", **options).fit(frame).causal_graph_.edges()


def _main(peer: str, path: str, n_columns: str, search: str, metric: str, max_parents: str) -> None:
    warnings.simplefilter("ignore")
    frame = pd.DataFrame(np.fromfile(path, np.uint8).reshape(-1, int(n_columns))).add_prefix("v")
    prepare = {"pyAgrum": _pyagrum, "pgmpy": _pgmpy}[peer]
    times: list[float] = []
    while sum(times) < 0.5:
        run = prepare(frame, search, metric, int(max_parents))  # afresh, as learners keep scores
        if not times:
            print("ready", flush=True)
        start = time.perf_counter()
        edges: Edges = run()
        times.append(time.perf_counter() - start)
    print(min(times), *(name for edge in edges for name in edge))


if __name__ == "__main__":
    _main(*sys.argv[1:])
