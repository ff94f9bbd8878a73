"""Render Markdown as HTML without losing words.

People paste paths, formulas and tags into Markdown without marking them as code, and the standard,
CommonMark, takes many for markup: ``__init__`` is a bold "init". The rules here, added to those of
the markdown-it parser, keep such text as it was typed.

A rule returns whether it has read something. With ``silent`` it only says whether it could.
"""

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from skbn.datasets._prose.detect import LINK_TARGET, SENTENCE
from skbn.datasets._prose.emphasis import keep_doubtful_emphasis
from skbn.datasets._prose.typed_tags import TYPED_BRACKET, escape_typed_tags

_MAX_DEPTH = 16  # markdown-it drops whatever lies 20 levels deep
_CODE_INDENT = 4
_LINK_TARGET = re.compile(LINK_TARGET, re.IGNORECASE)
_SENTENCE = re.compile(SENTENCE)
_END_OF_RAW_BLOCK = {"<pre>": "</pre>", "<pre ": "</pre>", "<!--": "-->"}
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LIST_OF_ONE_PARAGRAPH = [
    "ordered_list_open", "list_item_open", "paragraph_open", "inline", "paragraph_close",
    "list_item_close", "ordered_list_close",
]  # fmt: skip
_LANGUAGE_AND_OPTIONS = re.compile(r"(?:\w[\w+#.-]*+)?(?: +\w+=\S++| *\{\S+\})*+")  # java title=x
_CODE_ELEMENT = re.compile(r"<code>[^<]*</code>")
_PATH_OR_CALL = re.compile(
    r"""
    (?: \\ (?![_*`<\#])  # a backslash that escapes no mark, as in Users\.m2
      | (?<=:) \\        # or that follows a drive, as in C:\_old
      | \\ (?=\*\.)      # or that comes before a pattern, as in \*.txt
    ) [\\\w.-]*          # with the rest of its path
    | \[ (?= [^\[\]]* \] \(\) )  # the bracket in handlers[0](), which opens no link
    """,
    re.VERBOSE,
)


def render_markdown(text: str, *, cautious: bool, may_be_plain: bool = False) -> str:
    """Return Markdown as HTML.

    If ``cautious``, marks that could be part of a word stay. If the text ``may_be_plain``, an
    indented sentence is not taken for code.
    """
    rendered = _make_parser(cautious).render(text, env={"may_be_plain": may_be_plain})
    return escape_typed_tags(rendered)


@cache
def _make_parser(cautious: bool) -> MarkdownIt:
    parser: Any = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # Addresses are shown and never followed, so they stay as they were typed.
    parser.normalizeLink = str
    parser.normalizeLinkText = str
    parser.add_render_rule("html_inline", _mark_typed_brackets)
    parser.add_render_rule("html_block", _mark_typed_brackets)

    # "alt" lists the blocks that a rule may interrupt, as in the rule that it replaces.
    block_rules, inline_rules = parser.block.ruler, parser.inline.ruler
    block_rules.at("table", _table_with_every_cell, {"alt": ["paragraph", "reference"]})
    block_rules.at(
        "html_block", _closed_raw_block, {"alt": ["paragraph", "reference", "blockquote"]}
    )
    block_rules.before("table", "forced_paragraph", _forced_paragraph)
    inline_rules.before("html_inline", "code_element", _code_element)
    if cautious:
        parser.validateLink = _LINK_TARGET.match
        inline_rules.before("escape", "path_or_call", _path_or_call)
        parser.core.ruler.before("inline", "lone_numbers", _keep_lone_numbers)
        parser.core.ruler.push("code_beside_fence", _keep_code_beside_fence)
        parser.core.ruler.push("doubtful_emphasis", keep_doubtful_emphasis)
    return parser


def _mark_typed_brackets(_renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    return tokens[index].content.replace("<", TYPED_BRACKET)


def _start_of_line(state: StateBlock, number: int) -> int:
    """Return where a line's text starts, after its indent."""
    return state.bMarks[number] + state.tShift[number]


def _line(state: StateBlock, number: int) -> str:
    return state.src[_start_of_line(state, number) : state.eMarks[number]]


def _forced_paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read as a paragraph what is nested too deeply, or is a sentence after a typed indent."""
    is_too_deep = state.level >= _MAX_DEPTH
    indent = state.sCount[start] - state.blkIndent
    is_indented_sentence = (
        state.env["may_be_plain"]
        and indent >= _CODE_INDENT
        and _SENTENCE.match(_line(state, start))
    )
    if is_too_deep or is_indented_sentence:
        return rules_block.paragraph(state, start, end, silent)
    return False


def _closed_raw_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Pass on as HTML only a ``<pre>`` or a comment that ends. Others would swallow the rest."""
    position = _start_of_line(state, start)
    for opening, closing in _END_OF_RAW_BLOCK.items():
        if state.src.startswith(opening, position):
            if closing not in state.env:  # searched once for each text, not once for each line
                state.env[closing] = state.src.rfind(closing)
            is_closed = state.env[closing] > position
            return is_closed and rules_block.html_block(state, start, end, silent)
    return False


def _table_with_every_cell(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a table. Cells without a heading would be dropped, so they join their row's last."""
    n_earlier_tokens = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    for token in state.tokens[n_earlier_tokens:]:
        if token.type == "tr_open" and token.map:
            row = _line(state, token.map[0]).strip()
            typed_cells = _CELL_BORDER.split(row.removeprefix("|"))
            kept_cells = []
        elif token.type == "inline":
            kept_cells.append(token)
        elif token.type == "tr_close":
            dropped = [cell for cell in typed_cells[len(kept_cells) :] if cell]
            last = kept_cells[-1]
            last.content = " | ".join([last.content, *dropped])
    return True


def _code_element(state: StateInline, silent: bool) -> bool:
    """Take ``<code>...</code>`` whole, so that no mark inside it counts."""
    return _take_whole(_CODE_ELEMENT, "html_inline", state, silent)


def _path_or_call(state: StateInline, silent: bool) -> bool:
    """Take as text what only looks like an escape or a link."""
    return _take_whole(_PATH_OR_CALL, "text", state, silent)


def _take_whole(
    pattern: re.Pattern[str], token_type: str, state: StateInline, silent: bool
) -> bool:
    found = pattern.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        token = state.push(token_type, "", 0)
        token.content = found[0]
    state.pos = found.end()
    return True


def _keep_lone_numbers(state: StateCore) -> None:
    """Keep the number of a list with one item, as in "2018. That year it broke."."""
    for index, token in enumerate(state.tokens):
        if token.type != "ordered_list_open":
            continue
        following = state.tokens[index : index + len(_LIST_OF_ONE_PARAGRAPH)]
        if [part.type for part in following] == _LIST_OF_ONE_PARAGRAPH:
            _, item, _, text, *_ = following
            number, full_stop = item.info, item.markup
            text.content = f"{number}{full_stop} {text.content}"


def _keep_code_beside_fence(state: StateCore) -> None:
    """Keep a first line of code that was pasted on the fence's own line, where a language goes."""
    for token in state.tokens:
        if token.type == "fence" and not _LANGUAGE_AND_OPTIONS.fullmatch(token.info.strip()):
            token.content = f"{token.info.strip()}\n{token.content}"
            token.info = ""
