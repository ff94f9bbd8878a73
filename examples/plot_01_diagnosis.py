"""
What does this patient have?
============================

A table of patients holds strings, numbers and booleans. Some tests were never made, and a third of
the patients have no diagnosis. A Bayesian network learns from all of it, and then shows how the
diagnosis changes as findings come in. The patients are simulated, so the figures mean nothing
medically.
"""

# %%
# We make up 4,000 patients, each with a cold, flu or pneumonia, and then erase some of the cells.
import numpy as np
import pandas as pd

from skbn import BayesianNetworkClassifier
from skbn.plotting import plot_network

rng = np.random.default_rng(0)
n_patients = 4000
illness = rng.choice(3, n_patients, p=[0.6, 0.3, 0.1])
has_typical_cough = rng.random(n_patients) < 0.6
cough = np.where(has_typical_cough, illness, rng.integers(3, size=n_patients))
X = pd.DataFrame(
    {
        "temperature": rng.normal(np.array([37.2, 38.8, 38.6])[illness], 0.6).round(1),
        "cough": np.array(["mild", "dry", "wet"])[cough],
        "aches": rng.random(n_patients) < np.array([0.2, 0.8, 0.4])[illness],
        "oxygen": rng.normal(np.array([97, 96, 92])[illness], 1.5).round(),
    }
)
y = pd.Series(np.array(["cold", "flu", "pneumonia"])[illness], name="illness")

X = X.mask(rng.random(X.shape) < 0.2)
y = y.mask(rng.random(n_patients) < 1 / 3)
X.join(y).head()

# %%
# The table goes in as it is, with no encoding or imputing.
model = BayesianNetworkClassifier(random_state=0).fit(X[:3000], y[:3000])
print(f"Accuracy on new patients: {model.score(X[3000:], y[3000:]):.0%}")

# %%
# The network has found that each finding depends on the illness, and on nothing else.
ax = plot_network(model, kinds=("finding", "diagnosis"))

# %%
# Now a new patient arrives, and the findings come in one at a time. ``query`` gives the probability
# of each illness from whatever is known so far. In the network, the names of features start with
# ``x_``, and that of the target with ``y_``.
findings = {"temperature": 38.9, "cough": "wet", "aches": False, "oxygen": 91}
evidence = {}
steps = {"nothing known": model.network_.query("y_illness")}
for name, value in findings.items():
    evidence[f"x_{name}"] = value
    steps[f"+ {name}: {value}"] = model.network_.query("y_illness", evidence)

ax = pd.DataFrame(steps).T.plot.barh(stacked=True, xlabel="Probability", xlim=(0, 1))
ax.invert_yaxis()
ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
ax.figure.tight_layout()

# sphinx_gallery_thumbnail_number = 2
