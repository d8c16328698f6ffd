"""Builds a `ClickLog` of the site's recent events from the profile, ingest, classifier and popularity services."""

import math
from collections import Counter
from collections.abc import Collection

from services.common import clock
from services.common.changefeed.follower import fetch_rows
from services.common.contracts.readers import EVENTS_PATH, EventPage, EventsQuery, LoggedEvent, is_own_list
from services.common.contracts.social import HISTORY_PATH, HourlyScores
from services.common.contracts.topics import CARDS, CLASSIFICATIONS
from services.common.http.client import ServiceClient
from services.common.text.embedding import unpack_embedding
from services.hybrid.cache.article_cache import card_of
from services.hybrid.learning.log_limits import LogLimiter
from services.ranking.offline.click_log import (
    ClickLog,
    LoggedArticle,
    ReaderEvent,
    SocialGain,
    StatedProfile,
    impressions_of,
)
from services.ranking.readers.interactions import Action
from services.ranking.readers.profile import StatedInterests

MAX_VIEWS = 600_000
# Once `MAX_VIEWS` is reached, only older actions are fetched, because they make up the readers' histories.
MAX_ACTIONS = 400_000
# More of one network's guests' events are skipped, or they could push everyone else's past those two limits.
MAX_GUEST_EVENTS = 10_000


def site_click_log(service_client: ServiceClient) -> ClickLog:
    """Withdrawn and purged articles are left out of it, and so is what any origin has beyond its share."""
    events, limiter, stated_profiles = _events(service_client)
    articles = _articles(service_client, {event.article for event in events})
    events = [event for event in reversed(events) if event.article in articles]
    views = [(each.reader, each.list_id, each.article, each.at) for each in events if each.type == "shown"]
    actions = [_reader_event(each) for each in events if each.type != "shown"]
    clicks = [_reader_event(each) for each in events if each.type == "read" and each.verified]
    impressions = limiter.impressions(impressions_of(views, clicks, is_own=is_own_list))
    social, half_life = (
        _social_gains(service_client, articles, since=views[0][3] - 3 * clock.DAY) if views else ([], math.inf)
    )
    return ClickLog(articles, impressions, limiter.events(actions), stated_profiles, social, half_life)


def _reader_event(event: LoggedEvent) -> ReaderEvent:
    action = Action(event.article, event.type, event.at, event.seconds, event.rating, event.list_id)
    return ReaderEvent(event.reader, action)


def _social_gains(
    service_client: ServiceClient, wanted: Collection[str], *, since: float
) -> tuple[list[SocialGain], float]:
    reply = HourlyScores.model_validate_json(
        service_client.call_blocking("popularity", "GET", HISTORY_PATH, params={"since": since})
    )
    # An hour's posts are known only once it is over.
    social = [
        SocialGain(hour + clock.HOUR, article, score) for article, hour, score in reply.hours if article in wanted
    ]
    return sorted(social), reply.half_life or math.inf


def _events(service_client: ServiceClient) -> tuple[list[LoggedEvent], LogLimiter, list[StatedProfile]]:
    events: list[LoggedEvent] = []
    stated_profiles: dict[str, StatedProfile] = {}
    guests: dict[str, str] = {}
    trusted: set[str] = set()
    views, before, by_origin = 0, None, Counter[str]()
    while len(events) - views < MAX_ACTIONS:
        query = EventsQuery(before=before, with_shown=views < MAX_VIEWS)
        page = EventPage.model_validate_json(
            service_client.call_blocking("profile", "POST", EVENTS_PATH, json=query.model_dump())
        )
        if not page.events:
            break
        before = page.events[-1][:3]
        trusted.update(page.trusted)
        for event in page.events:
            if origin := page.guests.get(event.reader):
                if by_origin[origin] >= MAX_GUEST_EVENTS:
                    continue
                by_origin[origin] += 1
                guests[event.reader] = origin
            events.append(event)
            views += event.type == "shown"
        stated_profiles |= {
            reader: StatedProfile(at, reader, StatedInterests(*stated)) for reader, (at, stated) in page.stated.items()
        }
    return events, LogLimiter(guests, trusted), sorted(stated_profiles.values(), key=lambda profile: profile.at)


def _articles(service_client: ServiceClient, wanted: Collection[str]) -> dict[str, LoggedArticle]:
    articles = {
        id_: LoggedArticle(card_of(card), {}) for id_, card in fetch_rows(service_client, CARDS, wanted).items()
    }
    for id_, classification in fetch_rows(service_client, CLASSIFICATIONS, articles).items():
        articles[id_] = LoggedArticle(
            articles[id_].card,
            classification.categories,
            unpack_embedding(classification.embedding),
            classification.story,
        )
    return articles
