"""Have the teacher label real questions for the compact tagger to learn from.

Run as ``python -m tools.label_questions TEACHER QUESTIONS OUT``. Each round is saved as it ends,
and a second run carries on.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer

from skbn.datasets import read_questions
from skbn.tagging._loading import load
from skbn.tagging._source import locate
from skbn.tagging._words import split_sentences

PIECES_A_ROUND = 50_000
N_STATE_COMPONENTS = 128
_LONGEST_SENTENCE = 96
_COST_OF_A_SENTENCE = 6  # in pieces; without it the shortest sentences would crowd out the rest


def distinct_sentences(questions: Path) -> list[list[str]]:
    frame = read_questions(questions)
    sentences = (
        tuple(text[start:end] for start, end in sentence)
        for text in [*frame["title"], *frame["body"]]
        for sentence in split_sentences(text)
    )
    return list(map(list, dict.fromkeys(sentences)))


def most_instructive(sentences: list[list[str]], lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Yield rounds of the sentences whose words are most used and so far least labelled.

    If a word costs its frequency / (1 + times labelled) in errors, these save the most a piece.
    """
    uses = CountVectorizer(analyzer=list, binary=True).fit_transform(sentences)
    frequency = np.asarray(uses.sum(axis=0)).ravel()
    labelled, available = np.zeros(len(frequency)), lengths <= _LONGEST_SENTENCE
    while available.any():
        saving = uses @ (frequency / (1 + labelled) / (2 + labelled))
        order = np.argsort(-saving / (lengths + _COST_OF_A_SENTENCE))
        order = order[available[order]]
        chosen = order[np.cumsum(lengths[order]) <= PIECES_A_ROUND]
        available[chosen] = False
        labelled += np.asarray(uses[chosen].sum(axis=0)).ravel()
        yield chosen


def main(teacher: Path, questions: Path, out: Path, rounds: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    splitter, runner = load(locate(teacher, None), None)
    sentences = distinct_sentences(questions)
    (out / "sentences.json").write_text(json.dumps(sentences))
    short = [sentence for sentence in sentences if len(" ".join(sentence).encode()) < 400]
    windows = splitter.windows(short)  # one each, as no sentence has more pieces than bytes
    lengths = np.array([len(window.ids) for window in windows])
    for number, chosen in zip(range(rounds), most_instructive(short, lengths), strict=False):
        path = out / f"round{number:02}.npz"
        if path.exists():
            continue
        readings = dict(runner.read([windows[i] for i in chosen]))
        logits, states = map(
            np.vstack, zip(*(readings[i] for i in range(len(chosen))), strict=True)
        )
        if number == 0:
            pca = PCA(N_STATE_COMPONENTS, random_state=0).fit(states)
            np.savez(out / "projection.npz", mean=pca.mean_, components=pca.components_)
        projection = np.load(out / "projection.npz")
        np.savez(
            path,
            sentences=json.dumps([short[i] for i in chosen]).encode(),
            logits=logits.astype(np.float16),
            states=((states - projection["mean"]) @ projection["components"].T).astype(np.float16),
        )
        print(f"round {number}: {len(chosen)} sentences, {len(logits)} words")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path, help="folder of the base-size tagger")
    parser.add_argument("questions", type=Path, help="any file that read_questions reads")
    parser.add_argument("out", type=Path, help="folder for the labels")
    parser.add_argument("--rounds", type=int, default=28)
    main(**vars(parser.parse_args()))
