"""The conditional network's default base model: a few models, weighted by how well they predict.

No one model suits every table. Words call for a linear model, a few telling words for a sparse
one, and measurements for trees. So each is fitted, and their out-of-fold log odds are blended.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MaxAbsScaler, StandardScaler, normalize

from skbn._classifiers import folds
from skbn._classifiers.per_label import fit_per_label, label_frequencies
from skbn._network.learning.logistic import log_loss
from skbn._network.learning.regression import MAX_LOGIT
from skbn._validation import Matrix, stored_values, to_dense, to_narrow_csr

_LINEAR_MEMBERS = {
    "ridge": LogisticRegression(C=1, max_iter=1000),
    "light_ridge": LogisticRegression(C=10, max_iter=1000),
    # liblinear penalises the intercept too, which a large intercept_scaling all but undoes.
    "lasso": LogisticRegression(
        C=5, l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0
    ),
}
_MAX_CELLS = 2**24  # a larger table gets "ridge" alone, as the others would take minutes
_MAX_TREE_ROWS = 5_000  # bounds the time of a tree
_MAX_TREE_VALUES = 50_000  # leaves times labels, which bounds its memory
_TREE_SMOOTHING = 0.05  # the share of a label's frequency in the trees' probability
_MIN_FIRST_WEIGHT = 0.05  # so that folds that mislead cannot flatten the blend to a constant


class _Members(NamedTuple):
    """The fitted models of a blend."""

    scaler: MaxAbsScaler | StandardScaler
    frequencies: np.ndarray  # (n_labels,)
    linear: dict[str, np.ndarray]  # (n_features + 1, n_labels), with the intercepts last
    trees: ExtraTreesRegressor | None


class Blend(NamedTuple):
    """A fitted blend. Its fields are built-ins, arrays and scikit-learn's objects, for pickles."""

    members: dict[str, Any]  # the fields of _Members, for the models whose weight is above 0
    weights: dict[str, float]  # of each model's evidence
    baseline: np.ndarray  # (n_labels,), the log odds without any evidence

    def logits(self, X: Matrix) -> np.ndarray:
        """Return each label's log odds."""
        evidence = _evidence(_Members(**self.members), X)
        weights = [weight for weight in self.weights.values() if weight > 0]
        return np.clip(self.baseline + evidence @ weights, -MAX_LOGIT, MAX_LOGIT)


def fit_blend(
    X: Matrix,
    Y: np.ndarray,
    weights: np.ndarray | None,
    splits: list[folds.Split],
    n_jobs: int | None,
) -> tuple[Blend, np.ndarray]:
    """Return the blend fitted on all the rows, and its log odds for the splits' test rows."""
    n_nonzero = np.count_nonzero(stored_values(X))
    X = _in_form(X, is_sparse=2 * n_nonzero < X.shape[0] * X.shape[1])
    names = _choose_members(X)

    def fit_and_predict(
        X_train: Matrix, Y_train: np.ndarray, X_test: Matrix, weights: np.ndarray | None
    ) -> np.ndarray:
        return _evidence(_fit_members(names, X_train, Y_train, weights, n_jobs), X_test)

    evidence = np.vstack(folds.predict_folds(fit_and_predict, X, Y, splits, {"weights": weights}))
    rows, row_weights = folds.tested_rows(splits, weights)
    priors = logit(label_frequencies(Y, weights))
    model_weights, baseline = _weigh(evidence, priors, Y[rows], row_weights)
    logits = np.clip(baseline + evidence @ model_weights, -MAX_LOGIT, MAX_LOGIT)

    by_name = dict(zip(names, model_weights.tolist(), strict=True))
    members = _fit_members([name for name in names if by_name[name] > 0], X, Y, weights, n_jobs)
    return Blend(members._asdict(), by_name, baseline), logits


def _choose_members(X: Matrix) -> list[str]:
    """Name the models that are worth their time on this table."""
    if X.shape[0] * X.shape[1] > _MAX_CELLS:
        return ["ridge"]
    if sparse.issparse(X):
        return ["ridge", "light_ridge", "lasso", "trees"]
    return ["ridge", "light_ridge", "trees"]


def _fit_members(
    names: list[str], X: Matrix, Y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None
) -> _Members:
    scaler = _fit_scaler(X, weights)
    columns, unit_rows = _scale(scaler, X)
    fit_params = {} if weights is None else {"sample_weight": weights}
    linear = {}
    for name in names:
        if name != "trees":
            table = columns if name == "lasso" else unit_rows
            models = fit_per_label(_LINEAR_MEMBERS[name], table, Y, fit_params, n_jobs)
            linear[name] = _coefficients(models, X.shape[1])

    trees = None
    if "trees" in names:
        # One forest serves all the labels, so it needs a guess for each gap.
        guesses = expit(_linear_logits(linear["ridge"], unit_rows))
        trees = _fit_trees(columns, np.where(np.isnan(Y), guesses, Y), weights, n_jobs)
    return _Members(scaler, label_frequencies(Y, weights), linear, trees)


