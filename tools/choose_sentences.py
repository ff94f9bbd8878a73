"""Pick the sentences for the teachers to label: ``python -m tools.choose_sentences DATA BUILD``."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from tools.command import run
from tools.texts import old_titles, sentences_of

N_ROUNDS = 24
WORDS_PER_ROUND = {"questions": 56_000, "recent": 16_000, "titles": 28_000}
_TITLE_STEP = 6  # every sixth title is plenty to choose from
_LONGEST_SENTENCE = 60  # words
_LONGEST_WORD = 80  # characters
_COST_OF_A_SENTENCE = 5  # in words; without it the shortest sentences would crowd out the rest


def most_instructive(sentences: list[list[str]], n_words: int) -> Iterator[list[list[str]]]:
    """Yield rounds of the sentences whose words are most used and so far least labelled.

    If a word costs its frequency / (1 + times labelled) in errors, these save the most per word.
    """
    sentences = [
        words
        for words in sentences
        if len(words) <= _LONGEST_SENTENCE and max(map(len, words)) <= _LONGEST_WORD
    ]
    lengths = np.array([len(words) for words in sentences])
    costs = np.array([sum(map(len, words)) / 4.5 for words in sentences]) + _COST_OF_A_SENTENCE
    uses = CountVectorizer(analyzer=list, binary=True).fit_transform(sentences)
    frequency = np.asarray(uses.sum(axis=0)).ravel()
    labelled, available = np.zeros(len(frequency)), np.ones(len(sentences), bool)
    while available.any():
        saving = uses @ (frequency / (1 + labelled) / (2 + labelled))
        order = np.argsort(-saving / costs)
        order = order[available[order]]
        chosen = order[np.cumsum(lengths[order]) <= n_words]
        available[chosen] = False
        labelled += np.asarray(uses[chosen].sum(axis=0)).ravel()
        yield [sentences[i] for i in chosen]


def main(data: Path, build: Path) -> None:
    pools = json.loads((build / "posts.json").read_text())
    titles = islice(old_titles(data), 0, None, _TITLE_STEP)
    pools["titles"] = [words for title in titles for words in sentences_of(title)]
    rounds: list[list[list[str]]] = [[] for _ in range(N_ROUNDS)]
    for name, n_words in WORDS_PER_ROUND.items():
        for own, chosen in zip(rounds, most_instructive(pools[name], n_words), strict=False):
            own += chosen
    (build / "rounds.json").write_text(json.dumps(rounds))


if __name__ == "__main__":
    run(main, __doc__)
