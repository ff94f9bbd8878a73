"""
A diagnosis from a mixed table with gaps
========================================

A table of patients holds strings, numbers and booleans. Some tests were not made, and a third of
the patients have no diagnosis. The network learns from all of it, and then shows how a diagnosis
changes as findings come in. The patients are simulated, and the figures mean nothing medically.
"""

# %%
import numpy as np
import pandas as pd

from skbn import BayesianNetworkClassifier

rng, n_patients = np.random.default_rng(0), 4000
illness = rng.choice(3, n_patients, p=[0.6, 0.3, 0.1])
has_own_cough = rng.random(n_patients) < 0.6
cough = np.where(has_own_cough, illness, rng.integers(3, size=n_patients))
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
# The table goes in as it is. Numbers are cut where the diagnosis changes.
model = BayesianNetworkClassifier(random_state=0).fit(X[:3000], y[:3000])
print(f"Accuracy on new patients: {model.score(X[3000:], y[3000:]):.0%}")
model.network_.table("x_oxygen").round(2)

# %%
# Any findings can be given, and the others are allowed for.
findings = {"x_temperature": 38.9, "x_cough": "wet", "x_aches": False, "x_oxygen": 91}
evidence = {}
beliefs = {"nothing known": model.network_.query("y_illness")}
for node, value in findings.items():
    evidence[node] = value
    beliefs[f"+ {node.removeprefix('x_')}: {value}"] = model.network_.query("y_illness", evidence)

ax = pd.DataFrame(beliefs).T.plot.barh(stacked=True, xlabel="Probability", xlim=(0, 1))
ax.invert_yaxis()
ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
ax.figure.tight_layout()
