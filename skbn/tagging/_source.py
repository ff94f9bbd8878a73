"""Find a model, and say exactly which weights it has, without loading them."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

PAPER_MODEL = "mrm8488/codebert-base-finetuned-stackoverflow-ner"
COMPACT = "compact"

_MODEL_FILES = {".json", ".txt", ".model", ".safetensors", ".bin"}


class Source(NamedTuple):
    name: str  # as the user gave it
    location: str  # a folder, or a name on the Hub
    commit: str | None  # on the Hub
    fingerprint: str  # changes whenever the weights, the vocabulary or the configuration do
    labels: tuple[str, ...]


def locate(model: str | os.PathLike[str], revision: str | None) -> Source:
    """Resolve ``"compact"``, a folder or a name on the Hugging Face Hub."""
    name = os.fspath(model)
    folder = Path(__file__).with_name(COMPACT) if model == COMPACT else Path(name).expanduser()
    try:
        if folder.is_dir():
            files = (file for file in sorted(folder.iterdir()) if file.suffix in _MODEL_FILES)
            stamps = tuple(
                (file.name, file.stat().st_size, file.stat().st_ctime_ns) for file in files
            )
            return _in_folder(name, folder.resolve(), stamps)
        if not isinstance(model, str) or name.startswith((".", "~")) or folder.is_absolute():
            raise FileNotFoundError("there is no such folder")
        return _on_hub(name, revision)
    except Exception as error:  # the Hub's client raises the errors of several libraries
        raise cannot_load(name, error) from error


def cannot_load(name: str, error: Exception) -> Exception:
    """Return the error for a model that cannot be used, naming the cause and the way out."""
    causes = [error, *filter(None, [error.__cause__])]
    reason = " Caused by: ".join(" ".join(str(cause).split()).rstrip(".") + "." for cause in causes)
    return OSError(
        f"Cannot load the model {name!r}: {reason} Check the name and the connection, or pass "
        f'model="{COMPACT}" for the small tagger that ships with skbn and needs no download.'
    )


@lru_cache(maxsize=16)
def _in_folder(name: str, folder: Path, stamps: tuple[tuple[str, int, int], ...]) -> Source:
    labels = _read_labels(folder / "config.json")
    digest = hashlib.sha256()
    for file_name, _, _ in stamps:
        with open(folder / file_name, "rb") as file:
            digest.update(file_name.encode() + hashlib.file_digest(file, "sha256").digest())
    return Source(name, str(folder), None, digest.hexdigest(), labels)


@lru_cache(maxsize=16)
def _on_hub(name: str, revision: str | None) -> Source:
    import huggingface_hub as hub

    try:  # one look first, because a download retries an unreachable Hub for half a minute
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json", revision=revision), timeout=10)
    except Exception:
        found = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(found, str):
            raise
        config = Path(found)
    else:
        config = Path(hub.hf_hub_download(name, "config.json", revision=revision))
    commit = config.parent.name  # the Hub's cache keeps files in snapshots/<commit>/
    return Source(name, name, commit, f"{name}@{commit}", _read_labels(config))


def _read_labels(path: Path) -> tuple[str, ...]:
    config = json.loads(path.read_bytes())
    architectures = config.get("architectures") or ["ForTokenClassification"]
    if "id2label" not in config or not any(
        "ForTokenClassification" in name for name in architectures
    ):
        raise ValueError(
            f"it has no trained token-classification head with named labels ({architectures[0]})"
        )
    return tuple(config["id2label"][str(i)] for i in range(len(config["id2label"])))
