"""A graph as a piece of HTML."""

import io
import warnings

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from skbn._drawing.picture import make_picture

_MAX_EDGES = 100  # a cell that ends in ``fit`` must not wait long for a picture


def graph_html(names: list[str], edges: pd.DataFrame, has_labels: bool) -> str:
    """Return a small graph as SVG in which names are text, and a note for a large one."""
    if len(edges) > _MAX_EDGES:
        return (
            f"<p>A network of {len(names):,} nodes and {len(edges):,} edges. "
            "<code>skbn.plotting.plot_network</code> draws it, or a part of it.</p>"
        )
    figure = Figure()
    file = io.StringIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the browser has glyphs that matplotlib lacks
        make_picture(names, edges, has_labels).draw_on_new_axes(figure)
        figure.savefig(file, format="svg", facecolor="white")
    _xml_header, _, rest = file.getvalue().partition("<svg")
    svg = f'<svg style="max-width: 100%; height: auto"{rest}'  # shrinks to fit a narrow pane
    # The classes keep MathJax 2 and 3 from reading dollar signs in names as formulas.
    return f'<div class="tex2jax_ignore mathjax_ignore">{svg}</div>'
