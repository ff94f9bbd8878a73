"""Find the fenced blocks of a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r"^[ \t]*(?:(`{3,})([^`\n]*)|(~{3,})([^~\n]*))$", re.MULTILINE)


class Block(NamedTuple):
    start: int  # of the opening fence
    end: int  # of the closing fence
    content_start: int
    content_end: int
    language: str  # the first word after the opening fence, in lower case


def find_blocks(text: str) -> list[Block]:
    """Return the blocks between fences, as CommonMark pairs them.

    A block of backticks that is never closed runs to the end, as in a draft. A lone row of tildes
    is more often an underline, and opens nothing.
    """
    if "```" not in text and "~~~" not in text:
        return []
    fences = list(_FENCE.finditer(text))
    longest_closer_after = _longest_tilde_closers(fences)
    blocks, opening = [], None
    for fence, longest_closer in zip(fences, longest_closer_after, strict=True):
        if opening is None:
            if _marks(fence)[0] == "`" or len(_marks(fence)) <= longest_closer:
                opening = fence
        elif _marks(fence).startswith(_marks(opening)) and not _info(fence):
            blocks.append(_block(opening, fence.start(), fence.end()))
            opening = None
    if opening is not None:
        blocks.append(_block(opening, len(text), len(text)))
    return blocks


def prose_between(blocks: list[Block], length: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of a text that is outside its blocks."""
    start = 0
    for block in blocks:
        yield start, block.start
        start = block.end
    yield start, length


def _marks(fence: re.Match[str]) -> str:
    return fence[1] or fence[3]


def _info(fence: re.Match[str]) -> str:
    return (fence[2] or fence[4] or "").strip()


def _longest_tilde_closers(fences: list[re.Match[str]]) -> list[int]:
    """For each fence, the length of the longest bare row of tildes after it."""
    lengths, longest = [], 0
    for fence in reversed(fences):
        lengths.append(longest)
        if fence[3] and not _info(fence):
            longest = max(longest, len(fence[3]))
    return lengths[::-1]


def _block(opening: re.Match[str], content_end: int, end: int) -> Block:
    language = _info(opening).lower().partition(" ")[0]
    content_start = min(opening.end() + 1, content_end)
    return Block(opening.start(), end, content_start, content_end, language)
