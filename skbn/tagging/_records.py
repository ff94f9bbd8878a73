"""All that one pass of a model says about a text, as bytes. Both caches hold these.

A record is little-endian: the number of spans (int32), each class's count (int32), each class's
highest word probability (float32), the spans (``SPAN``), and the embedding (float32).
"""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from skbn.tagging._spans import SPAN

_NUMBER_SIZE = 4  # bytes


def encode(spans: np.ndarray, probabilities: np.ndarray, embedding: np.ndarray) -> bytes:
    counts = np.bincount(spans["class"], minlength=len(probabilities))
    return b"".join(
        [
            len(spans).to_bytes(_NUMBER_SIZE, "little"),
            counts.astype("<i4").tobytes(),
            probabilities.astype("<f4").tobytes(),
            spans.tobytes(),
            embedding.astype("<f4").tobytes(),
        ]
    )


def decode(record: bytes, n_classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what ``encode`` was given."""
    return (
        np.frombuffer(field("spans", n_classes)(record), SPAN),
        np.frombuffer(field("probability", n_classes)(record), "<f4"),
        np.frombuffer(field("embedding", n_classes)(record), "<f4"),
    )


def field(name: str, n_classes: int) -> Callable[[bytes], bytes]:
    """Return a function that cuts one field out of a record.

    The fields are ``"count"``, ``"probability"``, ``"spans"`` and ``"embedding"``.
    """
    counts_start = _NUMBER_SIZE
    probabilities_start = counts_start + n_classes * _NUMBER_SIZE
    spans_start = probabilities_start + n_classes * _NUMBER_SIZE

    def embedding_start(record: bytes) -> int:
        n_spans = int.from_bytes(record[:_NUMBER_SIZE], "little")
        return spans_start + n_spans * SPAN.itemsize

    cutters: dict[str, Callable[[bytes], bytes]] = {
        "count": itemgetter(slice(counts_start, probabilities_start)),
        "probability": itemgetter(slice(probabilities_start, spans_start)),
        "spans": lambda record: record[spans_start : embedding_start(record)],
        "embedding": lambda record: record[embedding_start(record) :],
    }
    return cutters[name]
