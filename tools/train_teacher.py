"""Train one teacher on the corpus: ``python -m tools.train_teacher DATA BUILD --name NAME``."""

import random
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from skbn.tagging._descent import length_batches
from tools.command import run
from tools.corpus import read_parts
from tools.examples import Example, Swapper, corpus_examples, example_loss, without_marks
from tools.scoring import choice_scores
from tools.teachers import Teacher
from tools.training import train_in_stages
from tools.word_features import WordFeatures

UNMARKED_SHARE = 0.3
SWAPS_PER_EPOCH = 1200


def new_teacher(name: str, features: WordFeatures, corpus: list[Example]) -> Teacher:
    counts = Counter(word.lower() for example in corpus for word in example.words)
    vocabulary = [word for word, count in counts.items() if count > 2]
    return Teacher(features, vocabulary, with_encoder=name.startswith("encoder"))


def draw_epoch(corpus: list[Example], swapper: Swapper, rng: random.Random) -> list[Example]:
    """Leave out some sentences without entities, which saves time and raises recall."""
    kept = [example for example in corpus if not example.targets[:, 0].all() or rng.random() < 0.5]
    examples = kept + swapper.draw(SWAPS_PER_EPOCH)
    return [without_marks(e) if rng.random() < UNMARKED_SHARE else e for e in examples]


def main(data: Path, build: Path, name: str, epochs: int) -> None:
    seed = zlib.crc32(name.encode())
    torch.manual_seed(seed)
    rng, batch_rng = random.Random(seed), np.random.default_rng(seed)
    parts = read_parts(data)
    corpus = corpus_examples(parts)
    swapper = Swapper(corpus, rng)
    batches = []
    for _ in range(epochs):
        examples = draw_epoch(corpus, swapper, rng)
        lengths = np.array([len(example.words) for example in examples])
        batches += [[examples[i] for i in own] for own in length_batches(lengths, 400, batch_rng)]

    teacher = new_teacher(name, WordFeatures(data, build), corpus)
    pretrained, fresh = [], []
    for path, weight in teacher.named_parameters():
        if weight.requires_grad:
            group = pretrained if path.startswith("encoder.") else fresh
            group.append(weight)
    groups = [{"params": fresh, "lr": 4e-3}, {"params": pretrained, "lr": 1.5e-4}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)

    def loss_of(batch: list[Example]) -> torch.Tensor:
        return example_loss(teacher([example.words for example in batch]), batch)

    for _ in train_in_stages(teacher, [optimizer], batches, loss_of, build / f"{name}.checkpoint"):
        print(choice_scores(teacher.log_probabilities, parts), flush=True)
    torch.save(teacher.state_dict(), build / f"{name}.teacher")


if __name__ == "__main__":
    name = {"required": True, "help": 'with an encoder if it starts with "encoder"; also the seed'}
    run(main, __doc__, name=name, epochs={"type": int, "required": True})
