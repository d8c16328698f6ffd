"""The rules that keep the code easy to find one's way in."""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODULES = [path for top in ("services", "tests", "benchmarks") for path in (ROOT / top).rglob("*.py")]


def test_no_class_name_is_defined_twice():
    defined = defaultdict(list)
    for module in MODULES:
        for node in ast.parse(module.read_text()).body:
            if isinstance(node, ast.ClassDef):
                defined[node.name].append(str(module.relative_to(ROOT)))
    assert {name: places for name, places in defined.items() if len(places) > 1} == {}


def test_no_folder_has_more_than_16_modules():
    sizes = Counter(module.parent for module in MODULES)
    assert [folder for folder, size in sizes.items() if size > 16] == []


def test_the_architecture_page_has_every_package_and_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    named = set(re.findall(r"`([a-z_]+/[a-z_/.]*)`", page))
    assert [path for path in named if not (ROOT / "services" / path).exists() and not (ROOT / path).exists()] == []
    packages = {
        f"{init.parent.relative_to(ROOT / 'services')}/" for init in (ROOT / "services").glob("*/**/__init__.py")
    }
    assert packages - named == set()
