"""Tell the tags that are markup from those that an author typed as words, as in ``List<T>``."""

import re
from collections import defaultdict

from lxml.html import defs

from skbn.datasets._prose.from_html import BLOCK_TAGS

# Stands for the author's "<" in rendered Markdown, whose parser lets no NUL through.
AUTHORS_BRACKET = "\0"

# The tags that Stack Exchange or GitHub let into a post.
_FORMATTING_TAGS = {
    "a", "b", "blockquote", "br", "code", "dd", "del", "details", "div", "dl", "dt", "em", "h1",
    "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "ins", "kbd", "li", "ol", "p", "pre", "s",
    "samp", "span", "strike", "strong", "sub", "summary", "sup", "table", "tbody", "td", "tfoot",
    "th", "thead", "tr", "tt", "ul",
}  # fmt: skip
_HTML_TAGS = defs.tags | BLOCK_TAGS
_AUTHORS_TAG = re.compile(
    rf"{AUTHORS_BRACKET}(?P<slash>/?)(?P<name>[A-Za-z][A-Za-z0-9]*+)"
    rf"(?P<attributes>[\s/][^{AUTHORS_BRACKET}<>]*+)?>"
)
_AUTHORS_COMMENT = re.compile(rf"{AUTHORS_BRACKET}!--.*?(?:(?P<end>-->)|\Z)", re.DOTALL)
_OPENING_TAG = re.compile(r"<([A-Za-z][^\s/<>]*+)(?![^<>]*+(?<=/)>)")
_CLOSING_TAG = re.compile(r"</([^\s/<>]++)")
_WORD_BEFORE = re.compile(r"(?<=\w )")
_WORD_AFTER = re.compile(r" \w|[.,?!]")


def escape_typed_tags(rendered: str) -> str:
    """Turn an author's tags back into HTML if they format the post, and into text if not."""
    if AUTHORS_BRACKET not in rendered:
        return rendered
    rendered = _AUTHORS_COMMENT.sub(lambda found: "" if found["end"] else found[0], rendered)
    markup = _formatting_tag_starts(rendered)
    return re.sub(AUTHORS_BRACKET, lambda at: "<" if at.start() in markup else "&lt;", rendered)


def escape_unknown_tags(source: str) -> str:
    """Keep as text each tag that HTML does not know and that is never closed."""
    unknown = {name.lower() for name in _OPENING_TAG.findall(source)} - _HTML_TAGS
    if not unknown:
        return source
    unknown -= {name.lower() for name in _CLOSING_TAG.findall(source)}
    return _OPENING_TAG.sub(
        lambda tag: f"&lt;{tag[1]}" if tag[1].lower() in unknown else tag[0], source
    )


def _formatting_tag_starts(rendered: str) -> set[int]:
    starts = set()
    still_open = defaultdict(list)
    for tag in _AUTHORS_TAG.finditer(rendered):
        name = tag["name"].lower()
        if name not in _FORMATTING_TAGS:
            continue
        if name == "img":
            if "src" in (tag["attributes"] or "").lower():
                starts.add(tag.start())
        elif name in ("br", "hr"):
            if not _is_in_sentence(tag):
                starts.add(tag.start())
        elif not tag["slash"]:
            still_open[name].append(tag.start())
        elif still_open[name]:
            starts |= {still_open[name].pop(), tag.start()}
    return starts


def _is_in_sentence(tag: re.Match[str]) -> bool:
    """Return whether a tag stands as a word does, as in "my <br> is ignored"."""
    text = tag.string
    return bool(_WORD_BEFORE.match(text, tag.start()) and _WORD_AFTER.match(text, tag.end()))
