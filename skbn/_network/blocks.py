"""Split rows into blocks, so that memory does not grow with the data."""

import math

_BLOCK_CELLS = 1 << 21


def row_blocks(n_rows: int, row_size: int, at_least: int = 1) -> list[slice]:
    """Split rows into ``at_least`` blocks, or more if they would exceed a few megabytes."""
    most_rows = _BLOCK_CELLS // row_size + 1
    step = min(most_rows, math.ceil(n_rows / at_least))
    return [slice(start, start + step) for start in range(0, n_rows, step)]
