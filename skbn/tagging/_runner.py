"""Run a model over windows, in batches of like length."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from skbn.tagging._onednn import has_bfloat16, has_onednn, on_onednn
from skbn.tagging._pieces import Window

# A word whose two best labels have logits this close is decided again, more carefully.
BFLOAT16_MARGIN = 0.3
BATCH_MARGIN = 1e-3
_WIDE = 512  # narrower models spend too little of their time on products to gain from bfloat16
_PIECES_A_BATCH = {"wide": 640, "narrow": 1536, "accelerated": 16_384}


class Reading(NamedTuple):
    logits: np.ndarray  # (n_words, n_labels)
    states: np.ndarray  # (n_words, width), the last hidden layer at each word's first piece


class Runner:
    """Gives each word the label that the model gives it in float32, in a batch of its own."""

    def __init__(self, model: Any, pad_id: int) -> None:
        self._device, self._pad_id = model.device, pad_id
        self.width: int = model.config.hidden_size
        kind = "wide" if self.width >= _WIDE else "narrow"
        budget = _PIECES_A_BATCH[kind if model.device.type == "cpu" else "accelerated"]
        exact = on_onednn(model, torch.float32) if has_onednn(model.device) else model
        self._stages = [(exact, budget, BATCH_MARGIN), (exact, 1, 0.0)]
        if kind == "wide" and has_bfloat16(model.device):
            self._stages.insert(0, (on_onednn(model, torch.bfloat16), budget, BFLOAT16_MARGIN))

    def read(self, windows: list[Window]) -> Iterator[tuple[int, Reading]]:
        """Yield each window's index and reading, in no set order."""
        pending = sorted(range(len(windows)), key=lambda i: -len(windows[i].ids))
        for model, budget, margin in self._stages:
            close, start = [], 0
            while start < len(pending):
                batch = pending[start : start + max(budget // len(windows[pending[start]].ids), 1)]
                start += len(batch)
                readings = self._forward(model, [windows[i] for i in batch])
                for i, (reading, lead) in zip(batch, readings, strict=True):
                    if lead < margin:
                        close.append(i)
                    else:
                        yield i, reading
            pending = close

    def _forward(self, model: Any, windows: list[Window]) -> list[tuple[Reading, float]]:
        """Return each window's reading, and the narrowest lead of a word's best label in it."""
        ids = np.full((len(windows), len(windows[0].ids)), self._pad_id)
        for row, window in zip(ids, windows, strict=True):
            row[: len(window.ids)] = window.ids
        mask = np.arange(ids.shape[1]) < np.array([len(window.ids) for window in windows])[:, None]
        sizes = np.array([len(window.firsts) for window in windows])
        firsts = (
            np.repeat(np.arange(len(windows)), sizes),
            np.concatenate([w.firsts for w in windows]),
        )
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            output = model(
                input_ids=torch.from_numpy(ids).to(self._device),
                attention_mask=torch.from_numpy(mask).to(self._device, torch.int64),
                output_hidden_states=True,
            )
            logits, states = output.logits[firsts], output.hidden_states[-1][firsts]
            best = logits.topk(2).values.cpu().numpy()
        stops = np.cumsum(sizes)
        leads = np.minimum.reduceat(best[:, 0] - best[:, 1], stops - sizes)
        parts = (np.split(part.cpu().numpy(), stops[:-1]) for part in (logits, states))
        return list(zip(map(Reading, *parts), leads.tolist(), strict=True))
