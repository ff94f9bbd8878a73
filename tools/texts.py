"""Cut the unlabelled posts into sentences: ``python -m tools.texts DATA BUILD``."""

import gzip
import json
import lzma
from collections.abc import Iterator
from pathlib import Path

from skbn.datasets import read_questions, to_prose
from skbn.tagging._prose import prose_sentences
from tools.command import run


def sentences_of(text: str) -> Iterator[list[str]]:
    """Yield the sentences outside a text's blocks, with backticks around inline code."""
    for sentence in prose_sentences(text, keep_marks=True):
        yield [text[start:end] for start, end in sentence]


def old_titles(data: Path) -> Iterator[str]:
    with lzma.open(data / "text" / "titles.txt.xz", "rt", encoding="utf-8") as file:
        yield from file


def questions(data: Path) -> list[str]:
    frame = read_questions(data / "questions.jsonl.gz", keep_code=True)
    return [*frame["title"], *frame["body"]]


def recent_posts(data: Path) -> Iterator[str]:
    for name in ("github_issues", "recent_questions"):
        with gzip.open(data / "text" / f"{name}.jsonl.gz") as file:
            for post in map(json.loads, file):
                yield post["title"]
                for field in ("body", "answer"):
                    yield to_prose(post.get(field) or "", "markdown", keep_code=True)


def main(data: Path, build: Path) -> None:
    posts = {}
    for name, texts in (("questions", questions(data)), ("recent", recent_posts(data))):
        sentences = (tuple(words) for text in texts for words in sentences_of(text))
        posts[name] = list(dict.fromkeys(sentences))  # issue templates repeat theirs
    (build / "posts.json").write_text(json.dumps(posts))


if __name__ == "__main__":
    run(main, __doc__)
