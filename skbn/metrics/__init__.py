"""The paper's table of results, its split, and scores that stay right when a label is constant."""

from skbn.metrics._compare import compare_models
from skbn.metrics._scorer import LabelScorer, get_scorer
from skbn.metrics._scores import (
    _decision_score,  # noqa: F401  the scorers inside version-1 pickles name it here
    label_log_loss,
    macro_average_precision,
    macro_roc_auc,
)
from skbn.metrics._split import LabelCoveringSplit

__all__ = [
    "LabelCoveringSplit",
    "LabelScorer",
    "compare_models",
    "get_scorer",
    "label_log_loss",
    "macro_average_precision",
    "macro_roc_auc",
]

# Pickles then name these by their public path, and private modules are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
