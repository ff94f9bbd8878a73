import html
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skbn.datasets import read_questions, to_prose
from skbn.datasets._prose.convert import read_post


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("<p>one\ntwo</p><p>three<br>four</p>", "one two\n\nthree\n\nfour"),
        ("<p>a</p><pre><code>x = 1\n</code></pre>b", "a\n\nb"),
        ("<div>a<pre>x</pre>b</div>", "a\n\nb"),
        (
            "<p>use <code>List&lt;T&gt;</code> &amp;amp; &eacute;&#39;</p>",
            "use List<T> &amp; \u00e9'",
        ),
        (
            "<ul><li>a</li><li>b</li></ul><table><tr><td>c</td><td>d</td></tr></table>",
            "a\n\nb\n\nc\n\nd",
        ),
        ("<P CLASS='x'>a<!-- note --><script>b</script><b>c</b></P>", "ac"),
        ("<p>never closed <b>at all", "never closed at all"),
        (
            "# Title\n\n*a* [b](http://c) `d<e>`\n\n    code\n\n```\nmore\n```\nend",
            "Title\n\na b d<e>\n\nend",
        ),
        (
            "A List<String> or <kbd>Esc</kbd>, a < b &amp; my_var_name",
            "A List<String> or Esc, a < b & my_var_name",
        ),
        ("<TextView> is cut off", "<TextView> is cut off"),
        ("<script> tags load late\n\nWhy?", "<script> tags load late\n\nWhy?"),
        ("| a | b |\n|---|---|\n| c | d |", "a\n\nb\n\nc\n\nd"),
        ("", ""),
        (None, ""),
        (np.nan, ""),
    ],
)
def test_prose(source, prose):
    assert to_prose(source) == prose


def test_markup_can_be_named():
    assert to_prose("*a*", "html") == "*a*"
    assert to_prose("<p>a</p>\n\n*b*", "markdown") == "a\n\nb"
    with pytest.raises(ValueError, match="markup must be"):
        to_prose("a", "rst")
    with pytest.raises(TypeError, match=r"column.map\(to_prose\)"):
        to_prose(["a"])


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("<p><code>a</code></p>", (False, False, False)),
        ("<p><a href='x'>a</a></p>", (True, False, False)),
        ("see https://example.org", (True, False, False)),
        ("![a](b.png)", (False, True, False)),
        ("a\n\n    get('http://localhost')", (False, False, True)),
    ],
)
def test_links_images_and_code_are_noticed(source, flags):
    assert read_post(source)[1:] == flags


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), max_size=5))
def test_escaped_text_comes_back(words):
    assert to_prose(f"<p>{html.escape(' '.join(words))}</p>") == " ".join(words)


