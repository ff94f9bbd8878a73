"""Mark code as Markdown does: inline code in backticks, and a block in a fence of them."""

import re
from itertools import count

_BACKTICKS = re.compile(r"`+")
_OPENING_FENCE = re.compile(r"```+[^`]*")
_SHORTEST_FENCE = 3
# A paragraph of prose has a blank line after it, so none can be taken for the first line.
_FENCED_BLOCK = re.compile(
    r"""
    ^ (?P<fence>```++) [^`\n]*+ \n (?!\n)  # the fence, and perhaps a language
    .*?
    (?: ^(?P=fence)$ | \Z )
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


def backtick_runs(text: str) -> set[int]:
    """Return the lengths of the text's runs of backticks."""
    return {len(run) for run in _BACKTICKS.findall(text)}


def in_backticks(code: str, runs_nearby: set[int]) -> str:
    """Mark inline code. Runs of equal length pair up, so the marks get a length of their own."""
    taken = runs_nearby | backtick_runs(code)
    length = next(length for length in count(1) if length not in taken)
    if code.startswith("`") or code.endswith("`"):
        code = f" {code} "
    return "`" * length + code + "`" * length


def in_fence(code: str, language: str) -> str:
    """Mark a block of code, with a fence that is longer than any run of backticks inside."""
    longest_run = max(backtick_runs(code), default=0)
    fence = "`" * max(_SHORTEST_FENCE, longest_run + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def escape_fence(paragraph: str) -> str:
    """Put a backslash before a paragraph of prose that would open a block, and never close it."""
    return "\\" + paragraph if _OPENING_FENCE.fullmatch(paragraph) else paragraph


def without_fenced_blocks(text: str) -> str:
    """Remove the blocks that :func:`in_fence` wrote."""
    return _FENCED_BLOCK.sub("", text) if "```" in text else text
