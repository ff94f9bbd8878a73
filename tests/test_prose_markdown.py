"""Random Markdown documents, built together with the prose that they should give."""

from typing import NamedTuple

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skbn.datasets import to_prose


class Piece(NamedTuple):
    markdown: str
    prose: str  # what it gives by default
    with_code: str  # what it gives with keep_code=True


def same(markdown, prose):
    return Piece(markdown, prose, prose)


def join(pieces, separator):
    return Piece(*(separator.join(filter(None, texts)) for texts in zip(*pieces, strict=True)))


def wrap(before, after=""):
    return lambda piece: piece._replace(markdown=before + piece.markdown + after)


WORD = st.sampled_from(["Java", "fails", "caf\u00e9", "v2.3.1", "C++", "my_name", "\u4e2d\u6587"])
PHRASE = st.lists(WORD, min_size=1, max_size=3).map(" ".join)
CODE = st.sampled_from(["a < b", "__init__", "*p", "<b>x</b>", "&amp;", "[a](http://b)", "C:\\x"])
MARKS = ["**{} now**", "_{} now_", "~~{} now~~", "[{} now](https://example.org)", "<b>{} now</b>"]

INLINE = st.one_of(
    PHRASE.map(lambda words: same(words, words)),
    st.builds(
        lambda mark, words: same(mark.format(words), f"{words} now"), st.sampled_from(MARKS), PHRASE
    ),
    CODE.map(lambda code: Piece(f"`{code}`", code, f"`{code}`")),
)
LINE = st.lists(INLINE, min_size=1, max_size=3).map(lambda pieces: join(pieces, " "))


@st.composite
def lists(draw):
    bullet = draw(st.sampled_from(["- ", "* ", "1. "]))
    items = draw(st.lists(LINE.map(wrap(bullet)), min_size=2, max_size=3))
    return join(items, "\n\n")._replace(markdown=join(items, "\n").markdown)


@st.composite
def tables(draw):
    cells = draw(st.lists(LINE, min_size=4, max_size=4))
    markdown = "| {} | {} |\n|---|---|\n| {} | {} |".format(*(cell.markdown for cell in cells))
    return join(cells, "\n\n")._replace(markdown=markdown)


@st.composite
def code_blocks(draw):
    fence = draw(st.sampled_from(["```", "~~~", "````"]))
    language = draw(st.sampled_from(["", "java", "c++"]))
    code = "\n  ".join(draw(st.lists(CODE, min_size=1, max_size=3)))
    return Piece(f"{fence}{language}\n{code}\n{fence}", "", f"```{language}\n{code}\n```")


BLOCK = st.one_of(
    LINE, LINE.map(wrap("## ")), LINE.map(wrap("> ")), lists(), tables(), code_blocks()
)
# The heading makes it clear that the text is Markdown.
DOCUMENT = st.lists(BLOCK, max_size=4).map(
    lambda blocks: join([same("## Bug", "Bug"), *blocks], "\n\n")
)


@given(DOCUMENT, st.sampled_from(["auto", "markdown"]), st.sampled_from(["\n", "\r\n"]))
def test_a_document_gives_its_words_and_its_code(document, markup, line_end):
    source = document.markdown.replace("\n", line_end)
    assert to_prose(source, markup) == document.prose
    assert to_prose(source, markup, keep_code=True) == document.with_code


@given(DOCUMENT)
def test_a_document_reads_as_the_html_that_it_renders_to(document):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    assert to_prose(renderer.render(document.markdown), keep_code=True) == document.with_code


@given(DOCUMENT)
def test_prose_with_its_code_is_a_fixed_point(document):
    assert to_prose(document.with_code, keep_code=True) == document.with_code
