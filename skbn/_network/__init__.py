"""The engine: a network as arrays, how it is learned, and how it is questioned."""
