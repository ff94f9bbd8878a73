"""
Do the samplers reach the exact answer?
=======================================

All three do. Their error falls with the square root of the number of draws.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities

X, Y = load_question_entities("paper", return_X_y=True)
model = BayesianNetworkMultiLabelClassifier(search="chow_liu", random_state=0).fit(X, Y)
rows = X.value_counts().index[:20].to_frame(index=False)
exact = model.predict_proba(rows)

# %%
draws = [30, 100, 300, 1000, 3000, 10_000]
figure, ax = plt.subplots(layout="constrained")
for method in ["gibbs", "likelihood_weighting", "rejection"]:
    answers = [model.set_params(inference=method, n_draws=n).predict_proba(rows) for n in draws]
    ax.loglog(draws, [np.abs(answer - exact).mean() for answer in answers], "o-", label=method)
ax.set(xlabel="Draws per row (n_draws)", ylabel="Mean error of a probability")
_ = ax.legend()
