"""Nothing from an impression's own moment or later may reach its features or scores."""

from dataclasses import replace

import numpy as np
import pytest

from services.common.clock import DAY
from services.ranking.catalog.catalog import Card
from services.ranking.model.features import features
from services.ranking.offline.click_log import (
    ClickLog,
    Impression,
    LoggedArticle,
    ReaderEvent,
    SocialGain,
    StatedProfile,
    impressions_of,
)
from services.ranking.offline.replay import Replay
from services.ranking.ranker import LIVE_STRATEGIES
from services.ranking.readers.interactions import Action
from services.ranking.readers.profile import StatedInterests
from tests.ranking.simulated import busy_log


def known_at(log, target):
    replay = Replay(log)
    replay.advance_to(target)
    replay.add_live(rows := replay.rows(target.articles))
    context = replay.context(target.reader)
    replay.ranker.tree.catch_up()
    scores = [strategy(context).score(rows) for strategy in LIVE_STRATEGIES.values()]
    return np.column_stack([features(context.reader_features, rows, context.now).values, *scores])


def cut_at(log, target):
    """The log as it stood, with no outcome for the impression itself."""
    earlier = [each for each in log.impressions if each.at < target.at]
    impressions = [*earlier, target._replace(clicked=[False] * len(target.articles))]
    met = {article for each in impressions for article in (*each.articles, *each.history)}
    events = [event for event in log.events if event.action.at < target.at]
    return replace(log, articles={name: log.articles[name] for name in met}, impressions=impressions, events=events)


def planted(log, target, at):
    """For each kind of thing in a log, the log with one more of it that bears on the impression."""
    article = target.articles[0]
    rival = Impression(at, "rival", target.articles, target.clicked)

    def with_event(reader, kind):
        events = sorted(
            [ReaderEvent(reader, Action(article, kind, at)), *log.events], key=lambda event: event.action.at
        )
        return replace(log, events=events)

    return {
        "view": replace(log, impressions=sorted([rival, *log.impressions], key=lambda each: each.at)),
        "another's read": with_event("rival", "read"),
        "own like": with_event(target.reader, "like"),
        "typed weights": replace(
            log, stated_profiles=[StatedProfile(at, target.reader, StatedInterests({"sport": 100}))]
        ),
        "social posts": replace(log, social=[SocialGain(at, article, 5)]),
    }


@pytest.mark.parametrize("place", [0, 150, 399])
def test_the_whole_log_gives_what_the_log_up_to_that_moment_gave(place):
    log = busy_log(400)
    target = log.impressions[place]
    np.testing.assert_array_equal(known_at(log, target), known_at(cut_at(log, target), target))


@pytest.mark.parametrize("what", ["view", "another's read", "own like", "typed weights", "social posts"])
def test_a_second_earlier_counts_and_the_same_second_does_not(what):
    log = busy_log(400)
    target = log.impressions[100]
    untouched = known_at(log, target)
    np.testing.assert_array_equal(known_at(planted(log, target, target.at)[what], target), untouched)
    assert not np.allclose(known_at(planted(log, target, target.at - 1)[what], target), untouched)


def test_the_pool_is_what_was_shown_in_the_three_days_before_and_not_the_impressions_own():
    log = busy_log(400)
    a, b, c, d, e = list(log.articles)[:5]
    now = 10 * DAY
    target = Impression(now, "ada", [b, e], [False, True])
    times = {a: now - 3 * DAY - 1, b: now - 3 * DAY + 1, c: now - 1, d: now}
    impressions = [*(Impression(at, "bo", [article], [False]) for article, at in times.items()), target]
    replay = Replay(replace(log, impressions=impressions, events=[ReaderEvent("ada", Action(e, "read", now))]))
    replay.advance_to(target)
    assert {replay.catalog.cards[row].id for row in replay.context("ada").live_articles.rows} == {b, c}
    assert e not in replay.catalog.rows


def test_events_become_lists_and_a_read_is_a_click_on_the_last_of_them():
    views = [("ada", "one", "a", 0), ("ada", "one", "b", 1), ("ada", "two", "a", 100), ("ada", "two", "c", 100)]
    views += [("bo", None, "a", 60), ("bo", None, "b", 61)]
    events = [
        ReaderEvent("bo", Action("b", "read", 59)),
        ReaderEvent("ada", Action("a", "read", 130)),
        ReaderEvent("ada", Action("c", "read", 9000)),
    ]
    assert impressions_of(views, events) == [
        Impression(0, "ada", ["a", "b"], [False, False]),
        Impression(59, "bo", ["a", "b"], [False, True]),
        Impression(100, "ada", ["a", "c"], [True, False]),
    ]


def test_typed_weights_override_the_reads_before_them_as_they_do_when_serving():
    articles = {name: LoggedArticle(Card(name, name, 0), {name: 1.0}) for name in ("Sports", "Crime")}
    reads = [ReaderEvent("ada", Action(name, "read", at)) for at, name in enumerate(articles, 1)]
    stated = StatedProfile(1.5, "ada", StatedInterests({"Arts": 100}, {"Money": 100}, True, 1))
    replay = Replay(ClickLog(articles, [Impression(3, "ada", ["Sports"], [False])], reads, [stated]))
    replay.advance_to(Impression(3, "ada", (), ()))
    profile = replay.reader_features("ada").reader.categories
    assert profile == pytest.approx({"Arts": 100 * 20 / 21, "Crime": 100 / 21}, abs=0.01)
