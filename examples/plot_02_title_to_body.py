"""
What does a title say about the body?
=====================================

This is the paper's task. We learn from 707 Android questions which classes of software entity,
such as a library or a version, a body tends to mention, given those in its title. Then we ask about
a new title, and see why it got its answer.
"""

# %%
# Each row of ``X`` says which of 25 classes a title mentions, and ``Y`` says the same of the body.
# The questions are real, and their classes are model-labelled by skbn's compact tagger.
import pandas as pd

from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn.datasets import load_question_entities
from skbn.plotting import plot_evidence_effects, plot_network

X, Y = load_question_entities("paper", return_X_y=True)
model = BayesianNetworkMultiLabelClassifier().fit(X, Y)

# %%
# The thickest edges join a class in the title to the same class in the body.
ax = plot_network(model)

# %%
# The vectorizer finds the entities in a new title.
titles = ["How do I resize an image on Android 12?"]
entities = CodeBERTEntityVectorizer(model="compact").set_output(transform="pandas")
entities.extract(titles)[["text", "class"]]

# %%
# It also turns the title into a row like those of ``X``. These classes are the most likely to
# appear in the body:
row = entities.transform(titles)
pd.Series(model.predict_proba(row)[0], index=Y.columns).nlargest(5).round(2)

# %%
# Why? Each bar shows how much one fact about the title raises or lowers the probability of one
# class in the body.
ax = plot_evidence_effects(model, row)
