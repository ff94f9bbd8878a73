"""Render Markdown as HTML without losing words.

People paste paths, formulas and tags into Markdown without marking them as code, and CommonMark
takes many for markup: ``__init__`` is a bold "init". The rules here, added to markdown-it's, keep
such text as it was typed.
"""

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from skbn.datasets._prose.detect import ADDRESS, SENTENCE
from skbn.datasets._prose.typed_tags import AUTHORS_BRACKET, escape_typed_tags

_MAX_DEPTH = 16  # markdown-it drops whatever lies 20 levels deep
_ADDRESS = re.compile(ADDRESS, re.IGNORECASE)
_SENTENCE = re.compile(SENTENCE)
_RAW_BLOCK_ENDS = {"<pre>": "</pre>", "<pre ": "</pre>", "<!--": "-->"}
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_LONE_NUMBERED_PARAGRAPH = [
    "ordered_list_open", "list_item_open", "paragraph_open", "inline", "paragraph_close",
    "list_item_close", "ordered_list_close",
]  # fmt: skip
_CODE_ELEMENT = re.compile(r"<code>[^<]*</code>")
_NOT_MARKUP = re.compile(
    r"""
    (?: \\(?![_*`<\#]) | (?<=:)\\ | \\(?=\*\.) ) [\\\w.-]*  # a path, as in C:\Users\.m2
    | \[ (?=[^\[\]]*\]\(\))                                 # a call, as in handlers[0]()
    """,
    re.VERBOSE,
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*[.,:!?]?")
_IDENTIFIER = re.compile(r"[\w.]+")


def render_markdown(text: str, *, cautious: bool, guessed: bool = False) -> str:
    """Return Markdown as HTML.

    If ``cautious``, marks that could be part of a word stay. If the text is only ``guessed`` to
    be Markdown, an indented sentence is not taken for code.
    """
    return escape_typed_tags(_parser(cautious).render(text, {"guessed": guessed}))


@cache
def _parser(cautious: bool) -> MarkdownIt:
    parser: Any = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.normalizeLink = parser.normalizeLinkText = str  # addresses are shown, never followed
    parser.add_render_rule("html_inline", _mark_authors_brackets)
    parser.add_render_rule("html_block", _mark_authors_brackets)

    interrupts = ["paragraph", "reference"]
    parser.block.ruler.at("table", _table_with_every_cell, {"alt": interrupts})
    parser.block.ruler.at("html_block", _closed_raw_block, {"alt": [*interrupts, "blockquote"]})
    parser.block.ruler.before("table", "forced_paragraph", _forced_paragraph)
    parser.inline.ruler.before("html_inline", "code_element", _code_element)
    if cautious:
        parser.validateLink = _ADDRESS.match
        parser.inline.ruler.before("escape", "not_markup", _not_markup)
        parser.core.ruler.before("inline", "lone_numbers", _keep_lone_numbers)
        parser.core.ruler.push("doubtful_emphasis", _keep_doubtful_emphasis)
    return parser


def _mark_authors_brackets(_renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    return tokens[index].content.replace("<", AUTHORS_BRACKET)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _forced_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read as a paragraph what is nested too deeply, or is a sentence after a typed indent."""
    is_indented = state.sCount[start] - state.blkIndent >= 4
    is_sentence = state.env["guessed"] and is_indented and _SENTENCE.match(_line(state, start))
    if state.level >= _MAX_DEPTH or is_sentence:
        return rules_block.paragraph(state, start, end, silent)
    return False


def _closed_raw_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Pass on raw only a ``<pre>`` or a comment that ends; others would swallow the rest."""
    position = state.bMarks[start] + state.tShift[start]
    for opening, closing in _RAW_BLOCK_ENDS.items():
        if state.src.startswith(opening, position):
            if closing not in state.env:  # searched once, which keeps the work linear
                state.env[closing] = state.src.rfind(closing)
            is_closed = state.env[closing] > position
            return is_closed and rules_block.html_block(state, start, end, silent)
    return False


def _table_with_every_cell(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Add the cells that have no heading, which tables drop, to the last of their row."""
    first_token = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    for token in state.tokens[first_token:]:
        if token.type == "tr_open" and token.map:
            typed = _CELL_EDGE.split(_line(state, token.map[0]).strip().removeprefix("|"))
            cells = []
        elif token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close":
            cells[-1].content = " | ".join([cells[-1].content, *filter(None, typed[len(cells) :])])
    return True


def _code_element(state: StateInline, silent: bool) -> bool:
    """Take ``<code>...</code>`` whole, so that no mark inside it counts."""
    found = _CODE_ELEMENT.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.push("html_inline", "", 0).content = found[0]
        state.pos = found.end()
    return bool(found)


def _not_markup(state: StateInline, silent: bool) -> bool:
    found = _NOT_MARKUP.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.pending += found[0]
        state.pos = found.end()
    return bool(found)


def _keep_lone_numbers(state: StateCore) -> None:
    """Keep the number of a list with one item, as in "2018. That year it broke."."""
    for index, token in enumerate(state.tokens):
        if token.type == "ordered_list_open":
            run = state.tokens[index : index + len(_LONE_NUMBERED_PARAGRAPH)]
            if [part.type for part in run] == _LONE_NUMBERED_PARAGRAPH:
                item, text = run[1], run[3]
                text.content = f"{item.info}{item.markup} {text.content}"


def _keep_doubtful_emphasis(state: StateCore) -> None:
    """Turn emphasis back into its marks, unless it plainly is emphasis."""
    for block in state.tokens:
        if not block.children or len(block.children) == 1:
            continue
        edge = Token("softbreak", "", 0)
        tokens = [edge, *(t for t in block.children if t.content or t.type != "text"), edge]
        starts = []
        for index, token in enumerate(tokens):
            if token.type in ("em_open", "strong_open", "s_open"):
                starts.append(index)
            elif token.type in ("em_close", "strong_close", "s_close"):
                start = starts.pop()
                if not _is_plainly_emphasis(tokens, start, index):
                    for mark in (tokens[start], token):
                        mark.type, mark.content = "text", mark.markup


def _is_plainly_emphasis(tokens: list[Token], start: int, end: int) -> bool:
    before, first, last, after = (
        tokens[index].content if tokens[index].type == "text" else ""
        for index in (start - 1, start + 1, end - 1, end + 1)
    )
    neighbours = before[-1:] + after[:1]
    if any(letter.isascii() and letter.isalnum() for letter in neighbours):  # 2*3*4
        return False
    if first.startswith(("/", ".")) or last.endswith("/"):  # **/test/**
        return False

    mark = tokens[start].markup
    whole = first if end == start + 2 else ""
    if mark == "*":  # not "char *p or char* q"
        starts_line = tokens[start - 1].type == "softbreak"
        return starts_line or not first or bool(_PLAIN_WORD.fullmatch(whole))
    if mark == "_":  # not _my_name_
        return not _IDENTIFIER.fullmatch(whole) or bool(_PLAIN_WORD.fullmatch(whole))
    if mark == "__":  # not __init__
        return not _IDENTIFIER.fullmatch(whole)
    return True
