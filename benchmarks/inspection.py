"""The permutation test's level, power and time, and the averaged network against one search.

``python -m benchmarks.inspection [level] [time] [average]``
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import best_time, duration, halves, known_network, print_table, questions
from skbn import BayesianNetwork, BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.inspection import averaged_network, compare_networks

N_ROWS = 900  # in each sample
N_PERMUTATIONS = 39  # few, to save time; more give more power

Change = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


def unchanged(rows: np.ndarray, node: int, rng: np.random.Generator) -> np.ndarray:
    return rows


def make_rarer(rows: np.ndarray, node: int, rng: np.random.Generator) -> np.ndarray:
    """Drop half of the rows that have the node, which leaves its odds ratios as they are."""
    return rows[(rows[:, node] == 0) | (rng.random(len(rows)) < 0.5)]


def shuffle_share(share: float) -> Change:
    """Weaken the node's dependences, and leave its frequency and all other pairs as they are."""

    def change(rows: np.ndarray, node: int, rng: np.random.Generator) -> np.ndarray:
        chosen = np.flatnonzero(rng.random(len(rows)) < share)
        rows[chosen, node] = rows[rng.permutation(chosen), node]
        return rows

    return change


def level_rows() -> Iterator[list[Any]]:
    X, Y = load_question_entities(return_X_y=True)
    data = np.hstack([X, Y])
    column = Y.columns.get_loc("LIBRARY")
    node, name = X.shape[1] + column, f"y_{column}"
    for title, change, n_trials in [
        ("None: random halves", unchanged, 200),
        ("Its odds are halved", make_rarer, 60),
        ("Shuffled in half of the rows", shuffle_share(0.5), 60),
        ("Shuffled in all rows", shuffle_share(1), 60),
    ]:
        outcomes = []
        for seed in range(n_trials):
            rng = np.random.default_rng(seed)
            first, rest = np.split(data[rng.choice(len(data), 4 * N_ROWS, replace=False)], [N_ROWS])
            second = change(rest, node, rng)[:N_ROWS]
            result = compare_networks(
                BayesianNetworkMultiLabelClassifier(),
                halves(first),
                halves(second),
                n_permutations=N_PERMUTATIONS,
                random_state=n_trials + seed,
            )
            has_node = (result.differences[["node_a", "node_b"]] == name).any(axis=1)
            n_as_large = np.sum(result.n_different_edges_by_chance >= result.n_different_edges)
            p_of_edges = (1 + n_as_large) / (1 + N_PERMUTATIONS)
            outcomes.append(
                [result.p_value <= 0.05, has_node.any(), not has_node.all(), p_of_edges <= 0.05]
            )
        yield [title, n_trials, *(f"{share:.1%}" for share in np.mean(outcomes, axis=0))]


def time_rows() -> Iterator[list[Any]]:
    model = BayesianNetworkMultiLabelClassifier()
    parts = np.split(questions(2 * N_ROWS), 2)
    samples = [tuple(map(pd.DataFrame, halves(part))) for part in parts]
    compare_networks(model, *samples, n_permutations=1)
    seconds = best_time(lambda: compare_networks(model, *samples, random_state=0))
    yield [f"{2 * N_ROWS:,}", "1,000", duration(seconds), "10 s"]


def count_mistakes(truth: BayesianNetwork, learned: BayesianNetwork) -> tuple[int, int]:
    """Count the pairs that are wrongly joined or apart, and then wrong directions as well."""
    patterns = [
        {
            frozenset([edge.parent, edge.child]): edge.child if edge.directed else None
            for edge in network.edges_.itertuples()
        }
        for network in (truth, learned)
    ]
    wrong_pairs = patterns[0].keys() ^ patterns[1].keys()
    wrong_marks = {pair for pair, _ in patterns[0].items() ^ patterns[1].items()}
    return len(wrong_pairs), len(wrong_marks)


def average_rows() -> Iterator[list[Any]]:
    for name in ("asia", "child", "insurance", "alarm", "win95pts"):
        truth = known_network(name)
        for n_rows in (500, 5000):
            mistakes = []
            for seed in range(3):
                # The files list parents first, which would tell the search's tie-break the truth.
                rows = truth.sample(n_rows, random_state=seed)
                rows = rows.sample(frac=1, axis=1, random_state=seed)
                single = BayesianNetwork().fit(rows)
                average = averaged_network(single, rows, n_bootstraps=50, random_state=seed)
                mistakes.append([count_mistakes(truth, each) for each in (single, average)])
            means = np.mean(mistakes, axis=0).T.ravel()
            yield [name, len(truth.edges_), f"{n_rows:,}", *(f"{mean:.1f}" for mean in means)]


TABLES = {
    "level": (
        [
            "Change to the body's LIBRARY",
            "Trials",
            "p_value <= 0.05",
            "Lists a pair with it",
            "Lists another pair",
            "Test of the edge count",
        ],
        level_rows,
    ),
    "time": (["Rows", "Permutations", "Time", "Target"], time_rows),
    "average": (
        [
            "Network",
            "Edges",
            "Rows",
            "Wrong pairs, one search",
            "Averaged",
            "With directions, one search",
            "Averaged",
        ],
        average_rows,
    ),
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        header, rows = TABLES[table]
        print_table(header, rows())
