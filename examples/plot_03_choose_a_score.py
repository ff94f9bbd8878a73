"""
Which score should I use?
=========================

A network's *score* decides how strong a dependency must be to earn an edge. We let
cross-validation choose among the four scores, and then look at the graphs that they give.
"""

# %%
# ``X`` holds the classes of entity in the titles of 707 questions, and ``Y`` those in their bodies.
# Log loss judges the predicted probabilities themselves, whatever the threshold.
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import GridSearchCV

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.metrics import get_scorer
from skbn.plotting import network_layout, plot_network

X, Y = load_question_entities("paper", return_X_y=True)
grid = {"score_metric": ["bic", "k2", "bdeu", "aic"], "max_parents": [1, 2, 3, 4]}
search = GridSearchCV(
    BayesianNetworkMultiLabelClassifier(), grid, scoring=get_scorer("neg_log_loss")
)
print(search.fit(X, Y).best_params_)

# %%
# Note the scale: the best and the worst setting differ by only about 1%. On these questions, the
# choice hardly matters for predicting.
results = pd.DataFrame(search.cv_results_["params"])
results["log_loss"] = -search.cv_results_["mean_test_score"]
losses = results.pivot(index="max_parents", columns="score_metric", values="log_loss")
ax = losses.plot(marker="o", xticks=losses.index, ylabel="Log loss per label (lower is better)")
ax.figure.tight_layout()

# %%
# It matters more for reading, as BIC gives the simplest graph of the three scores below. The last
# panel is the Chow-Liu tree, in which no node has more than one parent. A shared layout keeps each
# node in the same place in every panel.
models = {
    "BIC": BayesianNetworkMultiLabelClassifier("bic").fit(X, Y),
    "K2": BayesianNetworkMultiLabelClassifier("k2").fit(X, Y),
    "BDeu": BayesianNetworkMultiLabelClassifier("bdeu").fit(X, Y),
    "Chow-Liu": BayesianNetworkMultiLabelClassifier(search="chow_liu").fit(X, Y),
}
layout = network_layout(models.values(), size=(6.5, 7))
figure, axes = plt.subplots(2, 2, figsize=(13, 14), layout="constrained")
for (name, model), ax in zip(models.items(), axes.flat, strict=True):
    ax.set_title(f"{name}: {len(model.edges_)} edges", fontsize=16)
    plot_network(model, layout=layout, ax=ax)
