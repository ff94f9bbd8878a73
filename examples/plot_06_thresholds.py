"""
How do I trade precision for recall?
====================================

At the usual threshold of 0.5, a model predicts only the labels that it is fairly sure of, and
misses most of the rest. ``TunedThresholdMultiLabelClassifier`` chooses a threshold for each label,
for the best F1 or for a precision that you ask for.
"""

# %%
# We predict the classes of entity in the bodies of 31,146 questions from those in their titles.
import matplotlib.pyplot as plt
from sklearn.metrics import f1_score, precision_recall_curve, precision_score, recall_score
from sklearn.model_selection import train_test_split

from skbn import BayesianNetworkMultiLabelClassifier, TunedThresholdMultiLabelClassifier
from skbn.datasets import load_question_entities

X, Y = load_question_entities(return_X_y=True)
X_train, X_test, Y_train, Y_test = train_test_split(X, Y, random_state=0)

network = BayesianNetworkMultiLabelClassifier()
models = {
    "Threshold of 0.5": network,
    "Tuned for F1": TunedThresholdMultiLabelClassifier(network),
    "Tuned for a precision of 0.6": TunedThresholdMultiLabelClassifier(network, min_precision=0.6),
}
predictions = {}
for name, model in models.items():
    predictions[name] = model.fit(X_train, Y_train).predict(X_test)
    f1 = f1_score(Y_test, predictions[name], average="weighted")
    print(f"{name}: weighted F1 is {f1:.2f}")

# %%
# All three models have the same probabilities, so they share one precision-recall curve for each
# label. The threshold only picks a point on it.
probabilities = network.predict_proba(X_test)
figure, axes = plt.subplots(1, 3, figsize=(9, 3.6), sharey=True, layout="constrained")
for label, ax in zip(["LIBRARY", "FUNCTION", "VERSION"], axes, strict=True):
    column = Y.columns.get_loc(label)
    truth = Y_test[label]
    precisions, recalls, _ = precision_recall_curve(truth, probabilities[:, column])
    ax.plot(recalls, precisions, color="grey")
    for (name, predicted), marker in zip(predictions.items(), "so^", strict=True):
        recall = recall_score(truth, predicted[:, column])
        precision = precision_score(truth, predicted[:, column])
        ax.plot(recall, precision, marker, markersize=9, label=name)
    ax.set(title=f"{label} in the body", xlabel="Recall", ylim=(0, 1))
axes[0].set_ylabel("Precision")
_ = figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
