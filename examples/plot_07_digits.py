"""
Can it finish a handwritten digit?
==================================

Here the features are the top half of a digit, and the 32 labels are the pixels of its bottom half.
The conditional network suits this problem: an ordinary model predicts each pixel from the top half,
and a graph learns how neighbouring pixels depend on each other.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from skbn import ConditionalBayesianNetworkClassifier

pixels = load_digits().data / 16
top_half, bottom_half = pixels[:, :32], pixels[:, 32:] > 0.5
X_train, X_test, Y_train, Y_test = train_test_split(top_half, bottom_half, random_state=0)
model = ConditionalBayesianNetworkClassifier().fit(X_train, Y_train)

# %%
# Thanks to the graph, knowing some labels helps with the rest. We reveal the last row of eight
# pixels, and predict the other 24 again.
last_row = Y_test.astype(float)
last_row[:, :24] = np.nan
for name, known in [("From the top half", None), ("With the last row too", last_row)]:
    is_right = model.predict(X_test, known_labels=known) == Y_test
    print(f"{name}: {is_right[:, :24].mean():.1%} of the 24 pixels are right")

# %%
# Each strip shows ten test digits, with the real top half above a predicted bottom half.
bottoms = {
    "The real digits": Y_test,
    "Each pixel's probability": model.predict_proba(X_test),
    "The most probable set of pixels": model.predict_most_probable(X_test),
    "The same, given the last row": model.predict_most_probable(X_test, known_labels=last_row),
}
figure, axes = plt.subplots(len(bottoms), figsize=(8, 5), layout="constrained")
for (name, bottom), ax in zip(bottoms.items(), axes, strict=True):
    images = np.hstack([X_test, bottom]).reshape(-1, 8, 8)
    ax.imshow(np.hstack(images[:10]), cmap="gray_r")
    ax.set(title=name, xticks=[], yticks=[])
