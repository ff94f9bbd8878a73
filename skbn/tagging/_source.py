"""Find a model, and say exactly which weights it has, without loading them."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from skbn.tagging._classes import Classes, read_classes
from skbn.tagging._hub import snapshot_folder

PAPER_MODEL = "mrm8488/codebert-base-finetuned-stackoverflow-ner"
COMPACT = "compact"
COMPACT_REVISIONS = ("1", "2")

# The rules around the model, such as how words are cut. Cache keys hold this number, so raise it
# whenever answers change.
RULES_VERSION = 2
FIRST_RULES = 1  # which vectorizers saved in format 1 keep

_MODEL_FILES = {".json", ".txt", ".model", ".safetensors", ".bin"}


class Source(NamedTuple):
    name: str  # as the user gave it
    folder: Path
    on_hub: bool
    revision: str  # a commit on the Hub, a compact revision, or the hash of a folder's files
    fingerprint: str  # changes whenever the weights, the vocabulary or the configuration do
    labels: tuple[str, ...]  # empty for an encoder that is no tagger
    reads_code_marks: bool  # was it trained with backticks around inline code?
    strict_bio: bool  # are its labels as bio_labels lists them, with I-X only after B-X or I-X?
    rules: int = RULES_VERSION

    @property
    def classes(self) -> Classes:
        return read_classes(self.labels, keep_stray_labels=self.rules == FIRST_RULES)


def locate(model: str | os.PathLike[str], revision: str | None, needs_head: bool = True) -> Source:
    """Resolve ``"compact"``, a folder or a name on the Hugging Face Hub."""
    try:
        source = _find(model, revision)
        if needs_head and not source.labels:
            raise ValueError("it has no trained token-classification head with named labels")
    except Exception as error:  # the Hub's client raises the errors of several libraries
        raise cannot_load(os.fspath(model), error) from error
    return source


def cannot_load(name: str, error: Exception) -> Exception:
    """Return the error for a model that cannot be used, naming the cause and the way out."""
    message = f"Cannot load the model {name!r}: {_as_sentence(error)}"
    if error.__cause__ is not None:
        message += f" Caused by: {_as_sentence(error.__cause__)}"
    if name != COMPACT:
        message += (
            f' Check the name and the connection, or pass model="{COMPACT}" for the small tagger '
            "that ships with skbn and needs no download."
        )
    return OSError(message)


def _as_sentence(error: BaseException) -> str:
    one_line = " ".join(str(error).split())
    return one_line.rstrip(".") + "."


def _find(model: str | os.PathLike[str], revision: str | None) -> Source:
    name = os.fspath(model)
    folder = Path(name).expanduser()
    if model == COMPACT:
        return _compact(revision or COMPACT_REVISIONS[-1])
    if folder.is_dir():
        return _in_folder(name, folder.resolve())
    if not isinstance(model, str) or name.startswith((".", "~")) or folder.is_absolute():
        raise FileNotFoundError("there is no such folder")
    return _on_hub(name, revision)


def _compact(revision: str) -> Source:
    if revision not in COMPACT_REVISIONS:
        raise ValueError(f"it has the revisions {list(COMPACT_REVISIONS)}, but not {revision!r}")
    folder = Path(__file__).with_name(COMPACT) / revision
    return _in_folder(COMPACT, folder)._replace(revision=revision)


def _in_folder(name: str, folder: Path) -> Source:
    files = [file for file in sorted(folder.iterdir()) if file.suffix in _MODEL_FILES]
    return _hash_folder(name, folder, tuple((file.name, _stamp(file)) for file in files))


def _stamp(file: Path) -> tuple[int, ...]:
    """What changes when a file does. A copy can keep mtime, and on Windows ctime is creation."""
    status = file.stat()
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=16)
def _hash_folder(name: str, folder: Path, stamps: tuple[tuple[str, Any], ...]) -> Source:
    description = _read_config(folder)
    digest = hashlib.sha256()
    for file_name, _ in stamps:
        with open(folder / file_name, "rb") as file:
            digest.update(file_name.encode() + hashlib.file_digest(file, "sha256").digest())
    return Source(name, folder, False, digest.hexdigest(), digest.hexdigest(), *description)


@lru_cache(maxsize=16)
def _on_hub(name: str, revision: str | None) -> Source:
    folder = snapshot_folder(name, revision)
    commit = folder.name
    return Source(name, folder, True, commit, f"{name}@{commit}", *_read_config(folder))


def _read_config(folder: Path) -> tuple[tuple[str, ...], bool, bool]:
    config = json.loads((folder / "config.json").read_bytes())
    architectures = config.get("architectures") or ["ForTokenClassification"]
    is_tagger = any("ForTokenClassification" in name for name in architectures)
    by_number = config.get("id2label", {}) if is_tagger else {}
    labels = tuple(by_number[str(i)] for i in range(len(by_number)))
    return labels, config.get("reads_code_marks", False), config.get("strict_bio", False)
