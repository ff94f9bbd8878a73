"""
Can the tagger learn a class of my own?
=======================================

We teach the compact tagger to find ticket numbers, from model-written sentences that mark nothing
else. It keeps its own 25 classes.
"""

# %%
# A span is a text's position, a start, an end and a class, as ``read_conll`` gives them.
from tempfile import TemporaryDirectory

import numpy as np

from skbn import CodeBERTEntityVectorizer
from skbn.datasets import load_toy_questions
from skbn.tagging import evaluate_tagger, highlight, train_tagger

rng = np.random.default_rng(0)
texts, spans = [], []
for row, title in enumerate(load_toy_questions()["title"]):
    ticket = f"{rng.choice(['SHOP', 'PAY', 'WEB', 'OPS'])}-{rng.integers(10_000)}"
    text = rng.choice([f"{ticket}: {title}", f"{title} (see {ticket})", f"As in {ticket}, {title}"])
    start = text.index(ticket)
    texts.append(str(text))
    spans.append((row, start, start + len(ticket), "TICKET"))

# %%
# Train on the first 100, and look at some of the others.
scratch = TemporaryDirectory()  # name a folder of your own to keep the tagger
folder = train_tagger(texts[:100], spans[:100], scratch.name, n_epochs=8, verbose=False)
unseen = texts[100:]
highlight(unseen[:5], CodeBERTEntityVectorizer(folder).extract(unseen[:5]))

# %%
# To see what it has learned and kept, score it against the tickets and the old tagger's entities.
before = CodeBERTEntityVectorizer("compact").extract(unseen)
before = before[~before["text"].str.contains(r"-\d")]  # its guesses about the tickets
expected = before[["row", "start", "end", "class"]].to_numpy().tolist()
expected += [(row - 100, start, end, name) for row, start, end, name in spans[100:]]
scores = evaluate_tagger(folder, unseen, expected)
scratch.cleanup()

ax = scores.query("support >= 3")["f1"].iloc[::-1].plot.barh(xlabel="F1 on 50 unseen titles")
ax.figure.tight_layout()
