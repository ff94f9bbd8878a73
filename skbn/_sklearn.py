"""Everything that skbn imports from scikit-learn's private API, which any release may change.

None of it has a public equal. The constraints are those of scikit-learn's own estimators, and give
the same error messages.
"""

from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    StrOptions,
    validate_parameter_constraints,
)
from sklearn.utils.validation import _check_method_params, _num_samples

__all__ = [
    "HasMethods",
    "Interval",
    "StrOptions",
    "count_rows",
    "params_for_rows",
    "validate_parameter_constraints",
]

count_rows = _num_samples  # of an array, a data frame, a sparse matrix or a list
params_for_rows = _check_method_params  # (X, params, rows): cuts those with a value for each row
