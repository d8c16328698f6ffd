import json
from collections import Counter

import numpy as np
import pytest

from services.common.text.hashing import hash63
from services.ranking.catalog.decayed_counts import one_read, one_view
from services.ranking.catalog.subjects import SubjectKey
from services.ranking.model.features import FEATURE_NAMES, features
from services.ranking.model.ranking_model import Network, RankingModel
from services.ranking.ranker import recommend
from services.ranking.readers.interactions import Action
from tests.ranking.synthetic_site import NOW, reader, subjects


@pytest.fixture
def news(site):
    return site.fill(100)


def test_one_click_changes_the_next_list(news):
    listed = subjects(news.ids("learned", reader(read=["comet-50"])))
    assert listed[0] == "comet"
    assert listed.count("comet") >= 5 > subjects(news.ids("learned", reader())).count("comet")


def test_embeddings_tell_subjects_apart_within_a_category(news):
    listed = subjects(news.ids("learned", reader(read=["tennis-5", "tennis-6"], categories={"Sports": 100})))
    assert listed.count("tennis") > 2 * listed.count("hockey")


def test_a_dislike_pushes_its_like_down(news):
    who = reader(actions=[Action("tennis-5", "dislike", NOW)], categories={"Sports": 100})
    assert "tennis" not in subjects(news.ids("learned", who))[:5]


def test_no_category_takes_over_on_the_strength_of_one_read(news):
    listed = subjects(news.ids("learned", reader(read=["opera-1"]), limit=20))
    assert (listed[:10].count("opera"), listed[10:].count("opera")) == (7, 7)


def test_no_busy_feed_takes_over(news):
    for n in range(500):
        news.publish(f"wire-{n}", ["opera", "comet", "budget"][n % 3], hours_ago=0, source="wire")
    who = reader(read=[f"wire-{n}" for n in range(30)])
    assert subjects(news.ids("learned", who)).count("wire") == 4


def test_a_site_with_one_source_and_category_still_fills_its_list(site):
    for n in range(300):
        site.publish(f"opera-{n}", "opera", source="us")
    assert len(site.ids("learned", reader(read=["opera-1"]))) == 10


def test_one_place_in_ten_explores(news):
    picks = news.picks("learned", reader(read=["opera-1"], categories={"Arts": 100}), limit=20).values()
    assert [place for place, pick in enumerate(picks) if "for a change" in pick.reason] == [7, 17]


def test_seeing_a_page_once_or_twice_does_not_change_it(news):
    page = news.ids("learned", reader(read=["opera-1"]))
    views = [Action(article, "shown", NOW - ago) for article in page for ago in (5, 60)]
    assert news.ids("learned", reader(read=["opera-1"], actions=views)) == page


def test_an_article_shown_often_and_never_opened_sinks(news):
    first = news.ids("learned", reader(read=["opera-1"]))[0]
    views = [Action(first, "shown", NOW - 600 * n) for n in range(5)]
    assert first not in news.ids("learned", reader(read=["opera-1"], actions=views))


def test_what_other_readers_pass_over_sinks_and_what_they_open_rises(news):
    first, *_, last = news.picks("learned").items()
    news.catalog.counts.add([first[1].row, last[1].row], 100 * one_view(2), NOW)
    news.catalog.counts.add([last[1].row], 60 * one_read(), NOW)
    listed = news.ids("learned")
    assert listed[0] == last[0]
    assert first[0] not in listed


def test_one_readers_reads_do_not_decide_the_lists_of_a_quiet_site(news):
    news.catalog.counts.add([news.catalog.rows[f"hockey-{n}"] for n in range(3)], one_read(), NOW)
    who = reader(read=["tennis-5", "tennis-6"], categories={"Sports": 100})
    assert subjects(news.ids("learned", who))[:3] == ["tennis"] * 3


def test_a_brand_new_article_is_recommended_at_once(news):
    news.publish("opera-new", "opera", hours_ago=0)
    assert "opera-new" in news.ids("learned", reader(read=["opera-1"], categories={"Arts": 100}))


