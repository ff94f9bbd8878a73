"""Turn sentences of words into windows of a model's pieces."""

from copy import deepcopy
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np


class Window(NamedTuple):
    ids: tuple[int, ...]  # with the model's special tokens around them
    firsts: tuple[int, ...]  # where each word's first piece stands


class Batch(NamedTuple):
    ids: np.ndarray  # (n_windows, longest), padded
    mask: np.ndarray  # (n_windows, longest), 0 on padding
    firsts: tuple[np.ndarray, np.ndarray]  # the row and column of each word's first piece


def to_batch(windows: list[Window], pad_id: int) -> Batch:
    """Pad windows to one length."""
    lengths = np.array([len(window.ids) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, np.int64)
    ids[mask] = list(chain.from_iterable(window.ids for window in windows))
    rows = np.repeat(np.arange(len(windows)), [len(window.firsts) for window in windows])
    columns = np.fromiter(chain.from_iterable(window.firsts for window in windows), np.int64)
    return Batch(ids, mask.astype(np.int64), (rows, columns))


class WindowTokenizer:
    """Tokenizes each word by itself, as in training, so its pieces never depend on its place."""

    def __init__(self, tokenizer: Any, window: int) -> None:
        self._backend = deepcopy(tokenizer.backend_tokenizer)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True  # "<s>" in a text is text
        # A trial word shows which special tokens the model expects before and after a sentence.
        sample = self._backend.encode(["a"], is_pretokenized=True)
        inside = [i for i, word in enumerate(sample.word_ids) if word is not None]
        self._opening = sample.ids[: inside[0]]
        self._closing = sample.ids[inside[-1] + 1 :]
        self._room = window - len(self._closing)
        self._unknown = tokenizer.unk_token_id or 0
        self.pad_id: int = tokenizer.pad_token_id or 0

    def windows(self, sentences: list[list[str]]) -> list[Window]:
        """Return a window for each sentence, or several for a long one. Every word is in one."""
        pieces = self.pieces(sentences)
        windows = []
        for sentence in sentences:
            ids, firsts = list(self._opening), list[int]()
            for word in sentence:
                if firsts and len(ids) + len(pieces[word]) > self._room:
                    windows.append(self._close(ids, firsts))
                    ids, firsts = list(self._opening), []
                firsts.append(len(ids))
                ids += pieces[word]
            windows.append(self._close(ids, firsts))
        return windows

    def _close(self, ids: list[int], firsts: list[int]) -> Window:
        """Tuples, because the garbage collector stops watching those, and there are many."""
        return Window((*ids, *self._closing), tuple(firsts))

    def pieces(self, sentences: list[list[str]]) -> dict[str, tuple[int, ...]]:
        """Return the ids of the pieces of each distinct word."""
        words = list(dict.fromkeys(chain.from_iterable(sentences)))
        encoding = self._backend.encode(words, is_pretokenized=True, add_special_tokens=False)
        ids = tuple(encoding.ids)
        bounds = np.searchsorted(encoding.word_ids, np.arange(len(words) + 1)).tolist()
        # Only a word's first piece is read, so one that overflows a window needs no more.
        longest = self._room - len(self._opening)
        return {
            word: ids[start:stop][:longest] or (self._unknown,)
            for word, (start, stop) in zip(words, pairwise(bounds), strict=True)
        }
