"""Train, score and show taggers of software entities."""

from skbn.tagging._conll import read_conll
from skbn.tagging._evaluation import evaluate_tagger
from skbn.tagging._highlight import highlight
from skbn.tagging._training import train_tagger

__all__ = ["evaluate_tagger", "highlight", "read_conll", "train_tagger"]
