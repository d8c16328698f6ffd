"""Builds a `ClickLog` of the site's recent events from the profile, ingest, classifier and popularity services."""

import math
from collections.abc import Collection

from services.common import clock
from services.common.changefeed.follower import fetch_rows
from services.common.contracts.readers import EVENTS_PATH, EventPage, EventsQuery, LoggedEvent
from services.common.contracts.social import HISTORY_PATH, HourlyScores
from services.common.contracts.topics import CARDS, CLASSIFICATIONS
from services.common.http.client import ServiceClient
from services.common.text.embedding import unpack_embedding
from services.hybrid.cache.article_cache import card_of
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


def site_click_log(service_client: ServiceClient) -> ClickLog:
    """Withdrawn and purged articles are left out of it."""
    events, stated_profiles = _events(service_client)
    articles = _articles(service_client, {event.article for event in events})
    events = [event for event in reversed(events) if event.article in articles]
    views = [(each.reader, each.list_id, each.article, each.at) for each in events if each.type == "shown"]
    actions = [
        ReaderEvent(each.reader, Action(each.article, each.type, each.at, each.seconds, each.rating, each.list_id))
        for each in events
        if each.type != "shown"
    ]
    social, half_life = (
        _social_gains(service_client, articles, since=views[0][3] - 3 * clock.DAY) if views else ([], math.inf)
    )
    return ClickLog(articles, impressions_of(views, actions), actions, stated_profiles, social, half_life)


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


def _events(service_client: ServiceClient) -> tuple[list[LoggedEvent], list[StatedProfile]]:
    events: list[LoggedEvent] = []
    stated_profiles: dict[str, StatedProfile] = {}
    views = 0
    while len(events) - views < MAX_ACTIONS:
        query = EventsQuery(before=events[-1][:3] if events else None, with_shown=views < MAX_VIEWS)
        page = EventPage.model_validate_json(
            service_client.call_blocking("profile", "POST", EVENTS_PATH, json=query.model_dump())
        )
        if not page.events:
            break
        events += page.events
        views += sum(event.type == "shown" for event in page.events)
        stated_profiles |= {
            reader: StatedProfile(at, reader, StatedInterests(*stated)) for reader, (at, stated) in page.stated.items()
        }
    return events, sorted(stated_profiles.values(), key=lambda profile: profile.at)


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
