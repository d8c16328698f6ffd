"""Measures both ways of matching on posts whose article is known, through the code that serves."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from more_itertools import chunked
from pydantic import BaseModel, ValidationError
from sqlalchemy import select

from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.fields import MAX_BATCH, Id
from services.common.contracts.topics import ARTICLES, ArticleChange
from services.common.db.lookups import MAX_BOUND_VALUES
from services.common.errors import InvalidError, UnavailableError
from services.common.migrations import migrate
from services.common.settings import Settings
from services.ingest import tables as ingest_tables
from services.ingest.articles import from_api
from services.ingest.articles.models import ArticleIn
from services.ingest.articles.search import ArticleSearch
from services.popularity.formats.shared import describe_error
from services.popularity.matching import article_store
from services.popularity.matching.matcher import Matcher
from services.popularity.models import Delivery, Post
from services.popularity.posts import post_store
from services.popularity.scores import totals
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import posts

M = TypeVar("M", bound=BaseModel)
MatchingMetrics = dict[str, float]

_DEPTH = 10
_SOLR_START = 90


class LabelledPost(Post):
    about: Id | None


@dataclass(frozen=True)
class LabelledDataset:
    articles: list[ArticleIn]
    posts: list[LabelledPost]


def read_dataset(folder: Path, more_articles: Sequence[Path]) -> LabelledDataset:
    articles = _read(folder / "articles.jsonl", ArticleIn)
    ids, titles = {article.id for article in articles}, {article.title for article in articles}
    for number, path in enumerate(more_articles):
        # A second copy of an article would take its posts, and their ids may be another collection's.
        new = (article for article in _read(path, ArticleIn) if article.title not in titles)
        articles += [article.model_copy(update={"id": f"added/{number}/{n}"}) for n, article in enumerate(new)]
    labelled = _read(folder / "posts.jsonl", LabelledPost)
    if unknown := {post.about for post in labelled} - ids - {None}:
        raise InvalidError(f'A post is about "{unknown.pop()}", which is not in articles.jsonl.')
    if not any(post.about for post in labelled):
        raise InvalidError("No post names an article in `about`, so there is nothing to measure.")
    return LabelledDataset(articles, labelled)


def evaluate(dataset: LabelledDataset, settings: Settings) -> dict[str, MatchingMetrics]:
    """`settings` names a scratch folder and a Solr that we may fill."""
    changes = _index(dataset.articles, _context("ingest", settings))
    results = {}
    for matching in ("checked", "plain"):
        own = settings.model_copy(update={"matching": matching, "data": settings.data / matching})
        results[matching] = _measure(dataset, changes, _context("popularity", own))
    return results


def report(dataset: LabelledDataset, results: dict[str, MatchingMetrics]) -> str:
    true = sum(post.about is not None for post in dataset.posts)
    lines = [
        f"{len(dataset.articles):,} articles, {true:,} true posts and {len(dataset.posts) - true:,} everyday posts.",
        "",
        "matching  nDCG@10  everyday posts counted  true posts counted",
    ]
    for matching, each in results.items():
        shares = f"{each['everyday_counted']:22.2%}  {each['true_counted']:18.1%}"
        lines.append(f"{matching:8}  {each['ndcg@10']:7.3f}  {shares}")
    return "\n".join(lines)


def _read(path: Path, model: type[M]) -> list[M]:
    if not path.is_file():
        raise InvalidError(f"{path} is missing.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records += [model.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise InvalidError(f"{path}, line {number}: {describe_error(error)}") from None
    return records


def _context(service: str, settings: Settings) -> ServiceContext:
    settings.data.mkdir(exist_ok=True)
    context = ServiceContext(service, settings)
    migrate(context.database)
    return context


def _index(articles: list[ArticleIn], ingest: ServiceContext) -> list[ArticleChange]:
    for batch in chunked(articles, MAX_BATCH):
        from_api.post(ingest.database, batch)
    step, deadline = ArticleSearch(ingest).indexer.job().step, time.monotonic() + _SOLR_START
    while True:
        try:
            if not step():
                return ChangeLog(ARTICLES, ingest.database, ingest_tables.articles).read(0, len(articles)).changes
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _measure(dataset: LabelledDataset, changes: list[ArticleChange], context: ServiceContext) -> MatchingMetrics:
    recorder, matcher = MentionRecorder(context.settings), Matcher(context)
    with context.database.write() as connection:
        for some in chunked(changes, MAX_BOUND_VALUES):
            article_store.apply(
                connection, article_store.prepare(some, usual_language=context.settings.language), recorder=recorder
            )
        # The labels say how much was said in all, so the posts lose their dates and nothing decays.
        undated: list[Post] = [post.model_copy(update={"created_at": None}) for post in dataset.posts]
        post_store.receive(
            connection, recorder, Delivery.model_construct(posts=undated, deleted=[], deleted_authors=[])
        )
    while matcher.step():
        pass
    with context.database.read() as connection:
        chart = [score.id for score in totals.chart(connection, context.settings, _DEPTH)]
        hits = {row.id: row.hits for row in connection.execute(select(posts.c.id, posts.c.hits)) if row.hits}
    true = [post.about in hits.get(post.id, ()) for post in dataset.posts if post.about]
    everyday = [post.id in hits for post in dataset.posts if not post.about]
    return {
        "ndcg@10": ndcg(chart, Counter(post.about for post in dataset.posts if post.about)),
        "everyday_counted": sum(everyday) / max(len(everyday), 1),
        "true_counted": sum(true) / len(true),
    }


def ndcg(chart: Sequence[str], gains: Counter[str]) -> float:
    """An article's gain is the number of posts that really are about it."""

    def discounted(values: Sequence[int]) -> float:
        return float(np.sum(np.array(values) / np.log2(np.arange(len(values)) + 2)))

    best = [gain for _, gain in gains.most_common(_DEPTH)]
    return discounted([gains[article] for article in chart[:_DEPTH]]) / discounted(best)
