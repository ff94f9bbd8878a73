"""Settings for the manual, which builds and reads without a network."""

import os

from docutils import nodes

import skbn

os.environ["HF_HUB_OFFLINE"] = "1"

project = "skbn"
release = skbn.__version__
copyright = "2027, the skbn developers"

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autosummary", "sphinx_gallery.gen_gallery"]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"
smartquotes = False  # they would turn default="bic" into default=”bic”
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "ignore_pattern": r"(^|/)(?!plot_)[^/]*$",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
    "remove_config_comments": True,
}

html_theme = "pydata_sphinx_theme"
html_title = "skbn"
html_show_sourcelink = False
html_static_path = ["_static"]
html_css_files = ["skbn.css"]
html_theme_options = {"header_links_before_dropdown": 7}
html_sidebars = {page: [] for page in ("getting_started", "results", "speed", "contributing")}


def trim_code_blocks(app, doctree):
    """Drop the blank line that doctest needs at the end of each example."""
    for block in doctree.findall(nodes.literal_block):
        if block.get("language") == "pycon":
            block.rawsource = block.rawsource.rstrip()
            block[:] = [nodes.Text(block.rawsource)]


def setup(app):
    app.connect("doctree-read", trim_code_blocks)
