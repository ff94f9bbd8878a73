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


def class_name(spelling: str) -> str:
    """Spell ``Data Type`` and ``data_type`` alike, as ``DATA_TYPE``."""
    name = re.sub(r"\W+", "_", spelling.upper())
    return _RESPELLED.get(name, name)


def split_label(label: str) -> tuple[str, str]:
    """Split ``B-Data_Type`` into ``B`` and ``DATA_TYPE``. The prefix may be empty."""
    prefix, spelling = _PREFIXED.findall(label)[0]
    return prefix, class_name(spelling)


@lru_cache(maxsize=16)
def read_classes(labels: tuple[str, ...], keep_stray_labels: bool = False) -> Classes:
    """Group labels such as ``B-Data_Type`` and ``I-Data_Type`` into sorted classes.

    Among labels with prefixes, one without is stray, and means no entity. The paper's checkpoint
    has five, such as ``--`` and ``MAIN``, and other models have ``X`` or ``[PAD]``.
    """
    prefixes, spellings = zip(*map(split_label, labels), strict=True)
    needs_prefix = any(prefixes) and not keep_stray_labels
    of_label = [
        None if label == "O" or (needs_prefix and not prefix) else name
        for label, prefix, name in zip(labels, prefixes, spellings, strict=True)
    ]
    names = sorted({name for name in of_label if name is not None})
    return Classes(
        names,
        np.array([-1 if name is None else names.index(name) for name in of_label]),
        np.isin(prefixes, ["B", "S", "U"]),
    )
