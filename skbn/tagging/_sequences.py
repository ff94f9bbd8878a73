"""Allow only valid sequences of labels, in which ``I-X`` follows ``B-X`` or ``I-X``."""

import numpy as np

# The order of ``bio_labels``: O, B-X, I-X, B-Y, I-Y and so on.
_BEGINS, _CONTINUES = slice(1, None, 2), slice(2, None, 2)


def best_sequence_scores(logits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Score each label of each word by the best valid sequence that gives the word that label.

    The top labels then form the best valid sequence (Viterbi's), and a top label's lead says how
    close the call was. ``logits`` holds sentences of these ``lengths``, one after another.
    """
    is_word = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros((*is_word.shape, logits.shape[1]))  # zeros change no sequence's score
    padded[is_word] = logits
    return (_best_beginnings(padded) + _best_endings(padded))[is_word]


def _best_beginnings(logits: np.ndarray) -> np.ndarray:
    """Return the score of the best way from the first word up to and with each word's label."""
    scores = np.empty_like(logits)
    before = np.zeros_like(logits[:, 0])
    before[:, _CONTINUES] = -np.inf
    for word in range(logits.shape[1]):
        scores[:, word] = own = before + logits[:, word]
        before[:] = own.max(axis=1, keepdims=True)
        before[:, _CONTINUES] = np.maximum(own[:, _BEGINS], own[:, _CONTINUES])
    return scores


def _best_endings(logits: np.ndarray) -> np.ndarray:
    """Return the score of the best way on from each word's label to the last word."""
    scores = np.zeros_like(logits)
    for word in reversed(range(logits.shape[1] - 1)):
        onward = scores[:, word + 1] + logits[:, word + 1]
        afresh = np.maximum(onward[:, :1], onward[:, _BEGINS].max(axis=1, keepdims=True))
        scores[:, word, :1] = afresh
        scores[:, word, _BEGINS] = np.maximum(afresh, onward[:, _CONTINUES])
        scores[:, word, _CONTINUES] = scores[:, word, _BEGINS]
    return scores
