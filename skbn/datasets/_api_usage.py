"""A rule for Beyer et al.'s API-usage category: questions that ask how to do something.

The phrases were chosen on the training part of their labelled posts, and the points are a logistic
regression's weights there, rounded.
"""

import re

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


def api_usage_points(title: str, body: str) -> int:
    title, body = (" ".join(text.lower().replace("\u2019", "'").split()) for text in (title, body))
    return sum(
        points
        for text, table in ((title, _TITLE_POINTS), (f"{title} {body}", _ANYWHERE_POINTS))
        for phrase, points in table.items()
        if re.search(phrase, text)
    )


def is_api_usage(title: str, body: str) -> bool:
    return api_usage_points(title, body) >= _POINTS_NEEDED
