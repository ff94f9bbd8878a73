"""Check by their columns which tables hold questions, and which hold their tags."""

import warnings
from collections.abc import Hashable
from itertools import islice
from typing import NamedTuple

from skbn.datasets._reading.columns import Columns, describe_lack
from skbn.datasets._reading.sources import Table, explain_errors

_MAX_ROWS_TO_FIND_COLUMNS = 10_000  # answers may come before the first question
_MAX_ROWS_WITH_NEW_COLUMNS = 100  # more are met only where the keys are data, such as ids
_MAX_PROBLEMS_SHOWN = 10


class Roles(NamedTuple):
    question_tables: list[Table]
    tag_tables: list[Table]
    has_tags: bool  # in either kind of table


def find_roles(tables: list[Table], columns: Columns) -> Roles:
    """Sort tables by what they hold, and refuse them if none holds questions.

    Only an archive has several. Its answers are passed over, and other members with a warning.
    """
    question_tables, tag_tables, problems = [], [], []
    has_tags = False
    usual_columns = Columns()  # the user's names are for the questions alone
    for table in tables:
        try:
            with explain_errors(table.name):
                names = _column_names(table, columns)
                is_other_member = len(tables) > 1 and not columns.hold_questions(names)
                if is_other_member and usual_columns.hold_answers(names):
                    continue
                if is_other_member and usual_columns.hold_tags_alone(names):
                    tag_tables.append(table)
                    has_tags = True
                else:
                    _check_columns(names, columns)
                    question_tables.append(table)
                    has_tags |= bool(columns.layout(names).tags)
        except ValueError as error:
            problems.append(str(error))

    report = "\n".join(problems[:_MAX_PROBLEMS_SHOWN])
    if not question_tables:
        raise ValueError(report or f"None of {[table.name for table in tables]} holds questions.")
    if problems:
        warnings.warn(f"Skipped {len(problems)} member(s) of the archive.\n{report}", stacklevel=2)
    return Roles(question_tables, tag_tables, has_tags)


def _column_names(table: Table, columns: Columns) -> tuple[Hashable, ...]:
    """Read on until all the wanted columns have been seen, as JSON and XML rows may omit some."""
    names: dict[Hashable, None] = {}  # a set that keeps its order
    n_rows_with_new_columns = 0
    with table.open(columns.hold_questions) as opened:
        for row in islice(opened.rows, _MAX_ROWS_TO_FIND_COLUMNS):
            if row.keys() <= names.keys():
                continue
            names |= dict.fromkeys(row)
            n_rows_with_new_columns += 1
            has_all = columns.hold_questions(names) and not columns.missing_from(names)
            if has_all or n_rows_with_new_columns == _MAX_ROWS_WITH_NEW_COLUMNS:
                break
    return tuple(names)


def _check_columns(names: tuple[Hashable, ...], columns: Columns) -> None:
    if missing := columns.missing_from(names):
        raise ValueError(describe_lack(f"the columns {missing}", names))
    if not columns.hold_questions(names):
        advice = 'Name yours, as in columns={"body": "text"}'
        raise ValueError(describe_lack("a title and a body column", names, advice))
