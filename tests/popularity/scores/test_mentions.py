"""Storing posts and adding up their hits, which these tests give in Solr's place."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from services.common import clock
from services.popularity import tables
from services.popularity.matching.post_text import text_fingerprint
from services.popularity.models import Delivery, Post
from services.popularity.posts import post_store, retention
from services.popularity.scores import mention_history, totals
from services.popularity.scores.mentions import Match, MentionRecorder

NOON = 1_800_000_000.0


class ScoringHarness:
    """Popularity's database, driven without Solr or a server."""

    def __init__(self, context):
        self.context = context
        self.recorder = MentionRecorder(context.settings)
        blank = {
            "seq": 1,
            "link": 0,
            "arrived_at": 0,
            "screened": True,
            "language": "en",
            "evidence": b"",
            "opening": "",
        }
        with context.database.write() as connection:
            names = ["a", "b", "c", *(f"A{n}" for n in range(20))]
            connection.execute(tables.articles.insert(), [blank | {"id": name} for name in names])

    def post(self, name, hits=None, *, text="", **fields):
        with self.context.database.write() as connection:
            receipt = post_store.receive(
                connection, self.recorder, Delivery(posts=[Post(id=name, text=text, **fields)])
            )
            for row in connection.execute(select(tables.posts).where(tables.posts.c.ticket.is_not(None))).all():
                if self.context.settings.matching == "plain":
                    self.recorder.record_plain(connection, [Match(row, hits or {})])
                else:
                    self.recorder.record_checked(connection, [Match(row, hits or {}, text_fingerprint(text))])
        return receipt

    def receive(self, *, in_order=False, **delivery):
        with self.context.database.write() as connection:
            return post_store.receive(connection, self.recorder, Delivery(**delivery), in_order=in_order)

    def chart(self, limit=100):
        with self.context.database.read() as connection:
            return {item.id: item.score for item in totals.chart(connection, self.context.settings, limit)}

    def texts(self):
        with self.context.database.write() as connection:
            retention.purge(connection, self.recorder, retention=30 * clock.DAY)
            return {row.id: row.text for row in connection.execute(select(tables.posts))}


@pytest.fixture(autouse=True)
def set_time(monkeypatch):
    def set_time(moment):
        monkeypatch.setattr(clock, "now", lambda: moment)

    set_time(NOON)
    return set_time


@pytest.fixture
def scoring(new_context):
    return ScoringHarness(new_context("popularity"))


@pytest.fixture
def plain(new_context):
    return ScoringHarness(new_context("popularity", matching="plain"))


def test_the_papers_worked_example(plain):
    plain.post("T1", {"A3": 1.2, "A5": 0.4, "A1": 0.3, "A4": 0.2})
    plain.post("T2", {"A2": 0.8, "A4": 0.7, "A3": 0.2})
    plain.post("T3", {"A3": 0.6, "A1": 0.4, "A5": 0.3})
    plain.post("T4", {"A2": 0.9, "A5": 0.5})
    plain.post("T5", {"A1": 0.7, "A3": 0.4, "A4": 0.3})
    assert plain.chart() == pytest.approx({"A1": 1.4, "A2": 1.7, "A3": 2.4, "A4": 1.2, "A5": 1.2})
    assert list(plain.chart())[:3] == ["A3", "A2", "A1"]


def test_plain_has_no_cap_or_decay_but_honours_deletions(plain):
    for n in range(3):
        plain.post(f"p{n}", {"a": 2, "b": 1}, text="the same", author="one", created_at=NOON - n * clock.DAY)
    assert plain.chart() == {"a": 6, "b": 3}
    plain.receive(deleted=["p1"])
    assert plain.chart() == {"a": 4, "b": 2}


def test_each_way_of_matching_keeps_its_own_sums_and_mentions(scoring):
    checked = scoring.context.settings
    scoring.post("checked", {"a": 5}, author="kim")
    scoring.context.settings = plain = checked.model_copy(update={"matching": "plain"})
    scoring.post("plain", {"b": 2}, author="kim")
    with scoring.context.database.read() as connection:
        assert [mention_history.window(connection, each, 1).scores for each in (checked, plain)] == [{"a": 5}, {"b": 2}]
    assert scoring.chart() == {"b": 2}
    scoring.context.settings = checked
    scoring.post("again", {"b": 3}, author="kim")
    scoring.receive(deleted=["plain"])
    assert scoring.chart() == {"a": 5, "b": 3}


