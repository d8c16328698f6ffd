"""Overwriting deleted rows in SQLite's files, while other connections use them."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from services.common.db import database as database_module
from services.common.tables import counters
from tests.support.server import eventually

pytestmark = pytest.mark.embedded


@pytest.fixture
def database(new_context):
    return new_context("profile").database


def insert(database, dice, *kinds):
    names = [f"{dice.getrandbits(64):016x}-{dice.choice(kinds)}{'.' * dice.randrange(99)}" for _ in range(300)]
    with database.write() as connection:
        connection.execute(counters.insert(), [{"name": name, "value": 1} for name in names])


def erase(database):
    with database.write() as connection:
        connection.execute(counters.delete().where(counters.c.name.contains("secret")))
    database.overwrite_deleted()


def copies(database):
    """Another process reads the files, since closing one here would release SQLite's locks on it."""
    return subprocess.check_output(["cat", database.file, f"{database.file}-wal"]).count(b"secret")


@pytest.mark.parametrize("auto_vacuum", ["NONE", "FULL"])
def test_nothing_deleted_stays_and_nothing_written_meanwhile_is_harmed(database, auto_vacuum):
    with database.read() as connection:
        connection.connection.executescript(f"PRAGMA auto_vacuum={auto_vacuum}; VACUUM")
    dice = random.Random(0)
    for _ in range(60):
        insert(database, dice, "secret", *["kept"] * 9)
    with ThreadPoolExecutor(1) as pool:
        erasing, batches = pool.submit(erase, database), 0
        while not erasing.done():
            insert(database, dice, "later")
            batches += 1
        erasing.result()
    insert(database, dice, "later")
    with database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        assert connection.scalar(select(func.count()).where(counters.c.name.contains("later"))) == 300 * (batches + 1)
    eventually(lambda: copies(database) == 0)


def test_a_backup_in_progress_only_delays_it(database, monkeypatch):
    monkeypatch.setattr(database_module, "_SCRUB_WAIT_SECONDS", 0.5)
    insert(database, random.Random(0), "secret")
    with database.snapshot() as backup:
        erase(database)
        insert(database, random.Random(1), "later")
        assert backup.scalar(select(func.count()).where(counters.c.name.contains("secret"))) == 300
    eventually(lambda: copies(database) == 0)
