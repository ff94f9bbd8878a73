"""Cross-validation for the estimators that need it, with weights, groups and other metadata."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.model_selection import KFold, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.parallel import Parallel, delayed

from skbn._sklearn import params_for_rows

Split = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows
Params = dict[str, Any]


def make_router(owner: Any, estimator: Any, cv: Any, *predictors: str) -> MetadataRouter:
    """Route the metadata of ``fit`` to an estimator and a splitter.

    The owner's methods named in ``predictors`` route theirs to the estimator's ``predict_proba``.
    """
    to_estimator = MethodMapping().add(caller="fit", callee="fit")
    for predictor in predictors:
        to_estimator.add(caller=predictor, callee="predict_proba")
    to_splitter = MethodMapping().add(caller="fit", callee="split")
    router = MetadataRouter(owner=owner)
    router.add(estimator=estimator, method_mapping=to_estimator)
    return router.add(splitter=cv, method_mapping=to_splitter)


def route_params(get_router: Callable[[], MetadataRouter], params: Params) -> tuple[Params, Params]:
    """Return the metadata for the estimator's ``fit`` and for the splitter's ``split``.

    With scikit-learn's metadata routing switched off, the splitter gets ``groups`` and the
    estimator all the rest.
    """
    params = {name: value for name, value in params.items() if value is not None}
    if params and get_config()["enable_metadata_routing"]:
        routed = process_routing(get_router(), "fit", **params)
        return dict(routed.estimator.fit), dict(routed.splitter.split)
    split_params = {"groups": params.pop("groups")} if "groups" in params else {}
    return params, split_params


def make_splits(cv: Any, X: Any, y: Any, split_params: Params) -> list[Split]:
    """Return the splits of ``cv``.

    A number means that many folds. They are shuffled with a fixed seed, as rows may be sorted.
    """
    check_groups_are_used(cv, split_params)
    splitter = KFold(cv, shuffle=True, random_state=0) if isinstance(cv, Integral) else check_cv(cv)
    return list(splitter.split(X, y, **split_params))


def with_every_label(splits: list[Split], Y: np.ndarray, weights: np.ndarray | None) -> list[Split]:
    """Lend each split's training rows one row for each label that they never observe.

    A model may refuse such a label, or rows without any weight, though the whole data is fine.
    """
    is_observed = ~np.isnan(Y)
    if weights is not None:
        is_observed[weights == 0] = False
    completed = []
    for train, test in splits:
        is_lacking = is_observed.any(axis=0) & ~is_observed[train].any(axis=0)
        lent_rows = np.unique(is_observed[:, is_lacking].argmax(axis=0))
        completed.append((np.append(train, lent_rows), test))
    return completed


def check_groups_are_used(cv: Any, split_params: Params) -> None:
    if split_params and (cv is None or isinstance(cv, Integral)):
        raise ValueError(f"cv={cv} would ignore groups. Pass a splitter such as cv=GroupKFold(3).")


def predict_folds(
    fit_and_predict: Callable[..., Any],
    X: Any,
    y: Any,
    splits: Iterable[Split],
    fit_params: Params,
    n_jobs: int | None = None,
) -> list[Any]:
    """Return ``fit_and_predict(X_train, y_train, X_test, **fit_params)`` for each split.

    Entries of ``fit_params`` with a value for each row are cut to the training rows.
    """
    X, y = indexable(X, y)
    jobs = (
        delayed(fit_and_predict)(
            _safe_indexing(X, train),
            _safe_indexing(y, train),
            _safe_indexing(X, test),
            **params_for_rows(X, fit_params, train),
        )
        for train, test in splits
    )
    return list(Parallel(n_jobs)(jobs))


def tested_rows(splits: list[Split], weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the test rows of all the splits in turn, and their weights.

    A row that several splits test shares its weight among them, so that it counts once.
    """
    rows = np.concatenate([test for _, test in splits])
    times_tested = np.bincount(rows)[rows]
    shares = 1 / times_tested
    row_weights = shares if weights is None else shares * weights[rows]
    if not row_weights.any():
        raise ValueError("cv tests no row that has a positive sample_weight.")
    return rows, row_weights
