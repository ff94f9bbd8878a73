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

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("dump", type=Path)
parser.add_argument("out", type=Path, help="a folder of its own for each dump and model")
parser.add_argument("--model", default="compact")
parser.add_argument("--dask", metavar="ADDRESS", help="the scheduler's address")
arguments = parser.parse_args()

CHUNK = 50_000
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
            parts = [
                entities.transform(chunk[text]).add_prefix(f"{text}_") == 1
                for text in ("title", "body")
            ]
            partial = path.with_name(f".{path.name}")  # readers of the folder skip hidden files
            pd.concat([chunk["id"], *parts], axis=1).to_parquet(partial, index=False)
            partial.replace(path)
            print(f"Wrote {path}")
