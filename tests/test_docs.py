import re
from importlib import import_module
from pathlib import Path

import pytest

from services.common.settings import FromEnvironment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def settings():
    for module in (ROOT / "services").glob("*/settings.py"):
        import_module(f"services.{module.parent.name}.settings")
    kinds = FromEnvironment.__subclasses__()
    return {name.upper(): field.default for kind in kinds for name, field in kind.model_fields.items()}


def documented_settings():
    rows = re.findall(r"^\| (`.+?) \|(.*?)\|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    return {name: default.strip(" `") for names, default in rows for name in re.findall(r"\w+", names)}


def test_the_settings_page_has_every_setting_and_its_default():
    actual, documented = settings(), documented_settings()
    assert documented.keys() == actual.keys()
    for name, default in actual.items():
        if isinstance(default, bool):
            assert documented[name] == str(default).lower()
        elif isinstance(default, str):
            assert documented[name] == default
        elif isinstance(default, int | float):
            assert float(documented[name]) == default, name


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[0].read_text()))
    assert linked == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
