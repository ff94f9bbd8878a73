"""Train a tagger on users' own texts: check the request, fine-tune, and save."""

import os
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.utils import check_scalar

from skbn.tagging._labelled import to_entities
from skbn.tagging._source import COMPACT, locate
from skbn.tagging._texts import to_texts


def train_tagger(
    texts: Any,
    spans: Any,
    folder: str | os.PathLike[str],
    *,
    base: str | os.PathLike[str] = COMPACT,
    revision: str | None = None,
    n_epochs: int | None = None,
    learning_rate: float | None = None,
    random_state: int = 0,
    device: str | None = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> Path:
    """Fine-tune a tagger on your own texts, and save it for the vectorizer's ``model``.

    Mark every mention of the classes that you teach, and no other class: the base tagger keeps
    those that your spans never name.

    Parameters
    ----------
    texts : sequence of str
        Plain texts, as the vectorizer takes them.
    spans : data frame, or sequence of tuples
        The entities: ``row`` (a text's position), ``start``, ``end`` and ``class``. A span takes
        in every word that it touches. Fenced blocks are not trained on.
    folder : str or path
        Where to save the tagger.
    base : str or path, default="compact"
        The tagger to start from, or any encoder in a folder or on the Hugging Face Hub.
    revision : str, default=None
        The revision of ``base``, as in the vectorizer.
    n_epochs : int, default=None
        Passes over the texts. By default 3, or as many more as a few texts need.
    learning_rate : float, default=None
        By default 0.04 divided by the model's width, which is about 5e-5 at base size.
    random_state : int, default=0
        The seed. With the same one, the same machine trains the same tagger on its processor.
    device : str, default=None
        A torch device. By default CUDA if there is one.
    overwrite : bool, default=False
        Whether to replace a tagger that is in ``folder`` already. Other files there are kept.
    verbose : bool, default=True
        Whether to show a progress bar.

    Returns
    -------
    Path
        The folder.

    Notes
    -----
    Words that you left unmarked are trained towards what the base tagger said of them, less the
    classes that you teach. Model-written questions are mixed in with the base tagger's own answers,
    so that it does not forget what your texts never mention.

    Examples
    --------
    >>> from skbn.tagging import read_conll, train_tagger
    >>> folder = train_tagger(*read_conll("mine.conll"), "my-tagger")  # doctest: +SKIP
    """
    from skbn.tagging._fine_tuning import fine_tune, save

    texts = to_texts(texts)
    entities = to_entities(spans, texts)
    check_scalar(random_state, "random_state", Integral, min_val=0)
    if n_epochs is not None:
        check_scalar(n_epochs, "n_epochs", Integral, min_val=1)
    if learning_rate is not None:
        check_scalar(learning_rate, "learning_rate", Real, min_val=0, include_boundaries="neither")
    target = Path(folder).expanduser()
    _check_free(target, overwrite)
    source = locate(base, revision, needs_head=False)

    target.parent.mkdir(parents=True, exist_ok=True)
    # Made before the training, so that a place that cannot be written fails at once.
    with TemporaryDirectory(dir=target.parent) as scratch:
        tokenizer, model = fine_tune(
            texts, entities, source, n_epochs, learning_rate, random_state, device, verbose
        )
        save(tokenizer, model, scratch)
        _check_free(target, overwrite)
        target.mkdir(exist_ok=True)
        for file in Path(scratch).iterdir():
            file.replace(target / file.name)
    return target


def _check_free(folder: Path, overwrite: bool) -> None:
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. Name a folder for the tagger.")
    if not overwrite and folder.is_dir() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name a new folder, or pass overwrite=True.")
