"""The batches and the optimiser's loop that every tagger is trained with."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

_WARM_UP = 0.05  # the share of the steps in which the learning rate rises


def length_batches(lengths: np.ndarray, budget: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Group sentences of like length into shuffled batches of about ``budget`` in all."""
    jitter = 2 * rng.random(len(lengths))  # so that each epoch has other batches
    order = np.argsort(lengths + jitter)
    batch_numbers = np.cumsum(lengths[order]) // budget
    batches = np.split(order, np.flatnonzero(np.diff(batch_numbers)) + 1)
    return [batches[i] for i in rng.permutation(len(batches))]


def descend(
    optimizers: Sequence[torch.optim.Optimizer],
    batches: Sequence[Any],
    loss_of: Callable[[Any], torch.Tensor],
    first_step: int = 0,
) -> Iterator[float]:
    """Take a step for each batch and yield its loss. The learning rate rises, then falls to 0."""
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    weights = [weight for group in groups for weight in group["params"]]
    for step in range(first_step, len(batches)):
        rising = (step + 1) / (_WARM_UP * len(batches))
        falling = (1 - step / len(batches)) / (1 - _WARM_UP)
        for group in groups:
            peak_rate = group.setdefault("peak_lr", group["lr"])
            group["lr"] = peak_rate * min(rising, falling, 1)
        loss = loss_of(batches[step])
        loss.backward()
        dense = [w for w in weights if w.grad is not None and not w.grad.is_sparse]
        torch.nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        yield loss.item()
