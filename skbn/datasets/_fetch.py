"""Download questions from the Stack Exchange API, and keep them."""

import json
import math
import os
import time
import uuid
import warnings
from numbers import Integral
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from sklearn.datasets import get_data_home
from sklearn.utils import check_scalar
from tqdm.auto import tqdm

from skbn.datasets._api import EXTRA_SECONDS, request
from skbn.datasets._reading.read import read_questions
from skbn.datasets._reading.rows import API_ONLY_COLUMN

API_URL = "https://api.stackexchange.com/2.3/questions"
_PAGE_SIZE = 100  # the most that the API allows
_SECONDS_BETWEEN_REQUESTS = 0.1  # the API bans addresses that make over 30 a second
_KEPT_FIELDS = ("question_id", "creation_date", "title", "body", "tags")


def fetch_questions(
    tag: str,
    n: int,
    *,
    site: str = "stackoverflow",
    key: str | None = None,
    data_home: str | os.PathLike[str] | None = None,
    verbose: bool = True,
) -> pd.DataFrame:
    """Download the newest questions with a tag, and keep them on disk.

    Each page is saved as it arrives. A later call reads what is there and fetches only the older
    questions that it still lacks, so an interruption or a spent quota loses nothing. To start
    again from today's newest, delete ``<data_home>/skbn/<site>/<tag>``. A throttled request is
    repeated up to three times, after the wait that the API asks for.

    Parameters
    ----------
    tag : str
        Such as ``"android"``.
    n : int
        How many questions. If the site has fewer, all are returned, with a warning.
    site : str, default="stackoverflow"
        The site's name in the API.
    key : str, default=None
        An application key, which raises the daily quota from 300 requests of 100 questions to
        10,000. It is never saved or shown.
    data_home : str or path, default=None
        By default scikit-learn's, ``~/scikit_learn_data``.
    verbose : bool, default=True
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        As from :func:`read_questions`, newest first. Posts are under CC BY-SA.
    """
    check_scalar(n, "n", Integral, min_val=1)
    tag = _check_name(tag, "tag")
    site = _check_name(site, "site")
    folder = Path(get_data_home(data_home), "skbn", quote(site, safe=""), quote(tag, safe=""))
    query = {
        "site": site,
        "tagged": tag,
        "sort": "creation",
        "order": "desc",
        "filter": "withbody",
        "pagesize": _PAGE_SIZE,
    }
    download = _Download(folder, query, key)
    questions = download.questions

    n_done = min(len(questions), n)
    with tqdm(desc="Fetching", total=n, initial=n_done, delay=1, disable=not verbose) as progress:
        while len(questions) < n and download.has_more:
            try:
                download.fetch_next_page()
            except OSError as error:
                raise OSError(
                    f"{error} The {len(questions)} questions so far are kept in {folder}; call "
                    "again to carry on."
                ) from None
            progress.update(min(len(questions), n) - progress.n)
    if len(questions) < n:
        warnings.warn(f"{site} has only {len(questions)} questions tagged {tag!r}.", stacklevel=2)
    newest = list(questions.values())[:n]
    items = pd.DataFrame(newest, columns=[*_KEPT_FIELDS, API_ONLY_COLUMN])
    return read_questions(items, markup="html")


def _check_name(name: str, parameter: str) -> str:
    name = check_scalar(name, parameter, str).strip().lower()
    if not name.strip("."):  # it names a folder
        raise ValueError(f"{parameter} must be a name, got {name!r}.")
    return name


class _Download:
    """The pages of one query so far, each of which is a file that says where to go on."""

    def __init__(self, folder: Path, query: dict[str, Any], key: str | None) -> None:
        self.questions: dict[int, dict[str, Any]] = {}  # by id, since pages overlap
        self._folder = folder
        self._query = query
        self._key = key
        self._is_quota_spent = False
        self._last_page: dict[str, Any] = {"has_more": True, "not_before": 0, "next": {}}
        self._n_pages = 0
        folder.mkdir(parents=True, exist_ok=True)
        for path in sorted(folder.glob("*.json")):
            self._add(json.loads(path.read_bytes()))

    @property
    def has_more(self) -> bool:
        return self._last_page["has_more"]

    def fetch_next_page(self) -> None:
        if self._is_quota_spent:
            raise OSError("Today's API quota is spent.")
        time.sleep(max(self._last_page["not_before"] - time.time(), 0))
        position = self._last_page["next"]
        reply = request(API_URL, self._query | position, self._key)
        self._is_quota_spent = reply.get("quota_remaining") == 0
        page = _to_page(reply, position)
        if page["items"] or self._n_pages:  # a misspelt or brand-new tag is worth asking for again
            _save(page, self._folder / f"{self._n_pages:06}.json")
        self._add(page)

    def _add(self, page: dict[str, Any]) -> None:
        self.questions |= {item["question_id"]: item for item in page["items"]}
        self._last_page = page
        self._n_pages += 1


def _to_page(reply: dict[str, Any], asked: dict[str, int]) -> dict[str, Any]:
    """Keep what is needed of a reply, and where to go on.

    Page numbers shift as questions arrive, so the next request names the oldest date seen. They
    are needed only to get past a whole page of questions from one second.
    """
    items = [{name: item[name] for name in _KEPT_FIELDS} for item in reply["items"]]
    oldest = min((item["creation_date"] for item in items), default=0)
    # The second after the oldest is asked for, which is safe whether todate counts or not.
    if oldest + 1 < asked.get("todate", math.inf):
        following = {"todate": oldest + 1, "page": 1}
    else:
        following = {"todate": asked["todate"], "page": asked["page"] + 1}
    wait = reply["backoff"] + EXTRA_SECONDS if "backoff" in reply else _SECONDS_BETWEEN_REQUESTS
    return {
        "items": items,
        "has_more": bool(items) and reply.get("has_more", False),
        "not_before": time.time() + wait,
        "next": following,
    }


def _save(page: dict[str, Any], path: Path) -> None:
    """Write the whole page or nothing, even if the process is stopped."""
    partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
    partial.write_text(json.dumps(page))
    partial.replace(path)
