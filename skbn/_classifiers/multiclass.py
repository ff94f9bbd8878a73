"""One Bayesian network over the features and over targets with any number of classes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from skbn._classifiers.joint import JointClassifier
from skbn._classifiers.labels import check_y_is_given, series_name, share_of_right_rows
from skbn._network.arrays import HIDDEN
from skbn._network.columns import Table, drop_weightless, read_table
from skbn._network.encoder import Column, learn_categories
from skbn._network.inference import queries
from skbn._validation import (
    all_or_nothing,
    check_same_rows,
    column_names,
    default_names,
    match_names,
    to_array,
    to_named_table,
)


class BayesianNetworkClassifier(ClassifierMixin, JointClassifier):
    """Predict one or several targets by inference in a Bayesian network.

    Each column of X and each target is a node. The features may be numbers, strings or
    categories, a target may have any number of classes, and both may have missing values. The
    fitted ``network_`` can also be drawn, or asked about any other column. See
    :doc:`/guide/predicting`.

    Parameters
    ----------
    score_metric : {"k2", "bic", "bdeu", "aic"}, default="k2"
        The score that the search maximises. BIC gives sparser graphs, but charges a table with
        many states so much that it drops features that would help to predict.
    search, max_parents, max_bins, categorical_features, expert_knowledge
        How the graph is found, as in :class:`BayesianNetwork`. The nodes are named
        ``x_<feature>`` and ``y_<target>``, and numbers are cut where the targets change.
    equivalent_sample_size, n_restarts, time_limit, pruning, pruning_alpha, smoothing
        As in :class:`BayesianNetwork`.
    inference, n_draws, random_state, n_jobs
        How probabilities are computed, as in :class:`BayesianNetwork`.

    Attributes
    ----------
    network_ : BayesianNetwork
        The fitted network, over the features and then the targets.
    edges_, node_names_, parents_, structure_score_, optimality_gap_
        Those of ``network_``.
    inference_ : str
        The inference method for rows without missing values.
    cut_points_ : list of ndarray
        Where each feature is cut: ``[0.5]`` for a 0/1 column, and nowhere for categories.
    classes_ : ndarray of shape (n_classes,), or a list of those
        The sorted classes; an array for each target if there are several.
    label_names_ : ndarray of shape (n_targets,)
        The names of the targets.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns of X, if they are all strings.

    Notes
    -----
    A missing value in X or y means "not observed", and so does a category that training never saw.

    ``search="hill_climb"`` climbs twice: from no edges, and from edges that lead from the targets
    to the features, as in naive Bayes. It keeps the graph with the better score.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skbn import BayesianNetworkClassifier
    >>> iris = load_iris(as_frame=True)
    >>> model = BayesianNetworkClassifier().fit(iris.data, iris.target_names[iris.target])
    >>> model.predict(iris.data.iloc[[0, 50, 100]]).tolist()
    ['setosa', 'versicolor', 'virginica']
    >>> model.cut_points_[3].round(2).tolist()  # of the petal's width
    [0.8, 1.75]
    """

    _climbs_twice = True

    def __init__(
        self,
        score_metric: str = "k2",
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
        super().__init__(
            score_metric,
            search=search,
            max_parents=max_parents,
            max_bins=max_bins,
            categorical_features=categorical_features,
            expert_knowledge=expert_knowledge,
            equivalent_sample_size=equivalent_sample_size,
            n_restarts=n_restarts,
            time_limit=time_limit,
            pruning=pruning,
            pruning_alpha=pruning_alpha,
            smoothing=smoothing,
            inference=inference,
            n_draws=n_draws,
            random_state=random_state,
            n_jobs=n_jobs,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_label = True
        return tags

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the graph, prune it, and estimate its tables.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            Numbers, strings, categories and booleans, with or without missing values.
        y : array-like or data frame of shape (n_samples,) or (n_samples, n_targets)
            The classes, with NaN or None where they are not known.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as. The scale matters, because more rows justify more
            edges. Weights that add up to 1 or less are scaled to a mean of 1.

        Returns
        -------
        self
        """
        features = self._read_training_table(X)
        check_y_is_given(y)
        targets = _read_classes(y, features.shape[0], "y")
        (features, targets), weights = drop_weightless([features, targets], sample_weight)
        names = targets.names or default_names(targets.shape[1])
        columns = [_learn_classes(targets, place) for place in range(len(names))]

        classes = [_to_array_like(column.values, y) for column in columns]
        self.classes_ = classes[0] if len(classes) == 1 else classes
        self.label_names_ = np.array(names, dtype=object)
        self._frequencies = self._fit_network(features, targets, columns, weights)
        return self

    def predict_proba(self, X: Any, known_labels: Any = None) -> Any:
        """Return each class's probability given the row.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : dict, data frame or array-like, default=None
            Classes that you already know, with NaN or None for the others. They help to predict
            the rest. A dict or a data frame is matched by name, and need not have every target.

        Returns
        -------
        ndarray of shape (n_samples, n_classes), or a list of those
            An array for each target if there are several, with columns as in ``classes_``.
        """
        by_target = self._marginals(X, known_labels)
        return by_target[0] if len(by_target) == 1 else by_target

    def predict(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return the most probable class of each target by itself.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : dict, data frame or array-like, default=None
            As in :meth:`predict_proba`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
        """
        return self._as_classes(self._most_probable_states(X, known_labels))

    def predict_most_probable(self, X: Any, known_labels: Any = None) -> np.ndarray:
        """Return each row's most probable combination of classes, by exact inference.

        :meth:`predict` decides each target alone, and can give a combination that never occurs.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        known_labels : dict, data frame or array-like, default=None
            As in :meth:`predict_proba`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
        """
        return self._as_classes(self._query_targets(queries.most_probable, X, known_labels))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows in which every target is predicted rightly.

        Parameters
        ----------
        X : {array-like, data frame, sparse matrix} of shape (n_samples, n_features)
            The evidence.
        y : array-like or data frame of shape (n_samples,) or (n_samples, n_targets)
            The true classes, matched by name if they have names. Missing values are not judged.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        float
        """
        predicted = self._most_probable_states(X, known_labels=None)
        truth = self._read_states(y, len(predicted), "y", is_truth=True)
        return share_of_right_rows(predicted, truth, sample_weight)

    def _marginals(self, X: Any, known_labels: Any) -> list[np.ndarray]:
        """Return the probabilities of the classes, in an array for each target."""
        marginals = self._query_targets(queries.marginals, X, known_labels, may_sample=True)
        return self._by_target(marginals)

    def _most_probable_states(self, X: Any, known_labels: Any) -> np.ndarray:
        """Return the number of the most probable class, for each row and each target by itself."""
        by_target = self._marginals(X, known_labels)
        return np.column_stack([probabilities.argmax(axis=1) for probabilities in by_target])

    def _target_frequencies(self, targets: np.ndarray) -> list[np.ndarray]:
        return self._by_target(self._frequencies)

    def _classes(self) -> list[np.ndarray]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _by_target(self, values: np.ndarray) -> list[np.ndarray]:
        """Split the columns of all the targets' classes into an array for each target."""
        ends = np.cumsum([len(classes) for classes in self._classes()])
        return np.split(values, ends[:-1], axis=-1)

    def _as_classes(self, states: np.ndarray) -> np.ndarray:
        columns = [classes[states[:, target]] for target, classes in enumerate(self._classes())]
        if len(columns) == 1:
            return columns[0]
        has_mixed_types = len({column.dtype for column in columns}) > 1
        return np.stack(columns, axis=1, dtype=object if has_mixed_types else None)

    def _read_given_labels(self, labels: Any, n_samples: int, role: str) -> np.ndarray:
        return self._read_states(labels, n_samples, role, is_truth=False)

    def _read_states(self, labels: Any, n_samples: int, role: str, is_truth: bool) -> np.ndarray:
        """Return the number of each target's class in each row, or NaN.

        The truth for a score must cover every target. It may hold a class that ``fit`` never saw,
        which becomes ``HIDDEN`` and so equals no prediction.
        """
        names = self.label_names_.tolist()
        states = np.full((n_samples, len(names)), np.nan, order="F")
        labels = to_named_table(labels, names, n_samples, role)
        if column_names(labels, role) == [] and not is_truth:
            return states

        table = _read_classes(labels, n_samples, role)
        targets = match_names(table.names, table.shape[1], names, role, partial=not is_truth)
        for coded, target in zip(table.coded.values(), targets, strict=True):
            classes = self._classes()[target].tolist()
            state_of_code = Column(classes).find_states(coded.categories, names[target])
            # A gap has the code -1, and so gets the NaN at the end.
            states[:, target] = np.append(state_of_code, np.nan)[coded.codes]
            unknown_codes = coded.codes[states[:, target] == HIDDEN]
            if len(unknown_codes) and not is_truth:
                raise ValueError(
                    f"{role} holds {coded.categories[unknown_codes[0]]!r}, but the classes of "
                    f"{names[target]!r} are {classes}."
                )
        return states


def _read_classes(y: Any, n_samples: int, role: str) -> Table:
    """Read one target or several as categorical columns."""
    name = series_name(y)
    if not hasattr(y, "columns"):
        y = to_array(y)
        y = y.reshape(-1, 1) if y.ndim < 2 else y
    table = read_table(y, role, categorical=range(y.shape[1]))
    check_same_rows(n_samples, table.numbers, role)
    return table if name is None else table._replace(names=[name])


def _learn_classes(targets: Table, place: int) -> Column:
    coded, name = targets.coded[place], targets.name(place)
    for value in coded.categories:
        is_fraction = isinstance(value, float) and not value.is_integer()
        if is_fraction or isinstance(value, complex):
            raise ValueError(
                f"Unknown label type: column {name!r} of y is continuous or infinite; it holds "
                f"{value}. Cut it into classes, or use BayesianNetwork, which cuts numbers."
            )
    # scikit-learn's scorers expect sorted classes, whatever order the user's categories have.
    return learn_categories(coded._replace(keeps_order=False), name)


def _to_array_like(classes: list[Any], y: Any) -> np.ndarray:
    """Return classes as an array: of y's type if it has one, and of objects for strings."""
    if isinstance(y, np.ndarray) and y.dtype != object and classes != [None]:
        return np.array(classes, y.dtype)
    return pd.Index(classes, tupleize_cols=False).to_numpy(copy=True)
