"""The parameters of the estimators that learn one network over all their columns."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from skbn._network.base import NetworkEstimator
from skbn._network.columns import Table, as_table, categorical_places, read_table
from skbn._network.encoder import MAX_STATES
from skbn._sklearn import HasMethods, Interval, StrOptions
from skbn._validation import remember_columns


class LearningOptions(NetworkEstimator):
    """Stores and constrains the parameters that :class:`skbn.BayesianNetwork` documents."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NetworkEstimator._parameter_constraints,
        "score_metric": [StrOptions({"bic", "bdeu", "k2", "aic"})],
        "search": [
            StrOptions({"hill_climb", "chow_liu", "tabu", "exact"}),
            list,
            HasMethods(["fit"]),
            HasMethods(["edges"]),
        ],
        "max_bins": [Interval(Integral, 2, MAX_STATES, closed="both")],
        "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
        "equivalent_sample_size": [Interval(Real, 0, None, closed="neither")],
        "time_limit": [Interval(Real, 0, np.inf, closed="right")],
        "pruning": [StrOptions({"chi2", "conditional_chi2"}), None],
        "pruning_alpha": [Interval(Real, 0, 1, closed="right")],
        "smoothing": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        score_metric: str = "bic",
        *,
        search: Any = "hill_climb",
        max_parents: int = 4,
        max_bins: int = 16,
        categorical_features: Any = None,
        expert_knowledge: Any = None,
        equivalent_sample_size: float = 5,
        n_restarts: int | None = None,
        time_limit: float = 60,
        pruning: str | None = "conditional_chi2",
        pruning_alpha: float = 0.05,
        smoothing: float = 1,
        inference: str = "auto",
        n_draws: int = 2000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.score_metric = score_metric
        self.search = search
        self.max_parents = max_parents
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.expert_knowledge = expert_knowledge
        self.equivalent_sample_size = equivalent_sample_size
        self.n_restarts = n_restarts
        self.time_limit = time_limit
        self.pruning = pruning
        self.pruning_alpha = pruning_alpha
        self.smoothing = smoothing
        self.inference = inference
        self.n_draws = n_draws
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def _read_training_table(self, X: Any) -> Table:
        self._validate_params()
        X = as_table(X)
        table = read_table(X, "X", categorical_places(self.categorical_features, X))
        remember_columns(self, X)
        return table
