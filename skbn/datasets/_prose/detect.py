"""Guess whether a text is HTML, Markdown or plain. In doubt it is plain, which loses nothing."""

import re
from typing import Literal

from skbn.datasets._prose.from_html import BLOCK_TAGS

# The start of a link's target: not the "1" of a[0](1).
ADDRESS = (
    r"(?:[a-z]+://|mailto:|data:|www\.|\.{0,2}/|\#"
    r"|[\w./%-]{1,200}\.(?:md|html?|pdf|png|jpe?g|gif|svg)\b)"
)
# A line of several words that ends as a sentence does.
SENTENCE = r"(?=[^\W\d_]\S*+ )[^\n{}]*\S(?<!\.\.)[.?!][ \t\r]*+$"

_FIRST_TAG = re.compile(r"\s*(?:<!--.{0,500}?-->\s*)?<(\w+)(?:[\s/][^<>]*)?>", re.DOTALL)
# A whole page, or a start that no sentence about a tag has, such as "<p>I" or "<div><b>".
_PLAINLY_HTML = re.compile(r"\s*<(?:!doctype html[^<>]*>\s*<|p>\S|\w+>\s*<\w)", re.IGNORECASE)
_TEXT_ELEMENT = re.compile(
    r"<(p|pre|code|li|td|h[1-6]|script|style)[\s>](?:[^<]++|<(?!/\1>))*+(?:</\1>)?", re.IGNORECASE
)
_INDENT = r"(?: {4}|\t)[ \t]*+"
# No sentence, and with the start of a tag, an assignment or a call, or the end of a statement.
_LINE_OF_CODE = rf"(?!{SENTENCE})(?:<|[^\n]* = |\S*\w\(|[^\n]*[;{{}}][ \r]*+$)"
_STARTS_WITH_CODE = re.compile(rf"(?:[ \r]*+\n)*+{_INDENT}{_LINE_OF_CODE}", re.MULTILINE)

# What plain text hardly ever holds. The possessive repeats (*+, ++) keep each search linear.
_MARKDOWN_SIGNS = {
    "fence": r"^[ \t>]*+(?:```[^`\n]*+|~~~(?:\w[^~\n]*+)?\r?)\n[ \t]*+\S",
    "fence before a blank line": r"^```\w*+\r?\n[^`]*+^```",
    # `a` and `List`s, but not a compiler's `a' and `b'
    "inline code": r"`(?<![\w`]`)`?+[^\s`](?:[^`\n]*+(?<!\s))``?+(?![^\Ws])",
    # Not "# of rows" or a comment of one line
    "heading": r"^\#\#{1,5} +\w|\A\# [A-Z][^\n]*+\n",
    "underlined heading": r"\w\??\r?\n(?:===++|---++)\r?$",
    "link": rf"\[[^\[\]\n]*+\]\({ADDRESS}|^ {{0,3}}\[[^\[\]\n]++\]: +https?://",
    # Each with a space or punctuation outside it, unlike 2**3**4 and **/test/**
    "bold": r"\*\*(?<![^\s(]\*\*)\*?+[\w`][^*\n]*+(?<![\s/])\*\*\*?+(?![^\s.,:;!?)])",
    "italic": r"\*(?<!\S\*)[^\W\d_]{2,}+\*(?![^\s.,:;!?])",
    # Two items, or two quoted lines, in a row
    "list": r"^ *+(?:[-*+]|1\.) +\S[^\n]*+\n *+(?:[-*+]|[12]\.) +\S",
    "quotation": r"^>(?!>)[^\n]*+\n>",
    "table": r"^[ |:]*+---++[ :]*+\|",
    "comment": r"^<!--",
}
# Tags that format a text, where a question about HTML would more likely name <div> or <span>.
_HTML_SIGNS = {
    "first element": r"\A\s*+<(?P<first>a|b|i|em|span|strong)\b[^<>]*+>[^<]*+</(?P=first)>",
    "element": r"<(?P<name>code|em|kbd|strong|sub|summary|sup|b|i)>[^<]++</(?P=name)>",
    "block": r"</(?:p|pre|ul|ol|blockquote)>\s*+(?:\Z|<p>)|<pre><code",
    "link": r"<a href=[\"']?https?://[^<>]++>[^<]++</a>",
    "image": r"<img [^<>]*?src=[\"']?https?://",
    "line break": r"[\w.:?!]<br ?/?>[\w\r\n<]",
}
_INDENTED_CODE = (
    rf":[ \r]*+\n(?:[ \r]*+\n)++{_INDENT}(?!{SENTENCE})\S"  # announced by a colon
    rf"|\n[ \r]*+\n{_INDENT}{_LINE_OF_CODE}"
)
_MARKDOWN = re.compile("|".join(_MARKDOWN_SIGNS.values()), re.MULTILINE)
_OTHER_MARKUP = re.compile("|".join([*_HTML_SIGNS.values(), _INDENTED_CODE]), re.MULTILINE)


def detect_markup(text: str) -> Literal["html", "markdown", "text"]:
    """Name a text's markup. Text with a few tags in it counts as Markdown, which allows them."""
    if _starts_as_html(text):
        between_elements = _TEXT_ELEMENT.sub("", text).strip()
        return "markdown" if _MARKDOWN.search(between_elements) else "html"
    if _MARKDOWN.search(text) or _OTHER_MARKUP.search(text) or starts_with_code(text):
        return "markdown"
    return "text"


def starts_with_code(text: str) -> bool:
    """Return whether a text starts with an indented line that looks like code."""
    return bool(_STARTS_WITH_CODE.match(text))


def _starts_as_html(text: str) -> bool:
    first_tag = _FIRST_TAG.match(text)
    if first_tag is None:
        return bool(_PLAINLY_HTML.match(text))
    name = first_tag[1].lower()
    if name not in BLOCK_TAGS and name not in ("html", "head", "body"):
        return False
    return bool(_PLAINLY_HTML.match(text)) or f"</{name}>" in text.lower()
