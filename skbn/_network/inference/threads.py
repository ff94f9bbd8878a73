"""Answer blocks of rows in threads, which Ctrl-C stops though Python interrupts only the first."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from skbn._network.blocks import row_blocks
from skbn._network.inference.batches import Answer

_this_thread = threading.local()


def answer_in_blocks(
    answer: Callable[[slice], Answer], n_rows: int, row_size: int, n_jobs: int | None
) -> Answer:
    """Join the answers for each block of rows. A row needs about ``row_size`` numbers."""
    n_threads = 1 if n_jobs is None else effective_n_jobs(n_jobs)
    blocks = row_blocks(n_rows, row_size, at_least=n_threads)
    if len(blocks) == 1:
        return answer(blocks[0])

    has_ended = threading.Event()

    def answer_until_ended(rows: slice) -> Answer:
        _this_thread.stop = has_ended
        try:
            return answer(rows)
        finally:
            _this_thread.stop = None

    parallel = Parallel(n_threads, require="sharedmem", return_as="generator")
    try:
        return _join(parallel(delayed(answer_until_ended)(rows) for rows in blocks), blocks)
    finally:
        has_ended.set()


def stop_if_asked() -> None:
    """Call this between pieces of long work."""
    stop = getattr(_this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError


def _join(pieces: Iterator[Answer], blocks: list[slice]) -> Answer:
    """Copy each piece into place as it comes, so that the answer is never in memory twice."""
    n_rows = blocks[-1].stop
    for rows, piece in zip(blocks, pieces, strict=True):
        if rows.start == 0:  # only now is the shape of a row's values known
            values = np.empty((n_rows, *piece.values.shape[1:]), piece.values.dtype)
            whole = Answer(values, np.empty(n_rows, bool), np.empty(n_rows, bool))
        whole.values[rows] = piece.values
        whole.impossible[rows] = piece.impossible
        whole.unsettled[rows] = piece.unsettled
    return whole
