"""A cached reader that is updated by changes alone equals one that is fetched whole."""

import random

import numpy as np
import pytest

from services.common import clock
from services.hybrid.cache.cached_reader import CachedReader
from services.profile.events import event_store
from services.profile.privacy.merging import merge
from services.profile.readers import interests, store
from services.profile.tables import readers
from services.ranking.readers.reader import Reader
from tests.profile.events.test_event_store import NOW, classify, db, event  # noqa: F401

ARTICLES = ["sports", "arts", "crime", "unclassified"]
KINDS = ["shown", "read", "like", "dislike", "unlike", "bookmark", "unbookmark", "share"]
NEW = CachedReader(Reader("ada"))


def changes_for(connection, cached):
    return interests.states_since(connection, {"ada": cached.version}).get("ada")


def test_changes_add_up_to_the_whole_whatever_happens(db, monkeypatch):  # noqa: F811
    rng, cached = random.Random(0), NEW

    def act(reader="ada"):
        event_store.record(db, [event(rng.choice(KINDS), rng.choice(ARTICLES), at=clock.now(), reader=reader)])

    rarer = [
        lambda: classify(db, rng.choice(ARTICLES[:3]), rng.choice(["Sports", "Money"])),
        lambda: event_store.move(db, *rng.sample(ARTICLES, 2)),
        lambda: store.forget_behaviour(db, "ada"),
        lambda: store.set_typed(db, "ada", rng.choice([{}, {"Health": 100.0}])),
        lambda: (act("guest"), merge(db, "guest", "ada")),
        lambda: None,
    ]
    for step in range(200):
        monkeypatch.setattr(clock, "now", lambda step=step: NOW + 2 * step * clock.HOUR)
        rng.choice(rarer)() if step % 4 == 3 else act()
        cached, whole = cached.updated(changes_for(db, cached)), NEW.updated(changes_for(db, NEW))
        assert cached.reader.categories == pytest.approx(whole.reader.categories)
        assert cached.reader.categories == pytest.approx(interests.profile_of(db, "ada").categories)
        assert cached.reader.correction == pytest.approx(whole.reader.correction, abs=1e-6)
        for ours, theirs in zip(cached.reader.history, whole.reader.history, strict=True):
            np.testing.assert_array_equal(ours, theirs)


def test_a_click_sends_one_summary_however_long_the_history(db):  # noqa: F811
    event_store.record(db, [event("read", str(n)) for n in range(300)])
    cached = NEW.updated(changes_for(db, NEW))
    assert changes_for(db, cached) is None
    event_store.record(db, [event("read", "arts")])
    assert [summary[0] for summary in changes_for(db, cached)["traces"]] == ["arts"]


def test_a_reader_who_was_erased_and_came_back_starts_from_nothing(db):  # noqa: F811
    event_store.record(db, [event("read", "arts")])
    cached = NEW.updated(changes_for(db, NEW))
    db.execute(readers.delete())
    assert cached.updated(changes_for(db, cached)).reader.categories == {}
    event_store.record(db, [event("read", "crime")])
    assert cached.updated(changes_for(db, cached)).reader.categories == {"Crime": 100}
