"""CoNLL files, users' spans, scores and highlights."""

import gzip

import lxml.html
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.metrics.sequence_labeling import get_entities

from skbn import CodeBERTEntityVectorizer
from skbn.tagging import evaluate_tagger, highlight, read_conll, train_tagger

CLEAN = "Open O\nVisual B-App\nStudio I-App\n\n#include B-Code\nC B-Lang\nC B-Lang\n"
TEXTS = ["Open Visual Studio", "#include C C"]
SPANS = [[0, 5, 18, "APP"], [1, 0, 8, "CODE"], [1, 9, 10, "LANG"], [1, 11, 12, "LANG"]]


def read(folder, content, **options):
    path = folder / "mine.conll"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    texts, spans = read_conll(path, **options)
    return texts, spans.to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t").replace("\n\n", "\n\t\n\n"),
        CLEAN.replace(" ", "   ").replace("\n", " \n").rstrip(),
        "-DOCSTART- -X- -X- O\n\n" + CLEAN.replace(" ", " NN B-NP "),
        "# id = 1\n# text = Open it\n" + CLEAN,
        CLEAN.replace("I-App", "E-App").replace("B-Lang", "S-Lang"),
        CLEAN.replace("I-App", "L-App").replace("B-Lang", "U-Lang"),
        CLEAN.replace("B-App", "I-App").replace("B-Code", "I-Code"),
        CLEAN.replace(" O", " o").replace("B-", "b-"),
    ],
)
def test_every_usual_form_gives_the_same_spans(tmp_path, content):
    assert read(tmp_path, content) == (TEXTS, SPANS)


def test_a_compressed_file_and_another_encoding(tmp_path):
    (tmp_path / "mine.gz").write_bytes(gzip.compress(CLEAN.encode("utf-16")))
    assert read_conll(tmp_path / "mine.gz", encoding="utf-16")[0] == TEXTS


def test_two_columns_of_labels_need_a_choice(tmp_path):
    content = "Java B-Lang Java B-Code\n"
    with pytest.raises(ValueError, match=r"columns \[1, 3\].*label_column="):
        read(tmp_path, content)
    assert read(tmp_path, content, label_column=1)[1] == [[0, 0, 4, "LANG"]]
    assert read(tmp_path, content, label_column=-1)[1] == [[0, 0, 4, "CODE"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "no sentences"),
        ("Open,O\n", "No column holds labels.*'Open,O'"),
        (CLEAN + "lonely\n", "Line 8 reads 'lonely'"),
        (CLEAN + "word Lang\n", "Line 8 reads 'word Lang'"),
        ("caf\u00e9 O\n".encode("latin-1"), "encoding="),
    ],
)
def test_a_broken_file_names_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, content)


@given(st.lists(st.sampled_from([f"{p}-{c}" for p in "BIES" for c in "XY"] + ["O"]), min_size=1))
def test_any_labels_are_read_as_seqeval_reads_them(tmp_path_factory, labels):
    _, spans = read(tmp_path_factory.getbasetemp(), "".join(f"w {label}\n" for label in labels))
    found = [(name, start // 2, end // 2) for _, start, end, name in spans]
    assert found == get_entities(labels)


def test_scores_agree_with_seqeval(toy, tmp_path):
    texts = toy["title"][toy["title"].str.fullmatch(r"\w+( \w+)*")].tolist()
    found = [["O"] * len(text.split()) for text in texts]
    for row, start, _, words, name, _ in CodeBERTEntityVectorizer("compact").extract(texts).values:
        first = texts[row][:start].count(" ")
        for i in range(len(words.split())):
            found[row][first + i] = f"{'I' if i else 'B'}-{name}"
    rng = np.random.default_rng(0)
    others = ["O", "B-LIBRARY", "I-LANGUAGE", "B-NEW"]
    expected = [[rng.choice(others) if rng.random() < 0.2 else a for a in own] for own in found]
    sentences = (
        zip(text.split(), own, strict=True) for text, own in zip(texts, expected, strict=True)
    )
    content = "\n\n".join("\n".join(map(" ".join, sentence)) for sentence in sentences)

    scores = evaluate_tagger("compact", *read(tmp_path, content))
    report = classification_report(expected, found, output_dict=True, zero_division=0)
    theirs = pd.DataFrame(report).T.drop(["macro avg", "weighted avg"])
    assert scores.index.tolist() == [*theirs.index[:-1], "overall"]
    np.testing.assert_allclose(scores, theirs)
    assert 0.2 < scores.loc["overall", "f1"] < 0.9


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(2, 0, 1, "A")], "in row 2, but there are 2 texts"),
        ([(-1, 0, 1, "A")], "in row -1"),
        ([(1, 5, 13, "A")], "In row 1, the span 5:13 is empty or outside"),
        ([(1, 5, 5, "A")], "In row 1, the span 5:5 is empty"),
        ([(1, 0.5, 5, "A")], "in row 1 .* whole numbers"),
        ([(1, 0, np.nan, "A")], "in row 1 .* whole numbers"),
        ([(1, 0, 5, None)], "In row 1, .* has the class None"),
        ([(1, 4, 9, "A"), (0, 0, 4, "A"), (1, 0, 5, "B")], r"In row 1, .*0:5 \(B\) and 4:9 \(A\)"),
        ([(1, 0, 9, "A"), (1, 2, 3, "A")], "In row 1, .* overlap"),
        ([(1, 0, 5)], r"must be \(row, start, end, class\)"),
        (pd.DataFrame({"row": [0], "start": [0]}), r"lacks \['end', 'class'\]"),
    ],
)
def test_bad_spans_are_refused_by_row(spans, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        highlight(TEXTS, spans)
    with pytest.raises(ValueError, match=message):
        evaluate_tagger("compact", TEXTS, spans)
    with pytest.raises(ValueError, match=message):
        train_tagger(TEXTS, spans, tmp_path / "tagger")


def test_spans_come_in_any_usual_container():
    frame = pd.DataFrame(SPANS, columns=["row", "start", "end", "class"])
    for spans in (frame[::-1], pl.from_pandas(frame), frame.to_dict("records")):
        assert highlight(TEXTS, spans) == highlight(TEXTS, SPANS)


def test_highlighted_text_stays_text():
    text = "<script>a & b</script>\n```\nKeyError: <i>\n```"
    spans = [(0, 0, 8, '"><img>'), (0, 8, 9, "A"), (0, 23, len(text), "B"), (0, 27, 35, "C")]
    page = lxml.html.fromstring(highlight([text], spans)._repr_html_())
    assert {element.tag for element in page.iter()} == {"div", "mark", "span"}
    for label in page.findall(".//span"):
        label.drop_tree()
    assert page.text_content() == text
    assert [mark.text_content() for mark in page.iter("mark")] == [
        text[a:b] for _, a, b, _ in spans
    ]


def test_extract_keeps_the_index_of_a_series():
    texts = pd.Series(["I use Java", "Hello", "I use Python"], pd.Index([9, 2, 5], name="id"))
    spans = CodeBERTEntityVectorizer("compact").extract(texts)
    assert spans.reset_index()[["id", "row"]].to_numpy().tolist() == [[9, 0], [5, 2]]
    assert highlight(texts, spans).count("<mark") == 2