def test_deep_nesting_is_read_whole_or_refused():
    assert to_prose("<div>" * 2000 + "deep" + "</div>" * 2000 + "<p>after</p>") == "deep\n\nafter"
    try:
        outcome = to_prose("<div>" * 3000 + "deep")
    except ValueError as error:  # newer releases of libxml2 stop at 2,048 levels
        outcome = str(error)
    assert outcome == "deep" or "nested too deeply" in outcome


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("<p>Android<img src=x>Java</p>", "Android Java"),
        ("<p>10<sup>5</sup>, H<sub>2</sub>O, 1<sup>st</sup></p>", "10 5, H 2 O, 1st"),
        ("<p><kbd>Ctrl</kbd><kbd>C</kbd> or <kbd>Alt</kbd>+<kbd>X</kbd></p>", "Ctrl C or Alt+X"),
        ("<p><b>J</b>ava <code>List</code>s</p>", "Java Lists"),
    ],
)
def test_words_stay_apart_where_a_browser_shows_them_apart(source, prose):
    assert to_prose(source) == prose


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("<p>Is <code>a &lt;\n b</code>?</p>", "Is `a < b`?"),
        ("<p><code>a`b</code> <code>`c`</code></p>", "``a`b`` `` `c` ``"),
        ("<p>it`s <code>a</code><code>b</code><code> </code></p>", "it`s ``a`` ``b``"),
        ("<p>a<code> b </code>c</p><p>```js</p>", "a `b` c\n\n\\```js"),
        (
            "<p>a</p><pre><code>if x:\n\n  <b>y</b>\n</code></pre>b",
            "a\n\n```\nif x:\n\n  y\n```\n\nb",
        ),
        ("<pre class='lang-c# pretty'><code>a<br>b</code></pre>", "```c#\na\nb\n```"),
        ("<pre class='lang-none'>```\n</pre><pre> </pre>", "````\n```\n````"),
        ("<div><code><pre lang=go>a</pre></code></div>", "```go\na\n```"),
        ("Use `a`:\n\n    b\n      c\n\nend", "Use `a`:\n\n```\nb\n  c\n```\n\nend"),
        ("- a\n\n  ~~~java title=x\n  <p>\n  ~~~", "a\n\n```java\n<p>\n```"),
        ("```KeyError: 'a'\nat b\n```", "```\nKeyError: 'a'\nat b\n```"),
        ("```@Override\nvoid f()\n```", "```\n@Override\nvoid f()\n```"),
    ],
)
def test_code_is_kept_in_backticks_and_fences(source, prose):
    assert to_prose(source, keep_code=True) == prose


TYPED = [
    "My <pre> tag eats whitespace, and my <br> is ignored.",
    "Why is __init__ in __main__.py called with 2*3*4 or 2**3**4?",
    "a[0](1), handlers[0]() and vector<std::string> or Map<A> fail",
    "char *p, int *q; int* a, int* b and f(*args, **kwargs)",
    r"C:\Users\.m2, \\server\_share, C:\*.txt and ^\d+\.\d+$",
    "**/test/** matches *.py and *.txt, but not _my_name_",
    "<div> is not centred, and <!-- never ends",
    "<p> tags need an <img> or an <a href='x'>",
    "[ERROR]: failed",
    "2018. That year it broke.",
]


@pytest.mark.parametrize("typed", [*TYPED, "# of rows", "&nbsp; and &lt; show", "> 5 - 3"])
@pytest.mark.parametrize("indent", ["", "\t", "    "])
def test_plain_text_stays_as_typed(typed, indent):
    assert to_prose(f"Hello.\n\n{typed}") == f"Hello.\n\n{typed}"
    assert to_prose(f"{indent}It broke. {typed}?") == f"It broke. {typed}?"
    assert to_prose(typed) == typed


