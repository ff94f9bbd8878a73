"""How good the compact tagger is: ``python -m benchmarks.tagger_quality [MODEL]``."""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import DATA, duration, print_table
from skbn import CodeBERTEntityVectorizer
from skbn.datasets import read_questions
from skbn.tagging import evaluate_tagger, train_tagger
from skbn.tagging._annotate import read_words
from skbn.tagging._blocks import find_blocks
from skbn.tagging._output import read_block
from skbn.tagging._spans import gather_words
from tools.corpus import Entity, Post, read_parts, read_posts, to_texts
from tools.scoring import entities_of, f1

SENTENCES = Path(__file__).with_name("data") / "present_day_sentences.txt"
NAME_LISTS = Path(__file__).parents[1] / "tools" / "names"
MARKED_NAME = re.compile(r"\[(.+?)\]\(([A-Z_|]+)\)")
# Cruder than the tagger's own rule, and written apart from it.
STACK_TRACE = re.compile(r"Traceback \(most recent|(?:\n\s*at \S+ ?\(.*){2}")
PROGRAMMING_LANGUAGES = {"c", "c++", "cpp", "cs", "css", "html", "java", "js", "kotlin", "py"}
PROTOCOL = re.compile(r"(?<!\S)(?:https?|tcp|udp|s?ftp|ssh|smtp|imap|mqtt|ldap|dns)(?!\S)", re.I)


def on_corpus_words(tagger: CodeBERTEntityVectorizer, texts: list[str]) -> set[Entity]:
    """Tag the corpus's own words, as published figures do, and not the words that we would cut."""
    source = tagger._source()

    def lines_of_words(text: str) -> Iterator[list[tuple[int, int]]]:
        for line in re.finditer(r".+", text):
            words = re.compile(r"\S+").finditer(text, *line.span())
            if spans := [
                word.span() for word in words if source.reads_code_marks or word[0] != "`"
            ]:
                yield spans

    words = gather_words(texts, map(lines_of_words, texts))
    labels, _, _ = read_words(words, source, "cpu")
    return entities_of(words, labels, source.classes)


def corpus_scores(tagger: CodeBERTEntityVectorizer, dev: list[Post]) -> dict[str, float]:
    def classes_by_post(entities: Any) -> set[tuple[int, str]]:
        return {(row, name) for row, _, _, name in entities}

    scores = {}
    for name, marked in (("code marked", True), ("unmarked", False)):
        texts, expected = to_texts(dev, marked)
        found = on_corpus_words(tagger, texts)
        scores[f"Dev spans, {name}"] = f1(set(expected), found)
        scores[f"Dev spans, {name}, cut by skbn"] = overall_f1(tagger, texts, expected)
        scores[f"Dev classes, {name}"] = f1(classes_by_post(expected), classes_by_post(found))
    texts, expected = to_texts(read_parts(DATA)["github test"], marked=True)
    found = on_corpus_words(tagger, texts)
    scores["GitHub spans"] = f1(set(expected), found)
    scores["GitHub spans but VALUE"] = f1(set(expected), {e for e in found if e[3] != "VALUE"})
    return scores


def overall_f1(tagger: Any, texts: list[str], spans: Any) -> float:
    return evaluate_tagger(tagger, texts, spans).loc["overall", "f1"]


def present_day_scores(tagger: CodeBERTEntityVectorizer) -> dict[str, float]:
    """Return the share of names that are found whole and in one of their fair classes."""
    lines = [line for line in SENTENCES.read_text("utf-8").splitlines() if line[0] != "#"]
    spans = tagger.extract([MARKED_NAME.sub(r"\1", line) for line in lines])
    found = set(zip(spans["row"], spans["text"], spans["class"], strict=True))
    listed = {
        name.lower()
        for path in NAME_LISTS.glob("[A-Z]*.txt")
        for name in path.read_text("utf-8").splitlines()
    }
    hits: dict[str, list[bool]] = {"all": [], "listed": [], "unlisted": []}
    for row, line in enumerate(lines):
        for name, classes in MARKED_NAME.findall(line):
            hit = any((row, name, fair) in found for fair in classes.split("|"))
            hits["all"].append(hit)
            hits["listed" if name.lower() in listed else "unlisted"].append(hit)
    return {f"Present-day names, {kind} ({len(own)})": np.mean(own) for kind, own in hits.items()}


