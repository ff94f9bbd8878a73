"""Find the column that holds each field of a question."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from skbn.datasets._reading.csv_rows import USE_PANDAS
from skbn.datasets._reading.formats import FROM_API

FLAGS = ("has_link", "has_image", "has_code")

_NAMEABLE_FIELDS = ("id", "title", "body", "tags", "type")
# The names that a field goes by, in lower case without punctuation, the most telling first.
_SPELLINGS = {
    "id": ("questionid", "postid", "id", "number"),
    "title": ("title", "questiontitle"),
    "body": ("body", "questionbody", "bodyhtml"),
    "markdown": ("bodymarkdown",),
    "link": ("postlink",),
    "type": ("posttypeid", "posttype"),
    "parent": ("parentid", "answerid"),
    **{flag: (flag.replace("_", ""),) for flag in FLAGS},
}
_TAG_COLUMN = re.compile(r"(question)?tags?\d*")
_GITHUB_COLUMNS = {"labels", "htmlurl", "nodeid"}
_PUNCTUATION = re.compile(r"[\W_]")
_REPEAT_NUMBER = re.compile(r"\.\d+$")
# Up to three words, with no digit first and no full stop last.
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:-]{0,30}(?: \w{1,12}){0,2}(?<!\.))?")
_NAMES_SHOWN = 20
_LETTERS_SHOWN = 32


class Layout(NamedTuple):
    """Where the rows that have certain columns keep their fields."""

    fields: dict[str, Hashable]
    tags: list[Hashable]
    kept: list[Hashable | None]
    tags_are_labels: bool
    is_saved: bool  # it has the flags of our own frames
    is_github: bool
    is_escaped: bool  # titles and Markdown come from Stack Exchange's API with HTML entities

    @property
    def has_title(self) -> bool:
        return "title" in self.fields or "link" in self.fields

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
        self.layout = lru_cache(maxsize=1024)(self._find_layout)

    def hold_questions(self, names: Iterable[Any]) -> bool:
        layout = self.layout(tuple(names))
        has_title = layout.has_title or self._is_ignored("title")
        has_body = layout.has_body or self._is_ignored("body")
        return has_title and has_body and (layout.has_title or layout.has_body)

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
        wanted = [*(name for name in self.named.values() if name is not None), *self.kept]
        return [name for name in wanted if _find(name, names) is None]

    def _is_ignored(self, field: str) -> bool:
        return field in self.named and self.named[field] is None

    def _find_layout(self, names: tuple[Hashable, ...]) -> Layout:
        plain = {name: _letters(_REPEAT_NUMBER.sub("", str(name))) for name in names}
        present = set(plain.values())
        is_github = "number" in present and not _GITHUB_COLUMNS.isdisjoint(present)

        spellings = dict(_SPELLINGS)
        if is_github:  # its "id" is not the number that people know an issue by
            spellings["id"] = ("number",)
        if "body" in self.named:
            del spellings["markdown"]
        if "type" in self.named:
            del spellings["parent"]
        fields = {
            field: _find_by_spelling(field, spellings[field], plain)
            for field in spellings
            if field not in self.named
        }
        fields |= {field: _find(name, names) for field, name in self.named.items()}

        if "tags" in self.named:
            tags = [] if fields["tags"] is None else [fields["tags"]]
        else:
            tags = [name for name in names if _TAG_COLUMN.fullmatch(plain[name])]
            tags.sort(key=plain.__getitem__)  # Tag1 before Tag2
            tags = tags or [name for name in names if plain[name] == "labels"]
        return Layout(
            fields={field: name for field, name in fields.items() if name is not None},
            tags=tags,
            kept=[_find(name, names) for name in self.kept],
            tags_are_labels=any("label" in plain[name] for name in tags),
            is_saved=all(fields[flag] is not None for flag in FLAGS),
            is_github=is_github,
            is_escaped=FROM_API in names and not is_github,
        )


def describe_lack(needed: str, names: Iterable[Hashable], advice: str = "Check the names") -> str:
    """Say which columns a table lacks and has, and what to do."""
    shown = [name for name in names if name != FROM_API][:_NAMES_SHOWN]
    if not shown:
        return "it holds no rows"
    n_odd = sum(not _COLUMN_NAME.fullmatch(name.strip()) for name in shown if isinstance(name, str))
    if 2 * n_odd >= len(shown):  # a row of data, which may be long or private
        return f"it needs {needed}, but has no line of column names. To supply them, {USE_PANDAS}"
    shown = [name[:_LETTERS_SHOWN] if isinstance(name, str) else name for name in shown]
    return f"it needs {needed}, but has {shown}. {advice}"


def _letters(name: Hashable) -> str:
    return _PUNCTUATION.sub("", str(name).lower())


def _find(wanted: Hashable, names: Iterable[Hashable]) -> Hashable | None:
    """Return the column of this very name, or else the first that is spelt alike."""
    if wanted is None or wanted in names:
        return wanted
    return next((name for name in names if _letters(name) == _letters(wanted)), None)


def _find_by_spelling(
    field: str, spellings: tuple[str, ...], plain: dict[Hashable, str]
) -> Hashable | None:
    spelling = next((spelling for spelling in spellings if spelling in plain.values()), None)
    matches = [name for name in plain if plain[name] == spelling]
    if field == "id" and len(matches) > 1:
        # A join repeats "Id". Each table's comes before its other columns, such as the title.
        before_title = takewhile(lambda name: plain[name] not in _SPELLINGS["title"], plain)
        matches = [name for name in before_title if plain[name] == spelling] or matches
    if len(matches) > 1 and field in _NAMEABLE_FIELDS:
        raise ValueError(
            f"the columns {matches[:_NAMES_SHOWN]} could each be the {field}. "
            f"Choose one, as in columns={{{field!r}: {matches[0]!r}}}"
        )
    return matches[0] if matches else None
