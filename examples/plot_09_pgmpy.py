"""
Constraints, queries and export
===============================

How do I tell the search what I know, ask other questions, and take the network elsewhere?
"""

# %%
# Here titles come before bodies, and one edge is demanded.
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFWriter

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.plotting import plot_network

X, Y = load_question_entities("short_android", return_X_y=True)
knowledge = ExpertKnowledge(
    required_edges=[("y_OPERATING_SYSTEM", "y_VERSION")],
    temporal_order=[list("x_" + X.columns), list("y_" + Y.columns)],
)
model = BayesianNetworkMultiLabelClassifier(
    search="exact", max_parents=2, expert_knowledge=knowledge
)
print("Gap to the best possible score:", model.fit(X, Y).optimality_gap_)

# %%
# NaN means "not observed". Suppose that all we know is that the body names a device.
nothing = pd.DataFrame(np.nan, [0], X.columns)
pd.Series(
    model.predict_proba(nothing, known_labels=nothing.assign(DEVICE=1))[0], Y.columns
).nlargest()

# %%
# The exported model answers pgmpy's own queries, and writes files for other programs.
network = model.to_pgmpy()
print(VariableElimination(network).query(["x_VERSION"], {"y_VERSION": 1}, show_progress=False))
print(network.is_dconnected("x_VERSION", "y_OPERATING_SYSTEM", observed=["y_VERSION"]))
with tempfile.TemporaryDirectory() as folder:
    BIFWriter(network).write(str(Path(folder, "entities.bif")))

# %%
ax = plot_network(model, label="VERSION", kinds=("title", "body"))
