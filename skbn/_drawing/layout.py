"""Three ways to place boxes in a room of a given size, from the clearest to the most compact."""

import numpy as np

from skbn._drawing import graphviz

_WIDEST_GAP = 48
_NARROWEST_GAP = 16  # between two boxes, so that an arrow still has a shaft
_NARROWEST_GAP_IF_LARGE = 28  # there the edges do not avoid the boxes
_AREAS_PER_BOX = (2.2, 1.8, 1.4, 1.0)  # as multiples of its own; the rest is for the edges


def layered_layout(sizes: np.ndarray, edges: np.ndarray, room: np.ndarray) -> np.ndarray | None:
    """Return centres with parents above or left of their children, if either fits the room."""
    if not graphviz.is_small(sizes, edges):
        return None
    for direction in ("TB", "LR"):
        centres = graphviz.place_in_layers(sizes, edges, direction)
        if _fits(centres, sizes, room):
            return centres
    return None


def spring_layout(sizes: np.ndarray, edges: np.ndarray, room: np.ndarray) -> np.ndarray | None:
    """Return centres with short edges, squeezed ever harder until they fit the room, if they do."""
    if not graphviz.is_small(sizes, edges):
        return None
    springs = _springs_along(sizes, edges, room)
    # Springs crowd the middle and leave the rim empty, so each axis is half evened out.
    in_unit_square = (springs - springs.min(axis=0)) / (np.ptp(springs, axis=0) + 1)
    ranks = springs.argsort(axis=0, kind="stable").argsort(axis=0)
    evened = (in_unit_square + ranks / len(springs)) / 2

    boxes_area = (sizes + _NARROWEST_GAP).prod(axis=1).sum()
    for multiple in _AREAS_PER_BOX:
        extent = room * np.sqrt(multiple * boxes_area / room.prod())
        centres = graphviz.push_apart(evened * extent, sizes, edges, _NARROWEST_GAP)
        if _fits(centres, sizes, room):
            return centres
    return None


def packed_layout(sizes: np.ndarray, edges: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Return centres in rows that fill the room, or a larger one of its shape if they must.

    Boxes are set like the words of a paragraph, in the order that a spring layout gives them, so
    joined nodes stay close together.
    """
    springs = _springs_along(sizes, edges, room)
    from_the_top = np.argsort(springs[:, 1], kind="stable").tolist()

    narrowest_gap = _NARROWEST_GAP if graphviz.is_small(sizes, edges) else _NARROWEST_GAP_IF_LARGE
    gap = _WIDEST_GAP
    while True:
        rows = _fill_rows(from_the_top, sizes[:, 0] + gap, room[0])
        heights = [sizes[row, 1].max() + gap for row in rows]
        if sum(heights) - gap <= room[1]:
            break
        if gap > narrowest_gap:
            gap -= 1
        else:
            room = 1.02 * room

    centres = np.zeros(sizes.shape)
    for row, y in zip(rows, _middles(np.array(heights)), strict=True):
        from_the_left = sorted(row, key=lambda node: springs[node, 0])
        widths = sizes[from_the_left, 0]
        spare_width = room[0] - widths.sum()
        centres[from_the_left, 0] = _middles(widths + spare_width / len(row))
        centres[from_the_left, 1] = y
    return centres


def _fits(centres: np.ndarray, sizes: np.ndarray, room: np.ndarray) -> bool:
    top_left = (centres - sizes / 2).min(axis=0)
    bottom_right = (centres + sizes / 2).max(axis=0)
    return bool((bottom_right - top_left <= room).all())


def _springs_along(sizes: np.ndarray, edges: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Return a spring layout whose longer side lies along the room's."""
    springs = graphviz.place_by_springs(sizes, edges)
    width, height = np.ptp(springs, axis=0)
    is_along = (width > height) == (room[0] > room[1])
    return springs if is_along else springs[:, ::-1]


def _fill_rows(nodes: list[int], widths: np.ndarray, row_width: float) -> list[list[int]]:
    rows: list[list[int]] = []
    room_left = 0.0
    for node in nodes:
        if widths[node] > room_left:
            rows.append([])
            room_left = row_width
        rows[-1].append(node)
        room_left -= widths[node]
    return rows


def _middles(lengths: np.ndarray) -> np.ndarray:
    """Return the middle of each length, if they are laid end to end."""
    return lengths.cumsum() - lengths / 2
