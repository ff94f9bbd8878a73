"""Labelled sentences to train on: the corpus's own, and copies with other names swapped in."""

import random
import re
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from skbn.tagging._spans import label_words
from tools.corpus import LABELS, Post, to_texts, words_of
from tools.texts import sentences_of

NAMES = Path(__file__).with_name("names")
ONE_HOT = dict(zip(LABELS, np.eye(len(LABELS), dtype=np.float16), strict=True))
_LOWER_CASE_SHARE = 0.25
_COMMON_NOUNS = ("DATA_STRUCTURE", "DATA_TYPE", "HTML_XML_TAG", "USER_INTERFACE_ELEMENT")

Name = tuple[str, ...]  # its words


class Example(NamedTuple):
    words: list[str]
    targets: np.ndarray  # (n_words, n_labels) probabilities
    has_values: bool = True  # nobody labelled VALUE in the GitHub posts


def example_loss(logits: torch.Tensor, examples: list[Example]) -> torch.Tensor:
    """Return the cross-entropy of the examples' words. An unlabelled VALUE is no mistake."""
    targets = torch.from_numpy(np.vstack([example.targets for example in examples])).float()
    sizes = [len(example.words) for example in examples]
    lacks_values = np.repeat([not example.has_values for example in examples], sizes)
    ignored = np.outer(lacks_values, np.char.endswith(LABELS, "-VALUE"))
    logits = logits.masked_fill(torch.from_numpy(ignored), -1e4)
    return torch.nn.functional.cross_entropy(logits, targets)


def corpus_examples(parts: dict[str, list[Post]]) -> list[Example]:
    examples = []
    for part in ("stack train", "github train"):
        texts, entities = to_texts(parts[part], marked=True)
        words = words_of(texts)
        labels = iter(label_words(words, entities))
        for sentence in words.sentences:
            own_labels = _separate_alternatives(sentence, [next(labels) for _ in sentence])
            targets = np.array([ONE_HOT[label] for label in own_labels])
            examples.append(Example(sentence, targets, has_values=part == "stack train"))
    return examples


def _separate_alternatives(words: list[str], labels: list[str]) -> list[str]:
    """The corpus labels ``Chrome/Firefox`` as one name, and we want two."""
    for i in range(1, len(words) - 1):
        is_name = labels[i][2:] not in ("CODE_BLOCK", "OUTPUT_BLOCK", "FILE_NAME", "VALUE")
        if words[i] == "/" and is_name and labels[i][0] == labels[i + 1][0] == "I":
            labels[i], labels[i + 1] = "O", "B" + labels[i + 1][1:]
    return labels


def without_marks(example: Example) -> Example:
    kept = [i for i, word in enumerate(example.words) if word != "`"] or [0]
    return example._replace(words=[example.words[i] for i in kept], targets=example.targets[kept])


@cache
def name_lists() -> dict[str, list[Name]]:
    lists = {}
    for path in sorted(NAMES.glob("[A-Z]*.txt")):
        lines = filter(None, path.read_text(encoding="utf-8").splitlines())
        lists[path.stem] = [tuple(chain.from_iterable(sentences_of(line))) for line in lines]
    return lists


def lower(name: Name | list[str]) -> Name:
    return tuple(word.lower() for word in name)


class Swapper:
    """Makes new examples by putting listed names where other names of their class stood."""

    def __init__(self, examples: list[Example], rng: random.Random) -> None:
        self._rng, self._names = rng, name_lists()
        listed = {name: set(map(lower, names)) for name, names in self._names.items()}
        self._slots: dict[str, list[tuple[Example, int, int]]] = {name: [] for name in listed}
        for example in examples:
            for name, start, stop in _entities(example):
                mention = example.words[start:stop]
                # Not "the server" or "my phone": a name would read oddly in their place.
                is_proper = name in _COMMON_NOUNS or not " ".join(mention).islower()
                if is_proper and lower(mention) in listed.get(name, ()):
                    self._slots[name].append((example, start, stop))
        self._templates = (NAMES / "templates.txt").read_text(encoding="utf-8").splitlines()

    def draw(self, n_examples: int) -> list[Example]:
        """Return swapped sentences, and a tenth as many templates filled in."""
        classes = [name for name, slots in self._slots.items() if slots]
        weights = [(len(self._names[name]) * len(self._slots[name])) ** 0.5 for name in classes]
        swapped = [self._swap(name) for name in self._rng.choices(classes, weights, k=n_examples)]
        templates = self._rng.choices(self._templates, k=n_examples // 10)
        return swapped + [self._fill(template) for template in templates]

    def _swap(self, name: str) -> Example:
        example, start, stop = self._rng.choice(self._slots[name])
        words, targets = self._mention(name)
        return example._replace(
            words=example.words[:start] + words + example.words[stop:],
            targets=np.vstack([example.targets[:start], targets, example.targets[stop:]]),
        )

    def _fill(self, template: str) -> Example:
        words, targets = [], []
        for word in template.split():
            slot = re.fullmatch(r"\{(\w+)\}", word)
            own_words, own_targets = self._mention(slot[1]) if slot else ([word], ONE_HOT["O"])
            words += own_words
            targets.append(own_targets)
        return Example(words, np.vstack(targets))

    def _mention(self, name: str) -> tuple[list[str], np.ndarray]:
        words = (self._version(),) if name == "VERSION" else self._rng.choice(self._names[name])
        if self._rng.random() < _LOWER_CASE_SHARE:
            words = lower(words)
        labels = [f"B-{name}"] + [f"I-{name}"] * (len(words) - 1)
        return list(words), np.array([ONE_HOT[label] for label in labels])

    def _version(self) -> str:
        rng = self._rng
        numbers = [str(int(rng.expovariate(0.15))) for _ in range(rng.choice([2, 3, 3]))]
        suffix = rng.choice([""] * 12 + [".x", "+", "-beta", "-rc1", "-SNAPSHOT"])
        return rng.choice(["", "", "v"]) + ".".join(numbers) + suffix


def _entities(example: Example) -> list[tuple[str, int, int]]:
    """Return the class, the first word and the end of each entity."""
    entities: list[tuple[str, int, int]] = []
    best = example.targets.argmax(axis=1)
    for i in np.flatnonzero(best).tolist():
        prefix, name = LABELS[best[i]].split("-")
        last_name, last_start, last_stop = entities[-1] if entities else (None, 0, 0)
        if prefix == "I" and name == last_name and i == last_stop:
            entities[-1] = name, last_start, i + 1
        else:
            entities.append((name, i, i + 1))
    return entities
