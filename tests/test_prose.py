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
