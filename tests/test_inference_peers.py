"""Exact inference against pgmpy and pyAgrum, on random networks and on known ones."""

import gzip
import os
from pathlib import Path

import numpy as np
import pyagrum as gum
import pytest
from numpy.testing import assert_allclose
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from skbn._network.arrays import HIDDEN, to_graph
from skbn._network.inference import queries
from tests.oracles import draw, make_network, random_network

NETWORKS = Path(os.environ.get("SKBN_DATA", "../shared/data")) / "networks"


def to_pyagrum(network):
    theirs = gum.BayesNet()
    for node, count in enumerate(network.n_states.tolist()):
        theirs.add(f"v{node}", count)
    for node, parents in enumerate(to_graph(network.parents)):
        for parent in parents:
            theirs.addArc(parent, node)
        theirs.cpt(node).fillWith(network.table(node).ravel().tolist())
    return theirs


def to_pgmpy(network):
    theirs = DiscreteBayesianNetwork()
    for node, parents in enumerate(to_graph(network.parents)):
        names, counts = [f"v{p}" for p in parents[::-1]], network.n_states[list(parents[::-1])]
        theirs.add_node(f"v{node}")
        theirs.add_edges_from((name, f"v{node}") for name in names)
        table = network.table(node).T
        theirs.add_cpds(TabularCPD(f"v{node}", len(table), table, names, counts))
    return theirs


def rows_with_gaps(network, rng):
    evidence = draw(network, 3, rng)
    evidence[rng.random(evidence.shape) < [[0.3], [0.6], [0.9]]] = HIDDEN
    return evidence


def observed(row):
    return {f"v{node}": state for node, state in enumerate(row.tolist()) if state != HIDDEN}


def assert_agrees_with_pyagrum(network, evidence):
    nodes, theirs = np.arange(evidence.shape[1]), to_pyagrum(network)
    marginals = queries.marginals(network, evidence, nodes).values
    log_probabilities = queries.log_probability(network, evidence)
    for row, marginal, log_probability in zip(evidence, marginals, log_probabilities, strict=True):
        inference = gum.LazyPropagation(theirs)
        inference.setEvidence(observed(row))
        inference.makeInference()
        expected = np.concatenate([inference.posterior(int(node)).toarray() for node in nodes])
        assert_allclose(marginal, expected, rtol=0, atol=1e-9)
        assert_allclose(log_probability, np.log(inference.evidenceProbability()), rtol=0, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_random_networks_agree_with_pyagrum_and_pgmpy(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng.integers(2, 6, 25), rng, concentration=0.5)
    evidence = rows_with_gaps(network, rng)
    assert_agrees_with_pyagrum(network, evidence)

    inference = VariableElimination(to_pgmpy(network))
    for row in evidence:
        targets = np.flatnonzero(row == HIDDEN)[-3:]
        names = [f"v{node}" for node in targets]
        factor = inference.query(names, observed(row), show_progress=False)
        expected = factor.values.transpose([factor.variables.index(name) for name in names])
        assert_allclose(queries.joint(network, row, targets), expected, rtol=0, atol=1e-9)


@pytest.mark.skipif(not NETWORKS.is_dir(), reason="needs the known networks in SKBN_DATA")
@pytest.mark.parametrize(
    "name", ["alarm", "andes", "insurance", "hepar2", "hailfinder", "win95pts"]
)
def test_known_networks_agree_with_pyagrum(name, tmp_path):
    path = tmp_path / "network.bif"
    path.write_bytes(gzip.decompress((NETWORKS / f"{name}.bif.gz").read_bytes()))
    loaded = gum.loadBN(str(path))
    tables = [loaded.cpt(node) for node in range(loaded.size())]
    graph = [tuple(map(loaded.idFromName, table.names[1:])) for table in tables]
    # The files round their numbers, so both sides get tables that are made to sum to 1.
    arrays = [table.toarray() / table.toarray().sum(axis=-1, keepdims=True) for table in tables]
    network = make_network(graph, arrays)
    assert_agrees_with_pyagrum(network, rows_with_gaps(network, np.random.default_rng(0)))