def _evidence(members: _Members, X: Matrix) -> np.ndarray:
    """Return what each model adds to each label's log odds, as (n_samples, n_labels, n_models).

    That is its log odds less those of the label's frequency in the rows it was fitted on. Folds
    differ in that frequency, and the difference says nothing about a row.
    """
    X = _in_form(X, is_sparse=isinstance(members.scaler, MaxAbsScaler))
    columns, unit_rows = _scale(members.scaler, X)
    logits = [
        _linear_logits(coefficients, columns if name == "lasso" else unit_rows)
        for name, coefficients in members.linear.items()
    ]
    if members.trees is not None:
        votes = members.trees.predict(columns).reshape(X.shape[0], -1)
        logits.append(logit((1 - _TREE_SMOOTHING) * votes + _TREE_SMOOTHING * members.frequencies))
    return np.stack(logits, axis=-1) - logit(members.frequencies)[:, None]


def _weigh(
    evidence: np.ndarray, priors: np.ndarray, Y: np.ndarray, row_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of each model's evidence, and each label's log odds without any.

    This is a logistic regression on the evidence, the label's prior log odds and an intercept. All
    the labels share it, since a rare one has too few rows to choose among models.
    """
    n_models = evidence.shape[-1]
    rows, labels = np.nonzero(~np.isnan(Y))
    design = np.column_stack([evidence[rows, labels], priors[labels], np.ones(len(rows))])
    y, counts = Y[rows, labels], row_weights[rows]
    average = np.array([1 / n_models] * n_models + [1, 0])

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ coefficients
        departure = coefficients - average  # penalised, so that a few rows give the plain average
        loss = log_loss(log_odds, y, counts) + departure @ departure / 2
        return loss, (counts * (expit(log_odds) - y)) @ design + departure

    bounds = [(_MIN_FIRST_WEIGHT, None)] + [(0, None)] * n_models + [(None, None)]
    best = minimize(loss_and_gradient, average, jac=True, method="L-BFGS-B", bounds=bounds).x
    of_prior, intercept = best[n_models:]
    return best[:n_models], of_prior * priors + intercept


def _in_form(X: Matrix, is_sparse: bool) -> Any:
    """Return X as floats, sparse or dense as asked, so that its container changes nothing."""
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if not is_sparse:
        return to_dense(X).astype(dtype, copy=False)
    return to_narrow_csr(X, dtype)


def _fit_scaler(X: Matrix, weights: np.ndarray | None) -> MaxAbsScaler | StandardScaler:
    if not sparse.issparse(X):
        with np.errstate(invalid="ignore", divide="ignore"):  # a column may hold only gaps
            return StandardScaler().fit(X, sample_weight=weights)
    scaler = MaxAbsScaler().fit(X)
    # Large counts are shrunk, but nothing is stretched: that would undo TF-IDF's weighting.
    scaler.scale_ = np.fmax(scaler.scale_, 1)
    return scaler


def _scale(scaler: MaxAbsScaler | StandardScaler, X: Matrix) -> tuple[Matrix, Matrix]:
    """Return X with its columns on one scale, and the same with rows of about length 1.

    A gap becomes 0, which is the mean of a standardised column and the mode of a sparse one.
    """
    columns = scaler.transform(X)
    np.nan_to_num(stored_values(columns), copy=False)
    if sparse.issparse(columns):
        return columns, normalize(columns)
    return columns, columns / X.shape[1] ** 0.5


def _coefficients(models: list[Any], n_features: int) -> np.ndarray:
    coefficients = np.zeros((n_features + 1, len(models)))
    for label, model in enumerate(models):
        if isinstance(model, float):
            coefficients[-1, label] = logit(model)
        else:
            coefficients[:, label] = np.append(model.coef_, model.intercept_)
    return coefficients


def _linear_logits(coefficients: np.ndarray, X: Matrix) -> np.ndarray:
    return X @ coefficients[:-1] + coefficients[-1]


def _fit_trees(
    X: Matrix, Y: np.ndarray, weights: np.ndarray | None, n_jobs: int | None
) -> ExtraTreesRegressor:
    is_tall = len(Y) > _MAX_TREE_ROWS
    trees = ExtraTreesRegressor(
        max_features="sqrt",
        max_leaf_nodes=max(_MAX_TREE_VALUES // Y.shape[1], 2),
        bootstrap=is_tall,
        max_samples=_MAX_TREE_ROWS if is_tall else None,
        random_state=0,
        n_jobs=n_jobs,
    )
    trees.fit(to_dense(X), Y if Y.shape[1] > 1 else Y[:, 0], sample_weight=weights)
    return trees.set_params(n_jobs=None)  # threads would add up the votes in a changing order
