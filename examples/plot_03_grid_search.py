"""
Which score should I use?
=========================

Let ``GridSearchCV`` choose the score and the parent limit. Log loss judges the probabilities
themselves, whatever the threshold.
"""

# %%
import pandas as pd
from sklearn.model_selection import GridSearchCV

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.metrics import get_scorer

X, Y = load_question_entities(return_X_y=True)
grid = {"score_metric": ["bic", "bdeu", "k2", "aic"], "max_parents": [1, 2, 3, 4]}
search = GridSearchCV(
    BayesianNetworkMultiLabelClassifier(), grid, scoring=get_scorer("neg_log_loss")
)
print(search.fit(X, Y).best_params_)

# %%
results = pd.DataFrame(search.cv_results_).rename(columns=lambda name: name.removeprefix("param_"))
loss = -results.pivot(index="max_parents", columns="score_metric", values="mean_test_score")
ax = loss.plot(marker="o", xticks=loss.index, ylabel="Held-out log loss a label")
