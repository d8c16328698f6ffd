"""Events and their summaries, on real SQL."""

from itertools import count

import numpy as np
import pytest
from sqlalchemy import select

from services.common import clock
from services.common.db.database import upsert
from services.profile.events import event_store
from services.profile.readers import interests, store
from services.profile.tables import articles, classifications, decayed_counts
from services.ranking.catalog.decayed_counts import EXPOSURE, HALF_LIVES, READS, VIEWS

NOW = 1_800_000_000.0
IDS = count()


@pytest.fixture
def db(new_context, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    with new_context("profile").database.write() as connection:
        for category in ("Sports", "Arts", "Crime"):
            classify(connection, category.lower(), category)
        yield connection


def classify(db, article, category):
    row = {"id": article, "categories": {category: 1.0}, "top_category": category, "story": article}
    event_store.recategorise(db, {article: row["categories"]})
    upsert(db, classifications, [row | {"labelled": True, "confidence": 1.0}])
    upsert(db, articles, [{"id": article, "title": article, "summary": "", "url": ""}])


def event(kind, article, **fields):
    blank = {"id": str(next(IDS)), "reader": "ada", "at": NOW - 1, "seconds": None, "rating": None, "list_id": None}
    return blank | {"type": kind, "article": article} | fields


def profile(db):
    return pytest.approx(interests.profile_of(db, "ada").categories, abs=0.01)


def article_counts(db, article):
    return np.array(db.scalar(select(decayed_counts.c.counts).where(decayed_counts.c.id == article)))


def test_each_action_has_its_weight(db):
    event_store.record(db, [event("read", "sports"), event("share", "arts")])
    assert profile(db) == {"Arts": 75, "Sports": 25}


def test_interest_halves_in_two_weeks(db):
    event_store.record(db, [event("like", "sports", at=NOW - 14 * clock.DAY), event("like", "arts")])
    assert profile(db) == {"Arts": 66.67, "Sports": 33.33}


def test_a_click_on_our_own_list_weighs_half(db):
    event_store.record(db, [event("read", "sports", list_id="front"), event("read", "arts")])
    assert profile(db) == {"Arts": 66.67, "Sports": 33.33}


def test_behaviour_combines_with_typed_weights_and_a_dislike_counts_against(db):
    store.set_typed(db, "ada", {"Sports": 50, "Arts": 50})
    event_store.record(db, [event("read", "arts"), event("dislike", "arts"), event("like", "crime")])
    assert profile(db) == {"Sports": 50, "Arts": 40, "Crime": 10}


def test_being_shown_an_article_is_no_interest_in_it(db):
    event_store.record(db, [event("shown", "sports")])
    assert profile(db) == {}


def test_an_event_that_came_before_its_article_counts_once_it_is_classified(db):
    event_store.record(db, [event("read", "late")])
    version = store.reader_row(db, "ada").version
    classify(db, "late", "Science")
    assert profile(db) == {"Science": 100}
    assert store.reader_row(db, "ada").version > version


def test_a_reset_forgets_interests_but_not_what_was_read(db):
    event_store.record(db, [event("read", "sports"), event("share", "sports")])
    store.forget_behaviour(db, "ada")
    event_store.record(db, [event("shown", "sports"), event("read", "arts", at=NOW + 1)])
    assert profile(db) == {"Arts": 100}
    assert sorted(row.article for row in interests.BehaviourEvidence(db, "ada").rows) == ["arts", "sports"]


def test_the_profile_names_the_articles_behind_it(db):
    event_store.record(db, [event("read", "sports", seconds=90), event("bookmark", "sports"), event("dislike", "arts")])
    influences = interests.explained(db, "ada").influences
    assert [(each.article, round(each.weight), each.actions) for each in influences] == [
        ("sports", 4, ["read", "bookmark"]),
        ("arts", -2, ["dislike"]),
    ]


def test_article_counts_weigh_views_by_list_length_and_count_each_reader_once(db):
    views = [event("shown", article, list_id="front") for article in ("sports", "arts", "crime", "other")]
    event_store.record(db, [*views, event("read", "sports"), event("read", "sports")])
    event_store.record(db, [*views, event("read", "sports"), event("read", "sports", reader="bo", at=NOW - 3601)])
    counts = article_counts(db, "sports")
    assert counts[VIEWS] == pytest.approx([1] * 4)
    assert counts[EXPOSURE] == pytest.approx([0.25] * 4)
    assert counts[READS, :2] == pytest.approx([1 + 1 / 16, 1 + 1 / 2])


def test_article_counts_decay_to_the_latest_read_in_whatever_order_reads_come(db):
    def reads(article, *hours_ago):
        return [event("read", article, reader=f"r{hours}", at=NOW - hours * clock.HOUR) for hours in hours_ago]

    event_store.record(db, reads("sports", 0, 6, 12) + reads("arts", 6) + reads("crime", 54))
    event_store.record(db, reads("arts", 12, 0) + reads("crime", 48))
    six_hours = list(HALF_LIVES).index(6 * clock.HOUR)
    counted = [article_counts(db, article)[READS, six_hours] for article in ("sports", "arts", "crime")]
    assert counted == pytest.approx([1.75, 1.75, 1.5])


def test_an_article_keeps_its_clicks_under_a_new_id(db):
    event_store.record(db, [event("read", "from-feed")])
    event_store.move(db, "from-feed", "sports")
    assert profile(db) == {"Sports": 100}
    assert (article_counts(db, "from-feed")[READS, 0], article_counts(db, "sports")[READS, 0]) == (0, 1)
