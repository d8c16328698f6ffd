"""A participant's eleven lists, and the pool of their articles that they rate."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, delete, insert, select, update

from services.common import clock
from services.common.changefeed.follower import fetch_rows
from services.common.context import ServiceContext
from services.common.contracts.topics import CARDS, CardChange
from services.common.errors import ConflictError
from services.common.text.hashing import hash63
from services.hybrid.studies.models import Pool, PooledArticle
from services.hybrid.studies.participants import must_be_open, participation, ratings_of
from services.hybrid.tables import study_articles, study_participants, study_rows
from services.ranking.experiments.alpha_study import lists

ListsByAlpha = dict[float, list[str]]


def published_cards(context: ServiceContext, articles: Collection[str]) -> dict[str, CardChange]:
    """A study keeps no text of its own, so that what is withdrawn, expired or under embargo leaves it too."""
    cards, now = fetch_rows(context.service_client, CARDS, articles).values(), clock.now()
    return {card.id: card for card in cards if (card.embargo_until or 0) <= now < (card.expires_at or np.inf)}


def open_pool(context: ServiceContext, study: Row[Any], reader: str, profile: Mapping[str, float]) -> Pool:
    """The first call fixes the profile. An article that goes before it is rated gives way to the next best."""
    with context.database.read() as connection:
        progress, ratings = participation(connection, study, reader), ratings_of(connection, study, reader)
    cards = published_cards(context, ratings)
    has_gap = any(rating is None and article not in cards for article, rating in ratings.items())
    if not ratings or (has_gap and study.open):
        _make_lists(context, study, reader, profile)
        with context.database.read() as connection:
            progress, ratings = participation(connection, study, reader), ratings_of(connection, study, reader)
        cards = published_cards(context, ratings)
    # An order of the participant's own, which stays the same and says nothing of rank.
    order = sorted(cards, key=lambda article: hash63(f"{study.id}\n{reader}\n{article}"))
    return Pool(**vars(progress), items=[PooledArticle(**vars(cards[each]), rating=ratings[each]) for each in order])


def _make_lists(context: ServiceContext, study: Row[Any], reader: str, profile: Mapping[str, float]) -> None:
    must_be_open(study)
    participant = {"study": study.id, "reader": reader}
    with context.database.read() as connection:
        profile = connection.scalar(select(study_participants.c.profile).filter_by(**participant)) or profile
        rated = {article for article, rating in ratings_of(connection, study, reader).items() if rating is not None}
        rankings = _rankings(connection, study, profile)
    tops = _tops(context, rankings, study.depth, kept=rated)
    with context.database.write() as connection:
        ratings = ratings_of(connection, study, reader)
        rows = [
            {"alpha": alpha, "rank": rank, "article": article, "rating": ratings.get(article)}
            for alpha, articles in tops.items()
            for rank, article in enumerate(articles, 1)
        ]
        # The reader may have been erased, or the study deleted, since we looked.
        if connection.execute(update(study_participants).filter_by(**participant).values(profile=profile)).rowcount:
            connection.execute(delete(study_rows).filter_by(**participant))
            connection.execute(insert(study_rows).values(participant), rows)


def _rankings(connection: Connection, study: Row[Any], profile: Mapping[str, float]) -> ListsByAlpha:
    if not profile:
        raise ConflictError("This reader has no profile yet: they must rate the questionnaire or type their interests.")
    snapshot = study_articles.c
    scored = select(snapshot.article, snapshot.popularity, snapshot.categories).filter_by(study=study.id)
    articles, popularity, categories = zip(*connection.execute(scored.order_by(snapshot.position)), strict=True)
    personal = [sum(profile.get(name, 0) * weight for name, weight in each.items()) for each in categories]
    orders = lists(np.array(popularity), np.array(personal, float), len(articles))
    return {alpha: [articles[place] for place in order.tolist()] for alpha, order in orders.items()}


def _tops(context: ServiceContext, rankings: ListsByAlpha, depth: int, *, kept: set[str]) -> ListsByAlpha:
    """The best of each ranking that can still be shown, or are `kept`. It looks deeper only if it has to."""
    scanned = depth
    while True:
        usable = (
            kept | published_cards(context, {each for order in rankings.values() for each in order[:scanned]}).keys()
        )
        tops = {
            alpha: [each for each in order[:scanned] if each in usable][:depth] for alpha, order in rankings.items()
        }
        if all(len(top) == depth for top in tops.values()):
            return tops
        if scanned >= len(rankings[0]):
            raise ConflictError(f"Fewer than {depth} of this study's articles are still published; make a new study.")
        scanned *= 4
