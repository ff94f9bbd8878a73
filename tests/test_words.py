import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skbn.tagging._annotate import join_words
from skbn.tagging._classes import read_classes
from skbn.tagging._words import MAX_WORD_LENGTH, split_sentences


def cut(text):
    return " / ".join(
        " ".join(text[a:b] for a, b in sentence) for sentence in split_sentences(text)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use (Java) here", "use ( Java ) here"),
        ('use "Java", or \u201cC\u201d', 'use " Java " , or \u201c C \u201d'),
        ("C++, C#; .NET: node.js! v2.3.1?", "C++ , C# ; .NET : node.js ! / v2.3.1 ?"),
        ("a\tb\u00a0c\U0001f600d\u200be", "a b c \U0001f600 d e"),
        ("one\r\n\r\ntwo\u2028three", "one / two / three"),
        ("I'm sure it doesn\u2019t, is n't", "I 'm sure it does n\u2019t , is n't"),
        ("(call run(x[0]).) Next", "( call run(x[0]) . ) / Next"),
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


@settings(max_examples=300)
@given(st.text() | st.text("a.,'\"()[] \nnts?"))
def test_words_are_in_order_and_no_visible_character_is_lost(text):
    words = [word for sentence in split_sentences(text) for word in sentence]
    places = [i for start, end in words for i in range(start, end)]
    assert all(start < end for start, end in words)
    assert places == sorted(set(places))
    skipped = [c for i, c in enumerate(text) if i not in places]
    assert all(c.isspace() or not c.isprintable() or c == "\ufe0f" for c in skipped)
    assert not any(text[i].isspace() for i in places)


def test_an_endless_word_is_cut_into_bounded_ones():
    (sentence,) = split_sentences("x" * 1_000_000)
    assert {end - start for start, end in sentence} == {MAX_WORD_LENGTH}
    assert sentence[-1][1] == 1_000_000


def test_classes_come_from_the_labels_in_any_order():
    classes = read_classes(("B-Licence", "I-Data Type", "O", "S-per", "MISC"))
    assert classes.names == ["DATA_TYPE", "LICENSE", "MISC", "PER"]
    assert classes.of_label.tolist() == [1, 0, -1, 3, 2]
    assert classes.begins.tolist() == [True, False, False, True, False]


def test_words_join_into_spans():
    names = ("O", "B-A", "I-A", "I-B")
    labels = np.array(
        [names.index(name) for name in ["B-A", "I-A", "B-A", "I-B", "I-B", "O", "I-A"]]
    )
    words = np.column_stack([np.arange(7) * 10, np.arange(7) * 10 + 5])
    probabilities = np.column_stack([np.arange(7) / 10, np.ones(7)])
    spans, firsts = join_words(
        words, labels, probabilities, np.isin(range(7), [0, 4]), read_classes(names)
    )
    assert firsts.tolist() == [0, 2, 3, 4, 6]
    assert spans[["start", "end", "class"]].tolist() == [
        (0, 15, 0),
        (20, 25, 0),
        (30, 35, 1),
        (40, 45, 1),
        (60, 65, 0),
    ]
    np.testing.assert_allclose(spans["probability"], [0.05, 0.2, 1, 1, 0.6])
