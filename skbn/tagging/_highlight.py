"""Show tagged text as HTML."""

import zlib
from collections import defaultdict
from html import escape
from typing import Any

from skbn.tagging._labelled import Entity, to_entities
from skbn.tagging._texts import to_texts

_TEXT_STYLE = "white-space: pre-wrap; line-height: 1.9; margin-bottom: 0.8em"
_MARK_STYLE = "color: black; padding: 0.1em 0.25em; border-radius: 0.3em"
_CLASS_STYLE = "font-size: 0.65em; font-weight: bold; margin-left: 0.4em; user-select: none"


class HTML(str):
    """A string of HTML that a notebook shows as such."""

    def _repr_html_(self) -> str:
        return str(self)


def highlight(texts: Any, spans: Any) -> HTML:
    """Show texts with their entities marked in colour.

    Parameters
    ----------
    texts : sequence of str
        Plain texts. Any HTML in them is shown as it was typed.
    spans : data frame, or sequence of tuples
        ``row``, ``start``, ``end`` and ``class``, as the vectorizer's ``extract`` gives them.

    Returns
    -------
    str
        HTML. A notebook displays it, and it can be written to a file.

    Examples
    --------
    >>> from skbn.tagging import highlight
    >>> page = highlight(["Is <b> valid in Java?"], [(0, 16, 20, "LANGUAGE")])
    >>> "&lt;b&gt;" in page and "LANGUAGE" in page
    True
    """
    texts = to_texts(texts)
    by_row = defaultdict(list)
    for entity in to_entities(spans, texts):
        by_row[entity.row].append(entity)
    return HTML("\n".join(_mark_up(text, by_row[row]) for row, text in enumerate(texts)))


def _mark_up(text: str, entities: list[Entity]) -> str:
    tags = []
    for entity in entities:
        hue = zlib.crc32(entity.name.encode()) % 360
        opening = f'<mark style="background: hsl({hue}, 80%, 85%); {_MARK_STYLE}">'
        closing = f'<span style="{_CLASS_STYLE}">{escape(entity.name)}</span></mark>'
        # Where tags meet, entities close before others open, and inner ones close first.
        tags += [(entity.start, 1, -entity.end, opening), (entity.end, 0, -entity.start, closing)]
    parts, position = [], 0
    for place, _, _, tag in sorted(tags):
        parts += [escape(text[position:place]), tag]
        position = place
    # Jupyter would typeset what stands between dollar signs, but for these two class names.
    opening = f'<div class="tex2jax_ignore mathjax_ignore" style="{_TEXT_STYLE}">'
    return "".join([opening, *parts, escape(text[position:]), "</div>"])
