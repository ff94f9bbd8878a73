"""The compact tagger as it is trained: its embedding table is computed from what we know of words.

So a name that the teachers never labelled still gets a telling embedding. When training ends the
table is written out, and what is left is a plain ModernBERT.
"""

from collections import Counter
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from torch import nn
from transformers import ModernBertConfig, ModernBertForTokenClassification, PreTrainedTokenizerFast

from skbn.tagging._pieces import Batch
from tools.corpus import LABELS
from tools.examples import lower, name_lists
from tools.word_features import WordFeatures

VOCABULARY_SIZE = 50_000
WIDTH = 192
LONGEST = 192  # pieces in a window
_LISTED_NAME_WEIGHT = 12  # as if it were this much more common, so that it stays in one piece


def train_tokenizer(spellings: Counter, posts: dict[str, list[list[str]]]) -> Any:
    """Learn the pieces from word counts, flattened to make room for rare names."""
    counts = Counter({word: count // 4 for word, count in spellings.items()})
    counts.update(word for sentences in posts.values() for words in sentences for word in words)
    weights = Counter({word: int(count**0.6) for word, count in counts.items() if count > 1})
    for names in name_lists().values():
        for word in {word for name in names for word in (*name, *lower(name))}:
            weights[word] += _LISTED_NAME_WEIGHT

    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY_SIZE,
        special_tokens=["<pad>", "<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        max_token_length=24,
        show_progress=False,
    )
    backend.train_from_iterator((" ".join([word] * n) for word, n in weights.items()), trainer)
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


def piece_features(tokenizer: Any, features: WordFeatures) -> torch.Tensor:
    """Describe each piece as if it were a word, and by its places in the listed names."""
    pieces = tokenizer.batch_decode([[i] for i in range(len(tokenizer))])
    known = np.array([features.of_word(piece.strip() or "_") for piece in pieces])
    starts_word = np.array([[piece.startswith(" ")] for piece in pieces])
    listed = np.zeros((len(pieces), len(name_lists()), 3))  # as a whole name, its start, its rest
    for number, names in enumerate(name_lists().values()):
        spellings = {" ".join(words) for name in names for words in (name, lower(name))}
        spellings |= {spelling.capitalize() for spelling in spellings}
        for first, *rest in tokenizer(sorted(spellings), add_special_tokens=False)["input_ids"]:
            listed[first, number, 1 if rest else 0] = 2
            listed[rest, number, 2] = 1
    table = np.hstack([known, 2 * starts_word, listed.reshape(len(pieces), -1)], dtype=np.float32)
    return torch.from_numpy(table)


class Student(nn.Module):
    def __init__(self, features: torch.Tensor) -> None:
        super().__init__()
        self.features = features
        self.from_features = nn.Sequential(
            nn.Linear(features.shape[1], 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.own_part = nn.Embedding(len(features), WIDTH, sparse=True)
        nn.init.zeros_(self.own_part.weight)
        self.tagger = ModernBertForTokenClassification(_config(len(features)))
        self.tagger.get_input_embeddings().requires_grad_(False)

    def forward(self, batch: Batch) -> torch.Tensor:
        """Return the logits of the batch's words."""
        pieces, places = torch.from_numpy(batch.ids).unique(return_inverse=True)
        embeddings = nn.functional.embedding(places, self._embed(pieces))
        mask = torch.from_numpy(batch.mask)
        states = self.tagger.model(inputs_embeds=embeddings, attention_mask=mask).last_hidden_state
        return self.tagger.classifier(self.tagger.head(states[batch.firsts]))

    @torch.no_grad()
    def finished(self) -> Any:
        """Return the model to ship, in half precision."""
        tagger = deepcopy(self.tagger)
        tagger.get_input_embeddings().weight[:] = self._embed(torch.arange(len(self.features)))
        return tagger.half()

    def _embed(self, pieces: torch.Tensor) -> torch.Tensor:
        return self.from_features(self.features[pieces]) + self.own_part(pieces)


def _config(vocabulary_size: int) -> Any:
    rope = {"rope_type": "default", "rope_theta": 500.0}  # short sentences want fast rotations
    return ModernBertConfig.from_dict(
        {
            "vocab_size": vocabulary_size,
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
            "id2label": dict(enumerate(LABELS)),
            "label2id": {label: i for i, label in enumerate(LABELS)},
            "reads_code_marks": True,
            "strict_bio": True,
        }
    )
