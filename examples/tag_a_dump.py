"""Tag a whole dump, a chunk at a time. Run it again after an interruption, and it carries on.

python examples/tag_a_dump.py Posts.xml tags/                          # on this machine
python examples/tag_a_dump.py Posts.xml tags/ --dask tcp://host:8786   # on a Dask cluster
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

import joblib
import pandas as pd

from skbn import CodeBERTEntityVectorizer
from skbn.datasets import read_questions

CHUNK = 50_000  # questions in each Parquet file


def tag_and_save(entities, questions, path):
    titles = entities.transform(questions["title"]).astype(bool).add_prefix("title_")
    bodies = entities.transform(questions["body"]).astype(bool).add_prefix("body_")
    # Write to a hidden file first, so that an interruption cannot leave half a chunk to be read.
    unfinished = path.with_name(f".{path.name}")
    pd.concat([questions["id"], titles, bodies], axis=1).to_parquet(unfinished, index=False)
    unfinished.replace(path)


parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("dump", type=Path, help="any file that skbn.datasets.read_questions reads")
parser.add_argument("out", type=Path, help="a folder of its own for each dump and model")
parser.add_argument("--model", default="compact", help="the tagger (default: compact)")
parser.add_argument("--dask", metavar="ADDRESS", help="the scheduler's address")
arguments = parser.parse_args()

entities = CodeBERTEntityVectorizer(arguments.model, n_jobs=-1 if arguments.dask else None)
entities.set_output(transform="pandas")
arguments.out.mkdir(parents=True, exist_ok=True)
with ExitStack() as stack:
    if arguments.dask:
        from distributed import Client

        stack.enter_context(Client(arguments.dask))
        stack.enter_context(joblib.parallel_config("dask"))
    for number, chunk in enumerate(read_questions(arguments.dump, chunksize=CHUNK)):
        path = arguments.out / f"{number:05}.parquet"
        if not path.exists():
            tag_and_save(entities, chunk, path)
            print(f"Wrote {path}")
