"""Read the StackOverflowNER corpus (Tabassum et al., 2020) with the paper's 25 classes."""

import gzip
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

_MERGED = {
    "LIBRARY_CLASS": "CLASS",
    "CLASS_NAME": "CLASS",
    "LIBRARY_FUNCTION": "FUNCTION",
    "FUNCTION_NAME": "FUNCTION",
    "LIBRARY_VARIABLE": "VARIABLE",
    "VARIABLE_NAME": "VARIABLE",
    "LICENCE": "LICENSE",
}
_POST_MARKERS = ("Question_ID", "Answer_to_Question_ID")
_NOT_PROSE = (*_POST_MARKERS, "Question_URL", "CODE_BLOCK", "OP_BLOCK")
_HELD_OUT_EVERY = 20


class Sentence(NamedTuple):
    words: list[str]
    labels: list[str]
    post: int


def read_corpus(path: Path) -> list[Sentence]:
    """Return the prose sentences of a corpus file, each with the number of its post."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    sentences, post = [], -1
    for has_word, group in groupby(rows, key=lambda row: bool(row[0].strip())):
        if not has_word:
            continue
        words, labels = zip(*(row[:2] for row in group), strict=True)
        post += words[0] in _POST_MARKERS
        if words[0] not in _NOT_PROSE:
            sentences.append(Sentence(list(words), [_merge(label) for label in labels], post))
    return sentences


def split_train(sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Hold out every twentieth post, so that choices never look at the dev file."""
    return (
        [sentence for sentence in sentences if sentence.post % _HELD_OUT_EVERY],
        [sentence for sentence in sentences if not sentence.post % _HELD_OUT_EVERY],
    )


def label_names(sentences: list[Sentence]) -> list[str]:
    """Return ``O`` and then ``B-`` and ``I-`` for each class in the sentences."""
    classes = {label[2:] for sentence in sentences for label in sentence.labels if label != "O"}
    return ["O"] + [f"{prefix}-{name}" for name in sorted(classes) for prefix in "BI"]


def _merge(label: str) -> str:
    name = label[2:].upper()
    return label[:2] + _MERGED.get(name, name)
