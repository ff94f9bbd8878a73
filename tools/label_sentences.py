"""Have one teacher label the chosen sentences.

Run as ``python -m tools.label_sentences DATA BUILD --name NAME``. The name ``first`` stands for
the first compact tagger, which carries what roberta-base taught it. Each round is saved as it
ends, and a second run carries on.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy.special import log_softmax

from skbn.tagging._annotate import read_words
from skbn.tagging._source import locate
from skbn.tagging._spans import Words
from tools.command import run
from tools.corpus import LABELS, read_parts
from tools.examples import corpus_examples
from tools.train_teacher import new_teacher
from tools.word_features import WordFeatures


def first_tagger(sentences: list[list[str]]) -> np.ndarray:
    """Return its log probabilities. It never sees a backtick, which is no entity."""
    is_word = np.array([word != "`" for words in sentences for word in words])
    unmarked = [[word for word in words if word != "`"] for words in sentences]
    words = Words.of_sentences(list(filter(None, unmarked)))
    logits = np.zeros((len(is_word), len(LABELS)), np.float32)
    logits[:, 0] = 10
    _, logits[is_word], _ = read_words(words, locate("compact", "1"), "cpu")
    return log_softmax(logits, axis=1)


def load_teacher(data: Path, build: Path, name: str) -> Callable[[list[list[str]]], np.ndarray]:
    if name == "first":
        return first_tagger
    corpus = corpus_examples(read_parts(data))
    teacher = new_teacher(name, WordFeatures(data, build), corpus)
    teacher.load_state_dict(torch.load(build / f"{name}.teacher"))
    return teacher.eval().log_probabilities


def main(data: Path, build: Path, name: str, rounds: int | None) -> None:
    log_probabilities = load_teacher(data, build, name)
    for number, sentences in enumerate(json.loads((build / "rounds.json").read_text())[:rounds]):
        path = build / f"round{number:02}.{name}.npy"
        if not path.exists():
            np.save(path, np.exp(log_probabilities(sentences)).astype(np.float16))


if __name__ == "__main__":
    run(main, __doc__, name={"required": True}, rounds={"type": int, "help": "by default all"})
