"""Ask how far a graph can be trusted, whether two differ, and why a row got its prediction."""

from skbn.inspection._effects import evidence_effects
from skbn.inspection._stability import averaged_network, edge_stability

__all__ = [
    "averaged_network",
    "edge_stability",
    "evidence_effects",
]

