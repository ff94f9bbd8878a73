"""Keep records, so that no text is tagged twice."""

import os
import sqlite3
import threading
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from cachetools import LRUCache

from skbn.tagging._source import Source

FORMAT_VERSION = 1  # of the database and its records
MEMORY_LIMIT = 512 << 20
_ENTRY_OVERHEAD = 300  # bytes that Python spends on a key and its place
_KEYS_PER_QUERY = 900
_NOT_DAMAGE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


def by_key(source: Source, texts: list[str]) -> dict[bytes, str]:
    """Return each distinct text under the key that its record has for this model."""
    prefix = f"{source.rules}\0{source.fingerprint}\0"
    return {sha256((prefix + text).encode()).digest()[:16]: text for text in dict.fromkeys(texts)}


class ProcessCache:
    """The records used most recently in this process."""

    def __init__(self, limit: int) -> None:
        self._records: LRUCache[bytes, bytes] = LRUCache(limit, lambda r: len(r) + _ENTRY_OVERHEAD)
        self._lock = threading.Lock()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._lock:
            return {key: self._records[key] for key in keys if key in self._records}

    def put(self, records: dict[bytes, bytes]) -> None:
        with self._lock:
            self._records.update(records)

    def clear(self) -> None:
        with self._lock:
            self._records.clear()


process_cache = ProcessCache(MEMORY_LIMIT)


class DiskCache:
    """Records in an SQLite file. A fault in it costs time and gives a warning, never a result."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._path = Path(folder).expanduser() / f"tags-v{FORMAT_VERSION}.sqlite3"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._warned = False

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        keys, found = list(keys), dict[bytes, bytes]()
        with self._surviving_faults(), self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT * FROM tags WHERE key IN ({','.join('?' * len(some))})"
                for key, record, checksum in database.execute(query, some):
                    is_bytes = isinstance(key, bytes) and isinstance(record, bytes)
                    if is_bytes and checksum == zlib.crc32(key + record):
                        found[key] = record
        return found

    def put(self, records: dict[bytes, bytes]) -> None:
        rows = [(key, record, zlib.crc32(key + record)) for key, record in records.items()]
        with self._surviving_faults(), self._connect() as database:
            database.executemany("INSERT OR REPLACE INTO tags VALUES (?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Open one transaction. A connection that is not kept is safe under threads and forks."""
        with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS tags (key PRIMARY KEY, record, checksum)")
            yield database

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:  # a message may quote the damage
            outcome = "Tagging goes on, but new tags may not be kept."
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the rest is detail
            if primary_code not in _NOT_DAMAGE:
                with suppress(OSError):
                    self._path.replace(self._path.with_suffix(".damaged"))
                    outcome = "It was set aside as damaged, and a new one takes its place."
            if not self._warned:
                self._warned = True
                warnings.warn(
                    f"The tag cache {self._path} failed: {error}. {outcome}", stacklevel=1
                )
