"""Imports run one way, and the twins share no code with the package."""

import ast
import subprocess
import sys
from pathlib import Path

import riskbound

PACKAGE = Path(riskbound.__file__).parent
LAYERS = [
    {"engines"},
    {"core"},
    {"exact", "bounds", "cutpoints", "calibrated", "anymodel", "learn"},
    {"files", "plots"},
    {"reports", "experiments"},
    {"cli"},
]
LAYER_OF = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def test_no_module_imports_from_a_higher_layer():
    upward = [
        (path.relative_to(PACKAGE), name)
        for path in PACKAGE.glob("*/*.py")
        for name in imports(path)
        if name[0] == "riskbound" and name[1:] and LAYER_OF[name[1]] > LAYER_OF[path.parent.name]
    ]
    assert upward == []


def test_engines_use_only_numerical_libraries():
    used = {name[0] for path in PACKAGE.glob("engines/*.py") for name in imports(path)}
    assert used - sys.stdlib_module_names <= {"numba", "numpy", "scipy", "riskbound"}


def test_twins_import_nothing_from_the_package():
    twins = list((Path(__file__).parent / "twins").glob("*.py"))
    assert twins
    assert [path for path in twins for name in imports(path) if name[0] == "riskbound"] == []


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "riskbound", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in loaded
    assert "numpy" not in loaded
