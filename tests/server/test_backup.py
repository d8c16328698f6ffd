import gzip
import json
import stat
from collections import Counter
from pathlib import Path

import pytest
from sqlalchemy import insert, select

from services.classifier.tables import taxonomies
from services.common.contracts.topics import SERVICES
from services.common.db.database import Database
from services.common.settings import Settings
from services.profile.tables import events
from services.server.backup import archive
from tests.support.callers import PASSWORD, session_for, token_for
from tests.support.server import Api, broadsheet, eventually

RELEASED = Path(__file__).with_name("released")
# These tables describe the running server, so a restore does not keep them as they were.
RUNTIME_TABLES = {"followers", "leases", "workers", "counters"}


@pytest.fixture(scope="module")
def saved(server, tmp_path_factory):
    """A backup made while serving, and a key from before it."""
    server.add_articles(
        {"id": "harbour", "title": "Storm wrecks the harbour lighthouse", "categories": {"Sports": 1}},
        {"id": "é\\t|", "title": 'Opera "season"\\N opens 🎭', "body": "a\tb\nc", "categories": {"Entertainment": 1}},
        {"id": "cup", "title": "Rovers win the cup final", "categories": {"Sports": 0.8}},
    )
    server.add_posts({"id": "p", "text": "Look at this", "links": ["https://news.example/harbour"]})
    server.set_profile("fan", {"Sports": 100})
    server.add_reads("fan", "cup")
    key = server.write("/v1/keys", {"name": "site", "kind": "server", "scopes": ["readers"]})["key"]
    file = tmp_path_factory.mktemp("backups") / "monday.backup"
    done = server.cli("backup", file)
    assert done.stdout.startswith("Saved "), done.stderr
    return file, key


def contents(**stores):
    found = {}
    for service in SERVICES:
        database = Database(service, Settings(**stores))
        with database.read() as connection:
            for table in archive.tables_of(connection):
                if table.name not in RUNTIME_TABLES:
                    found[service, table.name] = sorted(map(repr, connection.execute(select(table))))
        database.close()
    return found


def test_a_backup_is_private(saved):
    assert stat.S_IMODE(saved[0].stat().st_mode) == 0o600


def test_a_backup_holds_nothing_to_forge_a_key_with(server, saved):
    text = gzip.decompress(saved[0].read_bytes()).decode()
    assert [secret for secret in (server.key, server.settings["signing_key"], saved[1]) if secret in text] == []


def test_without_the_signing_key_old_keys_are_refused_and_status_says_what_to_do(saved, start_server):
    new = start_server(signing_key=None)
    assert "BROADSHEET_SIGNING_KEY" in new.cli("restore", saved[0]).stdout
    with Api(new.url, saved[1]) as site:
        assert site.get("/v1/readers/fan/profile").status_code == 401
    assert "! Keys made with another signing key: 1.\n      Set BROADSHEET_SIGNING_KEY" in new.cli("status").stdout
    new.write(f"/v1/keys/{new.read('/v1/keys')['items'][0]['id']}", method="DELETE")
    eventually(lambda: new.read("/v1/status")["ok"])


def test_a_running_server_comes_back_as_the_saved_one_was(server, saved, start_server):
    file, key = saved
    new = start_server(admin_key="another-admin-key", signing_key=server.cli("key", "--signing").stdout.strip())
    restored = new.cli("restore", file)
    assert restored.stdout.endswith("has restarted on it.\n"), restored.stderr
    with Api(new.url, key) as site:
        eventually(lambda: site.get("/v1/readers/fan/profile").is_success)
        for strategy in ("personal", "popular"):
            expected = [item["id"] for item in server.recommend(reader="fan", strategy=strategy)]
            assert expected[0] == "harbour"
            eventually(lambda: [item["id"] for item in site.recommend(reader="fan", strategy=strategy)] == expected)  # noqa: B023
    new.add_articles({"id": "later", "title": "The lighthouse is rebuilt"})
    assert {item["id"] for item in new.read("/v1/search", q="lighthouse")["items"]} == {"harbour", "later"}

    refused = new.cli("restore", file)
    assert refused.stderr.startswith(
        f"There is data in {'PostgreSQL at ' if new.settings['database_url'] else new.data}"
    )
    assert refused.stderr.endswith("(ingest has articles): restore somewhere empty, or add --replace to discard it.\n")
    assert new.cli("restore", file, "--replace").returncode == 0
    assert {item["id"] for item in new.recommend(strategy="latest")} == {"harbour", "cup", "é\\t|"}


