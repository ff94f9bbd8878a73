"""Turn a post's HTML or Markdown into the plain text that the tagger was trained on."""

import html
import re
from functools import cache
from typing import Any, Literal

from skbn.datasets._html import Post, read_html

Markup = Literal["auto", "html", "markdown"]

_BLOCKS = (
    "p", "div", "blockquote", "ul", "ol", "li", "dl", "dt", "dd", "pre", "hr", "br",
    "h1", "h2", "h3", "h4", "h5", "h6", "table", "tr", "th", "td",
)  # fmt: skip
_INLINE = (
    "a", "b", "i", "s", "em", "strong", "strike", "del", "sub", "sup", "kbd", "code", "img",
    "span", "thead", "tbody",
)  # fmt: skip
_STARTS_AS_HTML = re.compile(
    rf"\s*<(?:!doctype|html|body|{'|'.join(_BLOCKS)})[\s/>]", re.IGNORECASE
)
# Outside code, any other tag is something the author typed, such as the end of List<String>.
_FOREIGN_TAG = re.compile(rf"<(?!!--|/?(?:{'|'.join(_BLOCKS + _INLINE)})[\s/>])", re.IGNORECASE)


def to_prose(text: str, markup: Markup = "auto", *, keep_code: bool = False) -> str:
    r"""Turn HTML or Markdown into plain text for the tagger.

    Code blocks are left out, inline code is kept, entities are decoded, and a blank line keeps
    paragraphs, list items and table cells apart.

    Parameters
    ----------
    text : str
        A post's body. A missing value gives an empty string.
    markup : {"auto", "html", "markdown"}, default="auto"
        ``"auto"`` reads a text that starts with a block tag as HTML, which every body rendered
        by Stack Exchange does, and any other as Markdown.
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
    >>> to_prose("My **List<String>** is `null`")
    'My List<String> is null'
    """
    if markup not in ("auto", "html", "markdown"):
        raise ValueError(f"markup must be 'auto', 'html' or 'markdown', got {markup!r}.")
    if not isinstance(text, str):
        import pandas as pd

        if pd.isna(text) is True:
            return ""
        raise TypeError(
            f"to_prose takes one text, got {type(text).__name__}. "
            "For a column, use column.map(to_prose)."
        )
    return parse_post(text, markup, keep_code).prose


def parse_post(text: str, markup: Markup = "auto", keep_code: bool = False) -> Post:
    """Return a body's prose, and what else it holds."""
    if markup == "markdown" or (markup == "auto" and not _STARTS_AS_HTML.match(text)):
        text = _markdown().render(text)
    return read_html(text, keep_code)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    def keep_foreign_tags_as_text(_self: Any, tokens: Any, i: int, *_: Any) -> str:
        return _FOREIGN_TAG.sub(html.escape("<"), tokens[i].content)

    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    renderer.add_render_rule("html_inline", keep_foreign_tags_as_text)
    renderer.add_render_rule("html_block", keep_foreign_tags_as_text)
    return renderer
