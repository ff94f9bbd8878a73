"""The kinds of node that a classifier has, and what a picture calls them."""

from collections.abc import Iterable
from typing import Any

PLAIN, FEATURE, LABEL = "", "x_", "y_"  # by the prefix of a node's name

Kinds = tuple[str, str]  # what to call the features and the labels

# The columns of ``load_question_entities`` and of the vectorizer's output.
ENTITY_CLASSES = {
    "ALGORITHM", "APPLICATION", "CLASS", "CODE_BLOCK", "DATA_STRUCTURE", "DATA_TYPE", "DEVICE",
    "ERROR_NAME", "FILE_NAME", "FILE_TYPE", "FUNCTION", "HTML_XML_TAG", "KEYBOARD_IP", "LANGUAGE",
    "LIBRARY", "LICENSE", "OPERATING_SYSTEM", "ORGANIZATION", "OUTPUT_BLOCK",
    "USER_INTERFACE_ELEMENT", "USER_NAME", "VALUE", "VARIABLE", "VERSION", "WEBSITE",
}  # fmt: skip


def split_kind(node: str) -> tuple[str, str]:
    """Return the kind of a classifier's node, and its name without the prefix."""
    kind = FEATURE if node.startswith(FEATURE) else LABEL
    return kind, node.removeprefix(kind)


def name_kinds(kinds: Any, nodes: Iterable[str]) -> Kinds:
    """Return the user's names for the kinds, or else those that suit a classifier's nodes."""
    if kinds is None:
        names = {split_kind(node)[1] for node in nodes}
        is_about_questions = bool(names) and names <= ENTITY_CLASSES
        return ("title", "body") if is_about_questions else ("feature", "label")
    if isinstance(kinds, str) or len(kinds) != 2:
        raise ValueError(f"kinds must name the features and the labels, got {kinds!r}.")
    features, labels = kinds
    return features, labels
