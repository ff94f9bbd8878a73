"""
What does my question still need?
=================================

Given a title and a half-written body, we suggest what the writer may still want to add, and say
why. The 150 model-written toy questions only show how it works. For real advice, train on thousands
of questions from ``read_questions(path, keep_code=True)``.
"""

# %%
# First we learn which classes of entity the finished bodies mention, given their titles.
import pandas as pd

from skbn import CodeBERTEntityVectorizer, make_entity_pipeline
from skbn.datasets import load_toy_questions
from skbn.inspection import evidence_effects

questions = load_toy_questions(keep_code=True)
entities = CodeBERTEntityVectorizer("compact").set_output(transform="pandas")
Y = entities.fit_transform(questions["body"])
model = make_entity_pipeline("compact").fit(questions["title"], Y)

# %%
# The classes in the draft are known to be in the body. The others may be yet to come, and we
# suggest the three most likely ones that neither the title nor the draft has.
title = "RecyclerView crashes when I scroll the list"
draft = "It only happens on Android, after my adapter calls `notifyDataSetChanged()`."
known = dict.fromkeys(entities.extract([draft])["class"], 1)
chances = pd.Series(model.predict_proba([title], known_labels=known)[0], index=Y.columns)
suggestions = chances.drop([*known, *entities.extract([title])["class"]]).nlargest(3)

effects = evidence_effects(model, [title], known_labels=known)
for name, chance in suggestions.items():
    reasons = effects[name][effects[name] > 0].nlargest(2)
    print(f"{name} ({chance:.0%}):", ", ".join(f"{kind} = {what}" for kind, what in reasons.index))

# %%
# Each bar shows how much one word of the title, or one class known from the draft, adds to the
# probability that the body will mention a suggested class.
effects.index = [f'"{what}"' if kind == "word" else kind for kind, what in effects.index]
ax = effects[suggestions.index].plot.barh(xlabel="Change in probability", figsize=(9, 4.5))
ax.set_ylabel("Words of the title, and classes in the draft")
ax.invert_yaxis()
ax.legend(title="Suggested for the body", loc="upper left", bbox_to_anchor=(1, 1))
ax.figure.tight_layout()
