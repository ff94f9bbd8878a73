"""Rebuild the bundled matrices: ``python -m tools.build_matrices QUESTIONS``."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from skbn import CodeBERTEntityVectorizer
from skbn.datasets import filter_questions, read_questions
from skbn.datasets._api_usage import api_usage_points
from skbn.datasets._bundled import DATA

N_PAPER_QUESTIONS = 707
N_MAIN_TAGS = 100


def main_tags(tags: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the most used tags, and for each question which of them it has."""
    names = tags.explode().value_counts().index[:N_MAIN_TAGS].tolist()
    return np.array(names), np.array([[name in own for name in names] for own in tags])


def main(questions: Path, memory: Path | None) -> None:
    frame = read_questions(questions)
    android = filter_questions(
        frame, tag="android", max_words=200, allow_links=False, allow_images=False
    )
    points = api_usage_points(android["title"], android["body"])
    paper = android.index[np.argsort(-points, kind="stable")[:N_PAPER_QUESTIONS]]
    entities = CodeBERTEntityVectorizer("compact", memory=memory)
    tag_names, tags = main_tags(frame["tags"])
    np.savez_compressed(
        DATA / "question_entities.npz",
        id=frame["id"].to_numpy(np.int64),
        classes=entities.get_feature_names_out().astype(str),
        title=entities.transform(frame["title"]).astype(bool),
        body=entities.transform(frame["body"]).astype(bool),
        tag_names=tag_names,
        tags=tags,
        short_android=frame.index.isin(android.index),
        paper=frame.index.isin(paper),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="any file that read_questions reads")
    parser.add_argument("--memory", type=Path, help="folder for the tag cache")
    main(**vars(parser.parse_args()))
