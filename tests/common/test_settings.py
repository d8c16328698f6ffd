import re
from pathlib import Path

import pytest

import services
from services.common.db.database import Database
from services.common.errors import InvalidError
from services.common.settings import Settings, load


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("PUBLIC_URL", "news.example", "an address that starts with http:// or https://"),
        ("PROFILE_URL", "profile:8000", "an address that starts with http:// or https://"),
        ("SOLR_HEAP", "lots", "a size such as 512m or 2g"),
        ("CORS_ORIGINS", "https://a.example/news", "sites with no path, such as https://www.example.com"),
    ],
)
def test_a_wrong_setting_is_explained_in_words(monkeypatch, name, value, advice):
    monkeypatch.setenv(f"BROADSHEET_{name}", value)
    with pytest.raises(InvalidError) as refusal:
        load(Settings)
    assert str(refusal.value) == f"The setting BROADSHEET_{name} is wrong: should be {advice}."


def test_every_pattern_has_a_message():
    sources = Path(services.__file__).parent.rglob("*.py")
    assert [file for file in sources if re.search(r"pattern=r?[\"']", file.read_text())] == []


def test_an_address_may_end_in_a_slash(monkeypatch):
    monkeypatch.setenv("BROADSHEET_PUBLIC_URL", "https://news.example/")
    assert load(Settings).public_url == "https://news.example"


@pytest.mark.parametrize("rest", ["u:p@ss:word@host/db", "u:p@ssword@host/db", "u:p@ss/word@host/db", "u:word/db"])
def test_a_malformed_database_url_is_refused_without_quoting_it(rest):
    with pytest.raises(InvalidError, match="should be postgresql://USER:PASSWORD@HOST") as refusal:
        Database("profile", Settings(database_url=f"postgresql://{rest}"))
    assert "word" not in str(refusal.value)
    assert refusal.value.__context__ is None
