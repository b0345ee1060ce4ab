"""Rules for the whole source that no linter of ours states."""

import ast
import importlib
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

import evalctl

SOURCE = Path(evalctl.__file__).parent
MODULES = [file for file in SOURCE.rglob("*.py") if "examples" not in file.relative_to(SOURCE).parts]


def require_no_cycle(package):
    """grimp also counts imports inside functions and behind TYPE_CHECKING."""
    graph = grimp.build_graph(package, cache_dir=None)
    TopologicalSorter(
        {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    ).prepare()


def test_no_module_imports_itself_by_way_of_others():
    require_no_cycle("evalctl")


@pytest.mark.parametrize("guard", ["def later():", "if TYPE_CHECKING:"])
def test_a_hidden_cycle_is_found(guard, tmp_path, monkeypatch):
    package = tmp_path / "tangled"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "first.py").write_text("from tangled import second\n")
    (package / "second.py").write_text(
        f"from typing import TYPE_CHECKING\n{guard}\n    import tangled.first\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()

    with pytest.raises(CycleError):
        require_no_cycle("tangled")


def test_every_module_and_class_says_what_it_is():
    silent = [
        f"{file.relative_to(SOURCE)}:{getattr(node, 'name', '')}"
        for file in MODULES
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Module | ast.ClassDef) and not ast.get_docstring(node)
    ]

    assert silent == []
