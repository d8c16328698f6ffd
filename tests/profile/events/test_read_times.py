"""The stored times of readers' latest reads, on real SQL."""

import random

import numpy as np
import pytest
from sqlalchemy import insert, select

from services.common.changefeed.change_log import ChangeLog
from services.common.clock import DAY, HOUR
from services.common.contracts.topics import READ_TIMES
from services.common.db.database import Database
from services.common.migrations import migrate, upgrade
from services.common.settings import Settings
from services.common.text.hashing import hash63
from services.profile import tables
from services.profile.events import event_store, read_times
from services.ranking.catalog.recent_reads import READ

NOW = 1_700_000_000.25
ARTICLES = {hash63(name): name for name in ("old", "new", "other")}


@pytest.fixture
def db(new_context):
    with new_context("profile").database.write() as connection:
        yield connection


def read(reader, article, ago=0):
    event = {"id": f"{article} {ago}", "reader": reader, "article": article, "type": "read", "at": NOW - ago}
    return event | {"seconds": None, "rating": None, "list_id": None}


def unpacked(slices):
    return sorted((ARTICLES[key], NOW - at) for packed in slices for at, key in np.frombuffer(packed, READ).tolist())


def stored(db):
    return unpacked(db.scalars(select(tables.read_times.c.reads)))


def test_only_each_readers_latest_read_is_kept_in_whatever_order_reads_come(db):
    draw = random.Random(0)
    reads = [(f"r{draw.randrange(20)}", draw.choice(["old", "new"]), 10 * draw.randrange(50)) for _ in range(200)]
    for start in range(0, len(reads), 10):
        event_store.record(db, [read(*each) for each in reads[start : start + 10]])
    latest = {(reader, article): ago for reader, article, ago in sorted(reads, reverse=True)}
    assert stored(db) == sorted((article, ago) for (_, article), ago in latest.items())


def test_a_read_over_the_limit_is_left_out_and_a_counted_reader_needs_no_allowance_to_come_back(db):
    event_store.record(db, [read("ada", "old", HOUR), read("bo", "old", DAY)], counts=lambda who, *_: who == "ada")
    event_store.record(db, [read("ada", "old"), read("bo", "old")], counts=lambda *_: False)
    assert stored(db) == [("old", 0)]


def test_readers_follow_an_article_to_its_new_id_and_count_once(db):
    reads = (
        read("ada", "old", 9),
        read("bo", "old", 60),
        read("bo", "new", HOUR),
        read("cy", "new"),
        read("bo", "other"),
    )
    event_store.record(db, reads)
    event_store.move(db, "old", "new")
    assert stored(db) == [("new", 0), ("new", 9), ("new", 60), ("other", 0)]


def test_reads_are_kept_for_a_week_before_the_newest(db):
    event_store.record(db, [read("ada", "old", 8 * DAY), read("bo", "old", 6 * DAY), read("cy", "old", 20 * DAY)])
    assert stored(db) == [("old", 6 * DAY), ("old", 8 * DAY)]
    event_store.record(db, [read("ada", "new")])
    read_times.purge(db)
    assert stored(db) == [("new", 0), ("old", 6 * DAY)]


def test_the_reads_that_the_first_release_stored_are_published(backend):
    database = Database("profile", Settings(data=backend.new_folder(), database_url=backend.new_database()))
    events = [read("ada", "old", DAY), read("ada", "old", 5), read("bo", "old"), read("bo", "new", 8 * DAY)]
    events.append(read("ada", "other") | {"type": "shown"})
    with database.write() as connection:
        upgrade("profile", connection, ["common_001", "profile_001"])
        readers = [{"id": name, "version": 1, "rewritten": 1, "created_at": NOW} for name in ("ada", "bo")]
        connection.execute(insert(tables.readers), readers)
        connection.execute(insert(tables.events), [event | {"arrived_at": NOW} for event in events])
    migrate(database)
    log = ChangeLog(READ_TIMES, database, tables.read_times)
    page = log.read(0, 100)
    assert unpacked(change.reads for change in page.changes) == [("old", 0), ("old", 5)]
    with database.write() as connection:
        event_store.record(connection, [read("ada", "old", -HOUR)])
        assert stored(connection) == [("old", -HOUR), ("old", 0)]
    assert log.read(page.position, 100).changes
    database.close()
