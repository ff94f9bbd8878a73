"""
Beyond entities: finishing a digit
==================================

Does this work on other multi-label problems? Here the features are the top half of a handwritten
digit, and the 32 labels are the pixels of its bottom half. Neighbouring pixels depend on each
other, which the conditional network learns.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skbn import ConditionalBayesianNetworkClassifier

pixels = load_digits().data / 16
X_train, X, Y_train, Y = train_test_split(pixels[:, :32], pixels[:, 32:] > 0.5, random_state=0)
model = ConditionalBayesianNetworkClassifier().fit(X_train, Y_train)

# %%
# Once the last row of pixels is known, the others are predicted better.
known = np.where(np.arange(32) >= 24, Y, np.nan)
for name, labels in [("top half alone", None), ("and the last row", known)]:
    print(f"{name}: {(model.predict(X, labels) == Y)[:, :24].mean():.1%} of the other pixels right")

# %%
bottoms = {
    "Truth": Y,
    "Probabilities": model.predict_proba(X),
    "Most probable set": model.predict_most_probable(X),
    "Given the last row": model.predict_most_probable(X, known),
}
figure, axes = plt.subplots(len(bottoms), figsize=(8, 5), layout="constrained")
for (name, bottom), ax in zip(bottoms.items(), axes, strict=True):
    ax.imshow(np.hstack(np.hstack([X, bottom])[:10].reshape(-1, 8, 8)), cmap="gray_r")
    ax.set(title=name, xticks=[], yticks=[])
