"""One forest of extra trees for all the labels, which scikit-learn grows and we keep as arrays.

scikit-learn's own trees hold every label's value at every node, in double precision. These arrays
take a fraction of that room, outlive its releases, and answer a single row far sooner.
"""

from typing import TypedDict

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.utils import gen_batches

from skbn._jit import kernel
from skbn._validation import Matrix, row_slice, to_dense

_MAX_ROWS = 5_000  # for each tree, which bounds its time
_ROWS_PER_LEAF = 4  # on average
_MAX_LEAF_VALUES = 50_000  # leaves times labels, which bounds its memory
_BATCH_CELLS = 2**20  # of a sparse X that are made dense at a time


class Forest(TypedDict):
    """The nodes of all the trees, one tree after another."""

    roots: np.ndarray  # (n_trees,)
    columns: np.ndarray  # (n_nodes,), the column that a node tests; negative for a leaf
    thresholds: np.ndarray  # (n_nodes,)
    children: np.ndarray  # (n_nodes, 2), up to the threshold and above it; for a leaf, see below
    leaf_values: np.ndarray  # (n_leaves, n_labels); a leaf's first "child" is its row here


def fit_forest(X: Matrix, Y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None) -> Forest:
    """Grow the trees, on a table and labels that have no gaps."""
    n_rows, n_labels = Y.shape
    is_tall = n_rows > _MAX_ROWS
    # A limit on leaves lets weights count as rows, which min_samples_leaf would not.
    n_counted_rows = min(n_rows if weights is None else int(weights.sum()), _MAX_ROWS)
    n_leaves = min(n_counted_rows // _ROWS_PER_LEAF, _MAX_LEAF_VALUES // n_labels)
    model = ExtraTreesRegressor(
        max_features="sqrt",
        max_depth=30,  # on words, a deeper tree only peels off one row after another
        max_leaf_nodes=max(n_leaves, 2),
        bootstrap=is_tall,
        max_samples=_MAX_ROWS if is_tall else None,
        random_state=0,
        n_jobs=n_jobs,
    )
    return to_forest(model.fit(to_dense(X), Y if n_labels > 1 else Y[:, 0], sample_weight=weights))


def to_forest(model: ExtraTreesRegressor) -> Forest:
    trees = [member.tree_ for member in model.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum(sizes) - sizes
    left = np.concatenate([tree.children_left for tree in trees])
    right = np.concatenate([tree.children_right for tree in trees])
    is_leaf = left < 0

    # Each tree numbers its nodes from 0, and the forest from the tree's root.
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    children[is_leaf, 0] = np.arange(np.count_nonzero(is_leaf))
    leaf_values = [tree.value[tree.children_left < 0, :, 0] for tree in trees]
    return Forest(
        roots=roots,
        columns=np.concatenate([tree.feature for tree in trees], dtype=np.int32),
        thresholds=np.concatenate([tree.threshold for tree in trees]),
        children=children.astype(np.int32),
        leaf_values=np.concatenate(leaf_values, dtype=np.float32),
    )


def forest_probabilities(forest: Forest, X: Matrix) -> np.ndarray:
    """Return the trees' mean answer for each row and label."""
    n_rows, n_columns = X.shape
    sums = np.zeros((n_rows, forest["leaf_values"].shape[1]))
    for rows in gen_batches(n_rows, _BATCH_CELLS // n_columns + 1):
        with np.errstate(over="ignore"):  # an infinite value is on the right side of every test
            batch = np.ascontiguousarray(row_slice(X, rows), np.float32)  # as the trees saw it
        _add_leaf_values(batch, sums[rows], **forest)
    return sums / len(forest["roots"])


@kernel
def _add_leaf_values(
    X: np.ndarray,
    sums: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    leaf_values: np.ndarray,
) -> None:
    for row in range(len(X)):
        # All the trees step down together, so that their waits for memory overlap.
        nodes = roots.copy()
        is_moving = True
        while is_moving:
            is_moving = False
            for tree in range(len(nodes)):
                node = nodes[tree]
                if columns[node] >= 0:
                    is_above = X[row, columns[node]] > thresholds[node]
                    nodes[tree] = children[node, int(is_above)]
                    is_moving = True
        for node in nodes:
            leaf = children[node, 0]
            for label in range(sums.shape[1]):
                sums[row, label] += leaf_values[leaf, label]
