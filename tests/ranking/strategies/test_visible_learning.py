"""What a reader can see of `learned`, whether or not it is trained and however busy the site is."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from services.ranking.catalog.decayed_counts import one_read, one_view
from services.ranking.catalog.subjects import SubjectKey
from services.ranking.model.ranking_model import UNTRAINED_MODEL
from services.ranking.offline.challenger import evaluate_challenger
from services.ranking.ranker import recommend
from services.ranking.readers.interactions import Action
from services.ranking.strategies import reasons
from tests.ranking.simulated import busy_log
from tests.ranking.synthetic_site import NOW, SUBJECTS, SyntheticSite, direction, reader, subjects


@cache
def trained_model():
    return evaluate_challenger(busy_log(), UNTRAINED_MODEL).challenger


@pytest.fixture(params=["quiet untrained", "quiet trained", "busy untrained", "busy trained"])
def news(request):
    """On the busy site, everyone is reading about hockey and the budget."""
    traffic, model = request.param.split()
    site = SyntheticSite().fill(100)
    site.ranker.model = trained_model() if model == "trained" else UNTRAINED_MODEL
    if traffic == "busy":
        rows = [site.catalog.rows[f"{subject}-{n}"] for subject in ("hockey", "budget") for n in range(30)]
        site.catalog.counts.add(rows, 3_000 * one_view(10) + 500 * one_read(), NOW)
    return site


def chosen(picks):
    """The categories of all but the exploration slots."""
    return Counter(SUBJECTS[subjects([id_])[0]] for id_, pick in picks.items() if pick.reason != reasons.EXPLORING)


def test_three_reads_of_a_new_subject_bring_about_three_cards_in_twenty_that_say_why(news):
    read = ["comet-40", "comet-50", "comet-60"]
    before = news.picks("learned", reader(categories={"Sports": 70, "Arts": 30}), limit=20)
    after = news.picks("learned", reader(read=read, categories={"Sports": 61, "Arts": 26, "Science": 13}), limit=20)
    titles = {f"Because you read “{news.catalog.cards[news.catalog.rows[article]].title}”" for article in read}
    assert chosen(before)["Science"] == 0
    assert 3 <= sum(pick.reason in titles for pick in after.values()) <= 6
    assert chosen(after)["Sports"] >= 8
    assert chosen(after)["Arts"] >= 3


def test_a_new_subject_within_a_stated_interest_gets_its_cards_too(news):
    who = reader(read=["tennis-40", "tennis-50", "tennis-60"], categories={"Sports": 100})
    assert subjects(news.ids("learned", who, limit=20)).count("tennis") >= 3


def test_unlike_articles_of_a_new_category_still_get_their_cards(news):
    for n in range(12):
        news.publish(f"farm-{n}", "comet", hours_ago=20)
        embedding = direction(f"farm {n}").astype("f4")
        news.catalog.classify(f"farm-{n}", categories={"Farming": 1}, embedding=embedding / np.linalg.norm(embedding))
    who = reader(read=["farm-0", "farm-1", "farm-2"], categories={"Sports": 87, "Farming": 13})
    named = [id_ for id_, pick in news.picks("learned", who, limit=20).items() if pick.reason.startswith("Because")]
    assert subjects(named) == ["farm"] * 3


def test_a_page_that_was_left_at_once_is_no_new_interest(news):
    who = reader(actions=[Action("comet-40", "read", NOW, seconds=2)], categories={"Sports": 99.5, "Science": 0.5})
    assert chosen(news.picks("learned", who, limit=20)) == {"Sports": 18}


def test_a_follow_brings_most_of_its_fresh_articles_to_the_first_page(news):
    for n in range(7):
        news.publish(f"vaccine-local{n}", "vaccine", hours_ago=3 * n + 2, source="The Bugle")
    picks = news.picks("learned", reader(categories={"Sports": 100}, follows=[SubjectKey("source", "The Bugle")]))
    assert sum(pick.reason == "Because you follow The Bugle" for pick in picks.values()) >= 5
    assert chosen(picks)["Sports"] >= 3


def test_a_reader_who_asks_for_one_category_gets_no_other_while_it_remains(news):
    who = reader(categories={"Science": 100})
    assert chosen(news.picks("learned", who, limit=30)) == {"Science": 27}
    eligible = news.catalog.live.copy()
    eligible[[news.catalog.rows[f"comet-{n}"] for n in range(96)]] = False
    listed = subjects(news.ids("learned", who, eligible=eligible))
    assert (listed[:4], len(listed)) == (["comet"] * 4, 10)


def test_each_page_is_close_to_the_stated_mix(news):
    mix = {"Arts": 50, "Science": 30, "Politics": 20}
    listed = chosen(news.picks("learned", reader(categories=mix)))
    assert set(listed) == set(mix)
    assert all(abs(listed[category] - share / 10) <= 2 for category, share in mix.items())


def test_a_page_follows_the_mix_of_a_reader_who_has_only_read(news):
    read = [f"{subject}-{n}" for n in range(70, 100) for subject in ("opera", "comet")]
    listed = chosen(news.picks("learned", reader(read=read)))
    assert min(listed["Arts"], listed["Science"]) >= 2
    assert listed["Arts"] + listed["Science"] >= 6


def test_the_pages_own_article_brings_others_on_its_subject(news):
    context = news.context()
    context.article = news.catalog.rows["vaccine-70"]
    related = [
        news.catalog.cards[pick.row].id for pick in recommend("learned", context) if pick.reason == reasons.RELATED
    ]
    assert len(related) >= 2
    assert set(subjects(related)) == {"vaccine"}


def test_an_old_log_ranks_as_it_did_in_its_day(news):
    reader_features = news.context(reader(read=["opera-1"])).reader_features
    then, years_later = (recommend("learned", news.ranker.context(reader_features, NOW + late)) for late in (0, 1e8))
    assert [pick.row for pick in then[:7]] == [pick.row for pick in years_later[:7]]
