"""
What does my question still need?
=================================

From a title and half a draft, suggest what the question is likely still to need, and say why. The
150 model-written toy questions show only the mechanics: for real advice, train on thousands from
``read_questions(path, keep_code=True)``.
"""

# %%
# Learn which classes the bodies hold, code included.
import pandas as pd

from skbn import CodeBERTEntityVectorizer, make_entity_pipeline
from skbn.datasets import load_toy_questions
from skbn.inspection import evidence_effects

questions = load_toy_questions(keep_code=True)
entities = CodeBERTEntityVectorizer("compact").set_output(transform="pandas")
Y = entities.fit_transform(questions["body"])
model = make_entity_pipeline("compact").fit(questions["title"], Y)

# %%
# The classes in the draft are known to be present. The others may yet come.
title = "RecyclerView crashes when I scroll the list"
draft = "My adapter calls `notifyDataSetChanged()` after each download."
known = dict.fromkeys(entities.extract([draft])["class"], 1)
chances = pd.Series(model.predict_proba([title], known_labels=known)[0], Y.columns)
effects = evidence_effects(model, [title], known_labels=known)

suggestions = chances.drop([*known, *entities.extract([title])["class"]]).nlargest(3)
for name, chance in suggestions.items():
    reasons = effects[name][effects[name] > 0].nlargest(2)
    print(f"{name} ({chance:.0%}):", ", ".join(f"{kind} = {what}" for kind, what in reasons.index))

# %%
_ = effects[suggestions.index].plot.barh(xlabel="Change in probability").figure.tight_layout()
