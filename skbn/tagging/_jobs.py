"""Get the record of every text: from the cache if it is there, otherwise from the model."""

import random
from collections import deque
from collections.abc import Iterator

from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from skbn.tagging._annotate import annotate
from skbn.tagging._cache import DiskCache, ProcessCache, by_key
from skbn.tagging._source import COMPACT, Source, locate
from skbn.tagging._texts import warn_if_html

CHARACTERS_PER_JOB = 100_000  # enough to sort into even batches, and little to lose to Ctrl-C
_COMPACT_FACTOR = 4  # the compact tagger does such a job in a second
_CHARACTERS_PER_TEXT = 20  # what an empty text costs
_TEXTS_PER_LOOKUP = 10_000
_QUIET_SECONDS = 3


def tag(
    texts: list[str],
    source: Source,
    cache: DiskCache | ProcessCache,
    device: str | None,
    n_jobs: int | None,
    verbose: bool,
) -> Iterator[dict[str, bytes]]:
    """Yield the records of the distinct texts, some at a time and in no set order."""
    pending = by_key(source, texts)

    def finish(records: dict[bytes, bytes]) -> dict[str, bytes]:
        return {pending.pop(key): record for key, record in records.items()}

    keys = list(pending)
    for start in range(0, len(keys), _TEXTS_PER_LOOKUP):
        yield finish(cache.get(keys[start : start + _TEXTS_PER_LOOKUP]))
    if not pending:
        return
    warn_if_html(list(pending.values()))
    # With small jobs in a random order, processes that share a cache seldom tag the same texts.
    shared = isinstance(cache, DiskCache)
    factor = _COMPACT_FACTOR if source.name == COMPACT and not shared else 1
    jobs = _split(pending, factor * CHARACTERS_PER_JOB)
    if shared:
        random.Random().shuffle(jobs)
    queue, n_workers = deque(jobs), effective_n_jobs(n_jobs)
    jobs_per_wave = 1 if n_workers == 1 else 2 * n_workers  # a spare job keeps a worker busy
    if n_workers == 1:
        annotate([], source, device)  # loads the model, so that the bar times only the tagging
    progress = tqdm(
        desc="Tagging", total=len(pending), unit=" texts", delay=_QUIET_SECONDS, disable=not verbose
    )
    with progress, Parallel(n_jobs) as parallel:
        while queue:  # in waves, because not every joblib backend can return results as they come
            wave = [queue.popleft() for _ in range(min(jobs_per_wave, len(queue)))]
            n_texts = sum(map(len, wave))
            yield finish(cache.get(key for keys in wave for key in keys))
            wave = [left for keys in wave if (left := [key for key in keys if key in pending])]
            identity = source.name, source.revision, source.fingerprint, source.rules
            results = parallel(
                delayed(_run_job)([pending[key] for key in keys], *identity, device)
                for keys in wave
            )
            for keys, records in zip(wave, results, strict=True):
                fresh = dict(zip(keys, records, strict=True))
                cache.put(fresh)
                yield finish(fresh)
            progress.update(n_texts)


def _run_job(
    texts: list[str], model: str, revision: str, fingerprint: str, rules: int, device: str | None
) -> list[bytes]:
    """Find the model afresh, since a worker may be another machine."""
    source = locate(model, revision)._replace(rules=rules)
    if source.fingerprint != fingerprint:
        raise OSError(f"The files of the model {model!r} changed, or differ between workers.")
    return annotate(texts, source, device)


def _split(texts: dict[bytes, str], limit: int) -> list[list[bytes]]:
    jobs: list[list[bytes]] = []
    size = limit
    for key, text in texts.items():
        if size >= limit:
            jobs.append([])
            size = 0
        jobs[-1].append(key)
        size += len(text) + _CHARACTERS_PER_TEXT
    return jobs
