"""What a tagger knows of each piece of a word by itself, before it reads the sentence."""

import re
from functools import lru_cache
from itertools import chain

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from skbn.tagging._pieces import WindowTokenizer
from skbn.tagging._source import Source

_WORD = re.compile(r"\w+")


def count_pieces(texts: list[str], source: Source) -> sparse.csr_array:
    """Return how often each text, in lower case, holds each piece of the tagger's vocabulary."""
    tokenizer, vectors = _load(source)
    words_by_text = [_WORD.findall(text.lower()) for text in texts]
    pieces = tokenizer.pieces(list(dict.fromkeys(chain.from_iterable(words_by_text))))
    ids_by_text = [[i for word in words for i in pieces[word]] for words in words_by_text]
    ids = np.fromiter(chain.from_iterable(ids_by_text), np.int64)
    rows = np.repeat(np.arange(len(texts)), [len(own) for own in ids_by_text])
    ones = np.ones(len(ids), np.float32)
    return sparse.csr_array((ones, (rows, ids)), shape=(len(texts), len(vectors)))


def piece_vectors(source: Source) -> np.ndarray:
    """Return the tagger's table of input embeddings, with a row of length 1 for each piece."""
    return _load(source)[1]


@lru_cache(maxsize=1)
def _load(source: Source) -> tuple[WindowTokenizer, np.ndarray]:
    from skbn.tagging._loading import read_model, window_tokenizer

    tokenizer, model = read_model(source)
    table = model.get_input_embeddings().weight.detach().numpy()
    return window_tokenizer(tokenizer, model), normalize(table)
