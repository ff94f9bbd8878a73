"""Turn HTML into paragraphs of plain text, with or without its code."""

import re
import threading
from collections.abc import Iterator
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
_NO_PROSE_TAGS = {"pre", "script", "style"}

_GAP = "\0"  # stands for the edge of such a tag; no NUL is left in the text
_GAP_IN_WORD = re.compile(rf"(?<=\w){_GAP}++(?!(?:st|nd|rd|th)\b)(?=\w)")  # but not in "1st"
_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)  # the parser drops what follows
_FENCE = re.compile(r"```+[^`]*")
_BACKTICKS = re.compile(r"`+")
_LANGUAGE_CLASS = re.compile(r"(?<!\S)(?:lang|language|highlight-source)-([\w+#.-]+)")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]+")
_URL = re.compile(r"https?://\w")


class Post(NamedTuple):
    prose: str
    has_link: bool
    has_image: bool
    has_code: bool


class _Code(str):
    """Text that is code, not prose."""


class _PerThread(threading.local):
    """Making a parser costs as much as using it, and threads would mix up their error logs."""

    def __init__(self) -> None:
        self.parser = etree.HTMLParser(
            encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
        )


_PER_THREAD = _PerThread()


def read_html(source: str, keep_code: bool) -> Post:
    """Return the text that a browser would show, and what else the HTML holds."""
    root = _parse(source)
    parts = list(_paragraphs_and_blocks(root, keep_code))
    tags = {element.tag for element in root.iter("a", "img", "pre")}
    prose = " ".join([part for part in parts if not isinstance(part, _Code)])
    has_link = "a" in tags or has_url(prose)
    return Post("\n\n".join(filter(None, parts)), has_link, "img" in tags, "pre" in tags)


def has_url(text: str) -> bool:
    return "://" in text and bool(_URL.search(text))


def squeeze_spaces(text: str) -> str:
    """Return the words with one space between them."""
    if "  " in text or not text.isprintable():  # most texts need not be split, which is slow
        return " ".join(text.split())
    return text.strip()


def _parse(source: str) -> Any:
    parser = _PER_THREAD.parser
    source = _END_OF_PAGE.sub("", source).replace("\0", " ")
    root = etree.fromstring(b"<body>" + source.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():  # the parser has stopped, and would drop the rest
        raise ValueError("a body's tags are nested too deeply to read; the limit is 2,000 levels")
    return root


def _paragraphs_and_blocks(root: Any, keep_code: bool) -> Iterator[str]:
    pieces: list[str] = []  # of the paragraph being read
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        tag = element.tag
        if tag in BLOCK_TAGS:
            if pieces:
                yield _join(pieces, keep_code)
                pieces = []
        elif tag in _SEPARATE_TAGS:
            pieces.append(_GAP)

        if event == "end":
            text = element.tail
        elif tag in _NO_PROSE_TAGS:
            walker.skip_subtree()
            if keep_code and tag == "pre":
                yield _Code(_fenced(element))
            continue
        elif keep_code and tag in _INLINE_CODE_TAGS and element.find(".//pre") is None:
            walker.skip_subtree()
            pieces.extend(_inline_code(element))
            continue
        else:
            text = element.text
        if text and (pieces or not text.isspace()):
            pieces.append(text)
    if pieces:
        yield _join(pieces, keep_code)


def _inline_code(element: Any) -> list[str]:
    """Return an element's code, with the space at its edges outside it."""
    text = _code_text(element)
    code = squeeze_spaces(text)
    if not code:
        return [text]
    before = " " if text[0].isspace() else ""
    after = " " if text[-1].isspace() else ""
    return [before, _Code(code), after]


def _join(pieces: list[str], keep_code: bool) -> str:
    """Join a paragraph's pieces into one line."""
    text = _join_with_backticks(pieces) if keep_code else "".join(pieces)
    if _GAP in text:
        text = _GAP_IN_WORD.sub(" ", text).replace(_GAP, "")
    text = squeeze_spaces(text)
    if keep_code and _FENCE.fullmatch(text):  # typed, and would open a block that never ends
        return "\\" + text
    return text


def _join_with_backticks(pieces: list[str]) -> str:
    """Mark inline code so that CommonMark finds the same spans again."""
    prose = "".join(" " if isinstance(piece, _Code) else piece for piece in pieces)
    stray_runs = _backtick_runs(prose.replace(_GAP, ""))  # a mark as long would pair with one
    marked = [""]
    for piece in filter(None, pieces):
        if isinstance(piece, _Code):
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
