"""The words of texts, as a model is to see them."""

from collections.abc import Iterator

from skbn.tagging._blocks import find_blocks, prose_between
from skbn.tagging._spans import Words, gather_words
from skbn.tagging._words import Span, split_sentences


def prose_sentences(text: str, keep_marks: bool) -> Iterator[list[Span]]:
    """Yield the sentences outside a text's blocks."""
    for start, end in prose_between(find_blocks(text), len(text)):
        yield from split_sentences(text, start, end, keep_marks)


def prose_words(texts: list[str], keep_marks: bool) -> Words:
    return gather_words(texts, (prose_sentences(text, keep_marks) for text in texts))
