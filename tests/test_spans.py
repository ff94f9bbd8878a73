"""Classes from labels, valid sequences of labels, and spans from words and back."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skbn.tagging._classes import read_classes
from skbn.tagging._prose import prose_words
from skbn.tagging._sequences import best_sequence_scores
from skbn.tagging._spans import Words, bio_labels, join_words, label_words

LABELS = tuple(bio_labels("AB"))


def test_classes_come_from_the_labels_in_any_order():
    classes = read_classes(("B-Licence", "I-Data Type", "O", "S-per", "[PAD]"))
    assert classes.names == ["DATA_TYPE", "LICENSE", "PER"]
    assert classes.of_label.tolist() == [1, 0, -1, 2, -1]
    assert classes.begins.tolist() == [True, False, False, True, False]


def test_a_model_without_prefixes_keeps_all_its_labels():
    assert read_classes(("O", "per", "MISC")).names == ["MISC", "PER"]


def test_words_join_into_spans():
    labels = [LABELS.index(name) for name in ["B-A", "I-A", "B-A", "I-B", "I-B", "O", "I-A"]]
    words = Words.of_sentences([["word"] * 4, ["word"] * 3])
    probabilities = np.column_stack([np.arange(7) / 10, np.ones(7)])
    (spans,) = join_words(words, np.array(labels), probabilities, read_classes(LABELS))
    expected = [(0, 2, 0), (2, 3, 0), (3, 4, 1), (4, 5, 1), (6, 7, 0)]
    assert spans[["start", "end", "class"]].tolist() == expected
    assert_allclose(spans["probability"], [0.05, 0.2, 1, 1, 0.6])


def test_a_span_labels_every_word_that_it_touches():
    words = prose_words(["", "one two three. four", "five"], keep_marks=False)
    labels = label_words(words, [(1, 1, 5, "A"), (1, 8, 19, "B"), (2, 0, 4, "A")])
    assert labels == ["B-A", "I-A", "B-B", "I-B", "B-B", "B-A"]


def enumerated_scores(logits):
    scores = np.full(logits.shape, -np.inf)
    words = np.arange(len(logits))
    for sequence in product(range(len(LABELS)), repeat=len(logits)):
        pairs = pairwise(["O", *(LABELS[i] for i in sequence)])
        if all(label[0] != "I" or label[2:] == before[2:] for before, label in pairs):
            total = logits[words, sequence].sum()
            scores[words, sequence] = np.maximum(scores[words, sequence], total)
    return scores


@pytest.mark.parametrize("seed", range(10))
def test_sequence_scores_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 5, size=3)
    logits = rng.normal(size=(lengths.sum(), len(LABELS)))
    expected = [enumerated_scores(part) for part in np.split(logits, np.cumsum(lengths)[:-1])]
    assert_allclose(best_sequence_scores(logits, lengths), np.vstack(expected))
