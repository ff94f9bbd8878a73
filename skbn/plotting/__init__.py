"""Pictures of networks, of their probabilities and differences, and of a prediction's reasons."""

from skbn.plotting._comparison import plot_comparison
from skbn.plotting._effects import plot_evidence_effects
from skbn.plotting._network import network_layout, plot_marginals, plot_network

__all__ = [
    "network_layout",
    "plot_comparison",
    "plot_evidence_effects",
    "plot_marginals",
    "plot_network",
]
