"""What every strategy that ranks the live articles promises."""

import math

import pytest

from services.ranking.catalog.subjects import SubjectKey
from services.ranking.ranker import LIVE_STRATEGIES
from services.ranking.readers.interactions import Action
from tests.ranking.synthetic_site import NOW, SyntheticSite, reader, subjects

# A chart keeps what was read and is never padded, so it has tests of its own.
pytestmark = pytest.mark.parametrize(
    "strategy", [name for name, each in LIVE_STRATEGIES.items() if each.chart != "always"]
)
sizes = pytest.mark.parametrize("each", [4, 60])

FAN = {"read": ["hockey-1", "hockey-2", "opera-3"], "categories": {"Sports": 80, "Arts": 20}}


@sizes
def test_an_unknown_reader_gets_a_full_list_with_reasons(site, strategy, each):
    picks = site.fill(each).picks(strategy).values()
    assert len(picks) == 10
    assert all(math.isfinite(pick.score) and pick.reason and "you" not in pick.reason for pick in picks)


def test_no_articles_give_an_empty_list(site, strategy):
    assert site.ids(strategy, reader(**FAN)) == []


def test_one_article_is_a_list(site, strategy):
    site.publish("only")
    site.publish("old", live=False)
    assert site.ids(strategy, reader(read=["old"])) == ["only"]


@sizes
def test_a_reader_who_has_read_everything_gets_nothing(site, strategy, each):
    site.fill(each)
    assert site.ids(strategy, reader(read=list(site.catalog.rows))) == []


@sizes
def test_the_last_unread_articles_are_found(site, strategy, each):
    *read, one, other = site.fill(each).catalog.rows
    assert set(site.ids(strategy, reader(read=read))) == {one, other}


@sizes
def test_withdrawn_articles_leave_and_the_list_stays_full(site, strategy, each):
    before = site.fill(each).ids(strategy, reader(**FAN))
    for article in [*before[:3], "hockey-1"]:
        site.catalog.remove(article)
    after = site.ids(strategy, reader(**FAN))
    assert len(after) == 10
    assert not set(after) & set(before[:3])


@sizes
def test_ties_break_alike_whatever_the_order_of_arrival(strategy, each):
    replicas = SyntheticSite().fill(each), SyntheticSite().fill(each, order=reversed)
    for who in (None, reader(**FAN)):
        assert replicas[0].ids(strategy, who) == replicas[1].ids(strategy, who)


def test_a_story_has_one_card_however_many_report_it(site, strategy):
    site.fill(4)
    for n in range(400):
        site.publish(f"final-{n}", hours_ago=0, story="final")
    listed = site.ids(strategy, reader(**FAN))
    assert len(listed) == 10
    assert subjects(listed).count("final") <= 1


@sizes
def test_only_eligible_live_articles_are_listed(site, strategy, each):
    catalog = site.fill(each).catalog
    site.publish("comet-old", "comet", live=False)
    science = catalog.category == catalog.category_codes["Science"]
    listed = site.ids(strategy, reader(**FAN), eligible=science, limit=100)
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
def test_muted_articles_are_left_out(site, strategy, mute):
    site.publish("kept", "opera", title="West Olafsen sings")
    assert site.ids(strategy, reader(mutes=[mute])) == ["kept"]
    site.publish("muted", title="A win for ST OLAF’s", tags=("ice",), source="The Rink")
    assert site.ids(strategy, reader(mutes=[mute])) == ["kept"]


@sizes
@pytest.mark.parametrize("kind", ["read", "dislike"])
def test_finishing_with_one_report_of_a_story_does_not_bring_up_another(site, strategy, each, kind):
    site.fill(each)
    for name in "abc":
        site.publish(f"gala-{name}", "opera", story="gala", title="gala night", hours_ago=0, live=name != "a")
    assert "gala" in subjects(site.ids(strategy, limit=500))
    assert "gala" not in subjects(site.ids(strategy, reader(actions=[Action("gala-a", kind, NOW)]), limit=500))


def test_a_disliked_article_does_not_come_back(site, strategy):
    site.publish("bad")
    site.publish("good")
    assert site.ids(strategy, reader(actions=[Action("bad", "dislike", NOW)])) == ["good"]


def test_a_minor_category_is_not_given_as_a_reason(site, strategy):
    site.publish("mayor", "budget")
    site.catalog.classify("mayor", categories={"Politics": 0.9, "Sports": 0.05})
    assert "Sports" not in site.picks(strategy, reader(categories={"Sports": 100}))["mayor"].reason
    assert "interest" not in site.picks(strategy, reader(categories={"Sports": 99, "Politics": 1}))["mayor"].reason
