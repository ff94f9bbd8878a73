"""Score a tagger on a corpus file: ``python -m tools.evaluate_tagger MODEL DEV``."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from skbn import CodeBERTEntityVectorizer
from skbn.tagging._loading import load
from skbn.tagging._source import locate
from tools.corpus import Sentence, read_corpus

Entity = tuple[int, int, int, str]  # sentence, first word, last word, class


def entities(labels_by_sentence: Iterable[list[str]]) -> set[Entity]:
    """Read spans as CoNLL's scorer does: an ``I-`` after another class starts a span too."""
    found: list[Entity] = []
    for number, labels in enumerate(labels_by_sentence):
        for i, label in enumerate(labels):
            if label[:2] == "I-" and i and labels[i - 1][2:] == label[2:]:
                found[-1] = (number, found[-1][1], i, label[2:])
            elif label != "O":
                found.append((number, i, i, label[2:]))
    return set(found)


def f1(expected: set[Any], found: set[Any]) -> float:
    return round(2 * len(expected & found) / (len(expected) + len(found)), 4)


def written_naturally(words: list[str]) -> str:
    """Attach punctuation as people do."""
    text = re.sub(r'" (.*?) "', r'"\1"', " ".join(words))
    text = re.sub(r" ([.,;:!?)\]]+|n't|'(?:s|m|d|re|ve|ll))(?= |$)", r"\1", text)
    return re.sub(r"(?<!\S)([(\[]) ", r"\1", text)


def evaluate(model: str | Path, sentences: list[Sentence]) -> dict[str, float]:
    """Return micro F1 over exact spans, and over the (post, class) pairs that occur.

    The first two figures use the corpus's own words. The last gives the vectorizer plain text.
    """
    source = locate(model, None)
    splitter, runner = load(source, None)
    windows = splitter.windows([sentence.words for sentence in sentences])
    readings = dict(runner.read(windows))
    best = np.concatenate([readings[i].logits.argmax(axis=1) for i in range(len(windows))])
    stops = np.cumsum([len(sentence.words) for sentence in sentences])
    found = entities([source.labels[i] for i in part] for part in np.split(best, stops[:-1]))
    expected = entities(sentence.labels for sentence in sentences)

    def by_post(pairs: Iterable[Any]) -> set[tuple[int, str]]:
        return {(sentences[pair[0]].post, pair[-1]) for pair in pairs}

    texts = [written_naturally(sentence.words) for sentence in sentences]
    natural = CodeBERTEntityVectorizer(model, verbose=False).extract(texts)[["row", "class"]]
    return {
        "span F1": f1(expected, found),
        "presence F1": f1(by_post(expected), by_post(found)),
        "presence F1, natural text": f1(by_post(expected), by_post(natural.to_numpy())),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help='"compact", a folder or a name on the Hub')
    parser.add_argument("corpus", type=Path, help="the corpus's dev.txt.gz")
    arguments = parser.parse_args()
    print(evaluate(arguments.model, read_corpus(arguments.corpus)))
