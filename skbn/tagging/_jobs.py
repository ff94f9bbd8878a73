"""Get the record of every text: from the cache if it is there, otherwise from the model."""

import random
from collections import deque
from collections.abc import Iterator
from itertools import chain

from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from skbn.tagging._annotate import annotate
from skbn.tagging._cache import DiskCache, ProcessCache, by_key
from skbn.tagging._source import COMPACT, Source, locate
from skbn.tagging._texts import warn_if_html

CHARACTERS_PER_JOB = 100_000  # enough to sort into even batches, and little to lose to Ctrl-C
_COMPACT_FACTOR = 4  # the compact tagger does such a job in a second or two
_CHARACTERS_PER_TEXT = 20  # what an empty text costs
_TEXTS_PER_LOOKUP = 10_000
_QUIET_SECONDS = 3

Job = list[bytes]  # the keys of its texts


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
    jobs = deque(_plan_jobs(pending, source, is_shared=isinstance(cache, DiskCache)))
    n_workers = effective_n_jobs(n_jobs)
    jobs_per_wave = 1 if n_workers == 1 else 2 * n_workers  # a spare job keeps a worker busy
    identity = source.name, source.revision, source.fingerprint, source.rules

    with Parallel(n_jobs) as parallel:

        def run(wave: list[Job]) -> list[list[bytes]]:
            texts_by_job = ([pending[key] for key in job] for job in wave)
            return parallel(delayed(_run_job)(some, *identity, device) for some in texts_by_job)

        # An empty job loads the model in each worker, so that the bar times only the tagging.
        run([[] for _ in range(min(n_workers, len(jobs)))])
        with _progress_bar(len(pending), verbose) as progress:
            while jobs:  # in waves, because not every joblib backend returns results as they come
                wave = [jobs.popleft() for _ in range(min(jobs_per_wave, len(jobs)))]
                wave_keys = list(chain.from_iterable(wave))
                yield finish(cache.get(wave_keys))  # another process may have tagged them by now
                wave = _still_pending(wave, pending)
                for job, records in zip(wave, run(wave), strict=True):
                    fresh = dict(zip(job, records, strict=True))
                    cache.put(fresh)
                    yield finish(fresh)
                progress.update(len(wave_keys))


def _plan_jobs(texts: dict[bytes, str], source: Source, is_shared: bool) -> list[Job]:
    if is_shared:
        # With small jobs in a random order, processes that share a cache seldom tag the same texts.
        jobs = _split(texts, CHARACTERS_PER_JOB)
        random.Random().shuffle(jobs)
        return jobs
    factor = _COMPACT_FACTOR if source.name == COMPACT else 1
    return _split(texts, factor * CHARACTERS_PER_JOB)


def _split(texts: dict[bytes, str], characters_per_job: int) -> list[Job]:
    jobs: list[Job] = []
    n_characters = 0
    for key, text in texts.items():
        if not jobs or n_characters >= characters_per_job:
            jobs.append([])
            n_characters = 0
        jobs[-1].append(key)
        n_characters += len(text) + _CHARACTERS_PER_TEXT
    return jobs


def _still_pending(jobs: list[Job], pending: dict[bytes, str]) -> list[Job]:
    remaining = ([key for key in job if key in pending] for job in jobs)
    return [job for job in remaining if job]


def _progress_bar(n_texts: int, verbose: bool) -> tqdm:
    return tqdm(
        desc="Tagging", total=n_texts, unit=" texts", delay=_QUIET_SECONDS, disable=not verbose
    )


def _run_job(
    texts: list[str], model: str, revision: str, fingerprint: str, rules: int, device: str | None
) -> list[bytes]:
    """Find the model afresh, since a worker may be another machine."""
    source = locate(model, revision)._replace(rules=rules)
    if source.fingerprint != fingerprint:
        raise OSError(f"The files of the model {model!r} changed, or differ between workers.")
    return annotate(texts, source, device)
