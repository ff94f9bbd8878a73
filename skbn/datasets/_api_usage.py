"""A rule for Beyer et al.'s API-usage category: questions that ask how to do something.

The phrases were chosen on the training part of their labelled posts, and the points are a logistic
regression's weights there, rounded.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from pyarrow import compute

_TITLE_POINTS = {
    r"\bhow\b": 9,
    r"^(android\W*)?(is|are|does|what|which|when|can)\b": -6,
    r"\b(not|no|cannot|unable|problem|issue|fail\w*|why|wrong|null)\b|n't"
    r"|error|exception|crash": -3,
}
_ANYWHERE_POINTS = {
    r"\bhow (to|(do|can|could|should|would|shall|might) (i|we|you|one)"
    r"|(i|we) (can|could|should|do))\b": 15,
    r"\bhow (can|could|do|does|is) (this|it|that)( be)? (done|achieved|accomplished)": 6,
    r"\bhow (to|(can|do) i) (do|achieve|accomplish|implement)": 6,
    r"\bi( would like|'d like| want| wanted| need| wish) to\b": 4,
    r"\bhow (to|(do|can|could|should|would) (i|we)) "
    r"(fix|solve|resolve|debug|get rid|work around)": -5,
    r"\b(wrong|missing)\b": -4,
    r"\b(is there (a|any|some) ?(\w+ )?way|is it possible)": -3,
    r"\bwhy\b": -3,
    r"error|exception|crash|logcat|force clos": -1,
}
_POINTS_NEEDED = 8


def api_usage_points(titles: Iterable[str], bodies: Iterable[str]) -> np.ndarray:
    """Return the sum of the points of each question's phrases."""
    titles = [_normalize(title) for title in titles]
    whole_texts = [
        f"{title} {_normalize(body)}" for title, body in zip(titles, bodies, strict=True)
    ]
    return _sum_points(titles, _TITLE_POINTS) + _sum_points(whole_texts, _ANYWHERE_POINTS)


def is_api_usage(titles: Iterable[str], bodies: Iterable[str]) -> np.ndarray:
    return api_usage_points(titles, bodies) >= _POINTS_NEEDED


def _normalize(text: str) -> str:
    return " ".join(text.lower().replace("\u2019", "'").split())


def _sum_points(texts: list[str], points_of_phrase: dict[str, int]) -> np.ndarray:
    column = pa.array(texts, pa.large_string())  # Arrow searches several times faster than re
    total = np.zeros(len(texts), int)
    for phrase, points in points_of_phrase.items():
        has_phrase = compute.match_substring_regex(column, phrase)
        total += points * has_phrase.to_numpy(zero_copy_only=False)
    return total
