"""Read titles, or a data frame of titles and tags."""

from typing import Any, NamedTuple

from skbn._validation import column_names, to_array
from skbn.datasets._reading.cells import to_tags
from skbn.tagging._texts import to_texts


class Questions(NamedTuple):
    titles: list[str]
    tags: list[list[str]] | None

    def take(self, rows: slice) -> "Questions":
        return Questions(self.titles[rows], None if self.tags is None else self.tags[rows])


def to_questions(X: Any) -> Questions:
    """Return the titles, and the tags if X has them. A frame's other columns are never read."""
    questions = _read_columns(X)
    if not questions.titles:
        raise ValueError("X holds no titles.")
    return questions


def _read_columns(X: Any) -> Questions:
    names = column_names(X, "X") or []
    if len(names) <= 1:
        return Questions(to_texts(X), None)
    titles, tags = (_find_column(X, names, wanted) for wanted in ("title", "tags"))
    if titles is None:
        raise ValueError(
            f"X needs a column named 'title', but has {names}. Rename it, or pass the titles alone."
        )
    if tags is not None:
        tags = [to_tags(cell, are_labels=False) for cell in to_array(tags)]
    return Questions(to_texts(titles), tags)


def _find_column(X: Any, names: list[str], wanted: str) -> Any:
    found = [name for name in names if name.strip().lower() == wanted]
    if len(found) > 1:
        raise ValueError(f"X has the columns {found}. Keep only one of them.")
    return X[found[0]] if found else None
