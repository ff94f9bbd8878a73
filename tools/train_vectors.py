"""Learn fastText vectors of the field's words: ``python -m tools.train_vectors DATA BUILD``."""

import json
import random
from collections import Counter
from itertools import chain
from pathlib import Path

from gensim.models import FastText

from tools.command import run
from tools.texts import old_titles, sentences_of

WIDTH = 96
POST_REPEATS = 2  # posts are few beside the titles, but they alone hold prose and new names


def main(data: Path, build: Path) -> None:
    posts = json.loads((build / "posts.json").read_text())
    titles = chain.from_iterable(map(sentences_of, old_titles(data)))
    sentences = chain(titles, *[posts["questions"], posts["recent"]] * POST_REPEATS)
    lines, spellings = [], Counter()
    for words in sentences:
        spellings.update(words[1:])  # the first word's capital says nothing
        lines.append(" ".join(words).lower() + "\n")
    repeated = {word: count for word, count in spellings.items() if count > 1}
    (build / "spellings.json").write_text(json.dumps(repeated))

    random.Random(0).shuffle(lines)
    (build / "lines.txt").write_text("".join(lines), encoding="utf-8")
    model = FastText(
        corpus_file=str(build / "lines.txt"),
        vector_size=WIDTH,
        sg=1,
        window=3,  # a narrow window groups words by kind, and a wide one by topic
        min_count=4,
        sample=1e-4,
        alpha=0.05,
        min_n=4,
        max_n=5,
        bucket=400_000,
        epochs=3,
        workers=2,
    )
    model.wv.save(str(build / "vectors"))


if __name__ == "__main__":
    run(main, __doc__)
