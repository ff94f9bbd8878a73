"""What a tagger is to say of each word: the user's spans, and elsewhere what it said before."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from skbn.tagging._annotate import read_words
from skbn.tagging._labelled import Entity
from skbn.tagging._source import Source
from skbn.tagging._spans import Words, label_words


class Lesson(NamedTuple):
    sentences: list[list[str]]
    targets: np.ndarray  # (n_words, n_labels) probabilities


def marked_lesson(
    words: Words, entities: list[Entity], labels: list[str], base: Source, device: str | None
) -> Lesson:
    """Teach the user's spans. Other words keep the base's answer, less the taught classes."""
    taught = {entity.name for entity in entities}
    targets = _base_probabilities(words, labels, base, device, forgotten=taught)
    given = np.array([labels.index(label) for label in label_words(words, entities)], int)
    if not given.any():
        raise ValueError(
            "No span marks a word outside a fenced block, so there is nothing to learn."
        )
    is_marked = given > 0
    targets[is_marked] = np.eye(len(labels))[given[is_marked]]
    return Lesson(words.sentences, targets)


def rehearsal(words: Words, labels: list[str], base: Source, device: str | None) -> Lesson:
    """Teach the base tagger's own answers, so that it does not forget them."""
    return Lesson(words.sentences, _base_probabilities(words, labels, base, device, set()))


def renumber_labels(base: Source, labels: list[str], forgotten: set[str]) -> list[int]:
    """Return the place of each of the base's labels in ``labels``, where 0 is "no entity"."""
    places = []
    for number, begins in zip(base.classes.of_label, base.classes.begins, strict=True):
        if number < 0 or (name := base.classes.names[number]) in forgotten:
            places.append(0)
        else:
            places.append(labels.index(f"B-{name}" if begins else f"I-{name}"))
    return places


def _base_probabilities(
    words: Words, labels: list[str], base: Source, device: str | None, forgotten: set[str]
) -> np.ndarray:
    one_hot = np.eye(len(labels), dtype=np.float32)
    if not base.labels or set(base.classes.names) <= forgotten:
        return np.tile(one_hot[0], (len(words.places), 1))
    _, logits, _ = read_words(words, base, device)
    return softmax(logits, axis=1) @ one_hot[renumber_labels(base, labels, forgotten)]
