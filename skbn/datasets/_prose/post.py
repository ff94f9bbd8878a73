"""What reading a body gives, whatever its markup was."""

import re
from typing import NamedTuple

_URL = re.compile(r"https?://\w")


class Post(NamedTuple):
    prose: str
    has_link: bool
    has_image: bool
    has_code: bool


def has_url(text: str) -> bool:
    return bool(_URL.search(text))


def squeeze_spaces(text: str) -> str:
    """Return the words with one space between them."""
    # Splitting is slow, and most texts have no white space but single spaces.
    if "  " in text or not text.isprintable():
        return " ".join(text.split())
    return text.strip()
