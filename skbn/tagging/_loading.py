"""Load a model and its tokenizer, once a process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from multiprocessing import current_process

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer
from transformers.utils import logging

from skbn.tagging._pieces import Splitter
from skbn.tagging._runner import Runner
from skbn.tagging._source import Source, cannot_load

_LONGEST_WINDOW = 512
_lock = threading.Lock()


def load(source: Source, device: str | None) -> tuple[Splitter, Runner]:
    if type(current_process()).__name__ == "ForkProcess":
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and torch would hang
    with _lock:
        return _load(source, device)


@lru_cache(maxsize=2)
def _load(source: Source, device: str | None) -> tuple[Splitter, Runner]:
    target = _choose_device(device)
    options = {"revision": source.commit, "trust_remote_code": False}
    try:
        with _quietly():
            tokenizer = AutoTokenizer.from_pretrained(
                source.location, add_prefix_space=True, **options
            )
            model, report = AutoModelForTokenClassification.from_pretrained(
                source.location, dtype=torch.float32, output_loading_info=True, **options
            )
        if report["missing_keys"]:
            raise ValueError(
                f"its checkpoint lacks {sorted(report['missing_keys'])[:3]}, so it has no trained "
                "token-classification head and its tags would be random"
            )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no vocabulary files")
        positions = getattr(model.config, "max_position_embeddings", -1)  # -1 means no limit
        room = positions - 2 if positions > 0 else _LONGEST_WINDOW  # RoBERTa keeps 2
        window = min(tokenizer.model_max_length, room, _LONGEST_WINDOW)
        splitter = Splitter(tokenizer, window)
    except Exception as error:  # transformers passes on the errors of several libraries
        raise cannot_load(source.name, error) from error
    return splitter, Runner(model.to(target).eval(), tokenizer.pad_token_id or 0)


def _choose_device(device: str | None) -> torch.device:
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(
            f"device={device!r} cannot be used here: {str(error).splitlines()[0]}"
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the bar that transformers draws for every load, but not the Hub's download bars."""
    previous = logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)
