"""Turn HTML into paragraphs of plain text, with or without its code."""

import re
from itertools import count
from typing import Any, NamedTuple

from lxml import etree

BLOCK_TAGS = {
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div",
    "dl", "dt", "figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header",
    "hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "title",
    "tr", "ul",
}  # fmt: skip
# A browser shows these apart from their neighbours, even with no space between.
_SEPARATE_TAGS = {
    "audio", "button", "del", "iframe", "img", "input", "ins", "kbd", "label", "option", "s",
    "strike", "sub", "sup", "svg", "video",
}  # fmt: skip
_INLINE_CODE_TAGS = {"code", "tt"}
_HIDDEN_TAGS = ("script", "style")

_GAP = "\0"  # stands for the edge of such a tag; the parser lets no NUL through
_GAP_IN_WORD = re.compile(rf"(?<=\w){_GAP}+(?=\w)")
_BACKTICKS = re.compile(r"`+")
_LANGUAGE_CLASS = re.compile(r"(?<!\S)(?:lang|language|highlight-source)-([\w+#.-]+)")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]+")
_URL = re.compile(r"https?://\w")


class Post(NamedTuple):
    prose: str
    has_link: bool
    has_image: bool
    has_code: bool


class _InlineCode(str):
    """A piece of a paragraph that goes in backticks."""


def read_html(source: str, keep_code: bool) -> Post:
    """Return the text that a browser would show, and what else the HTML holds."""
    root = _parse(source)
    paragraphs: list[str] = []
    pieces: list[str] = []  # of the paragraph being read
    tags = set()
    has_url = False

    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        tag = element.tag
        tags.add(tag)
        if tag in BLOCK_TAGS and pieces:
            paragraphs.append(_join(pieces))
            has_url = has_url or bool(_URL.search(paragraphs[-1]))
            pieces = []
        elif tag in _SEPARATE_TAGS:
            pieces.append(_GAP)

        if event == "end":
            text = element.tail
        elif tag == "pre":
            walker.skip_subtree()
            tags.update(inner.tag for inner in element.iter("a", "img"))
            if keep_code:
                paragraphs.append(_fenced(element))
            continue
        elif keep_code and tag in _INLINE_CODE_TAGS and element.find(".//pre") is None:
            walker.skip_subtree()
            tags.update(inner.tag for inner in element.iter("a", "img"))
            text = _InlineCode(" ".join(_code_text(element).split()))
        else:
            text = element.text
        if text:
            pieces.append(text)

    paragraphs.append(_join(pieces))
    has_link = has_url or "a" in tags or bool(_URL.search(paragraphs[-1]))
    return Post("\n\n".join(filter(None, paragraphs)), has_link, "img" in tags, "pre" in tags)


def _parse(source: str) -> Any:
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(b"<body>" + source.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():  # the parser has stopped, and would drop the rest
        raise ValueError("a body's tags are nested too deeply to read; the limit is 2,000 levels")
    etree.strip_elements(root, *_HIDDEN_TAGS, with_tail=False)
    return root


def _join(pieces: list[str]) -> str:
    """Join a paragraph's pieces into one line."""
    text = "".join(pieces)
    if _InlineCode in map(type, pieces):
        text = _join_with_backticks(pieces)
    if _GAP in text:
        text = _GAP_IN_WORD.sub(" ", text).replace(_GAP, "")
    return " ".join(text.split())


def _join_with_backticks(pieces: list[str]) -> str:
    """Mark inline code so that CommonMark finds the same spans again."""
    prose = "".join(" " if isinstance(piece, _InlineCode) else piece for piece in pieces)
    stray_runs = _backtick_runs(prose.replace(_GAP, ""))  # a mark as long would pair with one
    marked = [""]
    for piece in pieces:
        if isinstance(piece, _InlineCode):
            taken = stray_runs | _backtick_runs(piece)
            mark = "`" * next(length for length in count(1) if length not in taken)
            padding = " " if piece.startswith("`") or piece.endswith("`") else ""
            piece = mark + padding + piece + padding + mark
        elif piece == _GAP and marked[-1].endswith("`"):
            continue
        if piece.startswith("`") and marked[-1].endswith("`"):
            marked.append(" ")
        marked.append(piece)
    return "".join(marked)


def _fenced(block: Any) -> str:
    """Return a ``<pre>`` element as a fenced block, or nothing if it is empty."""
    code = "\n".join(line.rstrip() for line in _code_text(block).splitlines()).strip("\n")
    if not code:
        return ""
    fence = "`" * max(3, max(_backtick_runs(code), default=0) + 1)
    return f"{fence}{_language(block)}\n{code}\n{fence}"


def _code_text(element: Any) -> str:
    pieces = []
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        if event == "start":
            pieces.append("\n" if inner.tag == "br" else inner.text)
        elif inner is not element:
            pieces.append(inner.tail)
    return "".join(filter(None, pieces))


def _language(block: Any) -> str:
    """Return a block's language, wherever Stack Exchange, GitHub or CommonMark put it."""
    for element in (block, *block.iterchildren("code"), block.getparent()):
        if found := _LANGUAGE_CLASS.search(element.get("class", "")):
            return "" if found[1] == "none" else found[1]
    name = block.get("lang", "")
    return name if _LANGUAGE_NAME.fullmatch(name) else ""


def _backtick_runs(text: str) -> set[int]:
    return set(map(len, _BACKTICKS.findall(text)))
