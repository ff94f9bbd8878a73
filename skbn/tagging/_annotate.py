"""Tag texts: words, windows, the model, and then entities from the words' labels."""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

from skbn.tagging import _records
from skbn.tagging._classes import Classes, read_classes
from skbn.tagging._source import Source
from skbn.tagging._words import split_sentences


def annotate(texts: list[str], source: Source, device: str | None) -> list[bytes]:
    """Return a record for each text."""
    from skbn.tagging._loading import load

    splitter, runner = load(source, device)
    classes = read_classes(source.labels)
    by_text = [list(split_sentences(text)) for text in texts]
    sentences = [sentence for own in by_text for sentence in own]
    windows = splitter.windows(
        [
            [text[start:end] for start, end in sentence]
            for text, own in zip(texts, by_text, strict=True)
            for sentence in own
        ]
    )
    text_starts = np.cumsum([0] + [sum(map(len, own)) for own in by_text])
    window_starts = np.cumsum([0] + [len(window.firsts) for window in windows])
    owners = np.searchsorted(text_starts, window_starts, side="right") - 1

    logits = np.empty((text_starts[-1], len(source.labels)), np.float32)
    state_sums = np.zeros((len(texts), runner.width))
    for i, reading in runner.read(windows):
        logits[window_starts[i] : window_starts[i + 1]] = reading.logits
        state_sums[owners[i]] += reading.states.sum(axis=0)

    labels = logits.argmax(axis=1)
    membership = classes.of_label[:, None] == np.arange(len(classes.names))
    probabilities = np.minimum(softmax(logits, axis=1) @ membership.astype(np.float32), 1)
    opens_sentence = np.zeros(len(labels) + 1, bool)
    opens_sentence[np.cumsum([0] + [len(sentence) for sentence in sentences])] = True
    words = np.array([word for sentence in sentences for word in sentence], np.int64).reshape(-1, 2)
    spans, first_words = join_words(words, labels, probabilities, opens_sentence[:-1], classes)

    span_starts = np.searchsorted(first_words, text_starts)
    return [
        _records.encode(
            spans[span_starts[i] : span_starts[i + 1]],
            probabilities[start:stop].max(axis=0, initial=0),
            state_sums[i] / max(stop - start, 1),
        )
        for i, (start, stop) in enumerate(pairwise(text_starts))
    ]


def join_words(
    words: np.ndarray,
    labels: np.ndarray,
    probabilities: np.ndarray,
    opens_sentence: np.ndarray,
    classes: Classes,
) -> tuple[np.ndarray, np.ndarray]:
    """Join runs of words of one class into spans. Returns them, and each one's first word."""
    of_word = classes.of_label[labels]
    starts_run = opens_sentence | classes.begins[labels] | (np.diff(of_word, prepend=-1) != 0)
    bounds = np.append(np.flatnonzero(starts_run), len(labels))
    is_entity = of_word[bounds[:-1]] >= 0
    firsts, stops = bounds[:-1][is_entity], bounds[1:][is_entity]
    running = np.append(
        0, np.cumsum(probabilities[np.arange(len(labels)), of_word], dtype=np.float64)
    )
    spans = np.empty(len(firsts), _records.SPAN)
    spans["start"], spans["end"] = words[firsts, 0], words[stops - 1, 1]
    spans["class"] = of_word[firsts]
    spans["probability"] = (running[stops] - running[firsts]) / (stops - firsts)
    return spans, firsts
