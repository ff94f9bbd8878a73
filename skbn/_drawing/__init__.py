"""The layout and the shapes of network pictures."""
