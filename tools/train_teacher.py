"""Fine-tune roberta-base on the NER corpus: ``python -m tools.train_teacher TRAIN OUT``."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from tools.corpus import Sentence, label_names, read_corpus, split_train
from tools.training import encode, length_batches, optimise

BASE_MODEL = "FacebookAI/roberta-base"
N_EPOCHS = 3
N_FROZEN_LAYERS = 3


def main(train: Path, out: Path) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    corpus = read_corpus(train)
    labels = label_names(corpus)
    sentences, _ = split_train(corpus)
    tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL, add_prefix_space=True)
    model = AutoModelForTokenClassification.from_pretrained(
        BASE_MODEL,
        id2label=dict(enumerate(labels)),
        label2id={label: i for i, label in enumerate(labels)},
        attention_probs_dropout_prob=0.0,
    )
    # Frozen lower layers and fewer sentences without entities save a third of the work.
    model.roberta.embeddings.requires_grad_(False)
    model.roberta.encoder.layer[:N_FROZEN_LAYERS].requires_grad_(False)
    has_entity = np.array([set(sentence.labels) != {"O"} for sentence in sentences])
    lengths = np.array([len(tokenizer.tokenize(" ".join(s.words))) + 2 for s in sentences])
    batches = []
    for _ in range(N_EPOCHS):
        kept = np.flatnonzero(has_entity | (rng.random(len(sentences)) < 0.5))
        epoch = length_batches(lengths[kept], 400, rng)
        batches += [[sentences[i] for i in kept[batch]] for batch in epoch]

    def loss_of(batch: list[Sentence]) -> torch.Tensor:
        inputs, first, n_words = encode(tokenizer, [sentence.words for sentence in batch])
        targets = [
            labels.index(label)
            for sentence, n in zip(batch, n_words, strict=True)
            for label in sentence.labels[:n]
        ]
        return torch.nn.functional.cross_entropy(
            model(**inputs).logits[first], torch.tensor(targets)
        )

    body = [weight for weight in model.roberta.parameters() if weight.requires_grad]
    groups = [{"params": body}, {"params": model.classifier.parameters(), "lr": 1e-3}]
    optimizer = torch.optim.AdamW(groups, lr=8e-5, fused=True)
    for _ in optimise(optimizer, model, batches, loss_of, out.with_suffix(".checkpoint")):
        model.save_pretrained(out)
        tokenizer.save_pretrained(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="the corpus's train.txt.gz")
    parser.add_argument("out", type=Path, help="folder for the model")
    main(**vars(parser.parse_args()))
