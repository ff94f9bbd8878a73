"""Tell emphasis in Markdown from stars and underscores that are part of a word or a formula."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_OPENING_MARKS = ("em_open", "strong_open", "s_open")  # italic, bold and struck through
_CLOSING_MARKS = ("em_close", "strong_close", "s_close")
_LETTERS = r"[^\W\d_]+"
_PLAIN_WORD = re.compile(rf"{_LETTERS}(?:['-]{_LETTERS})*[.,:!?]?")
_IDENTIFIER = re.compile(r"[\w.]+")


def keep_doubtful_emphasis(state: StateCore) -> None:
    """Turn emphasis back into its marks, unless it clearly is emphasis."""
    for paragraph in state.tokens:
        if paragraph.children and len(paragraph.children) > 1:
            _restore_marks(paragraph.children)


def _restore_marks(paragraph: list[Token]) -> None:
    # With a line break at each end and no empty texts, every mark has two real neighbours.
    line_break = Token("softbreak", "", 0)
    filled = [token for token in paragraph if token.content or token.type != "text"]
    tokens = [line_break, *filled, line_break]

    still_open = []
    for index, token in enumerate(tokens):
        if token.type in _OPENING_MARKS:
            still_open.append(index)
        elif token.type in _CLOSING_MARKS:
            opening = still_open.pop()
            if not _is_clearly_emphasis(tokens, opening, index):
                _turn_into_text(tokens[opening])
                _turn_into_text(token)


def _turn_into_text(mark: Token) -> None:
    mark.type = "text"
    mark.content = mark.markup


def _is_clearly_emphasis(tokens: list[Token], opening: int, closing: int) -> bool:
    letter_before = _text_of(tokens[opening - 1])[-1:]
    letter_after = _text_of(tokens[closing + 1])[:1]
    if _is_part_of_word(letter_before) or _is_part_of_word(letter_after):  # 2*3*4
        return False
    first_inside = _text_of(tokens[opening + 1])
    last_inside = _text_of(tokens[closing - 1])
    if first_inside.startswith(("/", ".")) or last_inside.endswith("/"):  # **/test/**
        return False

    holds_one_token = closing == opening + 2
    is_plain_word = holds_one_token and bool(_PLAIN_WORD.fullmatch(first_inside))
    is_identifier = holds_one_token and bool(_IDENTIFIER.fullmatch(first_inside))
    mark = tokens[opening].markup
    if mark == "*":  # not "char *p or char* q"
        starts_line = tokens[opening - 1].type == "softbreak"
        wraps_other_markup = not first_inside
        return is_plain_word or starts_line or wraps_other_markup
    if mark == "_":  # not _my_name_
        return is_plain_word or not is_identifier
    if mark == "__":  # not __init__
        return not is_identifier
    return True


def _text_of(token: Token) -> str:
    return token.content if token.type == "text" else ""


def _is_part_of_word(letter: str) -> bool:
    """Other scripts do not count, since Chinese puts no space around emphasis."""
    return letter.isascii() and letter.isalnum()
