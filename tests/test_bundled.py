"""The data that ships with the package."""

import pytest
from pandas.testing import assert_frame_equal

from skbn.datasets import load_question_entities, read_questions
from tests.question_files import rows_of


def test_bundled_questions_split_by_community():
    everything = load_question_entities()
    python = load_question_entities(tag="Python")
    assert python.data.index.equals(everything.tags.index[everything.tags["python"]])
    assert 1000 < len(python.target) < 5000
    assert load_question_entities("paper").tags["android"].all()
    with pytest.raises(ValueError, match="tag must be one of .*python.*got 'pyton'"):
        load_question_entities(tag="pyton")


def test_bundled_subsets_nest(paper, toy):
    everything, android = load_question_entities(), load_question_entities("short_android")
    assert everything.data.shape == everything.target.shape == (31_146, 25)
    assert set(paper[0].index) < set(android.data.index) < set(everything.data.index)
    assert_frame_equal(everything.target.loc[paper[1].index], paper[1])
    assert toy["title"].nunique() == 150
    with pytest.raises(ValueError, match="subset must be"):
        load_question_entities("android")


def test_bundled_matrices_are_what_the_compact_tagger_gives(shared_data):
    from skbn import CodeBERTEntityVectorizer

    questions = next(read_questions(shared_data / "questions.jsonl.gz", chunksize=100))
    for column, matrix in zip(
        ["title", "body"], load_question_entities(return_X_y=True), strict=True
    ):
        tags = CodeBERTEntityVectorizer("compact").transform(questions[column])
        assert tags.tolist() == rows_of(matrix.loc[questions["id"]])
