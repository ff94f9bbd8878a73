"""Inference: pure functions of a network and a batch of evidence.

Evidence is a matrix of ``STATE`` with a column for each node, holding a state or ``HIDDEN``. A
row's *pattern* says which nodes it hides. The *targets* are the nodes that a question is about,
and a target's *marginal* is the probability of each of its states, given the row.

Two hidden nodes are linked if they share a family, which is a node with its parents. A *part* is
a connected group of hidden nodes. Given the evidence, the parts are independent, so each is
planned and solved alone.

The rest of the package calls ``queries``. An exact answer goes from there through ``exact`` to
``plan``, and then to ``elimination`` and its kernels in ``buckets``. An estimate comes from
``sampling`` or ``gibbs``, which both draw with ``forward``.
"""
