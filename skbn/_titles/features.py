"""Turn questions into numbers, in groups of columns that all count equally.

In each group a typical row has length 1, so one penalty suits them all, for any tagger.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.preprocessing import normalize

from skbn._titles.questions import Questions
from skbn._titles.ridge import Design
from skbn.tagging._piece_vectors import count_pieces, piece_vectors
from skbn.tagging._vectorizer import CodeBERTEntityVectorizer

# For each group of sparse columns: the field of Questions that it reads, and what a term is.
_TERMS: dict[str, tuple[str, dict[str, Any]]] = {
    "words": ("titles", {"ngram_range": (1, 2)}),
    "letters": ("titles", {"analyzer": "char_wb", "ngram_range": (3, 5)}),
    "tags": ("tags", {"analyzer": list}),
}
_MIN_ROWS_PER_TERM = 3
_N_LANDMARKS = 500
_LEAST_PROBABILITY = 1e-4
_LEAST_LENGTH = 0.01  # a group that varies less than this in training is not stretched further


class Features(NamedTuple):
    """What was learned from the training questions, as built-ins, arrays and public classes."""

    entities: CodeBERTEntityVectorizer
    classes: list[str]
    rarity: TfidfTransformer  # weighs the tagger's pieces
    landmarks: Nystroem  # says how near a title's topic is to those of some training titles
    means: list[np.ndarray]  # of each dense group's columns
    lengths: list[float]  # of a typical row of each dense group, once it is centred
    vocabularies: dict[str, TfidfVectorizer]

    def transform(self, questions: Questions) -> tuple[Design, np.ndarray]:
        """Return the columns, and the probability that each title mentions each class."""
        if "tags" in self.vocabularies and questions.tags is None:
            raise ValueError(
                "X had tags in fit, so it needs the columns 'title' and 'tags'. To predict from "
                "titles alone, fit on titles alone."
            )
        pieces = count_pieces(questions.titles, self.entities._source())
        groups = _read_titles(self.entities, questions.titles, self.rarity.transform(pieces))
        groups.append(np.asarray(self.landmarks.transform(groups[-1])))
        terms = [
            vocabulary.transform(getattr(questions, _TERMS[name][0]))
            for name, vocabulary in self.vocabularies.items()
        ]
        return self._join(groups, terms), groups[0]

    def _join(self, groups: list[np.ndarray], terms: list[Any]) -> Design:
        n_rows = len(groups[0])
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
    """Return the fitted features, and what their ``transform`` gives for these questions."""
    entities = clone(entities).set_params(output="probability").fit(questions.titles)
    classes = entities.get_feature_names_out().tolist()
    entities.set_params(output=["probability", "embedding"]).set_output(transform="default")
    pieces = count_pieces(questions.titles, entities._source())
    rarity = TfidfTransformer().fit(pieces)
    groups = _read_titles(entities, questions.titles, rarity.transform(pieces))
    landmarks = _fit_landmarks(groups[-1])
    groups.append(np.asarray(landmarks.transform(groups[-1])))
    means = [group.mean(axis=0) for group in groups]
    lengths = [_typical_length(group) for group in groups]

    vocabularies, terms = {}, []
    for name, (field, options) in _TERMS.items():
        if (documents := getattr(questions, field)) is not None:
            vocabulary = TfidfVectorizer(min_df=_MIN_ROWS_PER_TERM, dtype=np.float32, **options)
            with suppress(ValueError):  # no term is common enough, so there is no such group
                terms.append(vocabulary.fit_transform(documents))
                vocabularies[name] = vocabulary
    features = Features(entities, classes, rarity, landmarks, means, lengths, vocabularies)
    return features, features._join(groups, terms), groups[0]


def _read_titles(
    entities: CodeBERTEntityVectorizer, titles: list[str], piece_weights: Any
) -> list[np.ndarray]:
    """Return the dense groups, with the classes' probabilities first and the topic last."""
    vectors = piece_vectors(entities._source())
    n_classes = len(entities._class_names(entities._source()))
    probabilities, embedding = np.hsplit(entities.transform(titles), [n_classes])
    # Log odds tell a faint hint of a class from none at all.
    log_odds = logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
    # The last layer keeps what tagging needs. The first still knows what the words are about.
    topic = normalize(piece_weights @ vectors)
    return [probabilities, log_odds, embedding, topic.astype(np.float32)]


def _fit_landmarks(topics: np.ndarray) -> Nystroem:
    """Fit columns that let a linear model follow curves in the space of topics."""
    gamma = 1 / _typical_length(topics) ** 2
    n_landmarks = min(_N_LANDMARKS, len(topics))
    return Nystroem(gamma=gamma, n_components=n_landmarks, random_state=0).fit(topics)


def _typical_length(group: np.ndarray) -> float:
    return max(float(group.var(axis=0).sum()) ** 0.5, _LEAST_LENGTH)
