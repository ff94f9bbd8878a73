"""Each label's probability from a title, before the network joins the labels."""

import re
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skbn._classifiers.folds import make_splits
from skbn._classifiers.labels import to_targets
from skbn._classifiers.per_label import label_frequencies
from skbn._saved import Versioned
from skbn._sklearn import Interval
from skbn._titles.features import Features, fit_features
from skbn._titles.questions import to_questions
from skbn._titles.ridge import Design, fit_ridge
from skbn._validation import all_or_nothing, default_names, to_dense, weights_or_ones
from skbn.tagging._vectorizer import CodeBERTEntityVectorizer

# How gently estimates near 0 and 1 are bent into range, in standard deviations of the label.
_BEND = 0.2
# The other columns repeat some of what a class in the title says, so the first guess leaves room.
_FIRST_GUESS_SHARE = 2 / 3
# A word without the punctuation around it; "C++", "C#", ".NET" and "node.js" stay whole.
_WORD = re.compile(r"\.?\w+(?:['\u2019.-]\w+)*[+#]*")
_MAX_OMITTED_WORDS = 300  # the title is tagged again for each, so the time grows as the square


class TitleEncoder(Versioned, TransformerMixin, BaseEstimator):
    """Turn each title into a probability for each label.

    This is the first step of :func:`make_entity_pipeline`. It fits a ridge regression on what the
    tagger finds in the title, the tagger's word vectors, and TF-IDF of the words, the runs of
    letters and any tags.

    As with :class:`~sklearn.preprocessing.TargetEncoder`, ``fit_transform(X, y)`` is not
    ``fit(X, y).transform(X)``. It predicts each row from the other folds, so the next step learns
    from predictions that are no better than those for new rows.

    Parameters
    ----------
    entities : CodeBERTEntityVectorizer
        The tagger. Its ``output`` is ignored.
    alpha : float, default=50
        The ridge penalty. The same value suits few rows and many.
    cv : int, default=5
        The number of shuffled folds in :meth:`fit_transform`.

    Attributes
    ----------
    label_names_ : ndarray of shape (n_labels,)
        The columns of y.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "entities": [CodeBERTEntityVectorizer],
        "alpha": [Interval(Real, 0, None, closed="neither")],
        "cv": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(
        self, entities: CodeBERTEntityVectorizer, *, alpha: float = 50, cv: int = 5
    ) -> None:
        self.entities = entities
        self.alpha = alpha
        self.cv = cv

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels.

        Parameters
        ----------
        X : sequence of str, or data frame
            Titles, or a frame with the column ``title`` and perhaps ``tags``.
        y : {array-like, data frame, sparse matrix} of shape (n_samples, n_labels)
            0 and 1, with gaps where a label is not known.
        sample_weight : array-like of shape (n_samples,), default=None
            How many rows each row counts as in the regression.

        Returns
        -------
        self
        """
        self._fit(X, y, sample_weight, cross_fit=False)
        return self

    def fit_transform(self, X: Any, y: Any, sample_weight: Any = None) -> np.ndarray:
        """Fit, and return each row's probabilities as predicted from the other folds.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        return self._fit(X, y, sample_weight, cross_fit=True)

    def transform(self, X: Any) -> np.ndarray:
        """Return each label's probability.

        Parameters
        ----------
        X : sequence of str, or data frame
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_labels)
        """
        check_is_fitted(self)
        blocks = Features(**self._features).transform_in_blocks(to_questions(X))
        estimates = [
            self._first_guess(mentions) + design.times(self._coef) for design, mentions in blocks
        ]
        return self._to_probabilities(np.vstack(estimates))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the labels.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        return self.label_names_.copy()

    def omit_each(self, X: Any) -> tuple[list[tuple[str, str]], pd.DataFrame]:
        """Leave out each word and tag of a question in turn, to see what it adds.

        Parameters
        ----------
        X : sequence of str, or data frame
            One question, whose title has at most 300 words.

        Returns
        -------
        omitted : list of tuple
            ``("word", word)`` for each distinct word, then ``("tag", tag)`` for each tag.
        questions : DataFrame
            A row for the question without each of those, and a last row for the whole question.
        """
        check_is_fitted(self)
        question = to_questions(X)
        if len(question.titles) != 1:
            raise ValueError(f"X must hold one row, but has {len(question.titles)}.")
        title = question.titles[0]
        words = _WORD.findall(title)
        if len(words) > _MAX_OMITTED_WORDS:
            raise ValueError(
                f"The title has {len(words):,} words, and the limit for leaving out each is "
                f"{_MAX_OMITTED_WORDS}. Pass the title without the body."
            )
        reads_tags = "tags" in self._features["vocabularies"]
        tags = question.tags[0] if reads_tags and question.tags else []
        without = {}
        for word in words:
            without["word", word] = _omit(word, title), tags
        for tag in tags:
            without["tag", tag] = title, [other for other in tags if other != tag]
        questions = pd.DataFrame([*without.values(), (title, tags)], columns=["title", "tags"])
        if question.tags is None or not reads_tags:
            questions = questions.drop(columns="tags")
        return list(without), questions

    @all_or_nothing
    def _fit(self, X: Any, y: Any, sample_weight: Any, cross_fit: bool) -> Any:
        self._validate_params()
        questions = to_questions(X)
        labels, _, names = to_targets(y, len(questions.titles), allow_nan=True)
        Y = to_dense(labels).astype(np.float32)
        weights = weights_or_ones(sample_weight, Y)
        splits = make_splits(self.cv, Y, None, {}) if cross_fit else []

        features, design, mentions = fit_features(self.entities, questions)
        self._features = features._asdict()
        self.label_names_ = np.array(names, dtype=object)
        self._frequencies = label_frequencies(Y, weights)
        self._fit_first_guess(mentions, Y, weights, _is_same_class(features.classes, names))
        first_guess = self._first_guess(mentions)
        errors = np.nan_to_num(Y - first_guess).astype(np.float32)  # a gap corrects nothing
        self._coef = fit_ridge(design, errors, weights, self.alpha)
        if cross_fit:
            corrections = self._predict_folds(design, errors, weights, splits)
            return self._to_probabilities(first_guess + corrections)
        return None

    def _fit_first_guess(
        self, mentions: np.ndarray, Y: np.ndarray, weights: np.ndarray, is_same: np.ndarray
    ) -> None:
        """Learn how much a class in the title raises the same class in the labels.

        All the labels share that one slope, so a rare label gains from what the common ones show.
        """
        self._mean_mentions = np.average(mentions, axis=0, weights=weights)
        is_known = ~np.isnan(Y)
        own_mentions = ((mentions - self._mean_mentions) @ is_same) * is_known
        centred_labels = np.nan_to_num(Y - self._frequencies)
        covariance = np.sum(weights @ (own_mentions * centred_labels))
        variance = np.sum(weights @ own_mentions**2)
        self._slopes = is_same * _FIRST_GUESS_SHARE * covariance / (variance + 1)

    def _first_guess(self, mentions: np.ndarray) -> np.ndarray:
        return self._frequencies + (mentions - self._mean_mentions) @ self._slopes

    def _predict_folds(
        self, design: Design, errors: np.ndarray, weights: np.ndarray, splits: list[Any]
    ) -> np.ndarray:
        corrections = np.empty_like(errors)
        for train, test in splits:
            coef = fit_ridge(design.take(train), errors[train], weights[train], self.alpha)
            corrections[test] = design.take(test).times(coef)
        return corrections

    def _to_probabilities(self, estimates: np.ndarray) -> np.ndarray:
        """Bend least-squares estimates, which can stray past 0 and 1, smoothly into that range.

        The arcsinh of a large number is its logarithm plus a constant, so estimates well inside
        the range stay as they are. Unlike clipping, this keeps the order of all the others.
        """
        width = _BEND * np.sqrt(self._frequencies * (1 - self._frequencies))
        return expit(np.arcsinh(estimates / width) - np.arcsinh((1 - estimates) / width))


def _is_same_class(classes: list[str], labels: list[str]) -> np.ndarray:
    """Return a 0/1 matrix that pairs the tagger's classes with labels; by order if unnamed."""
    if labels == default_names(len(classes)):
        return np.eye(len(classes))
    return np.equal.outer(np.array(classes, object), np.array(labels, object)).astype(float)


def _omit(word: str, title: str) -> str:
    without = _WORD.sub(lambda found: "" if found[0] == word else found[0], title)
    return " ".join(without.split())
