"""What every strategy that ranks the live articles promises."""

import math

import pytest

from services.ranking.catalog.subjects import SubjectKey
from services.ranking.ranker import LIVE_STRATEGIES
from services.ranking.readers.interactions import Action
from tests.ranking.newsroom import NOW, Newsroom, reader, subjects

pytestmark = pytest.mark.parametrize("strategy", LIVE_STRATEGIES)
sizes = pytest.mark.parametrize("each", [4, 60])

FAN = {"read": ["hockey-1", "hockey-2", "opera-3"], "categories": {"Sports": 80, "Arts": 20}}


@sizes
def test_an_unknown_reader_gets_a_full_list_with_reasons(newsroom, strategy, each):
    picks = newsroom.fill(each).picks(strategy).values()
    assert len(picks) == 10
    assert all(math.isfinite(pick.score) and pick.reason and "you" not in pick.reason for pick in picks)


def test_no_articles_give_an_empty_list(newsroom, strategy):
    assert newsroom.ids(strategy, reader(**FAN)) == []


def test_one_article_is_a_list(newsroom, strategy):
    newsroom.publish("only")
    newsroom.publish("old", live=False)
    assert newsroom.ids(strategy, reader(read=["old"])) == ["only"]


@sizes
def test_a_reader_who_has_read_everything_gets_nothing(newsroom, strategy, each):
    newsroom.fill(each)
    assert newsroom.ids(strategy, reader(read=list(newsroom.catalog.rows))) == []


@sizes
def test_the_last_unread_articles_are_found(newsroom, strategy, each):
    *read, one, other = newsroom.fill(each).catalog.rows
    assert set(newsroom.ids(strategy, reader(read=read))) == {one, other}


@sizes
def test_withdrawn_articles_leave_and_the_list_stays_full(newsroom, strategy, each):
    before = newsroom.fill(each).ids(strategy, reader(**FAN))
    for article in [*before[:3], "hockey-1"]:
        newsroom.catalog.remove(article)
    after = newsroom.ids(strategy, reader(**FAN))
    assert len(after) == 10
    assert not set(after) & set(before[:3])


@sizes
def test_ties_break_alike_whatever_the_order_of_arrival(strategy, each):
    replicas = Newsroom().fill(each), Newsroom().fill(each, order=reversed)
    for who in (None, reader(**FAN)):
        assert replicas[0].ids(strategy, who) == replicas[1].ids(strategy, who)


def test_a_story_has_one_card_however_many_report_it(newsroom, strategy):
    newsroom.fill(4)
    for n in range(400):
        newsroom.publish(f"final-{n}", hours_ago=0, story="final")
    listed = newsroom.ids(strategy, reader(**FAN))
    assert len(listed) == 10
    assert subjects(listed).count("final") <= 1


@sizes
def test_only_eligible_live_articles_are_listed(newsroom, strategy, each):
    catalog = newsroom.fill(each).catalog
    newsroom.publish("comet-old", "comet", live=False)
    science = catalog.category == catalog.category_codes["Science"]
    listed = newsroom.ids(strategy, reader(**FAN), eligible=science, limit=100)
    assert sorted(listed) == sorted(f"comet-{n}" for n in range(each))


@pytest.mark.parametrize(
    "mute",
    [
        SubjectKey("word", "St. Olaf"),
        SubjectKey("tag", "ICE"),
        SubjectKey("source", "the rink"),
        SubjectKey("category", "sports"),
    ],
)
def test_muted_articles_are_left_out(newsroom, strategy, mute):
    newsroom.publish("kept", "opera", title="West Olafsen sings")
    assert newsroom.ids(strategy, reader(mutes=[mute])) == ["kept"]
    newsroom.publish("muted", title="A win for ST OLAF’s", tags=("ice",), source="The Rink")
    assert newsroom.ids(strategy, reader(mutes=[mute])) == ["kept"]


@sizes
@pytest.mark.parametrize("kind", ["read", "dislike"])
def test_finishing_with_one_report_of_a_story_does_not_bring_up_another(newsroom, strategy, each, kind):
    newsroom.fill(each)
    for name in "abc":
        newsroom.publish(f"gala-{name}", "opera", story="gala", title="gala night", hours_ago=0, live=name != "a")
    assert "gala" in subjects(newsroom.ids(strategy, limit=500))
    assert "gala" not in subjects(newsroom.ids(strategy, reader(actions=[Action("gala-a", kind, NOW)]), limit=500))


def test_a_disliked_article_does_not_come_back(newsroom, strategy):
    newsroom.publish("bad")
    newsroom.publish("good")
    assert newsroom.ids(strategy, reader(actions=[Action("bad", "dislike", NOW)])) == ["good"]


def test_a_trace_of_a_category_is_not_given_as_a_reason(newsroom, strategy):
    newsroom.publish("mayor", "budget")
    newsroom.catalog.classify("mayor", categories={"Politics": 0.9, "Sports": 0.05})
    assert "Sports" not in newsroom.picks(strategy, reader(categories={"Sports": 100}))["mayor"].reason
    assert "interest" not in newsroom.picks(strategy, reader(categories={"Sports": 99, "Politics": 1}))["mayor"].reason
