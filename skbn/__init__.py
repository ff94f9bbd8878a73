"""Bayesian networks on any table, and software entities from text, for scikit-learn."""

from skbn._classifiers.conditional import ConditionalBayesianNetworkClassifier
from skbn._classifiers.multiclass import BayesianNetworkClassifier
from skbn._classifiers.multilabel import BayesianNetworkMultiLabelClassifier
from skbn._classifiers.threshold import TunedThresholdMultiLabelClassifier
from skbn._network.estimator import BayesianNetwork
from skbn._titles.encoder import TitleEncoder
from skbn._titles.pipeline import make_entity_pipeline
from skbn.tagging._vectorizer import CodeBERTEntityVectorizer

__version__ = "0.2.0"
__all__ = [
    "BayesianNetwork",
    "BayesianNetworkClassifier",
    "BayesianNetworkMultiLabelClassifier",
    "CodeBERTEntityVectorizer",
    "ConditionalBayesianNetworkClassifier",
    "TitleEncoder",
    "TunedThresholdMultiLabelClassifier",
    "make_entity_pipeline",
]

# Pickles then name these classes by their public path, and private modules are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
