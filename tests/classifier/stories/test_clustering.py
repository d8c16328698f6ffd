import numpy as np
import pytest

from services.classifier.stories.clustering import StoryClusterer
from services.classifier.stories.features import StoryFeatures
from services.common.clock import DAY
from services.common.text.embedding import load_embedder

STRIKE = "Port workers in Rotterdam begin three-day strike. Dockers walked out on Monday after pay talks failed"
SAME_STRIKE = "Rotterdam dockers strike over pay. Europe's largest port is at a standstill for three days"
OTHER = "Museum returns stolen bronze. The statue was taken from a temple in Nepal forty years ago"


def features(text, publisher, *, days=0, article=None, language=None):
    return StoryFeatures(article or publisher, publisher, days * DAY, text, language, load_embedder().embed([text])[0])


def together(one, other):
    stories = StoryClusterer()
    return stories.assign(one) == stories.assign(other)


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        (STRIKE, SAME_STRIKE, None),
        (STRIKE, STRIKE, None),
        (STRIKE, "Rotterdam Port Workers Begin Strike Over Pay", None),
        ("Сильный пожар в гостинице в Казани: трое погибших", "В Казани при пожаре в гостинице трое погибших", "ru"),
        ("Hafenarbeiter in Hamburg streiken für mehr Lohn", "Streik in Hamburg: Hafenarbeiter wollen mehr Lohn", "de"),
    ],
)
def test_reports_of_one_event_share_a_story(one, other, language):
    assert together(features(one, "planet", language=language), features(other, "bugle", language=language))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (STRIKE, OTHER),
        (STRIKE, STRIKE.replace("Rotterdam", "Valparaiso")),
        ("Arsenal beat Chelsea 2-1 with late penalty", "Liverpool beat Everton 2-1 with late penalty"),
        (
            "Strong Earthquake Kills Dozens. Rescuers in Chile searched the rubble on Tuesday",
            "Strong Earthquake Kills Dozens. Rescuers in Japan searched the rubble on Tuesday",
        ),
        ("Сильный пожар произошёл в гостинице, трое погибших", "Сильный снегопад остановил поезда и автобусы"),
    ],
)
def test_different_events_stay_apart(one, other):
    assert not together(features(one, "planet"), features(other, "bugle"))


def test_one_publishers_articles_start_no_story():
    assert not together(features(STRIKE, "planet", article="1"), features(STRIKE, "planet", article="2"))


def test_a_daily_item_does_not_become_one_endless_story():
    stories = StoryClusterer()
    placed = [stories.assign(features(STRIKE, f"paper {day}", days=day)) for day in range(8)]
    assert placed == [placed[0]] * 4 + [placed[4]] * 4
    assert placed[0] != placed[4]


def test_a_later_report_joins_two_stories_of_one_event():
    stories = StoryClusterer()
    early = {stories.assign(features(text, "planet", article=text)) for text in (STRIKE, SAME_STRIKE)}
    story = stories.assign(features(STRIKE, "bugle"))
    assert len(early) == 2
    assert stories.merged == dict.fromkeys(early - {story}, story)


def test_a_corrected_report_keeps_its_story_and_a_rewritten_one_leaves():
    stories = StoryClusterer()
    story = stories.assign(features(STRIKE, "planet"))
    assert stories.assign(features(STRIKE + ", unions say", "planet"), previous_story=story) == story
    assert stories.assign(features(SAME_STRIKE, "bugle")) == story
    assert stories.assign(features(STRIKE, "planet"), previous_story=story) == story
    assert stories.assign(features(OTHER, "planet"), previous_story=story) != story


def test_a_withdrawn_report_draws_no_others():
    stories = StoryClusterer()
    story = stories.assign(features(STRIKE, "planet"))
    stories.remove("planet")
    assert stories.assign(features(SAME_STRIKE, "bugle")) != story


def test_only_the_latest_reports_are_remembered():
    stories = StoryClusterer(capacity=2)
    story = stories.assign(features(STRIKE, "planet"))
    filler = np.eye(384, dtype=np.float32)[0]
    stories.assign(StoryFeatures("filler", "herald", 0, "", None, filler))
    latest = stories.assign(features(STRIKE, "bugle"))
    assert latest != story
    assert stories.assign(features(STRIKE, "gazette")) == latest


def test_precomputing_cosines_changes_no_story():
    texts = [STRIKE, OTHER, SAME_STRIKE, "Choir wins a cup", OTHER, "Choir wins a cup", STRIKE]
    articles = [features(text, f"paper-{number}") for number, text in enumerate(texts)]
    one_by_one, batched = StoryClusterer(capacity=4), StoryClusterer(capacity=4)
    expected = list(map(one_by_one.assign, articles))
    early = list(map(batched.assign, articles[:2]))
    batched.precompute(articles[2:])
    assert early + list(map(batched.assign, articles[2:])) == expected
    # The last strike report comes after the others have been forgotten.
    assert [expected.index(story) for story in expected] == [0, 1, 0, 3, 1, 3, 6]
