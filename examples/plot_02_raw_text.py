"""
Raw text in a Pipeline
======================

How do I go from text to predictions in one estimator, and see why a title got its answer? The toy
questions are model-written, so they show the mechanics and nothing about accuracy.
"""

# %%
from sklearn.pipeline import make_pipeline

from skbn import BayesianNetworkMultiLabelClassifier, CodeBERTEntityVectorizer
from skbn.datasets import load_toy_questions
from skbn.plotting import plot_evidence_effects

questions = load_toy_questions()
entities = CodeBERTEntityVectorizer(model="compact").set_output(transform="pandas")
entities.extract(questions["body"][:2])

# %%
# The labels are the bodies' classes. The vectorizer learns nothing, so they cannot leak.
Y = entities.fit_transform(questions["body"])
pipe = make_pipeline(entities, BayesianNetworkMultiLabelClassifier("k2"))
pipe.fit(questions["title"], Y)

# %%
# Each bar is how far a label's probability would fall back if one feature were hidden.
ax = plot_evidence_effects(
    pipe, ["How do I sort an array in Java on Android?"], kinds=("title", "body")
)
