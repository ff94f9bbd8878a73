"""Run a model over windows, in batches of like length."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.preprocessing import normalize

from skbn.tagging._onednn import has_bfloat16, has_onednn, on_onednn
from skbn.tagging._pieces import Window, to_batch
from skbn.tagging._sequences import best_sequence_scores
from skbn.tagging._source import Source, cannot_load

# A word whose two best labels have scores this close is decided again, more carefully.
BFLOAT16_MARGIN = 0.3
BATCH_MARGIN = 1e-3
_WIDE = 512  # narrower models spend too little of their time on products to gain from bfloat16
_PIECES_PER_BATCH = {"wide": 640, "narrow": 1536, "accelerated": 16_384}


class Reading(NamedTuple):
    labels: np.ndarray  # (n_words,)
    logits: np.ndarray  # (n_words, n_labels)
    states: np.ndarray  # (n_words, width), the last hidden layer at each word's first piece
    lead: float  # the least by which any word's best label beats its second best


class Stage(NamedTuple):
    model: Any
    batch_size: int  # in pieces
    margin: float  # a window with a closer call goes on to the next stage


class Runner:
    """Gives each word the label that the model gives it in float32, in a batch of its own."""

    def __init__(self, model: Any, pad_id: int, source: Source) -> None:
        self._device = model.device
        self._pad_id = pad_id
        self._source = source
        self._input_embeddings = model.get_input_embeddings().weight
        self.width: int = model.config.hidden_size
        kind = "wide" if self.width >= _WIDE else "narrow"
        batch_size = _PIECES_PER_BATCH[kind if model.device.type == "cpu" else "accelerated"]
        exact = on_onednn(model, torch.float32) if has_onednn(model.device) else model
        self._stages = [Stage(exact, batch_size, BATCH_MARGIN), Stage(exact, 1, 0.0)]
        if kind == "wide" and has_bfloat16(model.device):
            rounded = on_onednn(model, torch.bfloat16)
            self._stages.insert(0, Stage(rounded, batch_size, BFLOAT16_MARGIN))

    @cached_property
    def piece_vectors(self) -> np.ndarray:
        """The model's input embeddings, with a row of length 1 for each piece."""
        return normalize(self._input_embeddings.detach().cpu().numpy())

    def read(self, windows: list[Window]) -> Iterator[tuple[int, Reading]]:
        """Yield each window's index and reading, in no set order."""
        lengths = [len(window.ids) for window in windows]
        pending = list(range(len(windows)))
        for stage in self._stages:
            close_calls = []
            for batch in _batches(pending, lengths, stage.batch_size):
                readings = self._read_batch(stage.model, [windows[i] for i in batch])
                for i, reading in zip(batch, readings, strict=True):
                    if reading.lead < stage.margin:
                        close_calls.append(i)
                    else:
                        yield i, reading
            pending = close_calls

    def _read_batch(self, model: Any, windows: list[Window]) -> Iterator[Reading]:
        logits, states = self._forward(model, windows)
        n_words = np.array([len(window.firsts) for window in windows])
        stops = np.cumsum(n_words)
        starts = stops - n_words
        scores = best_sequence_scores(logits, n_words) if self._source.strict_bio else logits
        best_two = torch.from_numpy(scores).topk(2)
        labels = best_two.indices[:, 0].numpy()
        best, runner_up = best_two.values.numpy().T
        leads = np.minimum.reduceat(best - runner_up, starts)
        for start, stop, lead in zip(starts.tolist(), stops.tolist(), leads.tolist(), strict=True):
            yield Reading(labels[start:stop], logits[start:stop], states[start:stop], lead)

    def _forward(self, model: Any, windows: list[Window]) -> tuple[np.ndarray, np.ndarray]:
        batch = to_batch(windows, self._pad_id)
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            output = model(
                input_ids=torch.from_numpy(batch.ids).to(self._device),
                attention_mask=torch.from_numpy(batch.mask).to(self._device),
                output_hidden_states=True,
            )
            logits = output.logits[batch.firsts].cpu().numpy()
            states = output.hidden_states[-1][batch.firsts].cpu().numpy()
        if not np.isfinite(logits).all():
            damage = ValueError("it gives NaN or infinite scores, so its weights are damaged")
            raise cannot_load(self._source.name, damage)
        return logits, states


def _batches(indices: list[int], lengths: list[int], batch_size: int) -> Iterator[list[int]]:
    """Group windows from the longest down, so that a batch needs little padding."""
    longest_first = sorted(indices, key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(longest_first):
        n_windows = max(batch_size // lengths[longest_first[start]], 1)
        yield longest_first[start : start + n_windows]
        start += n_windows
