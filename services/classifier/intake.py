"""Follows ingest: embeds each article, places it in a story, and publishes its categories."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from more_itertools import chunked
from sqlalchemy import Connection, func, select

from services.classifier import store
from services.classifier.categories import corrections
from services.classifier.categories.classifier import Classifier
from services.classifier.store import ClassifiedArticle
from services.classifier.stories.clustering import RECENT_ARTICLES, StoryClusterer
from services.classifier.stories.features import StoryFeatures
from services.classifier.tables import classifications
from services.common import clock
from services.common.contracts.topics import ArticleChange
from services.common.db.lookups import select_in
from services.common.text.embedding import Vectors, article_text, pack_embedding

_PLACED_AT_ONCE = 32


@dataclass(frozen=True)
class Batch:
    articles: list[ClassifiedArticle]
    before: dict[str, ClassifiedArticle]
    replaced: dict[str, str]
    merged: dict[str, str]


class Intake:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._stories = StoryClusterer()
        # The last of ingest's changes that the stories have seen.
        self._seen: int | None = None

    def prepare(self, changes: list[ArticleChange]) -> Batch:
        articles = [_article(change, self._classifier.embedder) for change in changes]
        with self._classifier.database.read() as connection:
            self._classifier.model_version(connection)
            self._catch_up(connection)
            before = store.by_id(connection, [article.id for article in articles])
        for article in articles:
            old = before.get(article.id)
            if old and (old.text, old.embedder) == (article.text, article.embedder):
                article.embedding = old.embedding
        texts = [article.text for article in articles if not (article.deleted or article.embedding)]
        merged = self._group(articles, before, self._classifier.embed(texts))
        replaced = {change.id: change.replaced_by for change in changes if change.deleted and change.replaced_by}
        return Batch(articles, before, replaced, merged)

    def apply(self, connection: Connection, batch: Batch) -> None:
        present = [article for article in batch.articles if not article.deleted]
        self._classifier.decide(connection, present)
        store.publish(connection, batch.articles)
        moved = (
            ClassifiedArticle(*row)
            for row in select_in(connection, store.ARTICLES, classifications.c.story, batch.merged)
        )
        store.publish(connection, [replace(article, story=batch.merged[article.story]) for article in moved])
        taught = {old.id: old.lesson for old in batch.before.values()}
        store.count(connection, "lessons", sum(article.lesson != taught.get(article.id) for article in present))
        for old, new in batch.replaced.items():
            corrections.hand_on(connection, self._classifier, old, new)

    def _group(
        self, articles: list[ClassifiedArticle], before: dict[str, ClassifiedArticle], vectors: Iterator[Vectors]
    ) -> dict[str, str]:
        """`vectors` has the missing embeddings, and is still being worked on meanwhile. Returns the merged stories."""
        self._seen, self._stories.merged = None, {}
        for some in chunked(articles, _PLACED_AT_ONCE):
            for article in some:
                if not article.deleted:
                    article.embedding = article.embedding or pack_embedding(next(vectors))
            news = {each.id: _report(each) for each in some if _is_news(each, before.get(each.id))}
            self._stories.foresee(list(news.values()))
            for article in some:
                was_in = before[article.id].story if article.id in before else ""
                if article.deleted:
                    self._stories.forget(article.id)
                else:
                    report = news.get(article.id)
                    article.story = self._stories.place(report, was_in=was_in or None) if report else was_in
        self._seen = articles[-1].article_seq if articles else None
        return self._stories.merged

    def _catch_up(self, connection: Connection) -> None:
        """Read the stories again after a start, a batch that was not stored, or another replica's turn."""
        order = classifications.c.article_seq
        if self._seen == (connection.scalar(select(func.max(order))) or 0):
            return
        self._stories = StoryClusterer()
        usable = store.ARTICLES.where(classifications.c.embedder == self._classifier.embedder)
        latest = usable.where(order > store.before_latest(connection, RECENT_ARTICLES)).order_by(order)
        for row in connection.execute(latest).yield_per(500):
            article = ClassifiedArticle(*row)
            self._stories.recall(_report(article), article.story)


def _article(change: ArticleChange, embedder: str) -> ClassifiedArticle:
    if change.deleted:
        return ClassifiedArticle(change.id, change.seq, deleted_at=clock.now())
    return ClassifiedArticle(
        change.id,
        change.seq,
        title=change.title,
        url=change.url,
        text=article_text(change.title, change.summary, change.body),
        publisher=change.source or "",
        language=change.language,
        published_at=change.published_at,
        section=change.section,
        given=change.categories or {},
        embedder=embedder,
    )


def _is_news(article: ClassifiedArticle, old: ClassifiedArticle | None) -> bool:
    """Whether it has to be placed in a story, or placed again."""
    reported = attrgetter("text", "publisher", "published_at")
    return not article.deleted and (old is None or reported(old) != reported(article))


def _report(article: ClassifiedArticle) -> StoryFeatures:
    publisher = article.publisher.casefold()
    return StoryFeatures(article.id, publisher, article.published_at, article.text, article.language, article.vector)
