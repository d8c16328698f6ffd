"""The site's own recent past as a log to replay, gathered from the services that own its parts."""

import math
from collections.abc import Collection

from services.common import clock
from services.common.embedding import unpacked
from services.common.following import look_up
from services.common.peers import Peers
from services.common.readers import EVENTS_PATH, EventPage, EventsQuery, LoggedEvent
from services.common.talk import HISTORY_PATH, HourlyTalk
from services.common.topics import CARDS, CLASSIFICATIONS
from services.hybrid.newsstand import card_of
from services.ranking.behaviour import Action
from services.ranking.log import Article, Deed, Log, Statement, Talk, impressions_of

MAX_VIEWS = 600_000
# Beyond the views, only what readers did is fetched: it is their history.
MAX_DEEDS = 400_000


def site_log(peers: Peers) -> Log:
    """Withdrawn and purged articles are left out of it."""
    events, statements = _events(peers)
    articles = _articles(peers, {event.article for event in events})
    events = [event for event in reversed(events) if event.article in articles]
    views = [(each.reader, each.list_id, each.article, each.at) for each in events if each.type == "shown"]
    deeds = [
        Deed(each.reader, Action(each.article, each.type, each.at, each.seconds, each.rating, each.list_id))
        for each in events
        if each.type != "shown"
    ]
    talk, half_life = _talk(peers, articles, since=views[0][3] - 3 * clock.DAY) if views else ([], math.inf)
    return Log(articles, impressions_of(views, deeds), deeds, statements, talk, half_life)


def _talk(peers: Peers, wanted: Collection[str], *, since: float) -> tuple[list[Talk], float]:
    reply = HourlyTalk.model_validate_json(
        peers.call_blocking("popularity", "GET", HISTORY_PATH, params={"since": since})
    )
    # An hour's posts are known only once it is over.
    talk = [Talk(hour + clock.HOUR, article, score) for article, hour, score in reply.hours if article in wanted]
    return sorted(talk), reply.half_life or math.inf


def _events(peers: Peers) -> tuple[list[LoggedEvent], list[Statement]]:
    events: list[LoggedEvent] = []
    statements: dict[str, Statement] = {}
    views = 0
    while len(events) - views < MAX_DEEDS:
        query = EventsQuery(before=events[-1][:3] if events else None, with_shown=views < MAX_VIEWS)
        page = EventPage.model_validate_json(
            peers.call_blocking("profile", "POST", EVENTS_PATH, json=query.model_dump())
        )
        if not page.events:
            break
        events += page.events
        views += sum(event.type == "shown" for event in page.events)
        statements |= {reader: Statement(at, reader, shares) for reader, (at, shares) in page.stated.items()}
    return events, sorted(statements.values(), key=lambda statement: statement.at)


def _articles(peers: Peers, wanted: Collection[str]) -> dict[str, Article]:
    articles = {id_: Article(card_of(card), {}) for id_, card in look_up(peers, CARDS, wanted).items()}
    for id_, known in look_up(peers, CLASSIFICATIONS, articles).items():
        articles[id_] = Article(articles[id_].card, known.categories, unpacked(known.embedding), known.story)
    return articles
