"""
Quick start
===========

What does a title say about the body of its question? Fit a network on 707 Android questions, ask
it about a new title, and look at the graph.
"""

# %%
# Each row of ``X`` says which of 25 entity classes a title mentions. ``Y`` is for the bodies.
import pandas as pd

from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn.datasets import load_question_entities
from skbn.plotting import plot_network

X, Y = load_question_entities("paper", return_X_y=True)
model = BayesianNetworkMultiLabelClassifier().fit(X, Y)
model.edges_.head()

# %%
# The vectorizer turns a new title into such a row.
entities = CodeBERTEntityVectorizer(model="compact").set_output(transform="pandas")
row = entities.transform(["How do I resize an image on Android 12?"])
pd.Series(model.predict_proba(row)[0], Y.columns).nlargest(5)

# %%
# The strongest edges join a class in the title to the same class in the body.
ax = plot_network(model, kinds=("title", "body"))