def test_social_popularity_lifts_an_article(news):
    social = 12.0 * (news.catalog.key == hash63("budget-70"))
    news.catalog.set_popularity(social, social=social)
    article, pick = next(iter(news.picks("learned").items()))
    assert (article, pick.reason) == ("budget-70", "People are talking about this")


def test_a_followed_town_comes_first(news):
    news.publish("local", "budget", title="Little Rock council meets", hours_ago=20)
    article, pick = next(iter(news.picks("learned", reader(follows=[SubjectKey("word", "little rock")])).items()))
    assert (article, pick.reason) == ("local", "Because you follow little rock")


def test_a_boost_lifts_an_article(news):
    context = news.context()
    context.boosts = np.ones(len(news.catalog.live))
    context.boosts[news.catalog.rows["budget-90"]] = 10
    assert recommend("learned", context)[0].row == news.catalog.rows["budget-90"]


@pytest.mark.parametrize("strategy", ["learned", "tree"])
def test_each_because_names_something_alike_that_the_reader_did(news, strategy):
    who = reader(read=["opera-1"], actions=[Action("comet-1", "like", NOW), Action("budget-1", "dislike", NOW)])
    title = {article: news.catalog.cards[row].title for article, row in news.catalog.rows.items()}
    true = {"opera": f"Because you read “{title['opera-1']}”", "comet": f"Because you liked “{title['comet-1']}”"}
    given = Counter()
    for article, pick in news.picks(strategy, who, limit=30).items():
        if pick.reason.startswith("Because"):
            assert pick.reason == true[subjects([article])[0]]
            given[pick.reason] += 1
    assert len(given) == 2


@pytest.mark.parametrize("strategy", ["learned", "tree"])
@pytest.mark.parametrize("kind", ["like", "bookmark", "share", "answer"])
def test_an_article_is_never_recommended_for_being_like_itself(news, strategy, kind):
    news.publish("opera-copy", "opera", story="opera-0", hours_ago=0)
    picks = news.picks(strategy, reader(actions=[Action("opera-0", kind, NOW, rating=2)]))
    own_story = [pick.reason for article, pick in picks.items() if article in ("opera-0", "opera-copy")]
    # A questionnaire puts articles before the reader, who has yet to read them.
    assert len(own_story) == (kind == "answer")
    assert not any(reason.startswith("Because") for reason in own_story)


def test_an_articles_features_do_not_depend_on_the_other_candidates(news):
    reader_features = news.context(reader(read=["opera-1", "comet-2"], categories={"Arts": 100})).reader_features
    rows = np.arange(50)
    assert features(reader_features, rows, NOW).values[7] == pytest.approx(
        features(reader_features, rows[7:8], NOW).values[0], abs=1e-5
    )


def test_a_model_is_stored_as_plain_data():
    random = np.random.default_rng(0)
    shapes = len(FEATURE_NAMES), (len(FEATURE_NAMES), 4), 4, 4
    model = RankingModel(*(Network(*(random.normal(size=shape).astype(np.float32) for shape in shapes)) for _ in "ab"))
    values = random.normal(size=(5, len(FEATURE_NAMES))).astype(np.float32)
    assert (
        RankingModel.from_data(json.loads(json.dumps(model.as_data()))).score(values).tolist()
        == model.score(values).tolist()
    )


@pytest.mark.parametrize("length", [64, 200])
def test_an_embedding_from_another_model_leaves_the_rest_alone(news, length):
    news.catalog.classify("opera-9", categories={"Arts": 1}, embedding=np.full(length, length**-0.5, np.float32))
    assert subjects(news.ids("learned", reader(read=["tennis-5"])))[:3] == ["tennis"] * 3


def test_a_reader_of_one_category_gets_mostly_that_though_other_news_is_fresher(site):
    for n in range(12):
        site.publish(f"hockey-{n}", "hockey" if n % 2 else "tennis", hours_ago=24)
        site.publish(f"other-{n}", ["opera", "budget", "comet", "vaccine"][n % 4], hours_ago=2)
    assert subjects(site.ids("learned", reader(categories={"Sports": 100}))).count("hockey") == 10
