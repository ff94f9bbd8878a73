"""Tag texts: words, windows, the model, and then entities from the words' labels."""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

from skbn.tagging import _records
from skbn.tagging._blocks import find_blocks
from skbn.tagging._classes import Classes
from skbn.tagging._output import read_block
from skbn.tagging._prose import prose_words
from skbn.tagging._source import FIRST_RULES, Source
from skbn.tagging._spans import Words, add_certain_spans, gather_words, join_words
from skbn.tagging._words import split_sentences_as_first_released


def annotate(texts: list[str], source: Source, device: str | None) -> list[bytes]:
    """Return a record for each text."""
    if source.rules == FIRST_RULES:
        words = gather_words(texts, map(split_sentences_as_first_released, texts))
    else:
        words = prose_words(texts, keep_marks=source.reads_code_marks)
    labels, logits, embeddings = read_words(words, source, device)

    classes = source.classes
    probabilities = _class_probabilities(logits, classes)
    spans_by_text = join_words(words, labels, probabilities, classes)
    records = []
    for row, (start, stop) in enumerate(pairwise(words.text_starts)):
        spans = spans_by_text[row]
        highest = probabilities[start:stop].max(axis=0, initial=0)
        in_blocks = (
            [] if source.rules == FIRST_RULES else _block_entities(texts[row], classes.names)
        )
        if in_blocks:
            spans, highest = add_certain_spans(spans, highest, in_blocks)
        records.append(_records.encode(spans, highest, embeddings[row]))
    return records


def read_words(
    words: Words, source: Source, device: str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each word's label and logits, and each text's mean hidden state."""
    from skbn.tagging._loading import load

    tokenizer, runner = load(source, device)
    windows = tokenizer.windows(words.sentences)
    window_starts = np.cumsum([0] + [len(window.firsts) for window in windows])
    text_of_window = np.searchsorted(words.text_starts, window_starts, side="right") - 1

    labels = np.empty(len(words.places), np.int64)
    logits = np.empty((len(words.places), len(source.labels)), np.float32)
    state_sums = np.zeros((len(words.text_starts) - 1, runner.width))
    for i, reading in runner.read(windows):
        own_words = slice(window_starts[i], window_starts[i + 1])
        labels[own_words] = reading.labels
        logits[own_words] = reading.logits
        state_sums[text_of_window[i]] += reading.states.sum(axis=0)
    n_words = np.maximum(np.diff(words.text_starts), 1)
    return labels, logits, state_sums / n_words[:, None]


def _class_probabilities(logits: np.ndarray, classes: Classes) -> np.ndarray:
    """Add up the probabilities of each class's labels, such as ``B-DEVICE`` and ``I-DEVICE``."""
    is_in_class = classes.of_label[:, None] == np.arange(len(classes.names))
    sums = softmax(logits, axis=1) @ is_in_class.astype(np.float32)
    return np.minimum(sums, 1)  # rounding can take a sum past 1


def _block_entities(text: str, class_names: list[str]) -> list[tuple[int, int, int]]:
    """Return the blocks and the entities in them, as far as the model has their classes."""
    return [
        (start, end, class_names.index(name))
        for block in find_blocks(text)
        for start, end, name in read_block(text, block)
        if name in class_names
    ]
