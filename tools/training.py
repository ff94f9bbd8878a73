"""Long training runs, which carry on from a checkpoint."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from skbn.tagging._descent import descend


def train_in_stages(
    model: torch.nn.Module,
    optimizers: list[torch.optim.Optimizer],
    batches: Sequence[Any],
    loss_of: Callable[[Any], torch.Tensor],
    checkpoint: Path,
    n_stages: int = 5,
) -> Iterator[None]:
    """Train, and pause after each stage with a checkpoint written and the model ready to score."""
    parts, first_step = [model, *optimizers], 0
    if checkpoint.exists():
        first_step, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    stage_ends = {len(batches) * (stage + 1) // n_stages for stage in range(n_stages)}
    started, losses = time.process_time(), []
    model.train()
    for step, loss in enumerate(descend(optimizers, batches, loss_of, first_step), first_step + 1):
        losses.append(loss)
        if step in stage_ends:
            minutes = (time.process_time() - started) / 60
            print(f"step {step}/{len(batches)}, loss {np.mean(losses):.4f}, {minutes:.1f} CPU min")
            losses.clear()
            torch.save((step, [part.state_dict() for part in parts]), checkpoint)
            model.eval()
            yield
            model.train()
