"""
Four graphs side by side
========================

How do the scores' graphs differ, and which edges can be trusted? An arrow's direction is no
evidence of cause.
"""

# %%
import matplotlib.pyplot as plt

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.inspection import edge_stability
from skbn.plotting import plot_network

X, Y = load_question_entities("paper", return_X_y=True)
models = {
    "BIC": BayesianNetworkMultiLabelClassifier("bic"),
    "K2": BayesianNetworkMultiLabelClassifier("k2"),
    "BDeu": BayesianNetworkMultiLabelClassifier("bdeu"),
    "Chow-Liu": BayesianNetworkMultiLabelClassifier(search="chow_liu"),
}
figure, axes = plt.subplots(2, 2, figsize=(18, 13), layout="constrained")
for (name, model), ax in zip(models.items(), axes.flat, strict=True):
    plot_network(model.fit(X, Y), kinds=("title", "body"), ax=ax).set_title(name, fontsize=18)

# %%
# Far fewer of K2's edges come back in at least 70% of bootstrap samples.
stability = edge_stability(models["K2"], X, Y, random_state=0)
ax = plot_network(models["K2"], stability=stability, min_stability=0.7, kinds=("title", "body"))