def test_a_restore_gives_back_no_access_and_no_erased_reader(start_server, tmp_path):
    site = start_server()
    site.add_articles({"id": "a"})
    for reader in "erased", "back again", "signed out":
        site.add_reads(reader, "a")
    site.write("/v1/digests", {"edition": "1", "readers": ["erased"]})
    leaked = site.write("/v1/keys", {"name": "leaked", "scopes": ["readers"]})
    credentials = [leaked["key"], token_for(site, "signed out"), session_for(site, "ed", "editor")["token"]]
    invitation = site.write("/v1/accounts/invitations", {"role": "admin"})
    site.cli("backup", tmp_path / "file")

    site.write("/v1/keys", {"name": "later", "scopes": ["read"]})
    site.write("/v1/accounts/ed", {"password": f"new {PASSWORD}", "role": "reader"}, method="PATCH")
    ended = ["readers/erased/data", "readers/back again/data", "readers/signed out/tokens", f"keys/{leaked['id']}"]
    for path in *ended, f"accounts/invitations/{invitation['id']}":
        site.write(f"/v1/{path}", method="DELETE")
    site.add_reads("back again", "a")
    assert site.cli("restore", tmp_path / "file", "--replace").stdout.endswith("has restarted on it.\n")

    for credential in credentials:
        with Api(site.url, credential) as holder:
            eventually(lambda: holder.get("/v1/recommendations").status_code == 401)
    for reader in "erased", "back again":
        assert not any(site.read(f"/v1/readers/{reader}/data")["records"].values())
    assert len(site.read("/v1/readers/signed out/data")["records"]["events"]) == 1
    listed = {key["name"]: bool(key["revoked_at"]) for key in site.read("/v1/keys")["items"]}
    assert listed == {"leaked": True, "later": False}
    assert site.post("/v1/sessions", json={"username": "ed", "password": PASSWORD}).status_code == 401
    assert site.write("/v1/sessions", {"username": "ed", "password": f"new {PASSWORD}"})["account"]["role"] == "reader"
    joining = {"username": "eve", "password": PASSWORD, "invitation": invitation["code"]}
    assert site.post("/v1/accounts", json=joining).status_code == 403


def test_a_newsrooms_own_categories_are_not_restored_over(saved, new_context):
    context = new_context("classifier")
    with context.database.write() as connection:
        connection.execute(insert(taxonomies).values(version=1, scheme={}))
    stores = context.settings.model_dump(include={"data"})
    if context.settings.database_url:
        stores["database_url"] = context.settings.database_url.get_secret_value()
    assert "(classifier has schemes)" in broadsheet("restore", saved[0], **stores).stderr


def test_a_named_folder_is_used_whatever_database_the_settings_name(saved, tmp_path):
    nowhere = f"postgresql:///live?host={tmp_path}"
    done = broadsheet("restore", saved[0], "--data", tmp_path / "copy", "--replace", database_url=nowhere)
    assert f" into {tmp_path / 'copy'}.\n" in done.stdout, done.stderr


def test_every_row_survives_a_move_from_sqlite_and_back(saved, backend, tmp_path):
    """With `--backend containers`, the middle one is PostgreSQL."""
    places = [{"data": tmp_path / str(step)} for step in range(3)]
    places[1]["database_url"] = backend.new_database()
    file = saved[0]
    for place in places:
        assert broadsheet("restore", file, **place).stderr == ""
        file = place["data"] / "again"
        assert broadsheet("backup", file, **place).stderr == ""
    assert len(contents(**places[0])["ingest", "articles"]) == 3
    assert contents(**places[0]) == contents(**places[1]) == contents(**places[2])


@pytest.mark.embedded
def test_a_bad_file_is_explained_and_changes_nothing(saved, tmp_path):
    whole, data = saved[0].read_bytes(), tmp_path / "data"
    broadsheet("restore", saved[0], data=data)
    before, lines = contents(data=data), gzip.decompress(whole).splitlines(keepends=True)
    for bad, message in [
        (b"", "not a file that `broadsheet backup` wrote"),
        (b"".join(lines), "still gzipped"),
        (whole[:-6], "damaged or cut short"),
        (gzip.compress(b"".join(lines[:5])), "damaged or cut short"),
        (gzip.compress(b"".join(lines).replace(b"profile_0", b"profile_9")), "from a newer Broadsheet"),
    ]:
        (tmp_path / "bad").write_bytes(bad)
        assert message in broadsheet("restore", tmp_path / "bad", "--replace", data=data).stderr
    assert contents(data=data) == before


def test_a_failed_backup_leaves_the_last_one_alone(tmp_path):
    file = tmp_path / "monday.backup"
    file.write_text("the last one")
    done = broadsheet("backup", file, "--data", tmp_path)
    assert done.stderr == f"There is no Broadsheet data in {tmp_path}; name its folder with --data.\n"
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(file, "the last one")]


def test_this_machines_data_is_never_taken_for_another_servers(tmp_path):
    done = broadsheet("backup", tmp_path / "file", url="http://127.0.0.1:1")
    assert done.stderr.startswith("You are running no Broadsheet at http://127.0.0.1:1.")


def test_a_stack_that_has_never_started_is_not_restored_into(tmp_path):
    done = broadsheet("restore", tmp_path / "file", secrets=tmp_path, data=tmp_path / "scratch")
    assert done.stderr == f"There are no secrets in {tmp_path} yet: run `docker compose up -d --wait` first.\n"


@pytest.mark.parametrize("file", sorted(RELEASED.iterdir()), ids=lambda file: file.stem)
def test_what_a_release_stored_opens_whole(file, backend, tmp_path):
    stores, stored = {"data": tmp_path, "database_url": backend.new_database()}, Counter()
    assert broadsheet("restore", file, **stores).stderr == ""
    for line in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
        if "table" in line and line["table"] not in RUNTIME_TABLES:
            stored[line["service"], line["table"]] += len(line["values"])
    restored = contents(**stores)
    assert stored["ingest", "articles"] > 100
    assert {table: len(restored[table]) for table in stored} == stored


def test_the_first_releases_events_still_count(backend, tmp_path):
    stores = {"data": tmp_path, "database_url": backend.new_database()}
    broadsheet("restore", RELEASED / "0.1.0.backup", **stores)
    database = Database("profile", Settings(**stores))
    with database.read() as connection:
        assert set(connection.scalars(select(events.c.verified))) == {True}
    database.close()
