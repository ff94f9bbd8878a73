"""
Precision against recall, with richer evidence
==============================================

What do tuned thresholds and richer evidence buy? Real titles cannot ship with the package, so the
second half runs on the model-written toy questions and shows only the mechanics. The results page
has its figures on real ones.
"""

# %%
# On real questions, with the title's 25 classes as features, each demanded precision is one point
# of a curve.
import matplotlib.pyplot as plt
from sklearn.metrics import precision_recall_curve, precision_score, recall_score
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline

from skbn import (
    BayesianNetworkMultiLabelClassifier,
    CodeBERTEntityVectorizer,
    TunedThresholdMultiLabelClassifier,
    make_entity_pipeline,
)
from skbn.datasets import load_question_entities, load_toy_questions

X_train, X, Y_train, Y = train_test_split(*load_question_entities(return_X_y=True), random_state=0)
network = BayesianNetworkMultiLabelClassifier()


def point(predicted):
    return [score(Y, predicted, average="micro") for score in (recall_score, precision_score)]


curve = [
    point(
        TunedThresholdMultiLabelClassifier(network, min_precision=demand)
        .fit(X_train, Y_train)
        .predict(X)
    )
    for demand in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
]

# %%
# Richer evidence: all that the tagger knows of the title, and the title's own words.
questions = load_toy_questions()
entities = CodeBERTEntityVectorizer("compact")
pipelines = {
    "25 features": make_pipeline(entities, network),
    "make_entity_pipeline": make_entity_pipeline("compact"),
}
toy_labels = entities.transform(questions["body"])

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
left.plot(*zip(*curve, strict=True), "o-", label="tuned network")
left.plot(*point(X), "s", label="copy the title")
left.set(title="Real questions, classes alone", xlabel="Recall", ylabel="Precision", xlim=(0, 1))
left.legend()
for name, pipe in pipelines.items():
    chances = cross_val_predict(pipe, questions["title"], toy_labels, cv=3, method="predict_proba")
    precision, recall, _ = precision_recall_curve(toy_labels.ravel(), chances.ravel())
    right.plot(recall, precision, label=name)
right.legend(loc="upper right")
_ = right.set(title="Toy questions", xlabel="Recall")
