"""Scorers that line a model's labels up with those of y, by name."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.utils.metadata_routing import MetadataRequest

from skbn._classifiers.any_model import (
    label_order,
    label_probabilities,
    predicted_labels,
    to_model_labels,
)
from skbn._validation import column_names
from skbn.metrics._scores import (
    DECISION_SCORES,
    _decision_score,
    label_log_loss,
    macro_average_precision,
    macro_roc_auc,
)

_PROBABILITY_SCORES: dict[str, Callable[..., float]] = {
    "average_precision": macro_average_precision,
    "roc_auc": macro_roc_auc,
    "neg_log_loss": label_log_loss,
}


class LabelScorer:
    """What :func:`get_scorer` returns. Call it as ``scorer(estimator, X, y)``.

    scikit-learn's own scorers pair the columns of y with a model's output by position. This one
    pairs them by name, if y and the model both have names.

    Parameters
    ----------
    name : str
        As in :func:`get_scorer`.
    """

    def __init__(self, name: str) -> None:
        names = [*_PROBABILITY_SCORES, *DECISION_SCORES]
        if name not in names:
            raise ValueError(f"name must be one of {names}, got {name!r}.")
        self.name = name
        self._weight_request: bool | str | None = None

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the score of a fitted estimator; higher is better."""
        Y = to_model_labels(estimator, y, "y")
        order = label_order(estimator, column_names(y, "y"), Y.shape[1])
        if self.name in DECISION_SCORES:
            predicted = predicted_labels(estimator, X)[:, order]
            return _decision_score(Y, predicted, self.name, sample_weight)
        probabilities = label_probabilities(estimator, X, Y.shape[1])[:, order]
        score = _PROBABILITY_SCORES[self.name](Y, probabilities, sample_weight=sample_weight)
        return -score if self.name.startswith("neg_") else score

    def __repr__(self) -> str:
        return f"get_scorer({self.name!r})"

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether metadata routing should pass ``sample_weight``, or name the metadata to use.

        Returns
        -------
        self
        """
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the metadata that this scorer asks for."""
        request = MetadataRequest(owner=self)
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:  # searches ask this when routing is switched off
        return True


def get_scorer(name: str) -> LabelScorer:
    """Return a scorer for ``GridSearchCV`` or ``cross_validate``.

    It matches labels by name, leaves out missing values in y, and takes ``sample_weight``.

    Parameters
    ----------
    name : str
        ``"average_precision"``, ``"roc_auc"`` or ``"neg_log_loss"``, for the functions of this
        module; or one of ``precision``, ``recall`` and ``f1`` with ``_macro`` or ``_weighted``,
        which count an undefined ratio as 0 without a warning.

    Returns
    -------
    LabelScorer
    """
    return LabelScorer(name)
