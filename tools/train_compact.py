"""Train the compact tagger on the corpus and on the teachers' labels.

Run as ``python -m tools.train_compact DATA BUILD``. The model is written to ``BUILD/compact``.
"""

import json
import random
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from transformers import AutoTokenizer

from skbn.tagging._annotate import read_words
from skbn.tagging._descent import length_batches
from skbn.tagging._pieces import Window, WindowTokenizer, to_batch
from skbn.tagging._source import locate
from skbn.tagging._spans import Words
from tools.command import run
from tools.corpus import read_parts
from tools.examples import Example, Swapper, corpus_examples, example_loss, without_marks
from tools.muon import Muon
from tools.scoring import choice_scores
from tools.student import LONGEST, Student, piece_features, train_tokenizer
from tools.training import train_in_stages
from tools.word_features import WordFeatures

# Unlike teachers make unlike mistakes, so each kind has its share however many there are of it.
SHARES = {"first": 0.34, "lstm": 0.33, "encoder": 0.33}
CORPUS_REPEATS = 2  # in each epoch, for the labels made by people are the better ones
SWAPS_PER_EPOCH = 14_000
UNMARKED_SHARE = 0.3
PIECE_DROPOUT = 0.1  # unusual splits of known words prepare the model for unknown ones
PIECES_PER_BATCH = 2400

Encoded = tuple[Window, Example]


def teacher_examples(build: Path) -> list[Example]:
    """Average the log probabilities of whichever teachers have labelled each round."""
    examples: list[Example] = []
    for number, sentences in enumerate(json.loads((build / "rounds.json").read_text())):
        means, shares = [], []
        for kind, share in SHARES.items():
            if paths := list(build.glob(f"round{number:02}.{kind}*.npy")):
                probabilities = np.array([np.load(path) for path in paths], np.float32)
                means.append(np.log(probabilities + 1e-6).mean(axis=0))
                shares.append(share)
        targets = softmax(np.average(means, axis=0, weights=shares), axis=1).astype(np.float16)
        stops = np.cumsum([len(words) for words in sentences])
        examples += map(Example, sentences, np.split(targets, stops[:-1]))
    return examples


def load_tokenizer(build: Path, features: WordFeatures) -> Any:
    """Keep the tokenizer, because a run that carries on needs the very same one."""
    if not (build / "pieces").exists():
        posts = json.loads((build / "posts.json").read_text())
        train_tokenizer(features.spellings, posts).save_pretrained(build / "pieces")
    return AutoTokenizer.from_pretrained(build / "pieces")


def encode(examples: list[Example], tokenizer: WindowTokenizer) -> list[Encoded]:
    """Leave out the rare sentence that needs two windows."""
    windows, encoded = iter(tokenizer.windows([example.words for example in examples])), []
    for example in examples:
        window = next(windows)
        n_left = len(example.words) - len(window.firsts)
        if n_left == 0:
            encoded.append((window, example))
        while n_left:
            n_left -= len(next(windows).firsts)
    return encoded


def draw_batches(
    labelled: list[Example], corpus: list[Example], tokenizer: Any, epochs: int
) -> list[list[Encoded]]:
    rng, batch_rng = random.Random(0), np.random.default_rng(0)
    swapper = Swapper(labelled + corpus, rng)
    noisy = deepcopy(tokenizer)
    noisy.backend_tokenizer.model.dropout = PIECE_DROPOUT
    usual_pieces, unusual_pieces = (WindowTokenizer(own, LONGEST) for own in (tokenizer, noisy))
    batches = []
    for _ in range(epochs):
        examples = labelled + corpus * CORPUS_REPEATS + swapper.draw(SWAPS_PER_EPOCH)
        examples = [
            without_marks(e) if "`" in e.words and rng.random() < UNMARKED_SHARE else e
            for e in rng.sample(examples, len(examples))
        ]
        n_unusual = len(examples) // 8
        encoded = encode(examples[n_unusual:], usual_pieces)
        for start in range(0, n_unusual, 500):  # a word is split once for each call
            encoded += encode(examples[start : min(start + 500, n_unusual)], unusual_pieces)
        lengths = np.array([len(window.ids) for window, _ in encoded])
        for batch in length_batches(lengths, PIECES_PER_BATCH, batch_rng):
            batches.append([encoded[i] for i in batch])  # noqa: PERF401
    return batches


def new_optimizers(student: Student) -> list[torch.optim.Optimizer]:
    matrices, others = [], []
    for path, weight in student.named_parameters():
        if weight.requires_grad and not path.startswith("own_part"):
            is_hidden_matrix = ".layers." in path and weight.ndim == 2
            group = matrices if is_hidden_matrix else others
            group.append(weight)
    return [
        Muon(matrices, lr=3e-3, weight_decay=0.05),
        torch.optim.AdamW(others, lr=2e-3, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        torch.optim.SparseAdam(student.own_part.parameters(), lr=4e-3),
    ]


def main(data: Path, build: Path, epochs: int) -> None:
    torch.manual_seed(0)
    parts, features, out = read_parts(data), WordFeatures(data, build), build / "compact"
    tokenizer = load_tokenizer(build, features)
    student = Student(piece_features(tokenizer, features))
    corpus = corpus_examples(parts)
    batches = draw_batches(teacher_examples(build), corpus, tokenizer, epochs)

    def loss_of(batch: list[Encoded]) -> torch.Tensor:
        windows, examples = zip(*batch, strict=True)
        return example_loss(student(to_batch(windows, tokenizer.pad_token_id)), examples)

    def saved_logits(sentences: list[list[str]]) -> np.ndarray:
        return read_words(Words.of_sentences(sentences), locate(out, None), "cpu")[1]

    optimizers, checkpoint = new_optimizers(student), build / "compact.checkpoint"
    for _ in train_in_stages(student, optimizers, batches, loss_of, checkpoint, n_stages=10):
        student.finished().save_pretrained(out)
        tokenizer.save_pretrained(out)
        tokenizer.backend_tokenizer.save(str(out / "tokenizer.json"), pretty=False)
        print(choice_scores(saved_logits, parts), flush=True)


if __name__ == "__main__":
    run(main, __doc__, epochs={"type": int, "default": 3})
