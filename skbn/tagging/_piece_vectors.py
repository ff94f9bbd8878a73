"""What a tagger knows of each piece of a word by itself, before it reads the sentence."""

import re
from itertools import chain

import numpy as np
from scipy import sparse

from skbn.tagging._vectorizer import CodeBERTEntityVectorizer

_WORD = re.compile(r"\w+")


class PieceVectors:
    """The vocabulary and the input embeddings of a vectorizer's tagger."""

    def __init__(self, vectorizer: CodeBERTEntityVectorizer) -> None:
        from skbn.tagging._loading import load

        self._tokenizer, runner = load(vectorizer._source(), vectorizer.device)
        self.vectors = runner.piece_vectors

    def count(self, texts: list[str]) -> sparse.csr_array:
        """Return how often each text, in lower case, holds each piece."""
        words_by_text = [_WORD.findall(text.lower()) for text in texts]
        pieces_of = self._tokenizer.pieces(words_by_text)
        pieces_by_text = [
            [piece for word in words for piece in pieces_of[word]] for words in words_by_text
        ]
        columns = np.fromiter(chain.from_iterable(pieces_by_text), np.int64)
        rows = np.repeat(np.arange(len(texts)), [len(pieces) for pieces in pieces_by_text])
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, (rows, columns)), shape=(len(texts), len(self.vectors)))
