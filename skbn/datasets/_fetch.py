"""Download questions from the Stack Exchange API, and keep them."""

import gzip
import json
import os
import time
import uuid
import warnings
import zlib
from http.client import HTTPException
from numbers import Integral
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import pandas as pd
from sklearn.datasets import get_data_home
from sklearn.utils import check_scalar
from tqdm.auto import tqdm

from skbn.datasets._formats import FROM_API
from skbn.datasets._read import read_questions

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
    again from today's newest, delete ``<data_home>/skbn/<site>/<tag>``.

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
    tag, site = (check_scalar(text, "tag and site", str).strip().lower() for text in (tag, site))
    if not tag.strip(".") or not site.strip("."):
        raise ValueError(f"tag and site must be names, got {tag!r} and {site!r}.")
    folder = Path(get_data_home(data_home), "skbn", quote(site, safe=""), quote(tag, safe=""))
    folder.mkdir(parents=True, exist_ok=True)
    pages = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
    questions = {item["question_id"]: item for page in pages for item in page["items"]}
    last: dict[str, Any] = pages[-1] if pages else {"has_more": True, "not_before": 0, "next": {}}
    query = {"site": site, "tagged": tag, "sort": "creation", "order": "desc", "filter": "withbody"}

    progress = tqdm(
        desc="Fetching", total=n, initial=min(len(questions), n), delay=1, disable=not verbose
    )
    with progress:
        while len(questions) < n and last["has_more"]:
            time.sleep(max(last["not_before"] - time.time(), 0))
            try:
                reply = _request({**query, **last["next"], "pagesize": _PAGE_SIZE}, key)
            except OSError as error:
                raise OSError(f"{error} {_kept(len(questions), folder)}") from None
            last = _to_page(reply, last["next"])
            if last["items"] or pages:  # a misspelt or brand-new tag is worth asking for again
                _save(last, folder / f"{len(pages):06}.json")
                pages.append(last)
            questions |= {item["question_id"]: item for item in last["items"]}
            progress.update(min(len(questions), n) - progress.n)
            if reply.get("quota_remaining") == 0 and len(questions) < n and last["has_more"]:
                raise OSError(f"Today's API quota is spent. {_kept(len(questions), folder)}")
    if len(questions) < n:
        warnings.warn(f"{site} has only {len(questions)} questions tagged {tag!r}.", stacklevel=2)
    items = pd.DataFrame(list(questions.values())[:n], columns=[*_KEPT_FIELDS, FROM_API])
    return read_questions(items, markup="html")


def _to_page(reply: dict[str, Any], asked: dict[str, int]) -> dict[str, Any]:
    """Keep what is needed of a reply, and where to go on.

    Page numbers shift as questions arrive, so the next request names the oldest date seen. They
    are needed only to get past a whole page of questions from one second.
    """
    items = [{name: item[name] for name in _KEPT_FIELDS} for item in reply["items"]]
    oldest = min((item["creation_date"] for item in items), default=0)
    same_date = oldest + 1 == asked.get("todate")
    return {
        "items": items,
        "has_more": bool(items) and reply.get("has_more", False),
        "not_before": time.time() + reply.get("backoff", _SECONDS_BETWEEN_REQUESTS),
        "next": {"todate": oldest + 1, "page": asked["page"] + 1 if same_date else 1},
    }


def _request(query: dict[str, Any], key: str | None) -> dict[str, Any]:
    url = f"{API_URL}?{urlencode(query | ({'key': key} if key else {}))}"
    status = None
    try:
        try:
            response = urlopen(Request(url, headers={"Accept-Encoding": "gzip"}), timeout=60)
        except HTTPError as error:  # the API explains its errors in the body
            response = error
        with response:
            status, body = response.status, response.read()
        # The API's docs warn that proxies strip the Content-Encoding header, or the compression.
        reply = json.loads(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
        if "error_id" not in reply and isinstance(reply["items"], list):
            return dict(reply)
        problem = f"{reply.get('error_name')}: {reply.get('error_message')}"
    except (OSError, HTTPException, EOFError, zlib.error) as error:
        problem = str(error)
    except (ValueError, KeyError, TypeError):
        problem = f"HTTP {status}, with a body that is not the API's JSON"
    for spelling in (key, urlencode({"": key})[1:]) if key else ():
        problem = problem.replace(spelling, "<key>")
    raise OSError(f"The Stack Exchange API request failed ({problem}).")


def _save(page: dict[str, Any], path: Path) -> None:
    partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
    partial.write_text(json.dumps(page))
    partial.replace(path)


def _kept(n_questions: int, folder: Path) -> str:
    return f"The {n_questions} questions so far are kept in {folder}; call again to carry on."
