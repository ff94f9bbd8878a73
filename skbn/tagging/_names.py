"""Users' lists of known names, which win over the model."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from skbn.tagging import _records
from skbn.tagging._classes import class_name
from skbn.tagging._prose import prose_sentences
from skbn.tagging._spans import add_certain_spans

_LONGEST_EXACT = 2  # characters; "Go" and "IT" are names, while "go" and "it" are not


class KnownNames:
    """Finds listed names among a text's words, and writes them into the model's record."""

    def __init__(self, lists: tuple[tuple[str, tuple[str, ...]], ...], model_classes: list[str]):
        new_classes = {class_name(spelling) for spelling, _ in lists} - set(model_classes)
        self.classes = [*model_classes, *sorted(new_classes)]
        self._n_model_classes = len(model_classes)
        self._class_of: dict[tuple[str, ...], int] = {}
        self._lengths: dict[str, set[int]] = {}  # of the names that start with a word
        for spelling, names in lists:
            number = self.classes.index(class_name(spelling))
            for name in names:
                self._add(name, number)

    def rewrite(self, text: str, record: bytes) -> bytes:
        """Return the record with these names in place of what the model found there."""
        spans, highest, embedding = _records.decode(record, self._n_model_classes)
        n_new_classes = len(self.classes) - self._n_model_classes
        highest = np.append(highest, np.zeros(n_new_classes, np.float32))
        if found := list(self._find(text)):
            is_overruled = _overlaps_any(spans, found)
            kept = spans[~is_overruled]
            for number in np.unique(spans["class"][is_overruled]):
                highest[number] = kept["probability"][kept["class"] == number].max(initial=0)
            spans, highest = add_certain_spans(kept, highest, found)
        return _records.encode(spans, highest, embedding)

    def _add(self, name: str, number: int) -> None:
        words = [name] if name.isascii() and name.isalnum() else _split(name)
        if not words:
            raise ValueError(f"names holds the empty name {name!r} under {self.classes[number]}.")
        ignores_case = len(name) > _LONGEST_EXACT
        key = tuple(map(str.casefold, words) if ignores_case else words)
        other = self._class_of.setdefault(key, number)
        if other != number:
            raise ValueError(
                f"names lists {name!r} under both {self.classes[other]} and "
                f"{self.classes[number]}. Keep it in one."
            )
        self._lengths.setdefault(words[0].casefold(), set()).add(len(words))

    def _find(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Yield the start, end and class of each name. The first wins, and then the longest."""
        for line in _lines_of_words(text):
            words = [text[start:end] for start, end in line]
            folded = [word.casefold() for word in words]
            free_from = 0
            for first, word in enumerate(folded):
                if first < free_from or word not in self._lengths:
                    continue
                for length in sorted(self._lengths[word], reverse=True):
                    stop = min(first + length, len(words))
                    any_case = self._class_of.get(tuple(folded[first:stop]))
                    number = self._class_of.get(tuple(words[first:stop]), any_case)
                    if number is not None:
                        yield line[first][0], line[stop - 1][1], number
                        free_from = stop
                        break


def read_names(names: Mapping[Any, Any], model_classes: list[str]) -> KnownNames:
    """Check the vectorizer's ``names``. The same lists are indexed only once."""
    lists = []
    for spelling, listed in names.items():
        if not isinstance(spelling, str) or not spelling.strip():
            raise ValueError(f"The keys of names must name classes, but one is {spelling!r}.")
        if isinstance(listed, str | Iterator) or not isinstance(listed, Iterable):
            raise ValueError(f"names[{spelling!r}] must be a list of names, but is {listed!r}.")
        listed = tuple(listed)
        if strays := [name for name in listed if not isinstance(name, str)]:
            raise ValueError(f"names[{spelling!r}] must hold strings, but holds {strays[0]!r}.")
        lists.append((spelling, listed))
    return _index(tuple(lists), tuple(model_classes))


@lru_cache(maxsize=4)
def _index(lists: tuple[tuple[str, tuple[str, ...]], ...], classes: tuple[str, ...]) -> KnownNames:
    return KnownNames(lists, list(classes))


def _overlaps_any(spans: np.ndarray, found: list[tuple[int, int, int]]) -> np.ndarray:
    """Return whether each span touches one of the names, which are in order and apart."""
    starts, ends, _ = np.transpose(found)
    n_begun_before_its_end = np.searchsorted(starts, spans["end"])
    n_ended_before_its_start = np.searchsorted(ends, spans["start"], side="right")
    return n_begun_before_its_end > n_ended_before_its_start


def _split(name: str) -> list[str]:
    return [name[start:end] for line in _lines_of_words(name) for start, end in line]


def _lines_of_words(text: str) -> list[list[tuple[int, int]]]:
    """Join the sentences of each line, since a name such as ``Yahoo! Mail`` seems to end one."""
    lines: list[list[tuple[int, int]]] = []
    for sentence in prose_sentences(text, keep_marks=False):
        if lines and "\n" not in text[lines[-1][-1][1] : sentence[0][0]]:
            lines[-1] += sentence
        else:
            lines.append(sentence)
    return lines
