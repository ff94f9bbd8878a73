"""
How do I use what I already know?
=================================

The data often cannot tell which way an edge points, but you may know. Here we tell the search that
a question's title comes before its body, and insist on one edge.
"""

# %%
# In the names of nodes, ``x_`` stands for a class of entity in the title, and ``y_`` for one in the
# body. The exact search finds the best graph that obeys the constraints.
from pgmpy.causal_discovery import ExpertKnowledge

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.plotting import plot_marginals

X, Y = load_question_entities("short_android", return_X_y=True)
title_nodes = [f"x_{name}" for name in X.columns]
body_nodes = [f"y_{name}" for name in Y.columns]
knowledge = ExpertKnowledge(
    temporal_order=[title_nodes, body_nodes],
    required_edges=[("y_OPERATING_SYSTEM", "y_VERSION")],
)
model = BayesianNetworkMultiLabelClassifier(
    search="exact", max_parents=2, expert_knowledge=knowledge
)
model.fit(X, Y)
print("Parents of the body's VERSION:", model.parents_["y_VERSION"])
print("How much higher another graph could score:", model.optimality_gap_)

# %%
# The arrows do not limit what you can ask. Although they all lead from title to body, we can reason
# backwards: if the body names a version, how likely is it that the title does?
model.network_.query("x_VERSION", {"y_VERSION": 1}).round(2)

# %%
# The picture shows the body's ``VERSION`` and the nodes around it, with their probabilities once we
# know that the title names a version.
ax = plot_marginals(model, {"x_VERSION": 1}, label="VERSION")