def test_the_chart_reaches_past_any_number_of_withdrawn_articles(scoring):
    scoring.post("p", {"a": 1, "b": 2} | {f"withdrawn {n}": 9 for n in range(200)})
    assert scoring.chart(limit=1) == {"b": 2}


def test_a_post_counts_once(scoring):
    assert scoring.post("p", {"a": 5}).accepted == 1
    assert scoring.post("p", {"a": 5}).duplicates == 1
    assert scoring.chart() == {"a": 5}


def test_scores_halve_from_the_newest_post_however_old_it_is(scoring):
    long_ago = NOON - 3000 * clock.DAY
    scoring.post("new", {"a": 8}, created_at=long_ago)
    scoring.post("old", {"b": 8}, created_at=long_ago - 12 * clock.HOUR)
    scoring.post("older", {"a": 8}, created_at=long_ago - 24 * clock.HOUR)
    assert scoring.chart() == pytest.approx({"a": 10, "b": 4})


def test_a_post_from_the_future_counts_as_of_its_arrival(scoring):
    scoring.post("now", {"a": 1})
    scoring.post("future", {"b": 1}, created_at=NOON + 300 * clock.DAY)
    assert scoring.chart() == {"a": 1, "b": 1}


def test_an_account_is_worth_its_best_post_about_an_article(scoring):
    for n, score in enumerate([2, 5, 3, 5, 1]):
        scoring.post(f"p{n}", {"a": score}, author="keen")
    assert scoring.chart() == {"a": 5}


@pytest.mark.parametrize("seconds_apart", [1, -1])
def test_one_account_cannot_fill_the_chart_however_it_dates_its_posts(scoring, seconds_apart):
    for n in range(20):
        scoring.post(f"p{n}", {f"A{n}": 1}, author="robot", created_at=NOON - 60 + n * seconds_apart)
    assert 3 < sum(scoring.chart().values()) < 6


def test_a_pasted_text_counts_for_less_each_time(scoring):
    for n, text in enumerate(["Vote for the ferry", "VOTE for the ferry!! 2", "@kim vote for the ferry #now"]):
        scoring.post(f"p{n}", {"a": 6}, text=text, author=f"account {n}")
    assert scoring.chart() == pytest.approx({"a": 6 + 3 + 2})
    scoring.receive(deleted=["p0"])
    assert scoring.chart() == pytest.approx({"a": 6 + 3})


def test_an_accounts_second_post_counts_once_its_first_is_deleted(scoring):
    scoring.post("first", {"a": 5}, author="kim")
    scoring.post("second", {"a": 3}, author="kim")
    scoring.receive(deleted=["first"])
    assert scoring.chart() == {"a": 3}


@pytest.mark.parametrize("original_first", [True, False])
def test_reposts_likes_and_quotes_count_through_their_original(scoring, original_first):
    if original_first:
        scoring.post("original", {"a": 4})
    scoring.post("repost", kind="repost", original="original")
    scoring.post("like", kind="like", original="original")
    scoring.post("quote", {"b": 1}, original="original")
    scoring.post("original", {"a": 4})
    assert scoring.chart() == {"a": 4 + 4 + 1 + 4, "b": 1}
    scoring.receive(deleted=["like"])
    assert scoring.chart() == {"a": 12, "b": 1}
    scoring.receive(deleted=["original"])
    assert scoring.chart() == {"b": 1}


def test_a_repost_with_its_originals_text_goes_when_the_original_does(scoring):
    scoring.post("repost", {"a": 4}, kind="repost", original="original")
    assert scoring.chart() == {"a": 4}
    scoring.receive(deleted=["original"])
    assert scoring.chart() == {}


def test_reported_reposts_and_likes_raise_a_post(scoring):
    scoring.post("p", {"a": 2}, reposts=6, likes=8)
    assert scoring.chart() == {"a": 6}


def test_made_up_counts_make_a_post_worth_ten_at_most(scoring):
    scoring.post("p", {"a": 2}, reposts=10**9, likes=10**9)
    assert scoring.chart() == {"a": 20}


def test_a_deleted_post_stays_deleted_even_if_the_deletion_came_first(scoring):
    scoring.post("known", {"a": 1})
    assert scoring.receive(deleted=["known", "late"]).deleted == 1
    scoring.post("known", {"a": 1}, edited_at=NOON)
    scoring.post("late", {"a": 1})
    assert scoring.chart() == {}


