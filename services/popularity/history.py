"""Mentions added up by hour and by story, for hybrid."""

from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Double, cast, func, literal_column, select

from services.common import clock
from services.common.settings import Settings
from services.common.talk import HourlyTalk, SourceTalk, StoryTalk, TalkWindow
from services.popularity.tables import mentions


def hourly(connection: Connection, settings: Settings, since: float) -> HourlyTalk:
    hour = _hour(connection, mentions.c.at)
    query = select(mentions.c.article, hour, func.sum(_worth(settings))).where(mentions.c.at >= since)
    rows = connection.execute(query.group_by(mentions.c.article, hour))
    return HourlyTalk(
        half_life=None if settings.matching == "plain" else settings.half_life_hours * clock.HOUR,
        hours=[(article, hour * clock.HOUR, score) for article, hour, score in rows],
    )


def window(connection: Connection, settings: Settings, hours: int) -> TalkWindow:
    """It ends at the newest mention, so that an archive has something to show."""
    until = connection.scalar(select(func.max(mentions.c.at))) or clock.now()
    since = until - hours * clock.HOUR
    query = select(mentions.c.article, func.sum(_worth(settings))).where(mentions.c.at >= since)
    rows = connection.execute(query.group_by(mentions.c.article))
    return TalkWindow(since=since, until=until, scores={article: score for article, score in rows if score > 0})


def story_talk(
    connection: Connection, settings: Settings, articles: list[str], since: float, until: float
) -> StoryTalk:
    """A post that is about several of the articles is one mention."""
    about = mentions.c.article.in_(articles) & mentions.c.at.between(since, until)
    columns = [mentions.c[name] for name in ("post", "source", "account", "at", "voices")]
    talk = select(*columns, func.max(_worth(settings)).label("worth")).where(about).group_by(*columns).subquery()
    # Reposts that a platform only counted are each by another account.
    accounts = func.count(talk.c.account.distinct()) + func.sum(talk.c.voices - 1)
    by_source = select(talk.c.source, func.sum(talk.c.voices), accounts).group_by(talk.c.source)
    hour = _hour(connection, talk.c.at)
    by_hour = select(hour, func.sum(talk.c.voices)).group_by(hour)
    return StoryTalk(
        score=connection.scalar(select(func.sum(talk.c.worth))) or 0,
        sources={name: SourceTalk(mentions=m, accounts=a) for name, m, a in connection.execute(by_source)},
        by_hour={hour * clock.HOUR: count for hour, count in connection.execute(by_hour)},
    )


def _worth(settings: Settings) -> Column[float]:
    return mentions.c.score if settings.matching == "plain" else mentions.c.credit


def _hour(connection: Connection, at: ColumnElement[float]) -> ColumnElement[int]:
    hours = at / literal_column("3600.0", Double)
    # SQLite may be built without floor(), but its casts truncate, where PostgreSQL's round.
    return cast(hours if connection.dialect.name == "sqlite" else func.floor(hours), BigInteger)
