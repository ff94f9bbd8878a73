"""The teachers: taggers that are too large or too slow to ship."""

from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from skbn.tagging._descent import length_batches
from skbn.tagging._pieces import WindowTokenizer, to_batch
from tools.corpus import LABELS
from tools.word_features import WordFeatures, in_code

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # small, and it has read Stack Exchange
_WORD_WIDTH = 192
_STATE_WIDTH = 160
_N_CHARACTERS = 20


class Teacher(nn.Module):
    """A BiLSTM over what we know of each word, with or without a pretrained encoder before it."""

    def __init__(self, features: WordFeatures, vocabulary: list[str], with_encoder: bool) -> None:
        super().__init__()
        self.features = features
        self.numbers = {word: number for number, word in enumerate(vocabulary, 1)}
        self.memory = nn.Embedding(len(vocabulary) + 1, 48)
        nn.init.normal_(self.memory.weight, std=0.1)
        self.characters = nn.Embedding(256, 24, padding_idx=0)
        self.spelling = nn.Conv1d(24, 64, 3, padding=1)
        known_width = len(features.of_word("a")) + features.listed_names(["a"]).size
        self.mix = nn.Sequential(
            nn.Linear(known_width + 48 + 64 + 1, _WORD_WIDTH), nn.GELU(), nn.Dropout(0.3)
        )
        width, self.encoder = _WORD_WIDTH, None
        if with_encoder:
            self.tokenizer = WindowTokenizer(AutoTokenizer.from_pretrained(ENCODER), 512)
            self.encoder = AutoModel.from_pretrained(
                ENCODER, add_pooling_layer=False, attention_probs_dropout_prob=0.0
            )
            self.encoder.embeddings.requires_grad_(False)
            self.to_encoder = nn.Linear(_WORD_WIDTH, self.encoder.config.hidden_size, bias=False)
            nn.init.zeros_(self.to_encoder.weight)
            width += self.encoder.config.hidden_size
        self.lstm = nn.LSTM(width, _STATE_WIDTH, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * _STATE_WIDTH + _WORD_WIDTH, len(LABELS))

    def forward(self, sentences: list[list[str]]) -> torch.Tensor:
        """Return the logits of all the words."""
        words = inputs = self._describe(sentences)
        if self.encoder is not None:
            inputs = torch.cat([words, self._encode(sentences, words)], dim=1)
        lengths = torch.tensor([len(sentence) for sentence in sentences])
        is_word = torch.arange(lengths.max()) < lengths[:, None]
        padded = inputs.new_zeros(*is_word.shape, inputs.shape[1])
        padded[is_word] = inputs
        states = nn.functional.dropout(self.lstm(padded)[0][is_word], 0.4, self.training)
        return self.output(torch.cat([states, words], dim=1))

    def log_probabilities(self, sentences: list[list[str]]) -> np.ndarray:
        lengths = np.array([len(sentence) for sentence in sentences])
        found: dict[int, Any] = {}
        with torch.inference_mode():
            for batch in length_batches(lengths, 800, np.random.default_rng(0)):
                logits = self([sentences[i] for i in batch]).log_softmax(dim=1)
                found.update(zip(batch, logits.split(lengths[batch].tolist()), strict=True))
        return torch.cat([found[i] for i in range(len(sentences))]).numpy()

    def _describe(self, sentences: list[list[str]]) -> torch.Tensor:
        distinct: dict[str, int] = {}
        rows = [distinct.setdefault(word, len(distinct)) for words in sentences for word in words]
        known = torch.from_numpy(np.array([self.features.of_word(word) for word in distinct]))
        numbers = torch.tensor([self.numbers.get(word.lower(), 0) for word in distinct])
        spelling = self.spelling(self.characters(_to_bytes(distinct)).transpose(1, 2)).amax(dim=2)
        listed = np.vstack([self.features.listed_names(words) for words in sentences])
        marked = np.concatenate([in_code(words) for words in sentences])
        # Whole sources are hidden at times, since new names are in no list and no vocabulary.
        parts = [
            self._hide(nn.functional.dropout(known[rows], 0.15, self.training), 0.05),
            self._hide(self.memory(numbers)[rows], 0.4),
            self._hide(2 * torch.from_numpy(listed), 0.3),
            nn.functional.dropout(spelling[rows], 0.3, self.training),
            2 * torch.from_numpy(marked)[:, None],
        ]
        return self.mix(torch.cat(parts, dim=1))

    def _hide(self, rows: torch.Tensor, share: float) -> torch.Tensor:
        return rows * (torch.rand(len(rows), 1) > share) if self.training else rows

    def _encode(self, sentences: list[list[str]], words: torch.Tensor) -> torch.Tensor:
        batch = to_batch(self.tokenizer.windows(sentences), self.tokenizer.pad_id)
        pieces = self.encoder.embeddings.word_embeddings(torch.from_numpy(batch.ids))
        pieces[batch.firsts] += 0.1 * self.to_encoder(words)
        output = self.encoder(inputs_embeds=pieces, attention_mask=torch.from_numpy(batch.mask))
        return nn.functional.dropout(output.last_hidden_state[batch.firsts], 0.2, self.training)


def _to_bytes(words: dict[str, int]) -> torch.Tensor:
    """Spell each word between two spaces; a long one keeps its beginning and its end."""
    half, rows = _N_CHARACTERS // 2, []
    for word in words:
        spelled = f" {word} ".encode()
        if len(spelled) > _N_CHARACTERS:
            spelled = spelled[:half] + spelled[-half:]
        rows.append(spelled.ljust(_N_CHARACTERS, b"\0"))
    return torch.from_numpy(np.array([list(row) for row in rows]))
