"""Dependencies point one way."""

import ast
import sys

import pytest

import companion
from companion.paths import ROOT

# A part may import only itself and the parts on earlier lines.
LAYERS = [
    {"core", "paths"},
    {"figures", "guards", "sources", "examples", "mcp"},
    {"repairs", "views"},
    {"public"},
    {"__init__"},
    {"lab", "tracing"},
    {"studies", "exercises"},
    {"cli"},
]


def imports(part):
    """Every name that the part imports, inside functions too."""
    package = ROOT / "companion"
    for file in [*package.glob(f"{part}.py"), *package.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                source = node.module.split(".") if isinstance(node, ast.ImportFrom) else []
                yield from (source + name.name.split(".") for name in node.names)


def parts_used(part):
    ours = (name[1] for name in imports(part) if name[0] == "companion")
    return {"__init__" if name in companion.__all__ else name for name in ours} - {part}


def test_every_part_has_a_layer():
    assert {path.stem for path in (ROOT / "companion").iterdir()} - {"__pycache__"} == set().union(*LAYERS)


@pytest.mark.parametrize("level", range(len(LAYERS)))
def test_a_part_imports_only_from_below(level):
    for part in LAYERS[level]:
        assert parts_used(part) <= set().union(*LAYERS[:level]), part


def test_the_core_needs_only_pydantic_and_openai():
    used = {name[0] for name in imports("core")} - sys.stdlib_module_names
    assert used == {"companion", "pydantic", "pydantic_core", "openai", "httpx2"}  # httpx2 is openai's own client
