import html

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skbn.datasets import to_prose
from skbn.datasets._prose import parse_post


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
        ("<script> tags load late\n\nWhy?", "<script> tags load late Why?"),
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
    assert parse_post(source)[1:] == flags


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
        ("<p>10<sup>5</sup>, H<sub>2</sub>O</p>", "10 5, H 2 O"),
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
        (
            "<p>a</p><pre><code>if x:\n\n  <b>y</b>\n</code></pre>b",
            "a\n\n```\nif x:\n\n  y\n```\n\nb",
        ),
        ("<pre class='lang-c# pretty'><code>a<br>b</code></pre>", "```c#\na\nb\n```"),
        ("<pre class='lang-none'>```\n</pre><pre> </pre>", "````\n```\n````"),
        ("<div><code><pre lang=go>a</pre></code></div>", "```go\na\n```"),
        ("Use `a`:\n\n    b\n      c\n\nend", "Use `a`:\n\n```\nb\n  c\n```\n\nend"),
        ("- a\n\n  ~~~java title=x\n  <p>\n  ~~~", "a\n\n```java\n<p>\n```"),
    ],
)
def test_code_is_kept_in_backticks_and_fences(source, prose):
    assert to_prose(source, keep_code=True) == prose
