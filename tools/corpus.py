"""Read the StackOverflowNER corpus (Tabassum et al., 2020) with the paper's 25 classes."""

import gzip
import zlib
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from skbn.tagging._spans import Words, bio_labels, gather_words
from skbn.tagging._words import split_sentences

CLASSES = """ALGORITHM APPLICATION CLASS CODE_BLOCK DATA_STRUCTURE DATA_TYPE DEVICE ERROR_NAME
FILE_NAME FILE_TYPE FUNCTION HTML_XML_TAG KEYBOARD_IP LANGUAGE LIBRARY LICENSE OPERATING_SYSTEM
ORGANIZATION OUTPUT_BLOCK USER_INTERFACE_ELEMENT USER_NAME VALUE VARIABLE VERSION WEBSITE""".split()  # noqa: SIM905
LABELS = tuple(bio_labels(CLASSES))

_MERGED = {
    "LIBRARY_CLASS": "CLASS",
    "CLASS_NAME": "CLASS",
    "LIBRARY_FUNCTION": "FUNCTION",
    "FUNCTION_NAME": "FUNCTION",
    "LIBRARY_VARIABLE": "VARIABLE",
    "VARIABLE_NAME": "VARIABLE",
    "LICENCE": "LICENSE",
}
_POST_MARKERS = ("Question_ID", "Answer_to_Question_ID", "Repository_Name")
_NOT_PROSE = ("Question_URL", "Issue_Event_Link", "CODE_BLOCK", "OP_BLOCK")

Entity = tuple[int, int, int, str]  # row, start, end, class


class Post(NamedTuple):
    source: str  # the question's id, or the repository
    sentences: list[list[list[str]]]  # each word's row of the file


def read_posts(path: Path) -> list[Post]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    posts: list[Post] = []
    for has_word, group in groupby(rows, key=lambda row: bool(row[0].strip())):
        sentence = list(group)
        if has_word and sentence[0][0] in _POST_MARKERS:
            posts.append(Post("".join(row[0] for row in sentence[2:]), []))
        elif has_word and sentence[0][0] not in _NOT_PROSE:
            posts[-1].sentences.append(sentence)
    return posts


def read_parts(data: Path) -> dict[str, list[Post]]:
    """Split the training files. Choices are made on the two "choice" parts, and on no other.

    "stack choice" is every twentieth post, which the first compact tagger did not see either.
    """
    parts: dict[str, list[Post]] = {}
    for number, post in enumerate(read_posts(data / "ner" / "train.txt.gz")):
        part = "stack choice" if number % 20 == 0 else "stack train"
        parts.setdefault(part, []).append(post)
    shares = ["github test"] * 2 + ["github choice"] + ["github train"] * 3
    for post in read_posts(data / "ner" / "github.txt.gz"):
        share = shares[zlib.crc32(post.source.encode()) % len(shares)]
        parts.setdefault(share, []).append(post)
    return parts


def to_texts(posts: list[Post], marked: bool) -> tuple[list[str], list[Entity]]:
    """Return a text for each post, with a sentence on each line, and the entities.

    If ``marked``, backticks stand around what the author marked as code.
    """
    texts, entities = [], list[Entity]()
    for row, post in enumerate(posts):
        text = ""
        for sentence in post.sentences:
            in_code, previous_class = False, None
            for word, label, _, markup in sentence:
                is_code = marked and markup.endswith(("Code_Block", "Output_Block"))
                opens_code = is_code and (markup[0] == "B" or not in_code)
                closes_code = in_code and (opens_code or not is_code)
                if closes_code:
                    text += "` "
                if opens_code:
                    text += "` "
                in_code = is_code
                name = _MERGED.get(label[2:].upper(), label[2:].upper())
                if name in CLASSES:
                    continues = label[0] == "I" and name == previous_class
                    start = entities.pop()[1] if continues else len(text)
                    entities.append((row, start, len(text) + len(word), name))
                previous_class = name
                text += word + " "
            text += "`\n" if in_code else "\n"
        texts.append(text)
    return texts, entities


def words_of(texts: list[str]) -> Words:
    """Unlike ``prose_words``, see no blocks: a stray fence would hide labelled sentences."""
    return gather_words(texts, (split_sentences(text, 0, len(text), True) for text in texts))
