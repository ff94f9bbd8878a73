"""Texts in, a column for each class of software entity out."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skbn._saved import Versioned
from skbn._sklearn import StrOptions
from skbn.tagging import _records
from skbn.tagging._cache import DiskCache, process_cache
from skbn.tagging._jobs import tag
from skbn.tagging._names import KnownNames, read_names
from skbn.tagging._source import COMPACT, FIRST_RULES, PAPER_MODEL, RULES_VERSION, Source, locate
from skbn.tagging._spans import SPAN
from skbn.tagging._texts import to_texts


class _Output(NamedTuple):
    field: str  # of a text's record
    dtype: str


_OUTPUTS = {
    "binary": _Output("count", "<i4"),
    "count": _Output("count", "<i4"),
    "probability": _Output("probability", "<f4"),
    "embedding": _Output("embedding", "<f4"),
}


class CodeBERTEntityVectorizer(Versioned, TransformerMixin, BaseEstimator):
    """Say which classes of software entity each text mentions.

    A token-classification model tags every word, and each text becomes a row with a column for
    each class. Nothing is learned in :meth:`fit`, so nothing leaks between folds, and a cache
    makes sure that each text is tagged once.

    Parameters
    ----------
    model : str or path, default="mrm8488/codebert-base-finetuned-stackoverflow-ner"
        A name on the Hugging Face Hub, a folder, or ``"compact"``, the small tagger that ships
        with skbn. The default is the paper's. Code from the Hub is never run.
    output : str or list of str, default="binary"
        ``"binary"`` (is the class mentioned?), ``"count"`` (how often?), ``"probability"`` (its
        highest probability at any word) or ``"embedding"`` (the last hidden layer, averaged over
        the words). A list gives several side by side, for one pass of the model.
    names : dict of str to list of str, default=None
        Known names for each class, as in ``{"LIBRARY": ["our-sdk"]}``. They win over the model,
        and a class that the model lacks gets a column after the others. Names match whole words
        outside fenced blocks, in any letter case unless they have only one or two characters.
    memory : str or path, default=None
        A folder for a cache that lasts, and that processes share. Without it, all vectorizers in
        a process share a cache of 512 MB.
    revision : str, default=None
        A branch, tag or commit on the Hub, or ``"1"`` for the first compact tagger. By default
        the main branch as it was first downloaded, or the newest compact tagger.
    device : str, default=None
        A torch device such as ``"cpu"`` or ``"cuda:1"``. By default CUDA if there is one.
    n_jobs : int, default=None
        joblib workers, each with its own copy of the model. One worker already uses every core
        of its machine, so this is mostly for clusters.
    verbose : bool, default=True
        Whether to show a progress bar on work that takes over three seconds.

    Attributes
    ----------
    revision_ : str
        The weights that :meth:`fit` found: a commit on the Hub, a revision of the compact tagger,
        or a hash of a folder's files. A fitted vectorizer uses no others.

    Notes
    -----
    Input is plain text, in which backticks may mark inline code and fences may mark blocks;
    :func:`skbn.datasets.to_prose` makes it from HTML or Markdown. A block is one ``CODE_BLOCK``
    or ``OUTPUT_BLOCK``. No text is truncated, and a missing text has no entities.

    Examples
    --------
    >>> from skbn import CodeBERTEntityVectorizer
    >>> entities = CodeBERTEntityVectorizer(model="compact")
    >>> texts = ["How do I sort an array in Java?", "It crashes on Android"]
    >>> entities.extract(texts)[["row", "text", "class"]]
       row     text             class
    0    0    array    DATA_STRUCTURE
    1    0     Java          LANGUAGE
    2    1  Android  OPERATING_SYSTEM
    >>> entities.set_output(transform="pandas").fit_transform(texts)["LANGUAGE"].tolist()
    [1, 0]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "model": [str, os.PathLike],
        "output": [StrOptions(set(_OUTPUTS)), list, tuple],
        "names": [Mapping, None],
        "memory": [str, os.PathLike, None],
        "revision": [str, None],
        "device": [str, None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        model: str | os.PathLike[str] = PAPER_MODEL,
        *,
        output: str | Sequence[str] = "binary",
        names: Mapping[str, Sequence[str]] | None = None,
        memory: str | os.PathLike[str] | None = None,
        revision: str | None = None,
        device: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = True,
    ) -> None:
        self.model = model
        self.output = output
        self.names = names
        self.memory = memory
        self.revision = revision
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and remember which weights the model has. Nothing is learned.

        Parameters
        ----------
        X : sequence of str
            Ignored.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._check_parameters()
        source = locate(self.model, self.revision)
        self._class_names(source)  # checks the names
        self.revision_ = source.revision
        self._fitted_with = self._chosen_model()
        self._rules = RULES_VERSION
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Tag the texts.

        Parameters
        ----------
        X : {list, tuple, array, Series, one-column data frame} of str
            Plain texts.

        Returns
        -------
        ndarray of shape (n_texts, n_columns)
            int32 for ``"binary"`` and ``"count"``, otherwise float32.
        """
        source = self._source()
        texts = to_texts(X)
        outputs = self._outputs()
        field_names = [_OUTPUTS[output].field for output in outputs]
        # With no texts, an empty one still shows how many columns there are.
        fields = self._fields(texts or [""], source, field_names)
        parts = [_to_columns(rows, output) for rows, output in zip(fields, outputs, strict=True)]
        are_integers = all(part.dtype.kind == "i" for part in parts)
        return np.hstack(parts, dtype=np.int32 if are_integers else np.float32)[: len(texts)]

    def extract(self, X: Any) -> pd.DataFrame:
        """Return the entities themselves.

        Parameters
        ----------
        X : {list, tuple, array, Series, one-column data frame} of str
            Plain texts.

        Returns
        -------
        DataFrame
            For each entity: ``row`` (its text's position in X), ``start``, ``end``, ``text``,
            ``class`` and ``probability`` (of that class, averaged over its words). If X is a
            pandas object, each entity has the index label of its text.
        """
        source, texts = self._source(), to_texts(X)
        (by_text,) = self._fields(texts, source, ["spans"])
        spans = np.frombuffer(b"".join(by_text), SPAN)
        n_spans = [len(field) // SPAN.itemsize for field in by_text]
        rows = np.repeat(np.arange(len(texts)), n_spans)
        places = zip(rows.tolist(), spans["start"].tolist(), spans["end"].tolist(), strict=True)
        names = np.array(self._class_names(source))
        entities = pd.DataFrame(
            {
                "row": rows,
                "start": spans["start"],
                "end": spans["end"],
                "text": pd.Series([texts[row][start:end] for row, start, end in places], dtype=str),
                "class": names[spans["class"]],
                "probability": spans["probability"],
            }
        )
        if isinstance(X, pd.Series | pd.DataFrame):
            entities.index = X.index[rows]
        return entities

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the output columns.

        These are the model's classes, or ``embedding_0`` and so on. With several outputs, a class
        follows its output's name, as in ``probability_LANGUAGE``.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
        """
        source = self._source()
        outputs = self._outputs()
        classes = self._class_names(source)
        names = []
        for output in outputs:
            if output == "embedding":
                (rows,) = self._fields([""], source, ["embedding"])
                width = _to_columns(rows, output).shape[1]
                names += [f"embedding_{i}" for i in range(width)]
            elif len(outputs) > 1:
                names += [f"{output}_{name}" for name in classes]
            else:
                names += classes
        return np.array(names, dtype=object)

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        """Format 1 remembered nothing, so any of its vectorizers may belong to a fitted model."""
        if state["model"] == COMPACT:
            state["revision"] = "1"
        state["_fitted_with"] = os.fspath(state["model"]), state["revision"]
        state["_rules"] = FIRST_RULES

    def _check_parameters(self) -> None:
        self._validate_params()
        self._outputs()

    def _chosen_model(self) -> tuple[str, str | None]:
        return os.fspath(self.model), self.revision

    def _source(self) -> Source:
        """Return the tagger of the last fit, unless another has been asked for since."""
        self._check_parameters()
        if getattr(self, "_fitted_with", None) != self._chosen_model():
            return locate(self.model, self.revision)
        revision = getattr(self, "revision_", None)
        source = locate(self.model, revision or self.revision)
        if revision not in (None, source.revision):
            raise OSError(
                f"The files of the model {source.name!r} have changed since this vectorizer was "
                "fitted. Put the old files back, or fit it again with all that follows it."
            )
        return source._replace(rules=self._rules)

    def _known_names(self, source: Source) -> KnownNames | None:
        return read_names(self.names, source.classes.names) if self.names else None

    def _class_names(self, source: Source) -> list[str]:
        known = self._known_names(source)
        return source.classes.names if known is None else known.classes

    def _outputs(self) -> list[str]:
        outputs = [self.output] if isinstance(self.output, str) else list(self.output)
        n_known = len(_OUTPUTS.keys() & outputs)  # a repeated name counts once
        if not outputs or n_known < len(outputs):
            raise ValueError(f"output must list some of {list(_OUTPUTS)} once each, got {outputs}.")
        return outputs

    def _fields(self, texts: list[str], source: Source, names: list[str]) -> list[list[bytes]]:
        """Return these fields of each text's record, holding on to no more than that."""
        cache = process_cache if self.memory is None else DiskCache(self.memory)
        known = self._known_names(source)
        n_classes = len(self._class_names(source))
        # A list or tuple for each text would set off the garbage collector, slow beside torch.
        found: dict[str, dict[str, bytes]] = {name: {} for name in names}
        for batch in tag(texts, source, cache, self.device, self.n_jobs, self.verbose):
            if known is not None:
                batch = {text: known.rewrite(text, record) for text, record in batch.items()}
            for name, by_text in found.items():
                cut_out = _records.field(name, n_classes)
                by_text.update(zip(batch, map(cut_out, batch.values()), strict=True))
        return [[found[name][text] for text in texts] for name in names]


def _to_columns(fields: list[bytes], output: str) -> np.ndarray:
    """Turn one field of each text's record into a row of numbers."""
    columns = np.frombuffer(b"".join(fields), _OUTPUTS[output].dtype).reshape(len(fields), -1)
    return np.minimum(columns, 1) if output == "binary" else columns
