"""Mentions added up by hour, by time window and by story, for hybrid's trending stories and its training."""

from sqlalchemy import Connection, Double, bindparam, func, literal_column, select

from services.common import clock
from services.common.contracts.social import HourlyScores, MentionWindow, SourceTalk, StoryMentions, StoryMentionsQuery
from services.common.settings import Settings
from services.popularity.tables import mentions

_MAX_ARTICLES_PER_WINDOW = 5000

_IN_MODE = mentions.c.plain == bindparam("plain")
_SINCE = mentions.c.at >= bindparam("since")
_CREDIT = func.sum(mentions.c.credit)
_AN_HOUR = literal_column(str(clock.HOUR), Double)
_HOUR = (func.floor(mentions.c.at / _AN_HOUR) * _AN_HOUR).label("hour")

_HOURLY = select(mentions.c.article, _HOUR, _CREDIT).where(_IN_MODE, _SINCE).group_by(mentions.c.article, _HOUR)
_NEWEST = select(func.max(mentions.c.at)).where(_IN_MODE)
_COUNT = select(func.count()).where(_IN_MODE, _SINCE)
_BEST = (
    select(mentions.c.article, _CREDIT)
    .where(_IN_MODE, _SINCE)
    .group_by(mentions.c.article)
    .order_by(_CREDIT.desc(), mentions.c.article)
    .limit(_MAX_ARTICLES_PER_WINDOW)
)

# A post that is about several of a story's articles is one mention.
_EACH_POST = (mentions.c.post, mentions.c.source, mentions.c.account, mentions.c.voices, _HOUR)
_story = (
    select(*_EACH_POST, func.max(mentions.c.credit).label("credit"))
    .where(mentions.c.article.in_(bindparam("articles")), _IN_MODE, _SINCE, mentions.c.at <= bindparam("until"))
    .group_by(*_EACH_POST)
    .subquery()
)
_BY_SOURCE = select(
    _story.c.source,
    func.sum(_story.c.credit).label("credit"),
    func.sum(_story.c.voices).label("mentions"),
    # Reposts that a platform only counted are each by another account.
    (func.count(_story.c.account.distinct()) + func.sum(_story.c.voices - 1)).label("accounts"),
).group_by(_story.c.source)
_BY_HOUR = select(_story.c.hour, func.sum(_story.c.voices)).group_by(_story.c.hour)


def hourly(connection: Connection, settings: Settings, since: float) -> HourlyScores:
    plain = settings.matching == "plain"
    rows = connection.execute(_HOURLY, {"plain": plain, "since": since})
    return HourlyScores(
        half_life=None if plain else settings.half_life_hours * clock.HOUR,
        hours=[(article, hour, score) for article, hour, score in rows],
    )


def window(connection: Connection, settings: Settings, hours: int) -> MentionWindow:
    """It ends at the newest mention, so that an archive has something to show."""
    mode = {"plain": settings.matching == "plain"}
    until = connection.scalar(_NEWEST, mode) or clock.now()
    span = mode | {"since": until - hours * clock.HOUR}
    return MentionWindow(
        since=span["since"],
        until=until,
        mentions=connection.scalar(_COUNT, span) or 0,
        scores={article: score for article, score in connection.execute(_BEST, span).all() if score > 0},
    )


def stories(connection: Connection, settings: Settings, query: StoryMentionsQuery) -> list[StoryMentions]:
    span, found = {"plain": settings.matching == "plain", "since": query.since, "until": query.until}, []
    for articles in query.stories:
        story = span | {"articles": articles}
        sources = connection.execute(_BY_SOURCE, story).all()
        counted = StoryMentions(
            score=sum(row.credit for row in sources),
            sources={row.source: SourceTalk(mentions=row.mentions, accounts=row.accounts) for row in sources},
            by_hour={hour: count for hour, count in connection.execute(_BY_HOUR, story)},  # noqa: C416
        )
        found.append(counted)
    return found
