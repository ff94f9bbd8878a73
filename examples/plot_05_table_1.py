"""
The paper's Table 1
===================

Do the paper's results come back? This runs its eight models with its settings, and copies the
title beside them. It takes 3 splits and 200 trees where the results page takes 20 and 1,000.
"""

# %%
import warnings
from functools import partial

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities
from skbn.metrics import LabelCoveringSplit, compare_models

network = partial(
    BayesianNetworkMultiLabelClassifier, smoothing=0, max_parents=12, pruning="chi2", random_state=0
)
models = {"CatBoost": CatBoostMultiLabelClassifier(iterations=200)}
for metric in ["bic", "bdeu", "k2"]:
    models[metric.upper()] = network(metric)
for method in ["variable_elimination", "likelihood_weighting", "gibbs", "rejection"]:
    models[f"Chow-Liu, {method}"] = network(search="chow_liu", inference=method)
models["Copy the title"] = CopyFeaturesClassifier()

X, Y = load_question_entities("paper", return_X_y=True)
with warnings.catch_warnings(action="ignore"):  # without smoothing, a few rows are impossible
    table = compare_models(models, X, Y, cv=LabelCoveringSplit(3))
table["mean"].iloc[:, :6].round(2)

# %%
# The samplers agree with elimination, and every network is near CatBoost.
columns = ["precision_weighted", "f1_weighted"]
ax = table["mean"][columns].plot.barh(xerr=table["std"][columns], xlim=(0, 1.15), figsize=(9, 4))
ax.invert_yaxis()
ax.figure.tight_layout()
