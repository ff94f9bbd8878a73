"""
Do the paper's results come back?
=================================

The paper's Table 1 compares seven networks with CatBoost at predicting the classes of entity in a
question's body from those in its title. We run all eight with the paper's settings, and add a
baseline that copies the title's classes. To be quick, this takes 3 splits and 200 trees, where the
:doc:`results page </results>` takes 20 and 1,000.
"""

# %%
# Three networks differ in their score. The other four share one graph, the Chow-Liu tree, and
# differ in how they work out probabilities: exactly, or with one of three samplers.
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities
from skbn.metrics import LabelCoveringSplit, compare_models

SAMPLERS = ["likelihood_weighting", "gibbs", "rejection"]

make_network = partial(
    BayesianNetworkMultiLabelClassifier, smoothing=0, max_parents=12, pruning="chi2", random_state=0
)
models = {
    "CatBoost": CatBoostMultiLabelClassifier(iterations=200),
    "BIC": make_network("bic"),
    "BDeu": make_network("bdeu"),
    "K2": make_network("k2"),
    "Chow-Liu, exact": make_network(search="chow_liu"),
}
for sampler in SAMPLERS:
    models[f"Chow-Liu, {sampler}"] = make_network(search="chow_liu", inference=sampler)
models["Copy the title"] = CopyFeaturesClassifier()

X, Y = load_question_entities("paper", return_X_y=True)
with warnings.catch_warnings(action="ignore"):  # without smoothing, a few rows are impossible
    table = compare_models(models, X, Y, cv=LabelCoveringSplit(3))

# %%
# As in the paper, the networks are a little ahead of CatBoost. But copying the title is ahead of
# them all.
scores = {"precision_weighted": "Weighted precision", "f1_weighted": "Weighted F1"}
figure, axes = plt.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
for (score, name), ax in zip(scores.items(), axes, strict=True):
    ax.barh(table.index, table["mean"][score], xerr=table["std"][score])
    ax.set(xlabel=f"{name} of the body's classes", xlim=(0, 1))
ax.invert_yaxis()

# %%
# One result does not come back. In the paper the samplers are clearly worse than the exact method,
# and here they match it. Their error shrinks steadily as they make more draws.
tree = BayesianNetworkMultiLabelClassifier(search="chow_liu", random_state=0).fit(X, Y)
commonest_rows = X.value_counts().index[:20].to_frame(index=False)
exact = tree.predict_proba(commonest_rows)

draws = [30, 100, 300, 1000, 3000, 10_000]
figure, ax = plt.subplots(layout="constrained")
for sampler in SAMPLERS:
    errors = []
    for n_draws in draws:
        tree.set_params(inference=sampler, n_draws=n_draws)
        errors.append(np.abs(tree.predict_proba(commonest_rows) - exact).mean())
    ax.loglog(draws, errors, "o-", label=sampler)
ax.set(xlabel="Draws per row (n_draws)", ylabel="Mean error of a probability")
_ = ax.legend()
