"""The paper's table of results, for any models."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from skbn._classifiers import folds
from skbn._classifiers.any_model import label_order, label_probabilities, predicted_labels
from skbn._classifiers.labels import to_targets
from skbn._sklearn import count_rows
from skbn._validation import column_names, to_dense, to_weights, unmask
from skbn.metrics._scorer import get_scorer
from skbn.metrics._scores import (
    DECISION_SCORES,
    average_decisions,
    average_precision,
    decision_table,
    label_columns,
    log_loss,
)
from skbn.metrics._split import LabelCoveringSplit

_PAPER_HEADINGS = pd.MultiIndex.from_product([["Precision", "Recall", "F1"], ["Macro", "Weighted"]])


def compare_models(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    return_details: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame | Bunch:
    """Score several multi-label models on the same repeated splits, as the paper's Table 1 does.

    Parameters
    ----------
    estimators : dict
        A multi-label classifier or pipeline under each name.
    X : sequence of length n_samples
        Whatever the estimators take.
    y : array-like of shape (n_samples, n_labels)
        0 and 1. Missing values are left out of the scores.
    cv : int, cross-validation splitter or iterable of splits, default=None
        By default ``LabelCoveringSplit()``: 20 splits of 70% and 30%.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row, in the fits and in the scores.
    groups : array-like of shape (n_samples,), default=None
        The group of each row, for a splitter such as ``GroupKFold``.
    params : dict, default=None
        Other metadata for the estimators' ``fit``. With metadata routing switched on, each
        estimator and the splitter get what they have requested, weights and groups included.
    return_details : bool, default=False
        Whether to return the scores of each split and each label too.
    n_jobs : int, default=None
        Workers for the splits.

    Returns
    -------
    summary : DataFrame
        A row for each model, and under ``"mean"`` and ``"std"`` (over the splits) these columns:
        ``precision``, ``recall`` and ``f1``, each ``_macro`` and ``_weighted``, in which a label
        never predicted has precision 0; ``average_precision`` and ``log_loss``, for models with
        probabilities; ``labels_predicted``, how many labels were predicted at all; and
        ``precision_when_predicted``, the macro precision of those.
    details : Bunch
        Returned in its place if ``return_details`` is true. It holds four data frames.
        ``summary`` is as above. ``by_split`` has the same scores for each model and split.
        ``by_label`` has a row for each model, split and label: ``precision``, ``recall``, ``f1``,
        ``support`` and ``predicted`` (how many rows have the label, and are given it),
        ``average_precision`` and ``log_loss``. ``formatted`` is the paper's table as text, with
        "mean ± sd" in each cell.

    Examples
    --------
    >>> from skbn import BayesianNetworkMultiLabelClassifier
    >>> from skbn.baselines import CopyFeaturesClassifier
    >>> from skbn.datasets import load_question_entities
    >>> from skbn.metrics import compare_models
    >>> models = {"BIC": BayesianNetworkMultiLabelClassifier(), "copy": CopyFeaturesClassifier()}
    >>> table = compare_models(models, *load_question_entities("paper", return_X_y=True), cv=3)
    >>> table["mean"]["log_loss"].idxmin()
    'BIC'
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise ValueError(
            f"estimators must be a dict of at least one named model, got {estimators!r}."
        )
    metadata = {"sample_weight": sample_weight, "groups": groups, **(params or {})}
    X, y = unmask(X), unmask(y)
    labels, _, label_names = to_targets(y, count_rows(X), allow_nan=True)
    Y = to_dense(labels)
    weights = to_weights(metadata["sample_weight"], Y)

    routes = {
        name: folds.route_params(partial(_make_router, estimator, cv), metadata)
        for name, estimator in estimators.items()
    }
    _, split_params = next(iter(routes.values()))  # they are the same for every model
    folds.check_groups_are_used(cv, split_params)
    splitter = LabelCoveringSplit() if cv is None else check_cv(cv)
    splits = list(splitter.split(X, y, **split_params))

    by_label, by_split = {}, {}
    for name, estimator in estimators.items():
        fit_params, _ = routes[name]
        task = partial(_fit_and_predict, estimator)
        outputs = folds.predict_folds(task, X, y, splits, fit_params, n_jobs)
        for number, (predicted, probabilities) in enumerate(outputs):
            _, test = splits[number]
            test_weights = None if weights is None else weights[test]
            table, scores = _score_split(Y[test], predicted, probabilities, test_weights)
            by_label[name, number] = table.set_axis(label_names)
            by_split[name, number] = scores

    split_scores = pd.DataFrame.from_dict(by_split, orient="index").rename_axis(["model", "split"])
    by_model = split_scores.groupby(level="model", sort=False)
    summary = pd.concat({"mean": by_model.mean(), "std": by_model.std()}, axis=1).rename_axis(None)
    if not return_details:
        return summary
    return Bunch(
        summary=summary,
        by_split=split_scores,
        by_label=pd.concat(by_label, names=["model", "split", "label"]),
        formatted=_format(summary),
    )


def _make_router(estimator: Any, cv: Any) -> MetadataRouter:
    router = folds.make_router("compare_models", estimator, cv)
    # The scores always use the weights, so it is no error if nothing else asks for them.
    scorer = get_scorer("f1_macro").set_score_request(sample_weight=True)
    to_scorer = MethodMapping().add(caller="fit", callee="score")
    return router.add(scorer=scorer, method_mapping=to_scorer)


def _fit_and_predict(
    estimator: Any, X_train: Any, y_train: Any, X_test: Any, **params: Any
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the predictions, and the probabilities if the estimator has any."""
    fitted = clone(estimator).fit(X_train, y_train, **params)
    predicted = predicted_labels(fitted, X_test)
    n_labels = predicted.shape[1]
    order = label_order(fitted, column_names(y_train, "y"), n_labels)
    if not hasattr(fitted, "predict_proba"):
        return predicted[:, order], None
    return predicted[:, order], label_probabilities(fitted, X_test, n_labels)[:, order]


def _score_split(
    Y: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray | None,
    weights: np.ndarray | None,
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Return the scores of each label, and those of the split."""
    by_label = decision_table(label_columns(Y, predicted, weights))
    scores = average_decisions(by_label)
    by_label["average_precision"] = by_label["log_loss"] = np.nan
    scores["average_precision"] = scores["log_loss"] = np.nan
    if probabilities is not None:
        columns = label_columns(Y, probabilities, weights)
        by_label["average_precision"] = [average_precision(column) for column in columns]
        by_label["log_loss"] = [log_loss([column]) for column in columns]
        scores["average_precision"] = by_label["average_precision"].mean()
        scores["log_loss"] = log_loss(columns)
    n_predicted = float(np.count_nonzero(by_label["predicted"]))
    scores["labels_predicted"] = n_predicted
    # The labels that are never predicted have precision 0, and add nothing to the sum.
    scores["precision_when_predicted"] = by_label["precision"].sum() / max(n_predicted, 1)
    return by_label, scores


def _format(summary: pd.DataFrame) -> pd.DataFrame:
    means, deviations = summary["mean"][DECISION_SCORES], summary["std"][DECISION_SCORES]
    cells = np.vectorize(_format_cell)(means, deviations)
    return pd.DataFrame(cells, summary.index, _PAPER_HEADINGS)


def _format_cell(mean: float, deviation: float) -> str:
    has_one_split = np.isnan(deviation)
    return f"{mean:.2f}" if has_one_split else f"{mean:.2f} ± {deviation:.2f}"
