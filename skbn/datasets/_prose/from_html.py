"""Turn HTML into paragraphs of plain text, with or without its code."""

import re
import threading
from collections.abc import Iterator
from typing import Any

from lxml import etree

from skbn.datasets._prose.code_marks import backtick_runs, escape_fence, in_backticks, in_fence
from skbn.datasets._prose.post import Post, has_url, squeeze_spaces

# These end a paragraph.
BLOCK_TAGS = {
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div",
    "dl", "dt", "figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header",
    "hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "title",
    "tr", "ul",
}  # fmt: skip
# These end a word: a browser shows them apart from their neighbours, even with no space between.
_WORD_BREAK_TAGS = {
    "audio", "button", "del", "iframe", "img", "input", "ins", "kbd", "label", "option", "s",
    "strike", "sub", "sup", "svg", "video",
}  # fmt: skip
_INLINE_CODE_TAGS = {"code", "tt"}
_TAGS_WITHOUT_PROSE = {"pre", "script", "style"}

_WORD_BREAK = "\0"  # stands for such a tag until its neighbours are known; the HTML has no NUL
_ORDINAL_ENDING = r"(?:st|nd|rd|th)\b"  # 1<sup>st</sup> is one word
_BREAK_BETWEEN_WORDS = re.compile(rf"(?<=\w){_WORD_BREAK}++(?!{_ORDINAL_ENDING})(?=\w)")
_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]+")
_LANGUAGE_CLASS = re.compile(
    rf"(?<!\S)(?:lang|language|highlight-source)-(?P<name>{_LANGUAGE_NAME.pattern})"
)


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
    parts = [part for part in _paragraphs_and_blocks(root, keep_code) if part]
    paragraphs = [part for part in parts if not isinstance(part, _Code)]
    tags = {element.tag for element in root.iter("a", "img", "pre")}
    return Post(
        prose="\n\n".join(parts),
        has_link="a" in tags or has_url(" ".join(paragraphs)),
        has_image="img" in tags,
        has_code="pre" in tags,
    )


def _parse(source: str) -> Any:
    source = _END_OF_PAGE.sub("", source)  # the parser would drop what follows
    source = source.replace("\0", " ")
    parser = _PER_THREAD.parser
    root = etree.fromstring(b"<body>" + source.encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():  # the parser has stopped, and would drop the rest
        raise ValueError("a body's tags are nested too deeply to read; the limit is 2,000 levels")
    return root


def _paragraphs_and_blocks(root: Any, keep_code: bool) -> Iterator[str]:
    """Yield each paragraph as one line and, if code is kept, each code block in its fence."""
    pieces: list[str] = []  # of the paragraph that is being read
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        tag = element.tag
        if tag in BLOCK_TAGS and pieces:
            yield _to_paragraph(pieces, keep_code)
            pieces = []
        elif tag in _WORD_BREAK_TAGS:
            pieces.append(_WORD_BREAK)

        text = None
        if event == "end":
            text = element.tail  # lxml's name for the text after the closing tag
        elif tag in _TAGS_WITHOUT_PROSE:
            walker.skip_subtree()
            if keep_code and tag == "pre":
                yield _code_block(element)
        elif keep_code and _is_inline_code(element):
            walker.skip_subtree()
            pieces += _inline_code(element)
        else:
            text = element.text

        if text and (pieces or not text.isspace()):  # white space alone starts no paragraph
            pieces.append(text)
    if pieces:
        yield _to_paragraph(pieces, keep_code)


def _to_paragraph(pieces: list[str], keep_code: bool) -> str:
    text = _join_with_backticks(pieces) if keep_code else "".join(pieces)
    if _WORD_BREAK in text:
        text = _BREAK_BETWEEN_WORDS.sub(" ", text).replace(_WORD_BREAK, "")
    text = squeeze_spaces(text)
    return escape_fence(text) if keep_code else text


def _join_with_backticks(pieces: list[str]) -> str:
    """Mark inline code so that a reader of Markdown finds the same spans again."""
    prose = "".join(" " if isinstance(piece, _Code) else piece for piece in pieces)
    typed_runs = backtick_runs(prose.replace(_WORD_BREAK, ""))
    marked = [""]
    for piece in pieces:
        if isinstance(piece, _Code):
            piece = in_backticks(piece, typed_runs)
        follows_backtick = marked[-1].endswith("`")
        if follows_backtick and piece == _WORD_BREAK:
            continue  # it would hide the backtick from the next piece
        if follows_backtick and piece.startswith("`"):
            marked.append(" ")  # or two runs would become one
        if piece:
            marked.append(piece)
    return "".join(marked)


def _is_inline_code(element: Any) -> bool:
    return element.tag in _INLINE_CODE_TAGS and element.find(".//pre") is None


def _inline_code(element: Any) -> list[str]:
    """Return an element's code, with the space at its edges outside it."""
    text = _text_inside(element)
    code = squeeze_spaces(text)
    if not code:
        return [text]
    before = " " if text[0].isspace() else ""
    after = " " if text[-1].isspace() else ""
    return [before, _Code(code), after]


def _code_block(element: Any) -> _Code:
    """Return a ``<pre>`` element in a fence, or nothing if it is empty."""
    lines = [line.rstrip() for line in _text_inside(element).splitlines()]
    code = "\n".join(lines).strip("\n")
    return _Code(in_fence(code, _language(element)) if code else "")


def _text_inside(element: Any) -> str:
    pieces = []
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        if event == "start":
            pieces.append("\n" if inner.tag == "br" else inner.text)
        elif inner is not element:
            pieces.append(inner.tail)
    return "".join(piece for piece in pieces if piece)


def _language(block: Any) -> str:
    """Return a block's language, wherever Stack Exchange, GitHub or CommonMark put it."""
    for element in (block, *block.iterchildren("code"), block.getparent()):
        if found := _LANGUAGE_CLASS.search(element.get("class", "")):
            return "" if found["name"] == "none" else found["name"]
    name = block.get("lang", "")
    return name if _LANGUAGE_NAME.fullmatch(name) else ""
