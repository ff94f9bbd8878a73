"""Inference: pure functions of a network and a batch of evidence.

Evidence is a matrix of ``STATE`` with a column for each node, holding a state or ``HIDDEN``. The
rest of the package calls ``queries``.

Two hidden nodes are linked if they share a family, which is a node with its parents. A *part* is
a connected group of hidden nodes. Given the evidence, the parts are independent, so each is
planned and solved alone.
"""
