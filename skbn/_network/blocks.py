"""Split rows into blocks, so that memory does not grow with the data."""

import math

_BLOCK_CELLS = 1 << 21


def row_blocks(
    n_rows: int, row_size: int, at_least: int = 1, max_cells: int | None = None
) -> list[slice]:
    """Split rows into ``at_least`` blocks, or more if they would hold over ``max_cells`` cells.

    By default a block takes a few megabytes. Each has at least one row, however large that is.
    """
    rows_that_fit = (max_cells or _BLOCK_CELLS) // row_size
    even_share = math.ceil(n_rows / at_least)
    step = max(min(rows_that_fit, even_share), 1)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
