"""Train the compact tagger from scratch on the corpus and on the teacher's labels.

Run as ``python -m tools.train_compact TRAIN LABELS OUT``.
"""

import argparse
import json
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import ModernBertConfig, ModernBertForTokenClassification, PreTrainedTokenizerFast

from tools.corpus import label_names, read_corpus, split_train
from tools.evaluate_tagger import evaluate
from tools.training import LONGEST, encode, length_batches, optimise

VOCABULARY_SIZE = 12_000
WIDTH = 192
CORPUS_REPEATS = 2  # in each epoch, for the labels made by people are the better ones
PIECE_DROPOUT = 0.05  # unusual splits of known words prepare the model for unknown ones
STATE_WEIGHT = 0.5


class Example(NamedTuple):
    words: list[str]
    targets: torch.Tensor  # (n_words, n_labels) probabilities
    states: torch.Tensor  # (n_words, n_components) the teacher's hidden states, or NaN


def train_tokenizer(sentences: list[list[str]]) -> Any:
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY_SIZE,
        special_tokens=["<pad>", "<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        max_token_length=16,
        show_progress=False,
    )
    backend.train_from_iterator((" ".join(dict.fromkeys(words)) for words in sentences), trainer)
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<pad>",
        cls_token="<s>",
        sep_token="</s>",
        add_prefix_space=True,
        model_max_length=LONGEST,
        model_input_names=["input_ids", "attention_mask"],
    )


def new_model(labels: list[str]) -> Any:
    rope = {"rope_type": "default", "rope_theta": 500.0}  # short sentences want fast rotations
    config = ModernBertConfig.from_dict(
        {
            "vocab_size": VOCABULARY_SIZE,
            "hidden_size": WIDTH,
            "intermediate_size": 320,
            "num_hidden_layers": 4,
            "num_attention_heads": 6,
            "layer_types": ["full_attention"] * 4,
            "rope_parameters": {"full_attention": rope, "sliding_attention": rope},
            "max_position_embeddings": LONGEST + 2,
            "embedding_dropout": 0.1,
            "pad_token_id": 0,
            "bos_token_id": 1,
            "cls_token_id": 1,
            "eos_token_id": 2,
            "sep_token_id": 2,
            "id2label": dict(enumerate(labels)),
            "label2id": {label: i for i, label in enumerate(labels)},
        }
    )
    return ModernBertForTokenClassification(config)


def teacher_examples(folder: Path) -> list[Example]:
    examples: list[Example] = []
    for path in sorted(folder.glob("round*.npz")):
        saved = np.load(path)
        sentences = json.loads(saved["sentences"].item())
        sizes = list(map(len, sentences))
        targets = torch.from_numpy(saved["logits"]).float().softmax(dim=1)
        states = torch.from_numpy(saved["states"])
        examples += map(Example, sentences, targets.split(sizes), states.split(sizes))
    return examples


def main(train: Path, labels: Path, out: Path, epochs: int) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    corpus = read_corpus(train)
    names = label_names(corpus)
    gold, held_out = split_train(corpus)
    examples = teacher_examples(labels)
    state_variance = (
        torch.cat([example.states for example in examples[::20]]).float().square().mean()
    )
    n_components = examples[0].states.shape[1]
    for words, tags, _ in gold * CORPUS_REPEATS:
        targets = torch.eye(len(names))[[names.index(tag) for tag in tags]]
        examples.append(
            Example(words, targets, torch.full((len(words), n_components), torch.nan).half())
        )

    unlabelled = json.loads((labels / "sentences.json").read_text())
    tokenizer = train_tokenizer(unlabelled + [sentence.words for sentence in gold])
    noisy_tokenizer = deepcopy(tokenizer)
    noisy_tokenizer.backend_tokenizer.model.dropout = PIECE_DROPOUT
    lengths = np.array(
        list(map(len, tokenizer([" ".join(e.words) for e in examples])["input_ids"]))
    )
    batches = [batch for _ in range(epochs) for batch in length_batches(lengths, 1200, rng)]
    model, to_teacher = new_model(names), torch.nn.Linear(WIDTH, n_components)

    def loss_of(indices: np.ndarray) -> torch.Tensor:
        batch = [examples[i] for i in indices]
        chosen = noisy_tokenizer if rng.random() < 0.25 else tokenizer
        inputs, first, n_words = encode(chosen, [example.words for example in batch])
        hidden = model.model(**inputs).last_hidden_state[first]
        targets = torch.cat([e.targets[:n] for e, n in zip(batch, n_words, strict=True)])
        states = torch.cat([e.states[:n] for e, n in zip(batch, n_words, strict=True)]).float()
        taught = ~states[:, 0].isnan()
        state_loss = (to_teacher(hidden[taught]) - states[taught]).square().sum() / states.numel()
        label_loss = torch.nn.functional.cross_entropy(
            model.classifier(model.head(hidden)), targets
        )
        return label_loss + STATE_WEIGHT * state_loss / state_variance

    both = torch.nn.ModuleList([model, to_teacher])
    optimizer = torch.optim.AdamW(
        both.parameters(), 2e-3, (0.9, 0.98), weight_decay=0.05, fused=True
    )
    for _ in optimise(optimizer, both, batches, loss_of, out.with_suffix(".checkpoint")):
        deepcopy(model).half().save_pretrained(out)
        tokenizer.save_pretrained(out)
        print("held-out posts of the training file:", evaluate(out, held_out))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="the corpus's train.txt.gz")
    parser.add_argument("labels", type=Path, help="the folder that label_questions wrote")
    parser.add_argument("out", type=Path, help="folder for the model")
    parser.add_argument("--epochs", type=int, default=6)
    main(**vars(parser.parse_args()))
