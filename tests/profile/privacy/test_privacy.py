"""Merging and expiry, on real SQL."""

from importlib import import_module

import pytest
from sqlalchemy import select

from services.common import clock
from services.common.contracts.topics import SERVICES
from services.profile.events import event_store
from services.profile.events.crawlers import _names_a_crawler
from services.profile.privacy import merging, retention
from services.profile.readers import interests, questionnaire, store
from services.profile.readers.models import Rating, Subject
from services.profile.settings import ProfileSettings
from services.profile.tables import decayed_counts, events, interactions, ratings, readers
from tests.profile.events.test_event_store import classify

NOW = 1_800_000_000.0
GUEST = f"{store.GUEST_PREFIX}1"


@pytest.fixture
def context(new_context):
    return new_context("profile")


@pytest.fixture(autouse=True)
def set_time(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    return lambda days: monkeypatch.setattr(clock, "now", lambda: NOW + days * clock.DAY)


def record(context, reader, *actions, at=None):
    blank = {"reader": reader, "at": at or clock.now(), "seconds": None, "rating": None, "list_id": None}
    with context.database.write() as db:
        event_store.record(
            db, [blank | dict(zip(("id", "type", "article"), each.split(), strict=True)) for each in actions]
        )


def rows(context, *columns):
    with context.database.read() as db:
        return {tuple(row) for row in db.execute(select(*columns))}


def test_a_merge_keeps_every_action_once(context):
    record(context, "ada", "1 read a", "2 read b")
    record(context, GUEST, "1 read c", "2 read b", "3 bookmark a")
    for _ in range(2):
        with context.database.write() as db:
            merging.merge(db, GUEST, "ada")
    assert rows(context, readers.c.id) == {("ada",)}
    assert len(rows(context, events.c.id)) == 4
    summed = rows(context, interactions.c.article, interactions.c.read, interactions.c.saved)
    assert summed == {("a", True, True), ("b", True, False), ("c", True, False)}


@pytest.mark.parametrize(("own", "merged"), [({}, {"Arts": 100}), ({"Sports": 100}, {"Sports": 100})])
def test_a_merge_keeps_what_the_reader_stated(context, own, merged):
    with context.database.write() as db:
        store.set_typed(db, "ada", own)
        store.set_typed(db, GUEST, {"Arts": 100})
        store.set_subject(db, "ada", Subject(kind="word", name="Golf"), "mutes", wanted=True)
        for name in ("golf", "opera"):
            store.set_subject(db, GUEST, Subject(kind="word", name=name), "follows", wanted=True)
        db.execute(ratings.insert().values(reader=GUEST, article="a", category="Arts", rating=2))
        merging.merge(db, GUEST, "ada")
        state = interests.explained(db, "ada")
    assert state.categories == merged
    assert rows(context, ratings.c.reader) == {("ada",)}
    assert [[each.name for each in subjects] for subjects in (state.follows, state.mutes)] == [["opera"], ["Golf"]]


def test_a_merge_keeps_both_sides_ratings_and_the_guests_weights(context, set_time):
    with context.database.write() as db:
        for category in ("Sports", "Arts", "Crime"):
            classify(db, category.lower(), category)
        questionnaire.rate(db, "ada", [Rating(article="sports", rating=2), Rating(article="crime", rating=0)])
    record(context, "ada", "1 read sports")
    set_time(1)
    with context.database.write() as db:
        questionnaire.rate(db, GUEST, [Rating(article="arts", rating=2), Rating(article="crime", rating=2)])
        store.set_typed(db, GUEST, {"Health": 100})
        merging.merge(db, GUEST, "ada")
        state = interests.explained(db, "ada")
    assert rows(context, ratings.c.article, ratings.c.rating) == {("sports", 2), ("arts", 2), ("crime", 0)}
    assert (state.rated, state.categories) == ({"Sports": 50, "Arts": 50}, {"Health": 100})


def test_old_events_go_with_what_they_showed_but_bookmarks_stay(context, set_time):
    record(context, "ada", "1 read old", "2 bookmark saved", "3 read saved", "4 read again", "5 bookmark dropped")
    set_time(1)
    record(context, "ada", "6 unbookmark dropped")
    set_time(20)
    record(context, "ada", "7 shown again")
    record(context, "ada", "8 read imported", at=NOW - 1000 * clock.DAY)
    versions = rows(context, readers.c.version)
    set_time(35)
    assert retention.purge_events(context, 30) == 5
    assert rows(context, events.c.id) == {("2",), ("7",), ("8",)}
    summed = rows(context, interactions.c.article, interactions.c.read, interactions.c.saved)
    assert summed == {("saved", False, True), ("again", False, False), ("imported", True, False)}
    assert rows(context, readers.c.version) != versions


def test_an_articles_counts_are_deleted_once_they_have_decayed_away(context, set_time):
    for day, article in enumerate(["faded", "faint"]):
        set_time(2 * day)
        record(context, "ada", f"{day} read {article}")
    set_time(41)
    record(context, "ada", "2 read new")
    set_time(100)
    retention.sweep(context, ProfileSettings())
    assert rows(context, decayed_counts.c.id) == {("faint",), ("new",)}


def test_only_the_guests_own_actions_keep_it_from_idling(context, set_time):
    record(context, GUEST, "1 read a")
    set_time(5)
    record(context, GUEST, "2 read a")
    record(context, "ada", "1 read a")
    set_time(9)
    with context.database.write() as db:
        event_store.recategorise(db, {"a": {"Arts": 1.0}})
    assert rows(context, readers.c.id, readers.c.guest_active_at) == {("ada", None), (GUEST, NOW + 5 * clock.DAY)}


def test_only_the_services_that_erasure_reaches_have_rows_about_readers():
    tables = {service: import_module(f"services.{service}.tables").metadata.tables.values() for service in SERVICES}
    assert {service for service in SERVICES if any("reader" in each.c for each in tables[service])} <= {
        "profile",
        "hybrid",
    }
    assert all(each.c.reader.references(readers.c.id) for each in tables["profile"] if "reader" in each.c)


@pytest.mark.parametrize(
    ("agent", "crawler"),
    [
        (
            "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; bingbot/2.0) Chrome/116.0 Safari/537.36",
            True,
        ),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)", True),
        ("facebookexternalhit/1.1", True),
        ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", False),
        ("Mozilla/5.0 (Linux; Android 10; CUBOT_X30) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36", False),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) Mobile/15E148 [FBAN/FBIOS;FBAV/450.0]", False),
        ("Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) Mobile/15E148 Instagram 320.0", False),
        ("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 HeadlessChrome/140.0 Safari/537.36", False),
        ("okhttp/4.12.0", False),
        ("curl/8.5.0", False),
        ("", False),
    ],
)
def test_crawlers_are_told_from_browsers_and_apps(agent, crawler):
    assert _names_a_crawler(agent) == crawler
