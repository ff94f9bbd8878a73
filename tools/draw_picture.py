"""Redraw the picture in the README and the manual: ``python -m tools.draw_picture``."""

from pathlib import Path

import matplotlib.pyplot as plt

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.plotting import plot_network

if __name__ == "__main__":
    X, Y = load_question_entities("paper", return_X_y=True)
    figure, ax = plt.subplots(figsize=(9.5, 6), layout="constrained")
    plot_network(BayesianNetworkMultiLabelClassifier().fit(X, Y), ax=ax)
    path = Path(__file__).parents[1] / "docs" / "_static" / "network.png"
    figure.savefig(path, dpi=140, bbox_inches="tight")
