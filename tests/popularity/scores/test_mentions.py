"""Storing posts and adding up their hits, which these tests give in Solr's place."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from services.common import clock
from services.popularity import tables
from services.popularity.matching.post_text import wording
from services.popularity.models import Delivery, Post
from services.popularity.posts import post_store, retention
from services.popularity.scores import history, totals
from services.popularity.scores.mentions import Match, MentionRecorder

NOON = 1_800_000_000.0


class Books:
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
                    self.recorder.record_checked(connection, [Match(row, hits or {}, wording(text))])
        return receipt

    def receive(self, *, in_order=False, **delivery):
        with self.context.database.write() as connection:
            return post_store.receive(connection, self.recorder, Delivery(**delivery), in_order=in_order)

    def chart(self, limit=100):
        with self.context.database.read() as connection:
            return {item.id: item.score for item in totals.chart(connection, self.context.settings, limit)}

    def texts(self):
        with self.context.database.write() as connection:
            retention.forget(connection, self.recorder, retention=30 * clock.DAY)
            return {row.id: row.text for row in connection.execute(select(tables.posts))}


@pytest.fixture(autouse=True)
def set_time(monkeypatch):
    def set_time(moment):
        monkeypatch.setattr(clock, "now", lambda: moment)

    set_time(NOON)
    return set_time


@pytest.fixture
def books(new_context):
    return Books(new_context("popularity"))


@pytest.fixture
def plain(new_context):
    return Books(new_context("popularity", matching="plain"))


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


def test_each_way_of_matching_keeps_its_own_sums_and_mentions(books):
    checked = books.context.settings
    books.post("checked", {"a": 5}, author="kim")
    books.context.settings = plain = checked.model_copy(update={"matching": "plain"})
    books.post("plain", {"b": 2}, author="kim")
    with books.context.database.read() as connection:
        assert [history.window(connection, each, 1).scores for each in (checked, plain)] == [{"a": 5}, {"b": 2}]
    assert books.chart() == {"b": 2}
    books.context.settings = checked
    books.post("again", {"b": 3}, author="kim")
    books.receive(deleted=["plain"])
    assert books.chart() == {"a": 5, "b": 3}


def test_the_chart_reaches_past_any_number_of_withdrawn_articles(books):
    books.post("p", {"a": 1, "b": 2} | {f"withdrawn {n}": 9 for n in range(200)})
    assert books.chart(limit=1) == {"b": 2}


def test_a_post_counts_once(books):
    assert books.post("p", {"a": 5}).accepted == 1
    assert books.post("p", {"a": 5}).duplicates == 1
    assert books.chart() == {"a": 5}


def test_scores_halve_from_the_newest_post_however_old_it_is(books):
    long_ago = NOON - 3000 * clock.DAY
    books.post("new", {"a": 8}, created_at=long_ago)
    books.post("old", {"b": 8}, created_at=long_ago - 12 * clock.HOUR)
    books.post("older", {"a": 8}, created_at=long_ago - 24 * clock.HOUR)
    assert books.chart() == pytest.approx({"a": 10, "b": 4})


def test_a_post_from_the_future_counts_as_of_its_arrival(books):
    books.post("now", {"a": 1})
    books.post("future", {"b": 1}, created_at=NOON + 300 * clock.DAY)
    assert books.chart() == {"a": 1, "b": 1}


def test_an_account_is_worth_its_best_post_about_an_article(books):
    for n, score in enumerate([2, 5, 3, 5, 1]):
        books.post(f"p{n}", {"a": score}, author="keen")
    assert books.chart() == {"a": 5}


@pytest.mark.parametrize("seconds_apart", [1, -1])
def test_one_account_cannot_fill_the_chart_however_it_dates_its_posts(books, seconds_apart):
    for n in range(20):
        books.post(f"p{n}", {f"A{n}": 1}, author="robot", created_at=NOON - 60 + n * seconds_apart)
    assert 3 < sum(books.chart().values()) < 6


def test_a_pasted_text_counts_for_less_each_time(books):
    for n, text in enumerate(["Vote for the ferry", "VOTE for the ferry!! 2", "@kim vote for the ferry #now"]):
        books.post(f"p{n}", {"a": 6}, text=text, author=f"account {n}")
    assert books.chart() == pytest.approx({"a": 6 + 3 + 2})
    books.receive(deleted=["p0"])
    assert books.chart() == pytest.approx({"a": 6 + 3})


def test_an_accounts_second_post_counts_once_its_first_is_deleted(books):
    books.post("first", {"a": 5}, author="kim")
    books.post("second", {"a": 3}, author="kim")
    books.receive(deleted=["first"])
    assert books.chart() == {"a": 3}


@pytest.mark.parametrize("original_first", [True, False])
def test_reposts_likes_and_quotes_count_through_their_original(books, original_first):
    if original_first:
        books.post("original", {"a": 4})
    books.post("repost", kind="repost", original="original")
    books.post("like", kind="like", original="original")
    books.post("quote", {"b": 1}, original="original")
    books.post("original", {"a": 4})
    assert books.chart() == {"a": 4 + 4 + 1 + 4, "b": 1}
    books.receive(deleted=["like"])
    assert books.chart() == {"a": 12, "b": 1}
    books.receive(deleted=["original"])
    assert books.chart() == {"b": 1}


def test_a_repost_with_its_originals_text_goes_when_the_original_does(books):
    books.post("repost", {"a": 4}, kind="repost", original="original")
    assert books.chart() == {"a": 4}
    books.receive(deleted=["original"])
    assert books.chart() == {}


def test_reported_reposts_and_likes_raise_a_post(books):
    books.post("p", {"a": 2}, reposts=6, likes=8)
    assert books.chart() == {"a": 6}


def test_a_deleted_post_stays_deleted_even_if_the_deletion_came_first(books):
    books.post("known", {"a": 1})
    assert books.receive(deleted=["known", "late"]).deleted == 1
    books.post("known", {"a": 1}, edited_at=NOON)
    books.post("late", {"a": 1})
    assert books.chart() == {}


def test_a_deleted_account_takes_its_posts_with_it(books):
    books.post("p1", {"a": 1}, text="one", author="gone")
    books.post("p2", {"b": 1}, text="two", author="stays")
    books.receive(deleted_authors=["gone"])
    assert books.chart() == {"b": 1}
    assert books.texts() == {"p1": None, "p2": "two"}


@pytest.mark.parametrize("matching", ["books", "plain"])
def test_only_a_later_edit_replaces_a_post(request, matching):
    books = request.getfixturevalue(matching)
    books.post("p", {"a": 1})
    books.post("p", {"b": 2}, edited_at=NOON - 1)
    books.post("p", {"c": 3}, edited_at=NOON - 2)
    assert books.chart() == {"b": 2}


def test_an_ordered_stream_keeps_nothing_about_posts_that_it_never_had(books):
    like = Post(id="like", kind="like", original="unknown")
    books.receive(posts=[like], deleted=["unknown too"], in_order=True)
    assert books.texts() == {}


def test_an_article_that_takes_anothers_place_takes_its_posts(books):
    books.post("p1", {"a": 2})
    books.post("p2", {"a": 3})
    with books.context.database.write() as connection:
        books.recorder.move(connection, "a", "b")
    assert books.chart() == {"b": 5}
    books.receive(deleted=["p1"])
    assert books.chart() == {"b": 3}


def test_text_is_kept_for_an_hour_and_a_score_for_the_retention_period(books, set_time):
    books.post("news", {"a": 1}, text="about a")
    books.post("chatter", text="hello")
    books.receive(posts=[Post(id="waiting", text="while Solr is down")])
    set_time(NOON + clock.HOUR)
    assert books.texts() == {"news": "about a", "chatter": "hello", "waiting": "while Solr is down"}
    set_time(NOON + 62 * clock.MINUTE)
    assert books.texts() == {"news": None, "waiting": "while Solr is down"}
    assert books.chart() == {"a": 1}
    set_time(NOON + 31 * clock.DAY)
    assert books.texts() == {"waiting": "while Solr is down"}
    assert books.chart() == {}


def test_a_total_goes_with_its_last_post_once_followers_have_heard(books, set_time):
    log = totals.change_log(books.context)
    books.post("old", {"a": 1})
    set_time(NOON + 31 * clock.DAY)
    books.post("new", {"b": 1})
    log.report("hybrid@one", log.read(0, 10).position)
    books.texts()
    assert {change.id: change.score for change in log.read(0, 10).changes} == {"a": 0, "b": 1}
    log.report("hybrid@one", log.read(0, 10).position)
    books.texts()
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
def test_deleting_everything_leaves_nothing(books, steps):
    with books.context.database.write() as connection:
        connection.execute(delete(tables.posts))
    for step in steps:
        books.receive(deleted=[step]) if isinstance(step, str) else books.post(**step)
    books.receive(deleted_authors=["kim", "lee"])
    assert books.chart() == {}
