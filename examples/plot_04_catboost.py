"""
CatBoost swapped in
===================

How does the network compare with the paper's baseline? Both are steps of the same grid. CatBoost
has 200 trees here to keep the example short; the results page uses its defaults.
"""

# %%
import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.baselines import CatBoostMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.metrics import get_scorer

X, Y = load_question_entities("paper", return_X_y=True)
network = BayesianNetworkMultiLabelClassifier().fit(X, Y)  # compiles before the timing
models = {"Bayesian network": network, "CatBoost": CatBoostMultiLabelClassifier(iterations=200)}
pipe = Pipeline([("clf", network)])
search = GridSearchCV(pipe, {"clf": list(models.values())}, scoring=get_scorer("f1_weighted"), cv=3)
results = search.fit(X, Y).cv_results_

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 2.2), sharey=True, layout="constrained")
left.barh(list(models), results["mean_test_score"], xerr=results["std_test_score"])
left.set_xlabel("Weighted F1")
right.barh(list(models), results["mean_fit_time"], log=True)
_ = right.set_xlabel("Seconds to fit")
