"""
Four graphs side by side
========================

How do the scores' graphs differ, and which edges can be trusted? Blue boxes are classes in a
question's title, and orange pills classes in its body. A hollow head marks an edge whose direction
the data cannot tell.
"""

# %%
# With a shared layout, each node has the same place in every panel.
import matplotlib.pyplot as plt

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.inspection import averaged_network, edge_stability
from skbn.plotting import network_layout, plot_marginals, plot_network

X, Y = load_question_entities("paper", return_X_y=True)
kinds = ("title", "body")
models = {
    "BIC": BayesianNetworkMultiLabelClassifier("bic").fit(X, Y),
    "K2": BayesianNetworkMultiLabelClassifier("k2").fit(X, Y),
    "BDeu": BayesianNetworkMultiLabelClassifier("bdeu").fit(X, Y),
    "Chow-Liu": BayesianNetworkMultiLabelClassifier(search="chow_liu").fit(X, Y),
}
layout = network_layout(models.values(), size=(6.5, 7))
figure, axes = plt.subplots(2, 2, figsize=(13, 14.5), layout="constrained")
for (name, model), ax in zip(models.items(), axes.flat, strict=True):
    ax.set_title(name, fontsize=16)
    plot_network(model, kinds=kinds, layout=layout, ax=ax)

# %%
# Which of K2's edges come back when the rows are resampled?
stability = edge_stability(models["K2"], X, Y, random_state=0)
stability.head(10)

# %%
# The averaged network keeps those that come back in at least 70% of the samples.
averaged = averaged_network(models["K2"], X, Y, min_frequency=0.7, random_state=0)
ax = plot_network(averaged, kinds=kinds)

# %%
# What it expects around the body's ``VERSION``, once the title is known to name a version.
ax = plot_marginals(averaged, {"x_VERSION": 1}, label="VERSION", kinds=kinds)
