"""What the unlabelled text and the name lists say about a word, whatever its sentence."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from tools.examples import Name, lower, name_lists

_SHAPES = [
    re.compile(pattern).search
    for pattern in r"""^[A-Z] ^[A-Z]+$ ^[a-z]+$ [a-z][A-Z] ^[A-Z][a-z]+$ \d ^[\d.]+$ ^v?\d+\.\d _
    \w\.\w \w-\w / \( \)$ ^[$@#] ^< = :: ^\W+$ \.\w{1,4}$ (?i)(error|exception)$ ^http""".split()  # noqa: SIM905
]
_LONGEST_NAME = 5  # words


class WordFeatures:
    def __init__(self, data: Path, build: Path) -> None:
        self._vectors = KeyedVectors.load(str(build / "vectors"), mmap="r")
        self.spellings = Counter(json.loads((build / "spellings.json").read_text()))
        self._any_case, self._in_posts, self._in_code = Counter(), Counter(), Counter()
        for word, count in self.spellings.items():
            self._any_case[word.lower()] += count
        for sentences in json.loads((build / "posts.json").read_text()).values():
            for words in sentences:
                self._in_posts.update(words)
                if "`" in words:
                    self._in_code.update(np.array(words, object)[in_code(words)])
        self._tags = Counter(
            tag for post in _lines(data / "questions.jsonl.gz") for tag in post["tags"]
        )
        self._topics = {topic["topic"] for topic in _lines(data / "names" / "topics.jsonl.gz")}
        self._n_lists = len(name_lists())
        self._listed: dict[Name, int] = {
            lower(name): i for i, names in enumerate(name_lists().values()) for name in names
        }
        self._cache: dict[str, np.ndarray] = {}

    def of_word(self, word: str) -> np.ndarray:
        """Return the word's vector, how and how often it is written, and its shape."""
        if word not in self._cache:
            small = word.lower()
            vector = self._vectors[small]
            length = np.linalg.norm(vector) + 1e-6
            total = self._any_case[small] + 1
            usage = [
                length / 5,
                np.log(total) / 6,
                np.log1p(self._in_posts[word]) / 5,
                np.log1p(self._tags[small]) / 2,
                small in self._topics,
                2 * self.spellings[word] / total,
                2 * self.spellings[small] / total,
                2 * self.spellings[small.capitalize()] / total,
                2 * self.spellings[small.upper()] / total,
                3 * self._in_code[word] / (self._in_posts[word] + 2),
            ]
            shapes = [bool(shape(word)) for shape in _SHAPES]
            self._cache[word] = np.hstack([6 * vector / length, usage, shapes], dtype=np.float32)
        return self._cache[word]

    def listed_names(self, words: list[str]) -> np.ndarray:
        """For each word and list: does a name in that list begin here, or go on here?"""
        found = np.zeros((len(words), self._n_lists, 2), np.float32)
        small, start = lower(words), 0
        while start < len(words):
            stops = range(min(start + _LONGEST_NAME, len(words)), start, -1)
            stop = next((stop for stop in stops if small[start:stop] in self._listed), None)
            if stop is not None:
                found[start, self._listed[small[start:stop]], 0] = 1
                found[start + 1 : stop, self._listed[small[start:stop]], 1] = 1
            start = stop or start + 1
        return found.reshape(len(words), -1)


def in_code(words: list[str]) -> np.ndarray:
    is_mark = np.array([word == "`" for word in words])
    return (np.cumsum(is_mark) % 2 == 1) & ~is_mark


def _lines(path: Path) -> list[dict]:
    with gzip.open(path) as file:
        return list(map(json.loads, file))
