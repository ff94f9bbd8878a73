"""Score any model on the parts of the training files that are kept for making choices."""

from collections.abc import Callable

import numpy as np

from skbn.tagging._classes import Classes, read_classes
from skbn.tagging._sequences import best_sequence_scores
from skbn.tagging._spans import Words, join_words
from tools.corpus import LABELS, Entity, Post, to_texts, words_of

CLASSES = read_classes(LABELS)


def decode(words: Words, logits: np.ndarray) -> set[Entity]:
    labels = best_sequence_scores(logits, words.sentence_lengths).argmax(axis=1)
    return entities_of(words, labels, CLASSES)


def entities_of(words: Words, labels: np.ndarray, classes: Classes) -> set[Entity]:
    no_probabilities = np.zeros((len(labels), len(classes.names)))
    return {
        (row, start, end, classes.names[number])
        for row, spans in enumerate(join_words(words, labels, no_probabilities, classes))
        for start, end, number, _ in spans.tolist()
    }


def f1(expected: set, found: set) -> float:
    return round(2 * len(expected & found) / (len(expected) + len(found)), 4)


def choice_scores(
    logits_of: Callable[[list[list[str]]], np.ndarray], parts: dict[str, list[Post]]
) -> dict[str, float]:
    scores = {}
    for part, marked in (("stack choice", True), ("stack choice", False), ("github choice", True)):
        texts, entities = to_texts(parts[part], marked)
        words = words_of(texts)
        name = part if marked else f"{part}, unmarked"
        scores[name] = f1(set(entities), decode(words, logits_of(words.sentences)))
    return scores
