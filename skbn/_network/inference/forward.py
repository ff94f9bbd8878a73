"""Forward sampling: draw each node given its parents, parents first, and weigh what is observed."""

import numpy as np

from skbn._jit import kernel, subkernel
from skbn._network.arrays import Network
from skbn._network.inference.stopping import stop_if_asked

_BLOCK_ROWS = 256
_CELLS_PER_CALL = 1 << 25  # Python must get control back often enough to notice Ctrl-C


def draw_forward(
    network: Network,
    states: np.ndarray,
    order: np.ndarray,
    is_drawn: np.ndarray,
    rng: np.random.Generator,
    log_factors: np.ndarray | None = None,
    reject: bool = False,
) -> np.ndarray:
    """Go through the nodes in ``order``, drawing some into ``states``, and return log weights.

    ``log_factors`` is laid out as the tables. A row's log weight is the sum of its cells there, for
    all the nodes in ``order``. With ``reject`` no factor may exceed 1, and a row is kept with the
    probability of its weight. A row that is not kept, or has no weight, is left unfinished with a
    log weight of -inf.
    """
    n_rows = len(states)
    floors = np.log1p(-rng.random(n_rows)) if reject else np.full(n_rows, -np.inf)
    log_weights = np.zeros(n_rows)
    step = max(_CELLS_PER_CALL // max(len(order), 1), 1)
    for top in range(0, n_rows, step):
        stop_if_asked()
        rows = slice(top, top + step)
        _draw_rows(
            network,
            np.empty(0) if log_factors is None else log_factors,
            order,
            is_drawn,
            int(rng.integers(1 << 63)),
            floors[rows],
            states[rows],
            log_weights[rows],
            np.empty(_BLOCK_ROWS, np.uint64),
            np.empty(_BLOCK_ROWS, np.uint64),
        )
    return log_weights


@subkernel
def _uniform(position: int) -> float:
    """Return the number in [0, 1) at this position of Steele, Lea and Flood's SplitMix64."""
    bits = np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@kernel
def _draw_rows(
    network: Network,
    log_factors: np.ndarray,
    order: np.ndarray,
    is_drawn: np.ndarray,
    position: int,
    floors: np.ndarray,
    states: np.ndarray,
    log_weights: np.ndarray,
    alive: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Take a block of rows through one node at a time, as rows need not wait for each other."""
    table = network.tables[0]
    for top in range(0, len(states), _BLOCK_ROWS):
        n_alive = min(_BLOCK_ROWS, len(states) - top)
        for i in range(n_alive):
            alive[i] = top + i
        for node in order:
            n_states = network.n_states[node]
            _find_configurations(network, node, states, alive[:n_alive], cells)
            if is_drawn[node]:
                for i in range(n_alive):
                    left, chosen = _uniform(position + i), 0
                    for state in range(n_states - 1):
                        left -= table[cells[i] + np.uint64(state)]
                        chosen += left >= 0
                    states[alive[i], np.uint64(node)] = chosen
                position += n_alive
            if len(log_factors):
                n_kept = 0
                for i in range(n_alive):
                    row = alive[i]
                    log_weight = log_weights[row]
                    log_weight += log_factors[cells[i] + np.uint64(states[row, np.uint64(node)])]
                    is_kept = log_weight > floors[row]
                    log_weights[row] = log_weight if is_kept else -np.inf
                    alive[np.uint64(n_kept)] = row
                    n_kept += is_kept
                n_alive = n_kept


@subkernel
def _find_configurations(
    network: Network, node: int, states: np.ndarray, rows: np.ndarray, cells: np.ndarray
) -> None:
    """Find the first cell of each row's configuration of a node's parents."""
    for i in range(len(rows)):
        cells[i] = network.offsets[node]
    stride = network.n_states[node]
    for parent in network.parents[node]:
        if parent < 0:
            break
        for i in range(len(rows)):
            cells[i] += np.uint64(states[rows[i], np.uint64(parent)] * stride)
        stride *= network.n_states[parent]
