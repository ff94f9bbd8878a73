import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skbn.tagging._prose import prose_sentences
from skbn.tagging._words import MAX_WORD_LENGTH, split_sentences_as_first_released


def cut(text, keep_marks=True):
    sentences = prose_sentences(text, keep_marks)
    return " | ".join(" ".join(text[a:b] for a, b in sentence) for sentence in sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use (Java) here", "use ( Java ) here"),
        ('use "Java", or \u201cC\u201d', 'use " Java " , or \u201c C \u201d'),
        ("C++, C#; .NET: node.js! v2.3.1?", "C++ , C# ; .NET : node.js ! | v2.3.1 ?"),
        ("a\tb\u00a0c\U0001f600d\u200be", "a b c \U0001f600 d e"),
        ("one\r\n\r\ntwo\u2028three", "one | two | three"),
        ("I'm sure it doesn\u2019t, is n't", "I 'm sure it does n\u2019t , is n't"),
        ("(call run(x[0]).) Next", "( call run(x[0]) . ) | Next"),
        ('set type="text".', 'set type="text" .'),
        ("e.g. Java vs. Go... or ... not", "e.g . Java vs . Go ... or ... not"),
        ("Java,Python and 30,000 f(a,b)", "Java , Python and 30,000 f(a,b)"),
        ("use `null` or <s>old</s>", "use ` null ` or <s>old</s>"),
        ("\u7528Java\u5199", "\u7528 Java \u5199"),
        (" \n ", ""),
    ],
)
def test_words_are_cut_as_in_the_corpus(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a Java/Android app", "a Java / Android app"),
        ("(html5/css3/js), C/C++", "( html5 / css3 / js ) , C / C++"),
        ("React/Node.js or C#/.NET", "React / Node.js or C# / .NET"),
        ("it fails.The log", "it fails . | The log"),
        ("why?I'm lost", "why ? | I 'm lost"),
    ],
)
def test_joined_words_come_apart(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize(
    "word",
    """TCP/IP I/O PL/SQL CI/CD HTTP/2 1/2/2020 /usr/bin src/main app/models/user lib/util.py ../up
    https://example.org/a/b example.org/page application/json origin/main @scope/package
    System.Text java.util.List items.Any() ASP.Net""".split(),  # noqa: SIM905
)
def test_names_paths_and_addresses_stay_whole(word):
    assert cut(f"see {word} here") == f"see {word} here"


@pytest.mark.parametrize(
    ("text", "with_marks", "without"),
    [
        ("use `a/b` now", "use ` a/b ` now", "use a/b now"),
        ("`x ? y. z` stays", "` x ? y . z ` stays", "x ? y . z stays"),
        ("``a`b`` c", "` a ` b ` c", "a ` b c"),
        ("don`t\nstop`", "don ` t | stop `", "don ` t | stop `"),
        ("a\n```c\nint x;\n```\nb", "a | b", "a | b"),
    ],
)
def test_marks_reach_only_the_taggers_that_know_them(text, with_marks, without):
    assert cut(text) == with_marks
    assert cut(text, keep_marks=False) == without


def test_the_first_release_cut_less():
    text = "Java/Android.It `a`"
    (sentence,) = split_sentences_as_first_released(text)
    assert [text[a:b] for a, b in sentence] == ["Java/Android.It", "`", "a", "`"]


@settings(max_examples=300)
@given(st.text(st.characters(exclude_characters="`~")) | st.text("aI/.,'\"()[] \nnts?"))
def test_words_are_in_order_and_no_visible_character_is_lost(text):
    words = [word for sentence in prose_sentences(text, True) for word in sentence]
    places = [i for start, end in words for i in range(start, end)]
    assert all(start < end for start, end in words)
    assert places == sorted(set(places))
    skipped = [c for i, c in enumerate(text) if i not in places]
    assert all(c.isspace() or not c.isprintable() or c == "\ufe0f" for c in skipped)
    assert not any(text[i].isspace() for i in places)


def test_an_endless_word_is_cut_into_bounded_ones():
    (sentence,) = prose_sentences("x" * 1_000_000, True)
    assert {end - start for start, end in sentence} == {MAX_WORD_LENGTH}
    assert sentence[-1][1] == 1_000_000