def block_rows(bodies: pd.Series) -> Iterator[list[Any]]:
    """Only what the blocks give counts here, and not the prose around them."""
    groups: dict[str, list[set[str]]] = {"trace": [], "code": [], "no trace": []}
    for body in bodies:
        if not (blocks := find_blocks(body)):
            continue
        # The authors' languages say which blocks are code, so the rule must not see them.
        classes = {e[2] for block in blocks for e in read_block(body, block._replace(language=""))}
        has_trace = any(STACK_TRACE.search(body, b.content_start, b.content_end) for b in blocks)
        groups["trace" if has_trace else "no trace"].append(classes)
        if not has_trace and all(block.language in PROGRAMMING_LANGUAGES for block in blocks):
            groups["code"].append(classes)
    for name, group, wanted, target in (
        ("A stack trace", "trace", {"ERROR_NAME", "OUTPUT_BLOCK"}, "90%"),
        ("Only blocks that name a programming language", "code", {"OUTPUT_BLOCK"}, "under 10%"),
        ("Any blocks but a stack trace", "no trace", {"OUTPUT_BLOCK"}, ""),
    ):
        share = np.mean([wanted <= classes for classes in groups[group]])
        yield [name, len(groups[group]), " and ".join(sorted(wanted)), f"{share:.1%}", target]


def new_class_rows(tagger: Any, titles: pd.Series, dev: list[Post]) -> Iterator[list[Any]]:
    """Teach one class from 200 real titles, in which a pattern marks the names of protocols."""

    def with_spans(texts: list[str]) -> tuple[list[str], list[Entity]]:
        matches = ((row, m) for row, text in enumerate(texts) for m in PROTOCOL.finditer(text))
        return texts, [(row, *match.span(), "PROTOCOL") for row, match in matches]

    has_protocol = titles.map(PROTOCOL.search).notna()
    chosen = titles[has_protocol].tolist()
    test = with_spans(chosen[200:] + titles[~has_protocol][:2000].tolist())
    texts, expected = to_texts(dev, marked=True)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        train_tagger(*with_spans(chosen[:200]), folder, base=tagger.model, verbose=False)
        seconds = time.perf_counter() - start
        learned = evaluate_tagger(folder, *test).loc["PROTOCOL", "f1"]
        before, after = (overall_f1(model, texts, expected) for model in (tagger, folder))
    yield [duration(seconds), learned, before, after, "1 minute, and a loss of 0.02"]


if __name__ == "__main__":
    first = CodeBERTEntityVectorizer("compact", revision="1", verbose=False)
    newest = CodeBERTEntityVectorizer(*sys.argv[1:] or ["compact"], verbose=False)
    dev_posts = read_posts(DATA / "ner" / "dev.txt.gz")
    old, new = (corpus_scores(own, dev_posts) | present_day_scores(own) for own in (first, newest))
    targets = [0.70, "", 0.81, 0.68, "", "", 0.55, "", 0.85, "", ""]
    rows = zip(new, old.values(), new.values(), targets, strict=True)
    print_table(["F1, or the share found", "Revision 1", "Newest", "Target"], rows)

    questions = read_questions(DATA / "questions.jsonl.gz", keep_code=True)
    unseen = questions["body"][len(questions) // 2 :]  # the rules were written on the first half
    print_table(["Bodies with", "Bodies", "Classes", "Share", "Target"], block_rows(unseen))
    header = ["Training", "F1 of the new class", "Dev spans before", "After", "Target"]
    print_table(header, new_class_rows(newest, questions["title"], dev_posts))
