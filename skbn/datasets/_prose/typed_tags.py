"""Tell the tags that are markup from those that an author typed as words, as in ``List<T>``."""

import re
from collections import defaultdict

from lxml.html import defs

from skbn.datasets._prose.from_html import BLOCK_TAGS

# In rendered Markdown, this stands for a "<" that the author typed. The parser lets no NUL through.
TYPED_BRACKET = "\0"

# The tags that Stack Exchange or GitHub let into a post.
_FORMATTING_TAGS = {
    "a", "b", "blockquote", "br", "code", "dd", "del", "details", "div", "dl", "dt", "em", "h1",
    "h2", "h3", "h4", "h5", "h6", "hr", "i", "img", "ins", "kbd", "li", "ol", "p", "pre", "s",
    "samp", "span", "strike", "strong", "sub", "summary", "sup", "table", "tbody", "td", "tfoot",
    "th", "thead", "tr", "tt", "ul",
}  # fmt: skip
# HTML's own tags, but for those that would swallow all that follows them.
_TAGS_THAT_MAY_STAY_OPEN = (defs.tags | BLOCK_TAGS) - {"script", "style"}
_TYPED_TAG = re.compile(
    rf"{TYPED_BRACKET}(?P<slash>/?)(?P<name>[A-Za-z][A-Za-z0-9]*+)"
    rf"(?P<attributes>[\s/][^{TYPED_BRACKET}<>]*+)?>"
)
_TYPED_COMMENT = re.compile(rf"{TYPED_BRACKET}!--.*?(?:(?P<end>-->)|\Z)", re.DOTALL)
_CLOSES_ITSELF = r"[^<>]*+(?<=/)>"  # as <br/> does
_OPENING_TAG = re.compile(rf"<(?P<name>[A-Za-z][^\s/<>]*+)(?!{_CLOSES_ITSELF})")
_CLOSING_TAG = re.compile(r"</(?P<name>[^\s/<>]++)")
_WORD_BEFORE = re.compile(r"(?<=\w )")
_WORD_AFTER = re.compile(r" \w|[.,?!]")


def escape_typed_tags(rendered: str) -> str:
    """Turn an author's tags back into HTML if they format the post, and into text if not."""
    if TYPED_BRACKET not in rendered:
        return rendered
    rendered = _TYPED_COMMENT.sub(_remove_if_closed, rendered)
    markup_starts = _find_formatting_tags(rendered)

    def restore(bracket: re.Match[str]) -> str:
        return "<" if bracket.start() in markup_starts else "&lt;"

    return re.sub(TYPED_BRACKET, restore, rendered)


def escape_unclosed_tags(source: str) -> str:
    """Keep as text each comment, script and unknown tag that is never closed."""
    if "<!--" in source:
        closed_part, last_end, rest = source.rpartition("-->")
        source = closed_part + last_end + rest.replace("<!--", "&lt;!--")

    must_close = _tag_names(_OPENING_TAG, source) - _TAGS_THAT_MAY_STAY_OPEN
    if not must_close:
        return source
    never_closed = must_close - _tag_names(_CLOSING_TAG, source)

    def escape(tag: re.Match[str]) -> str:
        return f"&lt;{tag['name']}" if tag["name"].lower() in never_closed else tag[0]

    return _OPENING_TAG.sub(escape, source)


def _tag_names(pattern: re.Pattern[str], source: str) -> set[str]:
    return {name.lower() for name in pattern.findall(source)}


def _remove_if_closed(comment: re.Match[str]) -> str:
    return "" if comment["end"] else comment[0]


def _find_formatting_tags(rendered: str) -> set[int]:
    """Return where the typed tags start that are markup: images, line breaks, and closed pairs."""
    starts = set()
    still_open = defaultdict(list)
    for tag in _TYPED_TAG.finditer(rendered):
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
            opening = still_open[name].pop()
            starts.update([opening, tag.start()])
    return starts


def _is_in_sentence(tag: re.Match[str]) -> bool:
    """Return whether a tag stands as a word does, as in "my <br> is ignored"."""
    text = tag.string
    return bool(_WORD_BEFORE.match(text, tag.start()) and _WORD_AFTER.match(text, tag.end()))
