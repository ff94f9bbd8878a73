"""All that one pass of a model says about a text, as bytes. Both caches hold these.

A record is little-endian: the number of spans (int32), each class's count (int32), each class's
highest word probability (float32), the spans (``SPAN``), and the embedding (float32).
"""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from skbn.tagging._spans import SPAN


def encode(spans: np.ndarray, probabilities: np.ndarray, embedding: np.ndarray) -> bytes:
    counts = np.bincount(spans["class"], minlength=len(probabilities))
    return b"".join(
        [
            len(spans).to_bytes(4, "little"),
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
    """Return what cuts ``"count"``, ``"probability"``, ``"spans"`` or ``"embedding"`` out."""
    middle, spans = 4 + 4 * n_classes, 4 + 8 * n_classes

    def embedding(record: bytes) -> int:
        return spans + SPAN.itemsize * int.from_bytes(record[:4], "little")

    cutters: dict[str, Callable[[bytes], bytes]] = {
        "count": itemgetter(slice(4, middle)),
        "probability": itemgetter(slice(middle, spans)),
        "spans": lambda record: record[spans : embedding(record)],
        "embedding": lambda record: record[embedding(record) :],
    }
    return cutters[name]
