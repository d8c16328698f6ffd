"""A copy that is kept up to date by changes alone is the copy that would be sent whole."""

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


def news_for(connection, copy):
    return interests.states_since(connection, {"ada": copy.version}).get("ada")


def test_changes_add_up_to_the_whole_whatever_happens(db, monkeypatch):  # noqa: F811
    dice, copy = random.Random(0), NEW

    def act(reader="ada"):
        event_store.record(db, [event(dice.choice(KINDS), dice.choice(ARTICLES), at=clock.now(), reader=reader)])

    rarer = [
        lambda: classify(db, dice.choice(ARTICLES[:3]), dice.choice(["Sports", "Money"])),
        lambda: event_store.move(db, *dice.sample(ARTICLES, 2)),
        lambda: store.forget_behaviour(db, "ada"),
        lambda: store.set_typed(db, "ada", dice.choice([{}, {"Health": 100.0}])),
        lambda: (act("guest"), merge(db, "guest", "ada")),
        lambda: None,
    ]
    for step in range(200):
        monkeypatch.setattr(clock, "now", lambda step=step: NOW + 2 * step * clock.HOUR)
        dice.choice(rarer)() if step % 4 == 3 else act()
        copy, whole = copy.updated(news_for(db, copy)), NEW.updated(news_for(db, NEW))
        assert copy.reader.categories == pytest.approx(whole.reader.categories)
        for ours, theirs in zip(copy.reader.history, whole.reader.history, strict=True):
            np.testing.assert_array_equal(ours, theirs)


def test_a_click_sends_one_trace_however_long_the_history(db):  # noqa: F811
    event_store.record(db, [event("read", str(n)) for n in range(300)])
    copy = NEW.updated(news_for(db, NEW))
    assert news_for(db, copy) is None
    event_store.record(db, [event("read", "arts")])
    assert [trace[0] for trace in news_for(db, copy)["traces"]] == ["arts"]


def test_a_reader_who_was_erased_and_came_back_starts_from_nothing(db):  # noqa: F811
    event_store.record(db, [event("read", "arts")])
    copy = NEW.updated(news_for(db, NEW))
    db.execute(readers.delete())
    assert copy.updated(news_for(db, copy)).reader.categories == {}
    event_store.record(db, [event("read", "crime")])
    assert copy.updated(news_for(db, copy)).reader.categories == {"Crime": 100}
