"""From the labels of words to entities, and back."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from skbn.tagging._classes import Classes
from skbn.tagging._words import Span

SPAN = np.dtype([("start", "<i4"), ("end", "<i4"), ("class", "<i4"), ("probability", "<f4")])


class Words(NamedTuple):
    """The words of several texts, one after another."""

    sentences: list[list[str]]
    places: np.ndarray  # (n_words, 2) start and end in the word's own text
    text_starts: np.ndarray  # (n_texts + 1,) each text's first word

    @classmethod
    def of_sentences(cls, sentences: list[list[str]]) -> "Words":
        """Take words that are already cut as one text. A word's place is its number."""
        numbers = np.arange(sum(map(len, sentences)))
        return cls(sentences, np.column_stack([numbers, numbers + 1]), np.array([0, len(numbers)]))

    @property
    def sentence_lengths(self) -> np.ndarray:
        return np.array([len(sentence) for sentence in self.sentences], np.int64)


def gather_words(texts: list[str], sentences_by_text: Iterable[Iterable[list[Span]]]) -> Words:
    """Put the sentences that each text was cut into in one list."""
    sentences, places, text_starts = [], list[Span](), [0]
    for text, own_sentences in zip(texts, sentences_by_text, strict=True):
        for sentence in own_sentences:
            sentences.append([text[start:end] for start, end in sentence])
            places += sentence
        text_starts.append(len(places))
    flat_places = np.fromiter(chain.from_iterable(places), np.int64)
    return Words(sentences, flat_places.reshape(-1, 2), np.array(text_starts))


def join_words(
    words: Words, labels: np.ndarray, probabilities: np.ndarray, classes: Classes
) -> list[np.ndarray]:
    """Join runs of words of one class into spans, and return each text's.

    ``probabilities`` has a row for each word and a column for each class.
    """
    word_classes = classes.of_label[labels]
    changes_class = np.diff(word_classes, prepend=-1) != 0
    starts_run = classes.begins[labels] | changes_class
    starts_run[_sentence_starts(words)] = True
    bounds = np.append(np.flatnonzero(starts_run), len(labels))
    is_entity = word_classes[bounds[:-1]] >= 0
    firsts, stops = bounds[:-1][is_entity], bounds[1:][is_entity]

    own_probabilities = probabilities[np.arange(len(labels)), word_classes]
    running_sum = np.append(0, np.cumsum(own_probabilities, dtype=np.float64))
    spans = np.empty(len(firsts), SPAN)
    spans["start"] = words.places[firsts, 0]
    spans["end"] = words.places[stops - 1, 1]
    spans["class"] = word_classes[firsts]
    spans["probability"] = (running_sum[stops] - running_sum[firsts]) / (stops - firsts)
    return np.split(spans, np.searchsorted(firsts, words.text_starts[1:-1]))


def add_certain_spans(
    spans: np.ndarray, highest: np.ndarray, found: list[tuple[int, int, int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Add spans (start, end, class) that a rule found to a text's spans and class probabilities."""
    certain = np.array([(*span, 1.0) for span in found], SPAN)
    highest = highest.copy()
    highest[certain["class"]] = 1
    spans = np.concatenate([spans, certain])
    return spans[np.argsort(spans["start"], kind="stable")], highest


def label_words(words: Words, spans: Iterable[tuple[int, int, int, str]]) -> list[str]:
    """Label each word that a span (row, start, end, class) touches: the reverse of joining."""
    labels = ["O"] * len(words.places)
    sentence_starts = set(_sentence_starts(words).tolist())
    for row, start, end, name in spans:
        offset = words.text_starts[row]
        places = words.places[offset : words.text_starts[row + 1]]
        first = offset + np.searchsorted(places[:, 1], start, side="right")
        stop = offset + np.searchsorted(places[:, 0], end)
        for word in range(first, stop):
            begins = word == first or word in sentence_starts
            labels[word] = f"B-{name}" if begins else f"I-{name}"
    return labels


def bio_labels(class_names: Iterable[str]) -> list[str]:
    """Return ``O``, and then ``B-`` and ``I-`` for each class."""
    return ["O"] + [f"{prefix}-{name}" for name in sorted(class_names) for prefix in "BI"]


def _sentence_starts(words: Words) -> np.ndarray:
    lengths = words.sentence_lengths
    return np.cumsum(lengths) - lengths
