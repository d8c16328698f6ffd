import re
from importlib import import_module
from pathlib import Path

import pytest
from typer.main import get_command

from services.cli.main import app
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
    def is_broken(file, heading):
        target = page.parent / file if file else page
        return not target.exists() or (heading and heading not in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if is_broken(*link)] == []


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(group, words=()):
    for name, command in group.commands.items():
        yield from commands(command, (*words, name)) if hasattr(command, "commands") else [" ".join((*words, name))]


def test_the_commands_page_has_every_command():
    documented = re.findall(
        r"^\| `([a-z -]+?)(?: [A-Z\[].*?)?` \|", (ROOT / "docs/commands.md").read_text(), re.MULTILINE
    )
    assert sorted(documented) == sorted(commands(get_command(app)))
