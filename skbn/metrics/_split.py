"""The paper's way to split rows."""

import math
import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_scalar

from skbn._classifiers.labels import to_targets
from skbn._sklearn import count_rows
from skbn._validation import to_dense


class LabelCoveringSplit(BaseCrossValidator):
    """Random splits in which every label of the test rows also occurs in the training rows.

    This is the paper's way to split. In each shuffle, the first row with each label goes to
    training, and the others follow in order.

    Parameters
    ----------
    n_splits : int, default=20
        The number of shuffles.
    test_size : float, default=0.3
        The share of the rows to test on.
    random_state : int, default=0
        The seed. Every call of :meth:`split` gives the same splits.

    Examples
    --------
    >>> from skbn.metrics import LabelCoveringSplit
    >>> Y = [[1]] + [[0]] * 9
    >>> all(0 in train for train, test in LabelCoveringSplit().split(Y, Y))
    True
    """

    def __init__(
        self, n_splits: int = 20, *, test_size: float = 0.3, random_state: int = 0
    ) -> None:
        self.n_splits = n_splits
        self.test_size = test_size
        self.random_state = random_state

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and the test indices of each split of the label matrix ``y``."""
        check_scalar(self.n_splits, "n_splits", Integral, min_val=1)
        check_scalar(
            self.test_size, "test_size", float, min_val=0, max_val=1, include_boundaries="neither"
        )
        if y is None:
            raise ValueError("LabelCoveringSplit needs the label matrix y.")
        if groups is not None:
            warnings.warn("LabelCoveringSplit ignores groups; use GroupShuffleSplit.", stacklevel=2)
        labels = to_targets(y, count_rows(y), allow_nan=True).matrix
        has_label = to_dense(labels) == 1
        has_label = has_label[:, has_label.any(axis=0)]
        n_rows = len(has_label)
        n_test = math.ceil(round(self.test_size * n_rows, 6))  # 0.07 * 100 is a little over 7
        n_train = n_rows - n_test
        rng = np.random.default_rng(self.random_state)
        for _ in range(self.n_splits):
            shuffled = rng.permutation(n_rows)
            first_places = np.unique(has_label[shuffled].argmax(axis=0))  # of each label
            if n_train < max(len(first_places), 1):
                raise ValueError(
                    f"{n_train} training rows cannot hold every label. Lower test_size."
                )
            order = np.concatenate([shuffled[first_places], np.delete(shuffled, first_places)])
            yield np.sort(order[:n_train]), np.sort(order[n_train:])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return self.n_splits
