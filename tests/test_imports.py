"""Which module may import which."""

import ast
from graphlib import TopologicalSorter

from tests.conftest import ROOT

# Each part may import only itself and the parts before it in its own list.
NETWORK_HALF = [
    "_jit",
    "_saved",
    "_sklearn",
    "_validation",
    "_drawing",
    "_network",
    "_classifiers",
    "baselines",
    "metrics",
    "_unwrap",
    "inspection",
    "plotting",
]
TEXT_HALF = ["_saved", "_sklearn", "datasets", "tagging"]
LAYERS = [NETWORK_HALF, TEXT_HALF, [*NETWORK_HALF, *TEXT_HALF, "_titles"]]
ONLY_IMPORTERS = {
    "pgmpy": ("skbn._network.pgmpy_bridge",),
    "torch": ("skbn.tagging",),
    "transformers": ("skbn.tagging",),
    "catboost": ("skbn.baselines",),
    "matplotlib": ("skbn._drawing", "skbn.plotting"),
    "pygraphviz": ("skbn._drawing.graphviz",),
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): list(imports_of(path))
    for path in (ROOT / "skbn").rglob("*.py")
    if path != ROOT / "skbn" / "__init__.py"
}


def test_parts_import_only_the_parts_below_them():
    for module, names in IMPORTS.items():
        part = module.split(".")[1]
        layer = next(layer for layer in LAYERS if part in layer)
        imported = {name.split(".")[1] for name in names if name.startswith("skbn.")}
        assert imported <= set(layer[: layer.index(part) + 1]), module


def test_no_modules_import_each_other():
    graph = {
        module: {name if name in IMPORTS else name.rpartition(".")[0] for name in names}
        for module, names in IMPORTS.items()
    }
    assert set(IMPORTS) <= set(TopologicalSorter(graph).static_order())


def test_heavy_libraries_have_one_importer_each():
    for module, names in IMPORTS.items():
        for name in names:
            assert module.startswith(ONLY_IMPORTERS.get(name.split(".")[0], "")), module


def test_one_module_imports_the_private_api_of_scikit_learn():
    documented = {"sklearn.utils._safe_indexing"}
    importers = {
        module
        for module, names in IMPORTS.items()
        for name in set(names) - documented
        if name.startswith("sklearn.") and "._" in name
    }
    assert importers == {"skbn._sklearn"}
