"""The shape of the package, beyond the contracts in pyproject.toml."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for path in SOURCE.rglob("*.py")
}


def imports_of(tree):
    """Those inside functions and for type checkers count too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from {node.module, *(f"{node.module}.{name.name}" for name in node.names)} & TREES.keys()


def test_no_imports_form_a_circle():
    order = TopologicalSorter({name: set(imports_of(tree)) for name, tree in TREES.items()}).static_order()
    assert set(order) == set(TREES)


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
