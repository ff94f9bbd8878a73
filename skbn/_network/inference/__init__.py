"""Inference: pure functions of a network and a batch of evidence.

Evidence is an int8 matrix with a column for each node, holding 0, 1 or ``HIDDEN``.
"""
