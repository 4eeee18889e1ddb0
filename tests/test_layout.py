import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src"
LAYERS = ["cli", "api", "review", "orchestrator", "reports", "lanes", "tools", "codebase", "findings", "common"]
MAY_IMPORT = {layer: LAYERS[position:] for position, layer in enumerate(LAYERS)} | {
    "testing": ["testing", *LAYERS[LAYERS.index("lanes") :]],
}


@pytest.fixture(scope="module")
def imports():
    """Each import in the package, wherever it stands, as (file, the name as written)."""
    found = []
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found += [(file.relative_to(SOURCE), alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (f"{node.module}." if node.module else "")
                found += [(file.relative_to(SOURCE), module + alias.name) for alias in node.names]
    assert found
    return found


@pytest.fixture(scope="module")
def own_imports(imports):
    """Those within the package, as (the importer's parts, the imported name's parts)."""
    return [
        (file.with_suffix("").parts, resolve_name(name, ".".join(["laneaudit", *file.parent.parts])).split(".")[1:])
        for file, name in imports
        if name.startswith(".")
    ]


def test_imports_within_the_package_are_relative(imports):
    assert [(file, name) for file, name in imports if name.split(".")[0] == "laneaudit"] == []


def test_imports_point_down_the_layers(own_imports):
    assert [(file, name) for file, name in own_imports if name[0] not in MAY_IMPORT[file[0]]] == []


def test_the_subjects_of_the_orchestrator_import_each_other_in_no_cycle(own_imports):
    subjects = TopologicalSorter()
    for file, name in own_imports:
        if file[0] == name[0] == "orchestrator" and file[1] != name[1]:
            subjects.add(file[1], name[1])

    assert list(subjects.static_order()).index("journal") > 0
