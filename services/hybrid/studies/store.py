"""Stores studies, each with a snapshot of its articles and their scores."""

import secrets
from collections import Counter
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, insert, select

from services.common import clock
from services.common.contracts.fields import MAX_BATCH
from services.common.errors import InvalidError, NotFoundError
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.filter_index import all_of, filter_key
from services.hybrid.studies.models import Study, StudyIn
from services.hybrid.studies.participants import participations
from services.hybrid.tables import studies, study_articles
from services.ranking.catalog.catalog import NONE


def snapshot_articles(article_cache: ArticleCache, request: StudyIn) -> list[dict[str, Any]]:
    """Rows of `study_articles`, newest first."""
    catalog, filter_index, earliest = article_cache.catalog, article_cache.filter_index, request.filters.earliest()
    eligible = article_cache.visible() & (catalog.category != NONE)
    if request.articles:
        if missing := [
            each for each in request.articles if not eligible[filter_index.rows(filter_key("article", each))].any()
        ]:
            raise InvalidError(f'"{missing[0]}" is not a recent, published and classified article', field="articles")
        eligible &= filter_index.mask(filter_key("article", each) for each in request.articles)
    elif earliest is None:
        eligible &= catalog.live
    rows = np.flatnonzero(np.asarray(all_of(eligible, request.filters.matching(filter_index))))
    if len(rows) < request.depth:
        raise InvalidError(f"a study needs at least {request.depth}, and there are {len(rows)}", field="articles")
    rows = rows[np.lexsort((catalog.key[rows], -catalog.published[rows]))][:MAX_BATCH]
    return [
        {
            "article": filter_index.listings[row]["id"],
            "position": position,
            "popularity": catalog.popularity.item(row),
            "categories": filter_index.listings[row]["categories"],
        }
        for position, row in enumerate(rows.tolist())
    ]


def add(connection: Connection, request: StudyIn, articles: list[dict[str, Any]]) -> Study:
    study = request.id or secrets.token_hex(6)
    if not connection.scalar(select(studies.c.id).where(studies.c.id == study)):
        connection.execute(
            insert(studies).values(
                id=study,
                name=request.name,
                created_at=clock.now(),
                open=True,
                invitation=secrets.token_urlsafe(16),
                depth=request.depth,
                articles=len(articles),
                popular_articles=sum(each["popularity"] > 0 for each in articles),
            )
        )
        connection.execute(insert(study_articles), [each | {"study": study} for each in articles])
    return described(connection, find(connection, study))


def find(connection: Connection, study: str) -> Row[Any]:
    row = connection.execute(select(studies).where(studies.c.id == study)).first()
    if row is None:
        raise NotFoundError(f'There is no study "{study}".')
    return row


def described(connection: Connection, study: Row[Any]) -> Study:
    statuses = Counter(each.status for each in participations(connection, study=study.id))
    return Study(**study._asdict(), participants=statuses.total(), finished=statuses["finished"])
