"""Join the tags of a separate table to questions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from skbn.datasets._reading.cells import to_id
from skbn.datasets._reading.columns import Columns, describe_lack
from skbn.datasets._reading.questions import tags_in
from skbn.datasets._reading.sources import Table, explain_errors


def tags_file_beside(path: Path) -> Path | None:
    """Return the Tags.csv that stands beside a Questions.csv, in any letter case."""
    wanted = path.name.lower().replace("questions", "tags")
    if wanted == path.name.lower():
        return None
    return next((file for file in path.parent.iterdir() if file.name.lower() == wanted), None)


@contextmanager
def indexed_tags(tables: list[Table]) -> Iterator[Callable[[Any], list[str]]]:
    """Look tags up in a temporary database, as StackSample's millions need not fit in memory."""

    def tags_of(identifier: Any) -> list[str]:
        if identifier is None:
            raise ValueError(f"a question has no id to find in {Path(tables[0].name).name}")
        found = database.execute("SELECT tag FROM tags WHERE id = ? ORDER BY rowid", [identifier])
        return [tag for (tag,) in found]

    # The empty name asks for a temporary file. Another thread may take the next chunk.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE tags (id, tag)")
        for table in tables:
            with explain_errors(table.name):
                database.executemany("INSERT INTO tags VALUES (?, ?)", _ids_and_tags(table))
        database.execute("CREATE INDEX by_id ON tags (id)")
        yield tags_of


def _ids_and_tags(table: Table) -> Iterator[tuple[Any, str]]:
    columns = Columns()
    with table.open(columns.hold_tags) as opened:
        for row in opened.rows:
            if not columns.hold_tags(row):
                raise ValueError(describe_lack("an id and a tag column", row))
            layout = columns.layout(tuple(row))
            identifier = to_id(row[layout.fields["id"]])
            for tag in tags_in(row, layout):
                yield identifier, tag
