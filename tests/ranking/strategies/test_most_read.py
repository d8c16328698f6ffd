"""Counting readers in a window, and the chart that ranks by them."""

import random

import pytest

from services.common.clock import DAY, HOUR
from services.common.text.hashing import hash63
from services.ranking.catalog.subjects import SubjectKey
from services.ranking.offline.replay import Replay
from services.ranking.readers.interactions import Action
from tests.ranking.simulated import busy_log
from tests.ranking.synthetic_site import NOW, reader


def true_readers(reads, window):
    """From (reader, article, time), the slow way."""
    newest, readers = max(at for *_, at in reads), {}
    for who, article, at in reads:
        if at > newest - window:
            readers.setdefault(article, set()).add(who)
    return {article: len(its) for article, its in readers.items()}


def counted(catalog, window):
    readers = catalog.recent_reads.readers(window, catalog.index)
    return {article: readers[row] for article, row in catalog.rows.items() if readers[row]}


def add_readers(site, **readers):
    for article, count in readers.items():
        for _ in range(count):
            site.catalog.recent_reads.add(hash63(article), NOW - 60)


@pytest.mark.parametrize("window", [HOUR, 5 * HOUR, DAY, 7 * DAY])
def test_each_reader_in_the_window_counts_once(site, window):
    catalog, draw, reads, latest = site.fill(2).catalog, random.Random(1), [], {}
    for at in sorted(NOW - draw.uniform(0, 9 * DAY) for _ in range(3_000)):
        pair = draw.randrange(40), draw.choice(list(catalog.rows))
        catalog.recent_reads.add(hash63(pair[1]), at, earlier=latest.get(pair))
        latest[pair] = at
        reads.append((*pair, at))
        if len(reads) % 500 == 0:
            assert counted(catalog, window) == true_readers(reads, window)


def test_a_replay_counts_the_readers_up_to_each_list():
    log = busy_log(200)
    replay = Replay(log)
    for impression in log.impressions:
        replay.advance_to(impression)
        if reads := [(who, action.article, action.at) for who, action in log.events if action.at < impression.at]:
            assert counted(replay.catalog, HOUR) == true_readers(reads, HOUR)
    assert len(reads) > 100


def test_the_chart_is_short_rather_than_padded_and_takes_in_an_article_that_comes_after_its_reads(site):
    assert site.fill(4).ids("most-read") == []
    add_readers(site, late=1_200, one=1)
    site.publish("one")
    assert site.ids("most-read") == ["one"]
    site.publish("late")
    reasons = [(article, pick.reason) for article, pick in site.picks("most-read").items()]
    assert reasons == [("late", "Read by 1,200 people"), ("one", "Read by 1 person")]


def test_the_chart_keeps_what_was_read_but_not_what_was_muted_or_disliked(site):
    site.publish("read")
    site.publish("same_story", story="read")
    site.publish("disliked")
    site.publish("muted", "opera")
    site.publish("last")
    add_readers(site, read=5, same_story=4, disliked=3, muted=2, last=1)
    who = reader(read=["read"], actions=[Action("disliked", "dislike", NOW)], mutes=[SubjectKey("category", "arts")])
    assert site.ids("most-read") == ["read", "disliked", "muted", "last"]
    assert site.ids("most-read", who) == ["read", "last"]


@pytest.mark.parametrize(("minutes_apart", "hours"), [(3, 1), (4, 3), (15, 6), (60, 24), (600, 24)])
def test_the_default_window_is_the_shortest_in_which_twenty_articles_were_read(site, minutes_apart, hours):
    for n, article in enumerate(site.fill(4).catalog.rows):
        site.catalog.recent_reads.add(hash63(article), NOW + 60 * minutes_apart * n)
    assert site.context().window == hours * HOUR
