"""Read, fetch and filter questions, and load the bundled data."""

from skbn.datasets._bundled import load_question_entities, load_toy_questions
from skbn.datasets._fetch import fetch_questions
from skbn.datasets._filter import filter_questions
from skbn.datasets._prose.convert import to_prose
from skbn.datasets._reading.read import read_questions

__all__ = [
    "fetch_questions",
    "filter_questions",
    "load_question_entities",
    "load_toy_questions",
    "read_questions",
    "to_prose",
]