def test_a_deleted_account_takes_its_posts_with_it(scoring):
    scoring.post("p1", {"a": 1}, text="one", author="gone")
    scoring.post("p2", {"b": 1}, text="two", author="stays")
    scoring.receive(deleted_authors=["gone"])
    assert scoring.chart() == {"b": 1}
    assert scoring.texts() == {"p1": None, "p2": "two"}


@pytest.mark.parametrize("matching", ["scoring", "plain"])
def test_only_a_later_edit_replaces_a_post(request, matching):
    service = request.getfixturevalue(matching)
    service.post("p", {"a": 1})
    service.post("p", {"b": 2}, edited_at=NOON - 1)
    service.post("p", {"c": 3}, edited_at=NOON - 2)
    assert service.chart() == {"b": 2}


def test_an_edit_dated_in_the_future_does_not_freeze_its_post(scoring, set_time):
    scoring.post("p", {"a": 1}, edited_at=NOON + 900 * clock.DAY)
    set_time(NOON + 10)
    assert scoring.post("p", {"a": 1}, edited_at=NOON + 900 * clock.DAY).duplicates == 1
    assert scoring.post("p", {"c": 1}, edited_at=NOON - 5).duplicates == 1
    scoring.post("p", {"b": 2}, edited_at=NOON + 5)
    assert list(scoring.chart()) == ["b"]


def test_an_ordered_stream_keeps_nothing_about_posts_that_it_never_had(scoring):
    like = Post(id="like", kind="like", original="unknown")
    scoring.receive(posts=[like], deleted=["unknown too"], in_order=True)
    assert scoring.texts() == {}


def test_an_article_that_takes_anothers_place_takes_its_posts(scoring):
    scoring.post("p1", {"a": 2})
    scoring.post("p2", {"a": 3})
    with scoring.context.database.write() as connection:
        scoring.recorder.move(connection, "a", "b")
    assert scoring.chart() == {"b": 5}
    scoring.receive(deleted=["p1"])
    assert scoring.chart() == {"b": 3}


def test_text_is_kept_for_an_hour_and_a_score_for_the_retention_period(scoring, set_time):
    scoring.post("news", {"a": 1}, text="about a")
    scoring.post("chatter", text="hello")
    scoring.receive(posts=[Post(id="waiting", text="while Solr is down")])
    set_time(NOON + clock.HOUR)
    assert scoring.texts() == {"news": "about a", "chatter": "hello", "waiting": "while Solr is down"}
    set_time(NOON + 62 * clock.MINUTE)
    assert scoring.texts() == {"news": None, "waiting": "while Solr is down"}
    assert scoring.chart() == {"a": 1}
    set_time(NOON + 31 * clock.DAY)
    assert scoring.texts() == {"waiting": "while Solr is down"}
    assert scoring.chart() == {}


def test_a_total_goes_with_its_last_post_once_followers_have_read_the_change(scoring, set_time):
    log = totals.change_log(scoring.context)
    scoring.post("old", {"a": 1})
    set_time(NOON + 31 * clock.DAY)
    scoring.post("new", {"b": 1})
    log.report("hybrid@one", log.read(0, 10).position)
    scoring.texts()
    assert {change.id: change.score for change in log.read(0, 10).changes} == {"a": 0, "b": 1}
    log.report("hybrid@one", log.read(0, 10).position)
    scoring.texts()
    assert [change.id for change in log.read(0, 10).changes] == ["b"]


NAMES = st.sampled_from(["p1", "p2", "p3", "p4", "p5"])
POSTS = st.fixed_dictionaries(
    {
        "name": NAMES,
        "hits": st.dictionaries(st.sampled_from("abc"), st.floats(0.5, 40), max_size=2),
        "author": st.sampled_from(["kim", "lee"]),
        "text": st.sampled_from(["", "pasted"]),
        "original": st.none() | NAMES,
        "created_at": st.floats(NOON - clock.DAY, NOON),
        "edited_at": st.none() | st.floats(0, NOON),
    }
)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(POSTS | NAMES, max_size=8))
def test_deleting_everything_leaves_nothing(scoring, steps):
    with scoring.context.database.write() as connection:
        connection.execute(delete(tables.posts))
    for step in steps:
        scoring.receive(deleted=[step]) if isinstance(step, str) else scoring.post(**step)
    scoring.receive(deleted_authors=["kim", "lee"])
    assert scoring.chart() == {}
