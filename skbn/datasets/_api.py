"""One request to the Stack Exchange API, repeated while the API says "not now"."""

import gzip
import json
import re
import time
import zlib
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import skbn

# Clients that waited exactly as long as they were told, or a second more, were still throttled.
EXTRA_SECONDS = 2

_RETRY_SECONDS = (10, 20, 40)  # where the API does not say how long
_MAX_WAIT_SECONDS = 300  # its bans last minutes, and a spent quota lasts hours
_THROTTLE_VIOLATION = 502  # an error_id; the HTTP status of each of the API's errors is 400
_STATED_WAIT = re.compile(r"available in (\d{1,9}) seconds")


def request(url: str, query: dict[str, Any], key: str | None) -> dict[str, Any]:
    """Return the API's reply, or raise an OSError that never shows the key."""
    if key:
        query = query | {"key": key}
    try:
        response, reply = _get_with_retries(f"{url}?{urlencode(query)}")
    except (OSError, HTTPException, EOFError, zlib.error) as error:
        problem = str(error)
    else:
        if "error_id" in reply:
            problem = f"{reply.get('error_name')}: {reply.get('error_message')}"
        elif isinstance(reply.get("items"), list):
            return reply
        else:
            problem = f"HTTP {response.status}, with a body that is not the API's JSON"

    if key:
        problem = problem.replace(key, "<key>").replace(quote_plus(key), "<key>")
    raise OSError(f"The Stack Exchange API request failed ({problem}).")


def _get_with_retries(address: str) -> tuple[Any, dict[str, Any]]:
    """Repeat a request while it is throttled, unless the wait is too long."""
    response, reply = _get(address)
    for default_wait in _RETRY_SECONDS:
        if not _is_throttled(response, reply):
            break
        wait = _stated_wait(response, reply, default_wait)
        if wait > _MAX_WAIT_SECONDS:
            break
        time.sleep(wait + EXTRA_SECONDS)
        response, reply = _get(address)
    return response, reply


def _get(address: str) -> tuple[Any, dict[str, Any]]:
    """Return the response, and the JSON object in its body or else an empty one."""
    headers = {"Accept-Encoding": "gzip", "User-Agent": f"skbn/{skbn.__version__}"}
    try:
        response = urlopen(Request(address, headers=headers), timeout=60)
    except HTTPError as error:  # the API explains its errors in the body
        response = error
    with response:
        body = response.read()
    # The API's docs warn that proxies strip the Content-Encoding header, or the compression.
    if body.startswith(b"\x1f\x8b"):
        body = gzip.decompress(body)
    try:
        reply = json.loads(body)
    except ValueError:
        reply = None
    return response, reply if isinstance(reply, dict) else {}


def _is_throttled(response: Any, reply: dict[str, Any]) -> bool:
    return (
        reply.get("error_id") == _THROTTLE_VIOLATION
        or response.status == HTTPStatus.TOO_MANY_REQUESTS
    )


def _stated_wait(response: Any, reply: dict[str, Any], default: int) -> float:
    """Return the seconds to wait. The API has no field for them, only its message."""
    if stated := _STATED_WAIT.search(str(reply.get("error_message"))):
        return int(stated[1])
    retry_after = response.headers.get("Retry-After", "")
    return int(retry_after) if retry_after.isdecimal() else reply.get("backoff", default)
