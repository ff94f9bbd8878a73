"""Read entity classes from a model's labels."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

_PREFIXED = re.compile(r"(?:([BIESLU])-)?(.*)", re.DOTALL)
_RESPELLED = {"LICENCE": "LICENSE"}


class Classes(NamedTuple):
    names: list[str]
    of_label: np.ndarray  # (n_labels,) index into the names, or -1 for "no entity"
    begins: np.ndarray  # (n_labels,) whether the label always starts a new entity


@lru_cache(maxsize=16)
def read_classes(labels: tuple[str, ...]) -> Classes:
    """Group labels such as ``B-Data_Type`` and ``I-Data_Type`` into sorted upper-case classes."""
    prefixes, of_label = [], []
    for label in labels:
        prefix, name = _PREFIXED.findall(label)[0]
        name = re.sub(r"\W+", "_", name.upper())
        prefixes.append(prefix)
        of_label.append(None if label == "O" else _RESPELLED.get(name, name))
    names = sorted({name for name in of_label if name is not None})
    return Classes(
        names,
        np.array([-1 if name is None else names.index(name) for name in of_label]),
        np.isin(prefixes, ["B", "S", "U"]),
    )
