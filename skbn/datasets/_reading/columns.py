"""Find the column that holds each field of a question, such as its title."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from skbn.datasets._reading.rows import API_ONLY_COLUMN, PANDAS_ADVICE

FLAGS = ("has_link", "has_image", "has_code")

_NAMEABLE_FIELDS = ("id", "title", "body", "tags", "type")
# A column's spelling is its name in lower case, without punctuation. The most telling come first.
_USUAL_SPELLINGS = {
    "id": ("questionid", "postid", "id", "number"),
    "title": ("title", "questiontitle"),
    "body": ("body", "questionbody", "bodyhtml"),
    "markdown": ("bodymarkdown",),
    "post_link": ("postlink",),  # Data Explorer's id and title in one
    "type": ("posttypeid", "posttype"),
    "parent": ("parentid", "answerid"),
    "has_link": ("haslink",),
    "has_image": ("hasimage",),
    "has_code": ("hascode",),
}
_TAG_SPELLING = re.compile(r"(question)?tags?\d*")
_GITHUB_SPELLINGS = {"labels", "htmlurl", "nodeid"}
_PUNCTUATION = re.compile(r"[\W_]")
_REPEAT_NUMBER = re.compile(r"\.\d+$")  # as in "Id.1"
_LIKE_A_COLUMN_NAME = re.compile(
    r"""
    [^\W\d] [\w.:-]{0,30}   # a word that starts with no digit
    (?: [ ]\w{1,12} ){0,2}  # up to two more
    (?<!\.)                 # no full stop at the end
    |                       # or nothing, as above the index that pandas saves
    """,
    re.VERBOSE,
)
_MAX_NAMES_SHOWN = 20
_MAX_LETTERS_SHOWN = 32


class Layout(NamedTuple):
    """Where the rows that have certain columns keep their fields."""

    fields: dict[str, Hashable]  # the column of each field that is there
    tags: list[Hashable]  # the columns with tags
    kept: list[Hashable | None]  # the column for each of ``keep_columns``, if it is there
    tags_are_labels: bool  # GitHub's labels may hold spaces
    is_saved: bool  # from a frame that ``read_questions`` returned
    is_github: bool
    is_escaped: bool  # titles and Markdown come from Stack Exchange's API with HTML entities

    @property
    def has_title(self) -> bool:
        return "title" in self.fields or "post_link" in self.fields

    @property
    def has_body(self) -> bool:
        return "body" in self.fields or "markdown" in self.fields

    @property
    def is_post(self) -> bool:
        return self.has_title or self.has_body or "type" in self.fields or "parent" in self.fields


class Columns:
    """The columns that a user named or wants kept, and the usual names for the others."""

    def __init__(self, named: Mapping[str, Hashable] | None = None, kept: Iterable[Hashable] = ()):
        if named is not None and not isinstance(named, Mapping):
            raise TypeError(f'columns must be a dict such as {{"body": "text"}}, got {named!r}.')
        self.named = dict(named or {})
        self.kept = list(kept)
        if unknown := [field for field in self.named if field not in _NAMEABLE_FIELDS]:
            raise ValueError(
                f"The keys of columns must be among {_NAMEABLE_FIELDS}, got {unknown}. "
                'Its values name your columns, as in {"body": "text"}.'
            )
        # Each row of JSON or XML may have its own columns, but a file has few such sets.
        self.layout = lru_cache(maxsize=1024)(self._find_layout)

    def hold_questions(self, names: Iterable[Any]) -> bool:
        layout = self.layout(tuple(names))
        if self._is_ignored("title"):
            return layout.has_body
        if self._is_ignored("body"):
            return layout.has_title
        return layout.has_title and layout.has_body

    def hold_tags(self, names: Iterable[Any]) -> bool:
        layout = self.layout(tuple(names))
        return "id" in layout.fields and bool(layout.tags)

    def hold_tags_alone(self, names: Iterable[Any]) -> bool:
        return self.hold_tags(names) and not self.layout(tuple(names)).is_post

    def hold_answers(self, names: Iterable[Any]) -> bool:
        layout = self.layout(tuple(names))
        return "parent" in layout.fields and not layout.has_title

    def missing_from(self, names: Iterable[Hashable]) -> list[Hashable]:
        """Return the columns that the user asked for in vain."""
        wanted = [name for name in self.named.values() if name is not None] + self.kept
        return [name for name in wanted if _find_by_name(name, names) is None]

    def _is_ignored(self, field: str) -> bool:
        return field in self.named and self.named[field] is None

    def _find_layout(self, names: tuple[Hashable, ...]) -> Layout:
        spellings = {name: _spelling(_REPEAT_NUMBER.sub("", str(name))) for name in names}
        present = set(spellings.values())
        is_github = "number" in present and bool(present & _GITHUB_SPELLINGS)
        fields = self._find_fields(spellings, is_github)
        if "tags" in self.named:
            tags = [fields["tags"]] if "tags" in fields else []
        else:
            tags = _find_tag_columns(spellings)
        return Layout(
            fields=fields,
            tags=tags,
            kept=[_find_by_name(name, names) for name in self.kept],
            tags_are_labels=any("label" in spellings[name] for name in tags),
            is_saved=all(flag in fields for flag in FLAGS),
            is_github=is_github,
            is_escaped=API_ONLY_COLUMN in names and not is_github,
        )

    def _find_fields(self, spellings: dict[Hashable, str], is_github: bool) -> dict[str, Hashable]:
        usual = dict(_USUAL_SPELLINGS)
        if is_github:  # its "id" is not the number that people know an issue by
            usual["id"] = ("number",)
        # A field that the user named also overrules the field that would stand in for it.
        if "body" in self.named:
            del usual["markdown"]
        if "type" in self.named:
            del usual["parent"]

        found = {field: _find_by_name(name, spellings) for field, name in self.named.items()}
        for field, choices in usual.items():
            if field not in self.named:
                found[field] = _find_by_spelling(field, choices, spellings)
        return {field: name for field, name in found.items() if name is not None}


def describe_lack(needed: str, names: Iterable[Hashable], advice: str = "Check the names") -> str:
    """Say which columns a table lacks and has, and what to do."""
    names = [name for name in names if name != API_ONLY_COLUMN][:_MAX_NAMES_SHOWN]
    if not names:
        return "it holds no rows"
    texts = [name.strip() for name in names if isinstance(name, str)]
    n_unlike_names = sum(not _LIKE_A_COLUMN_NAME.fullmatch(text) for text in texts)
    if n_unlike_names >= len(names) / 2:  # a row of data, which may be long or private
        return (
            f"it needs {needed}, but has no line of column names. To supply them, {PANDAS_ADVICE}"
        )
    shown = [name[:_MAX_LETTERS_SHOWN] if isinstance(name, str) else name for name in names]
    return f"it needs {needed}, but has {shown}. {advice}"


def _spelling(name: Hashable) -> str:
    return _PUNCTUATION.sub("", str(name).lower())


def _find_by_name(wanted: Hashable, names: Iterable[Hashable]) -> Hashable | None:
    """Return the column of this very name, or else the first that is spelt alike."""
    if wanted is None or wanted in names:
        return wanted
    return next((name for name in names if _spelling(name) == _spelling(wanted)), None)


def _find_by_spelling(
    field: str, choices: tuple[str, ...], spellings: dict[Hashable, str]
) -> Hashable | None:
    """Return the column that is spelt as the first of the choices that any is."""
    for choice in choices:
        if matches := [name for name, spelling in spellings.items() if spelling == choice]:
            break
    else:
        return None
    if field == "id" and len(matches) > 1:
        # A join repeats "Id". Each table's comes before its other columns, such as the title.
        titles = _USUAL_SPELLINGS["title"]
        before_title = takewhile(lambda name: spellings[name] not in titles, spellings)
        matches = [name for name in before_title if spellings[name] == choice] or matches
    if len(matches) > 1 and field in _NAMEABLE_FIELDS:
        raise ValueError(
            f"the columns {matches[:_MAX_NAMES_SHOWN]} could each be the {field}. "
            f"Choose one, as in columns={{{field!r}: {matches[0]!r}}}"
        )
    return matches[0]


def _find_tag_columns(spellings: dict[Hashable, str]) -> list[Hashable]:
    """Return the columns of tags, Tag1 before Tag2, or else the column of GitHub's labels."""
    tags = [name for name, spelling in spellings.items() if _TAG_SPELLING.fullmatch(spelling)]
    labels = [name for name, spelling in spellings.items() if spelling == "labels"]
    return sorted(tags, key=lambda name: spellings[name]) or labels
