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
ALPHA = 0.05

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


def run_trial(data: np.ndarray, node: int, change: Change, seed: int, test_seed: int) -> list[bool]:
    """Compare two random samples, the second with a changed node, and say what was found."""
    rng = np.random.default_rng(seed)
    chosen = data[rng.choice(len(data), 4 * N_ROWS, replace=False)]  # a change may drop rows
    first = chosen[:N_ROWS]
    second = change(chosen[N_ROWS:], node, rng)[:N_ROWS]
    result = compare_networks(
        BayesianNetworkMultiLabelClassifier(),
        halves(first),
        halves(second),
        n_permutations=N_PERMUTATIONS,
        random_state=test_seed,
    )
    name = f"y_{node - data.shape[1] // 2}"  # the labels are the second half of the columns
    pair_has_node = (result.differences[["node_a", "node_b"]] == name).any(axis=1)

    # The baseline is a permutation test of the number of edges that differ.
    n_as_large = np.sum(result.n_different_edges_by_chance >= result.n_different_edges)
    baseline_p_value = (1 + n_as_large) / (1 + N_PERMUTATIONS)
    return [
        result.p_value <= ALPHA,
        pair_has_node.any(),
        (~pair_has_node).any(),
        baseline_p_value <= ALPHA,
    ]


def level_rows() -> Iterator[list[Any]]:
    X, Y = load_question_entities(return_X_y=True)
    data = np.hstack([X, Y])
    node = X.shape[1] + Y.columns.get_loc("LIBRARY")
    for title, change, n_trials in [
        ("None: random halves", unchanged, 200),
        ("Its odds are halved", make_rarer, 60),
        ("Shuffled in half of the rows", shuffle_share(0.5), 60),
        ("Shuffled in all rows", shuffle_share(1), 60),
    ]:
        found = [run_trial(data, node, change, seed, n_trials + seed) for seed in range(n_trials)]
        yield [title, n_trials, *(f"{share:.1%}" for share in np.mean(found, axis=0))]


def time_rows() -> Iterator[list[Any]]:
    model = BayesianNetworkMultiLabelClassifier()
    parts = np.split(questions(2 * N_ROWS), 2)
    samples = [tuple(map(pd.DataFrame, halves(part))) for part in parts]
    compare_networks(model, *samples, n_permutations=1)
    seconds = best_time(lambda: compare_networks(model, *samples, random_state=0))
    yield [f"{2 * N_ROWS:,}", "1,000", duration(seconds), "10 s"]


def arrowheads(network: BayesianNetwork) -> dict[frozenset[str], str | None]:
    """Return the child of each joined pair, or None where the data cannot tell which it is."""
    return {
        frozenset([edge.parent, edge.child]): edge.child if edge.directed else None
        for edge in network.edges_.itertuples()
    }


def count_mistakes(truth: BayesianNetwork, learned: BayesianNetwork) -> tuple[int, int]:
    """Count the pairs that are wrongly joined or apart, and then wrong directions as well."""
    expected, found = arrowheads(truth), arrowheads(learned)
    n_wrong_pairs = len(expected.keys() ^ found.keys())
    n_wrong_heads = sum(expected[pair] != found[pair] for pair in expected.keys() & found.keys())
    return n_wrong_pairs, n_wrong_pairs + n_wrong_heads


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
            wrong_pairs, with_directions = np.mean(mistakes, axis=0).T
            means = [*wrong_pairs, *with_directions]  # each for one search, then the average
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
