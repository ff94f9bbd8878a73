"""Ask how far a graph can be trusted, whether two differ, and why a row got its prediction."""

from skbn.inspection._comparison import NetworkComparison, compare_networks
from skbn.inspection._effects import evidence_effects
from skbn.inspection._stability import averaged_network, edge_stability

__all__ = [
    "NetworkComparison",
    "averaged_network",
    "compare_networks",
    "edge_stability",
    "evidence_effects",
]

NetworkComparison.__module__ = __name__  # so that pickles name it by its public path
