"""Detect whether a text is HTML, Markdown or plain. In doubt it is plain, which loses nothing.

A repeat with a second plus sign (``*+``, ``++``) never gives back what it has matched. That keeps
the time of each search in proportion to the text.
"""

import re
from typing import Literal

from skbn.datasets._prose.from_html import BLOCK_TAGS

# How the target of a link starts. The "1" in a[0](1) is no such start.
LINK_TARGET = r"""(?x:
    [a-z]+:// | mailto: | data: | www\.
    | \.{0,2}/                                            # a path
    | \#                                                  # a place in the same page
    | [\w./%-]{1,200} \. (?:md|html?|pdf|png|jpe?g|gif|svg)\b  # a file
)"""
SENTENCE = r"""(?x:
    (?= [^\W\d_] \S*+ [ ] )  # starts with a letter, and has a second word
    [^\n{}]* \S              # has no braces
    (?<!\.\.) [.?!]          # ends with a full stop, but not with "..."
    [ \t\r]*+ $
)"""

_INDENT = r"(?: {4}|\t)[ \t]*+"
_BLANK_LINE = r"(?:[ \r]*+\n)"
_LINE_OF_CODE = rf"""(?x:
    (?!{SENTENCE})
    (?: <                         # a tag
      | [^\n]* [ ]=[ ]            # an assignment
      | \S*\w\(                   # a call
      | [^\n]* [;{{}}] [ \r]*+ $  # the end of a statement
    )
)"""
_STARTS_WITH_CODE = re.compile(rf"{_BLANK_LINE}*+{_INDENT}{_LINE_OF_CODE}", re.MULTILINE)

# What plain text hardly ever holds.
_MARKDOWN_SIGNS = {
    "fence": r"^[ \t>]*+(?:```[^`\n]*+|~~~(?:\w[^~\n]*+)?\r?)\n[ \t]*+\S",
    "fence before a blank line": r"^```\w*+\r?\n[^`]*+^```",
    "inline code": r"""(?x:
        ` (?<![\w`]`) `?+        # one or two backticks that start a word
        [^\s`] [^`\n]*+ (?<!\s)  # code with no space at its ends, unlike a compiler's `a' and `b'
        ``?+ (?![^\Ws])          # the end of the word, or a plural as in `List`s
    )""",
    "subheading": r"^\#{2,6} +\w",
    "heading": r"\A\# [A-Z][^\n]*+\n",  # not "# of rows", nor a comment further down
    "underlined heading": r"\w\??\r?\n(?:===++|---++)\r?$",
    "link": rf"\[[^\[\]\n]*+\]\({LINK_TARGET}",
    "definition of a link": r"^ {0,3}\[[^\[\]\n]++\]: +https?://",
    "bold": r"""(?x:
        \*\* (?<![^\s(]\*\*) \*?+   # stars that start a word, unlike those in 2**3**4
        [\w`] [^*\n]*+ (?<![\s/])   # words, unlike the path in **/test/**
        \*\*\*?+ (?![^\s.,:;!?)])   # stars that end a word
    )""",
    "italic word": r"\*(?<!\S\*)[^\W\d_]{2,}+\*(?![^\s.,:;!?])",
    "two list items": r"^ *+(?:[-*+]|1\.) +\S[^\n]*+\n *+(?:[-*+]|[12]\.) +\S",
    "two quoted lines": r"^>(?!>)[^\n]*+\n>",
    "line under a table's header": r"^[ |:]*+---++[ :]*+\|",
    "comment": r"^<!--",
}
# These are Markdown too, but say nothing if they stand between the elements of an HTML page.
# The tags are those that format a text; a question about HTML would rather name <div> or <span>.
_WEAKER_SIGNS = {
    "first element": r"\A\s*+<(?P<first>a|b|i|em|span|strong)\b[^<>]*+>[^<]*+</(?P=first)>",
    "element": r"<(?P<name>code|em|kbd|strong|sub|summary|sup|b|i)>[^<]++</(?P=name)>",
    "end of a block": r"</(?:p|pre|ul|ol|blockquote)>\s*+(?:\Z|<p>)",
    "code block": r"<pre><code",
    "link": r"<a href=[\"']?https?://[^<>]++>[^<]++</a>",
    "image": r"<img [^<>]*?src=[\"']?https?://",
    "line break": r"<br(?<=[\w.:?!]<br) ?/?>[\w\r\n<]",
    "indent after a colon": rf":[ \r]*+\n{_BLANK_LINE}++{_INDENT}(?!{SENTENCE})\S",
    "indented code": rf"\n{_BLANK_LINE}{_INDENT}{_LINE_OF_CODE}",
}
# One search for each is faster than one for all, as most can skip to their first character.
_MARKDOWN_PATTERNS = [re.compile(sign, re.MULTILINE) for sign in _MARKDOWN_SIGNS.values()]
_WEAKER_PATTERNS = [re.compile(sign, re.MULTILINE) for sign in _WEAKER_SIGNS.values()]

_FIRST_TAG = re.compile(
    r"""
    \s* (?: <!-- .{0,500}? --> \s* )?  # a comment may come first
    < (?P<name>\w+) (?: [\s/][^<>]* )? >
    """,
    re.DOTALL | re.VERBOSE,
)
# No sentence about a tag starts like this.
_CLEAR_START_OF_HTML = re.compile(
    r"""
    \s* (?: <!doctype[ ]html[^<>]*> \s* <
          | <p>\S            # "<p>I use", unlike "<p> tags are"
          | <\w+> \s* <\w    # two tags in a row
        )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ELEMENT_WITH_TEXT = re.compile(
    r"""
    < (?P<name> p|pre|code|li|td|h[1-6]|script|style ) [\s>]
    (?: [^<]++ | <(?!/(?P=name)>) )*+  # everything up to its closing tag
    (?: </(?P=name)> )?
    """,
    re.IGNORECASE | re.VERBOSE,
)


def detect_markup(text: str) -> Literal["html", "markdown", "text"]:
    """Name a text's markup. Text with a few tags in it counts as Markdown, which allows them."""
    if _starts_as_html(text):
        return "markdown" if _has_markdown_between_elements(text) else "html"
    has_sign = any(pattern.search(text) for pattern in _MARKDOWN_PATTERNS + _WEAKER_PATTERNS)
    return "markdown" if has_sign or starts_with_code(text) else "text"


def is_html(text: str) -> bool:
    """Return whether :func:`detect_markup` says "html", without its search for Markdown."""
    return _starts_as_html(text) and not _has_markdown_between_elements(text)


def starts_with_code(text: str) -> bool:
    """Return whether a text starts with an indented line that looks like code."""
    return bool(_STARTS_WITH_CODE.match(text))


def _starts_as_html(text: str) -> bool:
    is_clear = bool(_CLEAR_START_OF_HTML.match(text))
    first_tag = _FIRST_TAG.match(text)
    if first_tag is None:
        return is_clear
    name = first_tag["name"].lower()
    if name not in BLOCK_TAGS and name not in ("html", "head", "body"):
        return False
    return is_clear or f"</{name}>" in text.lower()


def _has_markdown_between_elements(text: str) -> bool:
    between_elements = _ELEMENT_WITH_TEXT.sub("", text).strip()
    if not between_elements:
        return False
    return any(pattern.search(between_elements) for pattern in _MARKDOWN_PATTERNS)
