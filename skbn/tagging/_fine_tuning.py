"""Give a model a head for new labels, and fine-tune it."""

import math
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from skbn.datasets import load_toy_questions
from skbn.tagging._descent import descend, length_batches
from skbn.tagging._labelled import Entity
from skbn.tagging._lessons import Lesson, marked_lesson, rehearsal, renumber_labels
from skbn.tagging._loading import choose_device, quietly, read_model, window_tokenizer
from skbn.tagging._pieces import Window, WindowTokenizer, to_batch
from skbn.tagging._prose import prose_words
from skbn.tagging._source import Source
from skbn.tagging._spans import bio_labels
from skbn.tagging._words import has_inline_code

_PIECES_PER_BATCH = 256
_FEWEST_EPOCHS = 3
_FEWEST_STEPS = 250
_RATE_TIMES_WIDTH = 0.04
_HEAD_RATE_FACTOR = 20  # the head has new rows to learn from nothing

Example = tuple[Window, np.ndarray]  # with the targets of its words


def fine_tune(
    texts: list[str],
    entities: list[Entity],
    base: Source,
    n_epochs: int | None,
    learning_rate: float | None,
    seed: int,
    device: str | None,
    verbose: bool,
) -> tuple[Any, Any]:
    """Return the tokenizer and the trained model."""
    taught = {entity.name for entity in entities}
    kept = set(base.classes.names) - taught if base.labels else set()
    labels = bio_labels(taught | kept)
    # A base that has classes to keep must be asked in the form that it knows.
    reads_marks = base.reads_code_marks or (not kept and any(map(has_inline_code, texts)))
    lessons = [marked_lesson(prose_words(texts, reads_marks), entities, labels, base, device)]
    if kept:
        questions = load_toy_questions()
        words = prose_words([*questions["title"], *questions["body"]], reads_marks)
        lessons.append(rehearsal(words, labels, base, device))

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        tokenizer, model = read_model(base)
        head = _fit_head(model, labels, base)
        model.config.reads_code_marks = reads_marks
        model.config.strict_bio = base.strict_bio or not kept
        pieces = window_tokenizer(tokenizer, model)
        examples = [_examples(lesson, pieces) for lesson in lessons]
        batches = _batches(examples, n_epochs, np.random.default_rng(seed))
        rate = learning_rate or _RATE_TIMES_WIDTH / model.config.hidden_size
        _train(model.to(choose_device(device)), head, batches, rate, pieces.pad_id, verbose)
    return tokenizer, model


def save(tokenizer: Any, model: Any, folder: str) -> None:
    with quietly():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def _fit_head(model: Any, labels: list[str], base: Source) -> torch.nn.Linear:
    """Give the last layer a row for each label, keeping the rows that the base has."""
    head = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)][-1]
    weight = torch.zeros(len(labels), head.in_features)
    bias = torch.zeros(len(labels))
    if base.labels:
        for old, new in enumerate(renumber_labels(base, labels, forgotten=set())):
            is_stray = new == 0 and base.labels[old] != "O"
            if not is_stray:
                weight[new] = head.weight[old].detach()
                bias[new] = head.bias[old].detach()
    head.weight, head.bias = torch.nn.Parameter(weight), torch.nn.Parameter(bias)
    head.out_features = len(labels)
    model.config.id2label = dict(enumerate(labels))
    model.config.label2id = {label: number for number, label in enumerate(labels)}
    return head


def _examples(lesson: Lesson, pieces: WindowTokenizer) -> list[Example]:
    windows = pieces.windows(lesson.sentences)
    stops = np.cumsum([len(window.firsts) for window in windows])
    return list(zip(windows, np.split(lesson.targets, stops[:-1]), strict=True))


def _batches(
    examples_by_lesson: list[list[Example]], n_epochs: int | None, rng: np.random.Generator
) -> list[list[Example]]:
    """An epoch holds the marked examples, and no more than as many from each other lesson."""
    marked, *others = examples_by_lesson

    def epoch() -> list[list[Example]]:
        examples = list(marked)
        for lesson in others:
            chosen = rng.permutation(len(lesson))[: len(marked)]
            examples += [lesson[i] for i in chosen]
        lengths = np.array([len(window.ids) for window, _ in examples])
        numbers = length_batches(lengths, _PIECES_PER_BATCH, rng)
        return [[examples[i] for i in batch] for batch in numbers]

    batches = epoch()
    n_epochs = n_epochs or max(_FEWEST_EPOCHS, math.ceil(_FEWEST_STEPS / len(batches)))
    for _ in range(n_epochs - 1):
        batches += epoch()
    return batches


def _train(
    model: Any,
    head: torch.nn.Linear,
    batches: list[list[Example]],
    rate: float,
    pad_id: int,
    verbose: bool,
) -> None:
    def loss_of(examples: list[Example]) -> torch.Tensor:
        windows, targets = zip(*examples, strict=True)
        batch = to_batch(list(windows), pad_id)
        logits = model(
            input_ids=torch.from_numpy(batch.ids).to(model.device),
            attention_mask=torch.from_numpy(batch.mask).to(model.device),
        ).logits[batch.firsts]
        expected = torch.from_numpy(np.vstack(targets)).to(model.device)
        return torch.nn.functional.cross_entropy(logits, expected)

    body = [w for w in model.parameters() if w is not head.weight and w is not head.bias]
    groups = [{"params": body}, {"params": head.parameters(), "lr": _HEAD_RATE_FACTOR * rate}]
    optimizer = torch.optim.AdamW(groups, lr=rate, weight_decay=0, fused=True)
    model.train()
    losses = descend([optimizer], batches, loss_of)
    for loss in tqdm(losses, "Training", len(batches), unit=" steps", disable=not verbose):
        if not math.isfinite(loss):
            raise ValueError(f"Training diverged. Use a learning_rate below {rate:g}.")