@pytest.mark.parametrize("typed", TYPED)
def test_typed_words_survive_among_markdown(typed):
    assert to_prose(f"Use `x`.\n\n{typed}\n\n**Thanks**") == f"Use x.\n\n{typed}\n\nThanks"


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("\tI use `git` daily.\n\n\tIt is slow.", "I use git daily.\n\nIt is slow."),
        ("\tno idea why\n\n\tthanks", "no idea why\n\nthanks"),
        ("    x = 1;\n\nWhy?", "Why?"),
        ("I ran:\r\n\r\n    make all\r\n\r\nand it failed", "I ran:\n\nand it failed"),
        ("<b>Q</b>: <code>__x y__</code> or <code>*a*</code>", "Q: __x y__ or *a*"),
        ("<b>Note</b>: my <pre> is empty", "Note: my <pre> is empty"),
        ("Intro<p>a &amp; b</p><pre><code>x\n\ny</code></pre><p>c</p>", "Intro\n\na & b\n\nc"),
        ("<p>A List<String> in <my-box>b</my-box></p>", "A List<String> in b"),
        ("<p>Type `a` or\n\n- b\n- c</p>", "Type `a` or - b - c"),
        ("<!DOCTYPE html>\n<html><body>a</body></html> b", "a b"),
        ("<p align=center>Hi</p>\n\nMy `Vec<T>`\n\n```\nx\n```", "Hi\n\nMy Vec<T>"),
        ("<details><summary>Log</summary>\n```\nx\n```\n</details>\nend", "Log\n\nend"),
        ("<!-- Fill this in\n\nplease -->\nIt fails", "It fails"),
        ("a<br>b", "a\n\nb"),
        ("`a` _No response_ ~~b~~ *c* _d_ ***e f*** my\\_var", "a No response b c d e f my_var"),
        ("1. a\n2. b", "a\n\nb"),
        ("> a\n> b", "a b"),
        ("See [the guide][1].\n\n[1]: https://example.org", "See the guide."),
        ("a | b\n---|---\nc | d | e", "a\n\nb\n\nc\n\nd | e"),
        ("`a`\n\n" + ">" * 20 + " deep", "a\n\n>>>> deep"),
        ("<p>a\0b</p>", "a b"),
        ("<p>My <script> is late</p><p>Why?</p>", "My <script> is late\n\nWhy?"),
        ("<p>Is <!-- a --> like <!-- b?</p><p>Why?</p>", "Is like <!-- b?\n\nWhy?"),
    ],
)
def test_only_what_is_plainly_markup_is_removed(source, prose):
    assert to_prose(source) == prose


def test_a_named_markup_is_not_second_guessed():
    assert to_prose("__init__ 2*3*4\n\n\tA sentence.", "markdown") == "init 234"
    assert to_prose("<p>List<String></p>", "html") == "List"
    assert to_prose(" <p>`a`\r\nb</p>\r\n \r\n**c**", "text") == "<p>`a` b</p>\n\n**c**"
    assert to_prose("```\r\n  a\r\n```\n", "text", keep_code=True) == "```\n  a\n```"


WORDS = st.from_regex(r"[a-z]{2,6}", fullmatch=True)
MARKS = st.sampled_from(
    [*"*_`\\<>|#-:&[]() \n\t", "\n\n", "**", "__", "~~", "```", "---", "<pre>", "<p>", "<b>", " | "]
)


@given(st.lists(st.tuples(MARKS, MARKS, WORDS), max_size=12))
def test_no_word_is_lost_whatever_marks_surround_it(parts):
    # The words have a space before them and are no tag's name, so each must be shown or be code.
    source = "`x` " + "".join(f"{a}{b} w0{word} " for a, b, word in parts)
    prose = to_prose(source.replace("```", "```\n"), keep_code=True)
    assert re.findall(r"w0[a-z]+", prose) == [f"w0{word}" for _, _, word in parts]


@given(st.text())
def test_text_keeps_every_word_and_auto_never_fails(text):
    assert to_prose(text, "text").split() == text.split()
    assert isinstance(to_prose(f"<p>{text}</p>") + to_prose(f"`a` {text}", keep_code=True), str)


CODE = st.text("ab`<&*_ ", min_size=1).map(lambda code: " ".join(code.split())).filter(bool)


@given(st.lists(st.tuples(st.sampled_from(["code", "pre"]), CODE, st.sampled_from(["", "a", " "]))))
def test_commonmark_finds_the_kept_code_again(parts):
    source = "".join(f"<{tag}>{html.escape(code)}</{tag}>{after}" for tag, code, after in parts)
    tokens = MarkdownIt().parse(to_prose(source, "html", keep_code=True))
    found = [
        token.content.strip()
        for block in tokens
        for token in block.children or [block]
        if token.type in ("fence", "code_inline")
    ]
    assert found == [code for _, code, _ in parts]


def test_reading_real_prose_again_changes_few_bodies(shared_data):
    bodies = read_questions(shared_data / "questions.jsonl.gz")["body"]
    n_changed = sum(to_prose(body).split() != body.split() for body in bodies)
    assert n_changed <= 0.001 * len(bodies)
