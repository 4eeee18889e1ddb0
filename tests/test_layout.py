import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src"
LAYERS = ["cli", "api", "orchestrator", "reports", "lanes", "tools", "codebase", "findings", "common"]
MAY_IMPORT = {layer: LAYERS[position:] for position, layer in enumerate(LAYERS)} | {
    "__init__": LAYERS[1:],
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


def test_imports_within_the_package_are_relative(imports):
    assert [(file, name) for file, name in imports if name.split(".")[0] == "laneaudit"] == []


def test_imports_point_down_the_layers(imports):
    def points_down(file, name):
        layer = resolve_name(name, ".".join(["laneaudit", *file.parent.parts])).split(".")[1]
        return layer in MAY_IMPORT[Path(file.parts[0]).stem]

    assert [(file, name) for file, name in imports if name.startswith(".") and not points_down(file, name)] == []
