"""Redraw the picture in the README and the manual: ``python -m tools.draw_picture``."""

from pathlib import Path

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.plotting import plot_network

if __name__ == "__main__":
    X, Y = load_question_entities("paper", return_X_y=True)
    ax = plot_network(BayesianNetworkMultiLabelClassifier().fit(X, Y), kinds=("title", "body"))
    ax.figure.savefig(Path(__file__).parents[1] / "docs" / "_static" / "network.png", dpi=110)
