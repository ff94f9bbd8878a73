"""Turn questions into numbers, in groups of columns that all count equally.

In each group a typical row has length 1, so one penalty suits them all, for any tagger.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from skbn._titles.questions import Questions
from skbn._titles.ridge import Design
from skbn.tagging._piece_vectors import PieceVectors
from skbn.tagging._vectorizer import CodeBERTEntityVectorizer

# For each group of sparse columns, what counts as a term.
_TERMS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2)},
    "letters": {"analyzer": "char_wb", "ngram_range": (3, 5)},
    "tags": {"analyzer": list},
}
_MIN_ROWS_PER_TERM = 3
_N_LANDMARKS = 500
_ROWS_PER_BLOCK = 5000  # a row takes about 15 kB while its columns are made
_LEAST_PROBABILITY = 1e-4
_LEAST_LENGTH = 0.01  # a group that varies less than this in training is not stretched further


class DenseGroups(NamedTuple):
    """The dense columns. Each array has a row for each title."""

    probabilities: np.ndarray  # that the title mentions each class
    log_odds: np.ndarray  # of the same; they tell a faint hint of a class from none at all
    embedding: np.ndarray  # the tagger's last layer, which keeps what tagging needs
    topics: np.ndarray  # from its first layer, which still knows what the words are about
    nearness: np.ndarray  # of the topic to those of some training titles


class Features(NamedTuple):
    """What was learned from the training questions, as built-ins, arrays and public classes."""

    entities: CodeBERTEntityVectorizer
    classes: list[str]
    rarity: TfidfTransformer  # weighs the tagger's pieces
    landmarks: Nystroem  # turns topics into nearness
    means: list[np.ndarray]  # of each dense group's columns
    lengths: list[float]  # of a typical row of each dense group, once it is centred
    vocabularies: dict[str, TfidfVectorizer]

    def transform_in_blocks(self, questions: Questions) -> Iterator[tuple[Design, np.ndarray]]:
        """Yield the columns, and the probability that each title mentions each class."""
        if "tags" in self.vocabularies and questions.tags is None:
            raise ValueError(
                "X had tags in fit, so it needs the columns 'title' and 'tags'. To predict from "
                "titles alone, fit on titles alone."
            )
        tagged = self.entities.transform(questions.titles)
        pieces = PieceVectors(self.entities)
        for rows in gen_batches(len(tagged), _ROWS_PER_BLOCK):
            block = questions.take(rows)
            topics = _topics(self.rarity.transform(pieces.count(block.titles)), pieces)
            groups = _dense_groups(tagged[rows], self.classes, topics, self.landmarks)
            terms = [
                vocabulary.transform(_documents(block, name))
                for name, vocabulary in self.vocabularies.items()
            ]
            yield self.join(groups, terms), groups.probabilities

    def join(self, groups: DenseGroups, terms: list[Any]) -> Design:
        """Centre and scale the dense groups, and put all the columns side by side."""
        n_rows = len(groups.probabilities)
        scaled = [
            (group - mean) / length
            for group, mean, length in zip(groups, self.means, self.lengths, strict=True)
        ]
        intercept = np.ones((n_rows, 1), np.float32)
        no_terms = sparse.csr_array((n_rows, 0), dtype=np.float32)
        return Design(np.hstack([*scaled, intercept]), sparse.hstack([no_terms, *terms], "csr"))


def fit_features(
    entities: CodeBERTEntityVectorizer, questions: Questions
) -> tuple[Features, Design, np.ndarray]:
    """Return the fitted features, and what they give for these questions, in one block."""
    entities = clone(entities).set_params(output="probability").fit(questions.titles)
    classes = entities.get_feature_names_out().tolist()
    entities.set_params(output=["probability", "embedding"]).set_output(transform="default")
    pieces = PieceVectors(entities)
    piece_counts = pieces.count(questions.titles)
    rarity = TfidfTransformer().fit(piece_counts)
    topics = _topics(rarity.transform(piece_counts), pieces)
    landmarks = _fit_landmarks(topics)
    groups = _dense_groups(entities.transform(questions.titles), classes, topics, landmarks)
    means = [group.mean(axis=0) for group in groups]
    lengths = [_typical_length(group) for group in groups]
    vocabularies, terms = _fit_vocabularies(questions)

    features = Features(entities, classes, rarity, landmarks, means, lengths, vocabularies)
    return features, features.join(groups, terms), groups.probabilities


def _topics(piece_weights: Any, pieces: PieceVectors) -> np.ndarray:
    """Return the direction of the weighted sum of each title's piece vectors."""
    return normalize(piece_weights @ pieces.vectors).astype(np.float32)


def _dense_groups(
    tagged: np.ndarray, classes: list[str], topics: np.ndarray, landmarks: Nystroem
) -> DenseGroups:
    probabilities, embedding = np.hsplit(tagged, [len(classes)])
    log_odds = logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    nearness = np.asarray(landmarks.transform(topics))
    return DenseGroups(probabilities, log_odds, embedding, topics, nearness)


def _fit_vocabularies(questions: Questions) -> tuple[dict[str, TfidfVectorizer], list[Any]]:
    """Return the vocabulary of each sparse group that the questions have, and its columns."""
    vocabularies, terms = {}, []
    for name, options in _TERMS.items():
        documents = _documents(questions, name)
        if documents is None:
            continue
        vocabulary = TfidfVectorizer(min_df=_MIN_ROWS_PER_TERM, dtype=np.float32, **options)
        with suppress(ValueError):  # no term is common enough, so there is no such group
            terms.append(vocabulary.fit_transform(documents))
            vocabularies[name] = vocabulary
    return vocabularies, terms


def _documents(questions: Questions, group: str) -> list[Any] | None:
    return questions.tags if group == "tags" else questions.titles


def _fit_landmarks(topics: np.ndarray) -> Nystroem:
    """Fit columns that let a linear model follow curves in the space of topics."""
    gamma = 1 / _typical_length(topics) ** 2
    n_landmarks = min(_N_LANDMARKS, len(topics))
    return Nystroem(gamma=gamma, n_components=n_landmarks, random_state=0).fit(topics)


def _typical_length(group: np.ndarray) -> float:
    return max(float(group.var(axis=0).sum()) ** 0.5, _LEAST_LENGTH)
