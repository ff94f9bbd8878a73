"""Load a model and its tokenizer, once a process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from multiprocessing import current_process
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer
from transformers.utils import logging

from skbn.tagging._hub import complete_snapshot
from skbn.tagging._pieces import WindowTokenizer
from skbn.tagging._runner import Runner
from skbn.tagging._source import Source, cannot_load

_LONGEST_WINDOW = 512
_lock = threading.Lock()


def load(source: Source, device: str | None) -> tuple[WindowTokenizer, Runner]:
    if type(current_process()).__name__ == "ForkProcess":
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and torch would hang
    with _lock:
        return _load(source, device, torch.backends.mkldnn.enabled)


@lru_cache(maxsize=2)
def _load(source: Source, device: str | None, _onednn: bool) -> tuple[WindowTokenizer, Runner]:
    """The last argument is only for the cache: a runner is built for oneDNN on, or off."""
    target = choose_device(device)
    tokenizer, model = read_model(source)
    windows = window_tokenizer(tokenizer, model)
    return windows, Runner(model.to(target).eval(), windows.pad_id, source)


def read_model(source: Source) -> tuple[Any, Any]:
    """Return a fresh copy of the tokenizer and the model. An encoder gets an untrained head."""
    try:
        if source.on_hub:
            complete_snapshot(source.name, source.folder)
        with quietly():
            tokenizer = AutoTokenizer.from_pretrained(
                source.folder, add_prefix_space=True, trust_remote_code=False
            )
            model, report = AutoModelForTokenClassification.from_pretrained(
                source.folder,
                dtype=torch.float32,
                output_loading_info=True,
                trust_remote_code=False,
            )
        missing = sorted(report["missing_keys"])
        if not source.labels:  # its head is about to be trained, but its body must be there
            missing = [name for name in missing if name.startswith(model.base_model_prefix)]
        if missing:
            raise ValueError(
                f"its checkpoint lacks {missing[:3]}, so it has no trained "
                "token-classification head and its tags would be random"
            )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no vocabulary files")
        if not tokenizer.is_fast:
            raise ValueError("it has no fast tokenizer")
    except Exception as error:  # transformers passes on the errors of several libraries
        raise cannot_load(source.name, error) from error
    return tokenizer, model


def window_tokenizer(tokenizer: Any, model: Any) -> WindowTokenizer:
    window = min(tokenizer.model_max_length, _LONGEST_WINDOW)
    n_positions = getattr(model.config, "max_position_embeddings", -1)  # -1 means no limit
    if n_positions > 0:
        window = min(window, n_positions - 2)  # RoBERTa reserves two
    return WindowTokenizer(tokenizer, window)


def choose_device(device: str | None) -> torch.device:
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(
            f"device={device!r} cannot be used here: {str(error).splitlines()[0]}"
        ) from None


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' bars, and its report of missing weights, which we check ourselves."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    previous = logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)
        logging.set_verbosity(verbosity)
