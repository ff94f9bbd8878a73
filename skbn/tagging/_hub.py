"""Bring a model from the Hugging Face Hub into its cache, and ask for nothing that is there.

transformers is only ever given the cache's folder. Given a name, it would ask the Hub about every
file, and have an outside service convert a model that has no safetensors weights.
"""

import json
from pathlib import Path

_VOCABULARIES = (
    "tokenizer.json",
    "vocab.json",
    "vocab.txt",
    "sentencepiece.bpe.model",
    "spiece.model",
    "spm.model",
    "tokenizer.model",
)
_TOKENIZER_SETTINGS = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
)
# In the order in which transformers prefers them. An index lists the files of a large model.
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_PASSING_TROUBLE = (408, 429, 500, 502, 503, 504)


def snapshot_folder(name: str, revision: str | None) -> Path:
    """Return the cache's folder for a model, named after its commit, with ``config.json`` in it."""
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    cached = hub.try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached, str):
        return Path(cached).parent
    try:  # one look first, because a download retries an unreachable Hub for half a minute
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json", revision=revision), timeout=10)
    except HfHubHTTPError as error:
        if error.response.status_code not in _PASSING_TROUBLE:
            raise
    return Path(hub.hf_hub_download(name, "config.json", revision=revision)).parent


def complete_snapshot(name: str, folder: Path) -> None:
    """Download the tokenizer and one copy of the weights, unless the folder has them."""
    weights = next((file for file in _WEIGHTS if (folder / file).exists()), None)
    # The weights come last, so a download that was cut short is not taken for a whole one.
    if weights is None or not any((folder / file).exists() for file in _VOCABULARIES):
        for file in (*_TOKENIZER_SETTINGS, *_VOCABULARIES):
            _download(name, folder, file)
    if weights is None:
        weights = next((file for file in _WEIGHTS if _download(name, folder, file)), None)
    if weights is not None and weights.endswith(".index.json"):
        index = json.loads((folder / weights).read_bytes())
        for shard in set(index["weight_map"].values()):
            _download(name, folder, shard)


def _download(name: str, folder: Path, file: str) -> bool:
    """Return whether the model has this file. For a commit, a cached file costs no request."""
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError

    try:
        hub.hf_hub_download(name, file, revision=folder.name)
    except EntryNotFoundError as error:
        # A mirror's 404 lacks the Hub's error code, and then arrives only as the cause.
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if response is None or response.status_code != 404:
            raise
        return False
    return True
