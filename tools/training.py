"""The batching and the optimiser loop that both taggers are trained with."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch

LONGEST = 192  # pieces in a sentence


def length_batches(lengths: np.ndarray, budget: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Group sentences of like length into shuffled batches of about ``budget`` pieces."""
    order = np.argsort(lengths + rng.random(len(lengths)) * 2)
    batch_of = np.cumsum(lengths[order]) // budget
    batches = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)
    return [batches[i] for i in rng.permutation(len(batches))]


def encode(tokenizer: Any, sentences: list[list[str]]) -> tuple[Any, torch.Tensor, np.ndarray]:
    """Return model inputs, a mask of each word's first piece, and each sentence's word count.

    Training cuts off the rare sentence that is too long; the counts say what is left.
    """
    inputs = tokenizer(
        sentences,
        is_split_into_words=True,
        split_special_tokens=True,
        padding=True,
        truncation=True,
        max_length=LONGEST,
        return_tensors="pt",
    )
    word_of = np.array([[-1 if w is None else w for w in e.word_ids] for e in inputs.encodings])
    first = (word_of >= 0) & (np.diff(word_of, axis=1, prepend=-1) != 0)
    return inputs, torch.from_numpy(first), first.sum(axis=1)


def optimise(
    optimizer: torch.optim.Optimizer,
    model: torch.nn.Module,
    batches: list[Any],
    loss_of: Callable[[Any], torch.Tensor],
    checkpoint: Path,
) -> Iterable[int]:
    """Take a step a batch with warm-up and linear decay, resuming from ``checkpoint``.

    Yields the step number after each tenth of the run, when the checkpoint is written.
    """
    n_steps = len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * n_steps), (1 - step / n_steps) / 0.95)
    )
    parts: list[Any] = [model, optimizer, schedule]
    if checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint), strict=True):
            part.load_state_dict(state)
    started, losses = time.monotonic(), []
    for step in range(schedule.last_epoch, n_steps):
        model.train()
        loss = loss_of(batches[step])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        model.zero_grad()
        losses.append(loss.item())
        if (step + 1) * 10 // n_steps > step * 10 // n_steps:
            minutes = (time.monotonic() - started) / 60
            print(f"step {step + 1}/{n_steps}, loss {np.mean(losses):.4f}, {minutes:.1f} min")
            losses.clear()
            torch.save([part.state_dict() for part in parts], checkpoint)
            yield step + 1
