"""Small networks to draw."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from skbn import BayesianNetworkMultiLabelClassifier as Classifier


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def small():
    a, b, c, noise = np.random.default_rng(0).random((4, 400)) < 0.5
    X = pd.DataFrame({"$a$": a, "<b>": b, "far": c, "idle": noise})
    Y = pd.DataFrame({r"$\bad{$": a, "not b": ~b ^ (noise & c), "apart": c})
    edges = [
        ("x_$a$", r"y_$\bad{$"),
        ("x_<b>", "y_not b"),
        (r"y_$\bad{$", "y_not b"),
        ("x_far", "y_apart"),
    ]
    return Classifier(search=edges).fit(X, Y), X, Y


@pytest.fixture
def shop():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "green", "blue"], 300)
    X = pd.DataFrame({"colour": colour, "shelf": rng.choice(list("abcdefghij"), 300)})
    return X, pd.Series(np.where(colour == "red", "sold", "kept"), name="fate")
