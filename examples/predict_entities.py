"""Predict the entity classes in a question's body from its title.

python examples/predict_entities.py                 # on the bundled matrices
python examples/predict_entities.py questions.csv   # everything from your own raw text
"""

import argparse

from skbn import (
    BayesianNetworkMultiLabelClassifier,
    CodeBERTEntityVectorizer,
    TunedThresholdMultiLabelClassifier,
)
from skbn.baselines import CatBoostMultiLabelClassifier, CopyFeaturesClassifier
from skbn.datasets import load_question_entities, read_questions
from skbn.metrics import LabelCoveringSplit, compare_models

TITLES = [
    "How do I resize a Bitmap on Android 12?",
    "Sort a list of strings in Python",
    "Button does not respond to clicks in Chrome",
]

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument(
    "questions", nargs="?", help="CSV, JSON Lines, XML or Parquet with titles and bodies"
)
parser.add_argument("--encoding", help="the file's encoding, if it is not UTF-8")
arguments = parser.parse_args()

entities = CodeBERTEntityVectorizer(model="compact").set_output(transform="pandas")
if arguments.questions is None:
    X, Y = load_question_entities("short_android", return_X_y=True)
else:
    try:
        questions = read_questions(arguments.questions, encoding=arguments.encoding)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if len(questions) < 20:
        parser.error(f"the file holds {len(questions)} questions; training and testing need 20")
    X, Y = entities.transform(questions["title"]), entities.transform(questions["body"])

network = BayesianNetworkMultiLabelClassifier()
tuned = TunedThresholdMultiLabelClassifier(network)
models = {
    "Bayesian network": network,
    "  with tuned thresholds": tuned,
    "CatBoost": CatBoostMultiLabelClassifier(),
    "Copy the title": CopyFeaturesClassifier(),
}
print(f"Training on 70% of {len(X):,} questions and testing on the rest:\n")
table = compare_models(models, X, Y, cv=LabelCoveringSplit(1))["mean"]
columns = ["precision_weighted", "recall_weighted", "f1_weighted", "f1_macro", "average_precision"]
print(table[columns].round(3).to_string())

probabilities = network.fit(X, Y).predict_proba(entities.transform(TITLES))
print("\nThe classes most likely in the body:")
for title, chances in zip(TITLES, probabilities, strict=True):
    likeliest = sorted(zip(chances, Y.columns, strict=True), reverse=True)[:4]
    print(f"\n{title}\n  " + ", ".join(f"{name} {chance:.2f}" for chance, name in likeliest))
