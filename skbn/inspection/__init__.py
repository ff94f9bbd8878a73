"""Ask how far a graph can be trusted, and why a row got its prediction."""

from skbn.inspection._effects import evidence_effects
from skbn.inspection._stability import edge_stability

__all__ = ["edge_stability", "evidence_effects"]
