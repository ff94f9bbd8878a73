"""
Which edges can I trust?
========================

With only 707 questions, some edges of a graph are chance. We learn the graph again on 200 random
resamples of the rows, and keep the edges that come back.
"""

# %%
# ``X`` holds the classes of entity in the titles, and ``Y`` those in the bodies. In the names of
# nodes, ``x_`` therefore stands for the title and ``y_`` for the body.
from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.inspection import averaged_network, edge_stability
from skbn.plotting import plot_network

X, Y = load_question_entities("paper", return_X_y=True)
model = BayesianNetworkMultiLabelClassifier("k2").fit(X, Y)
stability = edge_stability(model, X, Y, random_state=0)
stability[["node_a", "node_b", "frequency"]].head(10)

# %%
# The averaged network has only the edges that come back in at least 70% of the resamples.
averaged = averaged_network(model, X, Y, min_frequency=0.7, random_state=0)
print(f"Edges in one fit: {len(model.edges_)}")
print(f"Edges in the averaged network: {len(averaged.edges_)}")

ax = plot_network(averaged)
