"""Variable elimination over a batch: every marginal from one pass up and one pass down."""

import math
from typing import Any, NamedTuple

import numpy as np

from skbn._jit import kernel
from skbn._network.arrays import HIDDEN, Network
from skbn._network.inference.plan import Plan

_ENTRIES_IN_CACHE = 1 << 16
_ENTRIES_A_CALL = 1 << 24  # Python must get control back often enough to notice Ctrl-C


class Elimination(NamedTuple):
    marginals: np.ndarray  # (n_rows, n_labels)
    possible: np.ndarray  # (n_rows,) whether any state of the hidden nodes fits the evidence
    # (n_rows,) log P(evidence), less the families of observed features alone, which cancel
    # from any probability of labels given features.
    log_evidence: np.ndarray


def eliminate(
    network: Network, evidence: np.ndarray, plan: Plan, maximise: bool = False
) -> Elimination:
    """Solve rows that all hide the same nodes, those of the plan.

    With ``maximise`` the labels are maximised over and not summed, which turns the marginals into
    the most probable label set. The plan must then eliminate the labels last.
    """
    n_rows, size = len(evidence), max(plan.n_entries, 1)
    marginals = evidence[:, network.first_label :].astype(np.float64)
    log_hidden, log_observed = np.zeros(n_rows), np.zeros(n_rows)
    block = min(max(_ENTRIES_IN_CACHE // size, 1), 32, n_rows)
    step = max(_ENTRIES_A_CALL // (size + len(network.parents)), 1)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        _eliminate(
            network.parents,
            network.offsets,
            network.take(rows).log_tables(),
            network.first_label,
            evidence[rows],
            *plan,
            maximise,
            block,
            marginals[rows],
            log_hidden[rows],
            log_observed[rows],
        )
    return Elimination(marginals, log_hidden > -np.inf, log_hidden + log_observed)


@kernel
def _spread(strides: np.ndarray, scope: np.ndarray, width: int, index: np.ndarray) -> None:
    """Map each entry of a table over ``scope[:width]`` into a table with these strides by node."""
    index[0] = 0
    for bit in range(width):
        for entry in range(1 << bit):
            index[entry + (1 << bit)] = index[entry] + strides[scope[bit]]


@kernel
def _eliminate(
    parents: np.ndarray,
    offsets: np.ndarray,
    log_tables: np.ndarray,
    first_label: int,
    evidence: np.ndarray,
    scopes: np.ndarray,
    widths: np.ndarray,
    starts: np.ndarray,
    maximise: bool,
    block: int,
    marginals: np.ndarray,
    log_hidden: np.ndarray,
    log_observed: np.ndarray,
) -> None:
    """Run the plan on ``block`` rows at a time.

    A bucket's table first holds log potentials, then its node's probability given the rest of
    its scope, and last the joint probability of its scope.
    """
    n_nodes, n_buckets, widest = len(parents), len(widths), 1
    bucket_of = np.zeros(n_nodes, np.int64)
    for bucket in range(n_buckets):
        bucket_of[scopes[bucket, 0]] = bucket
        widest = max(widest, widths[bucket])
    tables = np.zeros((starts[-1], block))
    message = np.zeros((1 << widest - 1, block))
    index = np.zeros(1 << widest, np.int64)
    strides = np.zeros(n_nodes, np.int64)
    base = np.zeros(block, np.int64)
    own_tables = len(log_tables) > 1

    def link(bucket: Any) -> int:
        """Find the bucket that takes this one's message, and index the message by its entries."""
        receiver = n_buckets
        for bit in range(1, widths[bucket]):
            strides[scopes[bucket, bit]] = 1 << bit - 1
            receiver = min(receiver, bucket_of[scopes[bucket, bit]])
        if receiver < n_buckets:
            _spread(strides, scopes[receiver], widths[receiver], index)
        for bit in range(1, widths[bucket]):
            strides[scopes[bucket, bit]] = 0
        return receiver

    for top in range(0, len(evidence), block):
        n_rows = min(block, len(evidence) - top)
        for entry in range(len(tables)):
            for r in range(n_rows):
                tables[entry, r] = 0.0

        for node in range(n_nodes):  # absorb the evidence
            home, has_label = n_buckets, False
            for r in range(n_rows):
                base[r] = 2 * offsets[node]
            for slot in range(parents.shape[1] + 1):
                member = node if slot == 0 else int(parents[node, slot - 1])
                if member < 0:
                    break
                has_label |= member >= first_label
                if evidence[top, member] == HIDDEN:
                    strides[member] = 1 << slot
                    home = min(home, bucket_of[member])
                else:
                    for r in range(n_rows):
                        base[r] += int(evidence[top + r, member]) << slot
            if home == n_buckets:
                for r in range(n_rows if has_label else 0):
                    log_observed[top + r] += log_tables[(top + r) * own_tables, base[r]]
                continue
            _spread(strides, scopes[home], widths[home], index)
            for entry in range(1 << widths[home]):
                for r in range(n_rows):
                    factor = log_tables[(top + r) * own_tables, base[r] + index[entry]]
                    tables[starts[home] + entry, r] += factor
            for bit in range(widths[home]):
                strides[scopes[home, bit]] = 0

        for bucket in range(n_buckets):  # up
            choose = maximise and scopes[bucket, 0] >= first_label
            for entry in range(1 << widths[bucket] - 1):
                at = starts[bucket] + 2 * entry
                for r in range(n_rows):
                    zero, one = tables[at, r], tables[at + 1, r]
                    larger, smaller = max(zero, one), min(zero, one)
                    odds = 0.0 if choose or smaller == -np.inf else math.exp(smaller - larger)
                    message[entry, r] = larger + math.log(1 + odds)
                    likelier = 1 / (1 + odds)
                    tables[at + (one > zero), r] = likelier
                    tables[at + (one <= zero), r] = odds * likelier
            receiver = link(bucket)
            if receiver == n_buckets:
                for r in range(n_rows):
                    log_hidden[top + r] += message[0, r]
                continue
            for entry in range(1 << widths[receiver]):
                for r in range(n_rows):
                    tables[starts[receiver] + entry, r] += message[index[entry], r]

        for bucket in range(n_buckets - 1, -1, -1):  # down
            receiver = link(bucket)
            for entry in range(1 << widths[bucket] - 1):
                for r in range(n_rows):
                    message[entry, r] = receiver == n_buckets
            for entry in range(1 << widths[receiver] if receiver < n_buckets else 0):
                for r in range(n_rows):
                    message[index[entry], r] += tables[starts[receiver] + entry, r]
            label = scopes[bucket, 0] - first_label
            for r in range(n_rows):
                zeros = ones = 0.0
                for entry in range(1 << widths[bucket] - 1):
                    at = starts[bucket] + 2 * entry
                    tables[at, r] *= message[entry, r]
                    tables[at + 1, r] *= message[entry, r]
                    zeros += tables[at, r]
                    ones += tables[at + 1, r]
                if label >= 0:
                    marginals[top + r, label] = ones / (zeros + ones)
