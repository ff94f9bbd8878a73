"""Turn a post's HTML, Markdown or plain text into the text that the tagger was trained on."""

import re
from typing import Literal, get_args

import pandas as pd

from skbn.datasets._prose.detect import detect_markup, starts_with_code
from skbn.datasets._prose.from_html import read_html
from skbn.datasets._prose.from_markdown import render_markdown
from skbn.datasets._prose.post import Post, has_url, squeeze_spaces
from skbn.datasets._prose.typed_tags import escape_unclosed_tags

Markup = Literal["auto", "html", "markdown", "text"]

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def to_prose(text: str, markup: Markup = "auto", *, keep_code: bool = False) -> str:
    r"""Turn HTML, Markdown or plain text into text for the tagger.

    Markup and code blocks are left out, and inline code is kept. Each paragraph, list item and
    table cell becomes one line, with a blank line between them.

    Parameters
    ----------
    text : str
        A post's body. A missing value gives an empty string.
    markup : {"auto", "html", "markdown", "text"}, default="auto"
        ``"auto"`` removes only what is plainly markup, so ``__init__``, ``2*3*4`` and a ``<pre>``
        in a sentence stay as they were typed. ``"text"`` changes nothing but white space.
    keep_code : bool, default=False
        Whether to mark code as Markdown does: inline code in backticks, and each block in a
        fence, with its language if the source names one.

    Returns
    -------
    str

    Examples
    --------
    >>> from skbn.datasets import to_prose
    >>> to_prose("<p>Why is <code>a &lt; b</code>?</p><pre>a = 2</pre><p>Thanks</p>")
    'Why is a < b?\n\nThanks'
    >>> to_prose("My **List<String>** is `null` in __init__")
    'My List<String> is null in __init__'
    >>> to_prose("<p>Why is <code>a</code> 2?</p><pre>a = 2</pre>", keep_code=True)
    'Why is `a` 2?\n\n```\na = 2\n```'
    """
    check_markup(markup)
    if not isinstance(text, str):
        if pd.api.types.is_scalar(text) and pd.isna(text):
            return ""
        raise TypeError(
            f"to_prose takes one text, got {type(text).__name__}. "
            "For a column, use column.map(to_prose)."
        )
    return read_post(text, markup, keep_code).prose


def check_markup(markup: Markup) -> None:
    if markup not in get_args(Markup):
        raise ValueError(f"markup must be one of {get_args(Markup)}, got {markup!r}.")


def read_post(
    text: str, markup: Markup = "auto", keep_code: bool = False, *, is_markdown: bool = False
) -> Post:
    """Return a body's prose, and what else it holds.

    With ``is_markdown`` the source is known to use Markdown, so ``"auto"`` detects nothing.
    """
    if markup == "text":
        return _read_text(text, keep_lines=keep_code)  # a typed fence needs its line breaks
    if markup == "html":
        return read_html(text, keep_code)
    if markup == "markdown" or is_markdown:
        return read_html(render_markdown(text, cautious=markup == "auto"), keep_code)

    detected = detect_markup(text)
    if detected == "text":
        return _read_text(text, keep_lines=False)
    if detected == "html":
        return read_html(escape_unclosed_tags(text), keep_code)
    if not starts_with_code(text):
        text = text.lstrip()  # or an indented first line would become a code block
    return read_html(render_markdown(text, cautious=True, may_be_plain=True), keep_code)


def _read_text(text: str, keep_lines: bool) -> Post:
    """Put each paragraph on one line, or with ``keep_lines`` only make the line breaks alike."""
    prose = "\n".join(text.splitlines()).strip()
    if not keep_lines:
        paragraphs = [squeeze_spaces(paragraph) for paragraph in _BLANK_LINE.split(prose)]
        prose = "\n\n".join(paragraph for paragraph in paragraphs if paragraph)
    return Post(prose, has_link=has_url(prose), has_image=False, has_code=False)
