"""Fenced blocks: where they are, which are output, and what is found in output."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from numpy.testing import assert_array_equal

from skbn import CodeBERTEntityVectorizer as Vectorizer
from skbn.tagging import highlight
from skbn.tagging._blocks import find_blocks
from skbn.tagging._output import read_block
from tests.tiny_models import save_roberta

JAVA_TRACE = """Exception in thread "main" java.lang.IllegalStateException: no shop
\tat org.shop.Till.onError(Till.java:41)
\tat org.shop.ShopException.wrap(ShopException.java:9) ~[shop-1.2.3.jar:1.2.3]"""
PYTHON_TRACE = """Traceback (most recent call last):
  File "/usr/lib/linux/3.11.2/till.py", line 3, in <module>
    raise KeyError(name)
KeyError: 'tea'"""


def read(content, language=""):
    text = f"Look:\n```{language}\n{content}\n```\n"
    (block,) = find_blocks(text)
    (_, _, kind), *inside = read_block(text, block)
    return kind, [(text[start:end], name) for start, end, name in inside]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["```", "````", "```py", "``` a`b", "word", "", "`` x"])))
def test_fences_pair_as_in_commonmark(lines):
    text = "".join(f"{line}\n" for line in lines)
    expected = [token.content for token in MarkdownIt().parse(text) if token.type == "fence"]
    assert [text[b.content_start : b.content_end] for b in find_blocks(text)] == expected


def test_tildes_open_a_block_only_if_they_close_it():
    assert find_blocks("Heading\n~~~~~~~\nprose") == []
    text = "~~~Python\r\n```\r\n~~~\r\nprose"
    (block,) = find_blocks(text)
    assert (block.language, text[block.content_start : block.content_end]) == ("python", "```\r\n")


@pytest.mark.parametrize(
    ("content", "language", "expected"),
    [
        (JAVA_TRACE, "", [("java.lang.IllegalStateException", "ERROR_NAME")]),
        (JAVA_TRACE, "java", [("java.lang.IllegalStateException", "ERROR_NAME")]),
        (PYTHON_TRACE, "", [("KeyError", "ERROR_NAME")]),
        ("TypeError: x is null\n    at go (/app/a.js:3:9)", "", [("TypeError", "ERROR_NAME")]),
        ("Segmentation fault (core dumped)", "", [("Segmentation fault", "ERROR_NAME")]),
        ("a.cs(3,1): error CS1002: expected", "", [("CS1002", "ERROR_NAME")]),
        (
            'openjdk version "17.0.2" on Ubuntu, at 10.0.0.1 in 0.25 s',
            "console",
            [("17.0.2", "VERSION"), ("Ubuntu", "OPERATING_SYSTEM")],
        ),
        ("+-----+------+\n| tea | milk |", "", []),
        ("all done", "log", []),
    ],
)
def test_output_gives_its_errors_versions_and_systems(content, language, expected):
    assert read(content, language) == ("OUTPUT_BLOCK", expected)


@pytest.mark.parametrize(
    "content",
    [
        'try {\n  pay();\n} catch (IOException e) {\n  log("Error: " + e);\n}',
        'def pay():\n    raise ValueError("Error: not found")',
        "<version>1.2.3</version>",
        "pip install till==1.2.3",
        "",
    ],
)
def test_code_is_one_entity(content):
    assert read(content) == ("CODE_BLOCK", [])


@pytest.mark.parametrize("unit", ["a.", "at ", " ", "Aa", "1.", "error ", "\n", "#1 ", "\nat a"])
def test_a_huge_odd_block_is_read_to_its_end(unit):
    _, found = read(unit * 20_000 + "\nKeyError: 1", "log")
    assert found[-1] == ("KeyError", "ERROR_NAME")


@pytest.mark.parametrize("revision", ["1", None])
def test_the_vectorizer_reads_blocks(revision):
    text = f"I wrote it in Java\n```\n{JAVA_TRACE}\n```\nand in Python\n```\nint x = 1;"
    vectorizer = Vectorizer("compact", revision=revision, output="probability")
    spans = vectorizer.extract([text])
    expected = ["LANGUAGE", "OUTPUT_BLOCK", "ERROR_NAME", "LANGUAGE", "CODE_BLOCK"]
    assert spans["class"].tolist() == expected
    assert spans["text"][1] == f"```\n{JAVA_TRACE}\n```"
    assert vectorizer.set_output(transform="pandas").transform([text])["ERROR_NAME"][0] == 1


@given(st.lists(st.sampled_from(["```", "~~~", "\n", "\n```\n", "`", " Java", PYTHON_TRACE, "/"])))
def test_any_markdown_gives_spans_that_can_be_shown(parts):
    text = "".join(parts)
    spans = Vectorizer("compact", names={"MINE": ["java"]}).extract([text])
    assert highlight([text], spans).count("<mark") == len(spans)
    assert spans["start"].is_monotonic_increasing


def test_a_tagger_that_knows_no_marks_sees_none(tmp_path):
    vectorizer = Vectorizer(save_roberta(tmp_path), output=["count", "embedding"])
    marked = vectorizer.transform([f"use `Java` here\n```\n{JAVA_TRACE}\n```"])
    assert_array_equal(marked, vectorizer.transform(["use Java here"]))
