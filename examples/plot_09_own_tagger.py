"""
Can the tagger learn a class of my own?
=======================================

We teach the compact tagger to find ticket numbers, such as ``SHOP-1234``. Our examples mark nothing
else, and the tagger keeps the 25 classes that it already knows.
"""

# %%
# We make the examples by adding a ticket number to each of 150 model-written titles. A *span* marks
# one entity: the position of its text in the list, its start and end in that text, and its class.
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
# We train on the first 100, and look at what the new tagger finds in some of the others.
scratch = TemporaryDirectory()  # name a folder of your own to keep the tagger
folder = train_tagger(texts[:100], spans[:100], scratch.name, n_epochs=8, verbose=False)
unseen = texts[100:]
highlight(unseen[:5], CodeBERTEntityVectorizer(folder).extract(unseen[:5]))

# %%
# Has it learned the tickets, and kept the rest? We expect it to find the tickets, and everything
# else that the original tagger finds. So for the old classes, an F1 of 1 means "unchanged".
original = CodeBERTEntityVectorizer("compact").extract(unseen)
is_ticket = original["text"].str.contains(r"-\d")
expected = original.loc[~is_ticket, ["row", "start", "end", "class"]].to_numpy().tolist()
expected += [(row - 100, start, end, name) for row, start, end, name in spans[100:]]
scores = evaluate_tagger(folder, unseen, expected)
scratch.cleanup()

ax = scores.query("support >= 3")["f1"].plot.barh(xlabel="F1 on 50 unseen titles", ylabel="")
ax.invert_yaxis()
ax.figure.tight_layout()
