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

_ASSIGNED_AT_ONCE = 32


@dataclass(frozen=True)
class Batch:
    articles: list[ClassifiedArticle]
    before: dict[str, ClassifiedArticle]
    replaced: dict[str, str]
    merged: dict[str, str]
    withdrawn: list[str]


class Intake:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._clusterer = StoryClusterer()
        # The `article_seq` of the last change that the clusterer has seen.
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
        merged = self._assign_stories(articles, before, self._classifier.embed(texts))
        replaced = {change.id: change.replaced_by for change in changes if change.deleted and change.replaced_by}
        return Batch(articles, before, replaced, merged, [change.id for change in changes if change.withdrawn])

    def apply(self, connection: Connection, batch: Batch) -> None:
        present = [article for article in batch.articles if not article.deleted]
        # Read again, since reclassification may have moved them since the batch was prepared.
        stored = store.by_id(connection, batch.before)
        for article in present:
            if known := stored.get(article.id):
                article.former_categories = known.former_categories
                article.categories = {} if known.origin == "given" else known.categories
        self._classifier.assign_categories(connection, present)
        store.publish(connection, batch.articles)
        moved = (
            ClassifiedArticle(*row)
            for row in select_in(connection, store.ARTICLES, classifications.c.story, batch.merged)
        )
        store.publish(connection, [replace(article, story=batch.merged[article.story]) for article in moved])
        examples_before = {old.id: old.training_example for old in batch.before.values()}
        store.increment(
            connection,
            store.EXAMPLES_CHANGED,
            sum(article.training_example != examples_before.get(article.id) for article in present),
        )
        for old, new in batch.replaced.items():
            corrections.transfer(connection, self._classifier, old, new)
        corrections.erase_text(connection, batch.withdrawn)

    def _assign_stories(
        self, articles: list[ClassifiedArticle], before: dict[str, ClassifiedArticle], vectors: Iterator[Vectors]
    ) -> dict[str, str]:
        """Assign stories, and return those that merged. `vectors` yields missing embeddings as threads finish them."""
        self._seen, self._clusterer.merged = None, {}
        for chunk in chunked(articles, _ASSIGNED_AT_ONCE):
            for article in chunk:
                if not article.deleted:
                    article.embedding = article.embedding or pack_embedding(next(vectors))
            to_assign = {each.id: _features(each) for each in chunk if _needs_story(each, before.get(each.id))}
            self._clusterer.precompute(list(to_assign.values()))
            for article in chunk:
                previous_story = before[article.id].story if article.id in before else ""
                if article.deleted:
                    self._clusterer.remove(article.id)
                else:
                    features = to_assign.get(article.id)
                    article.story = (
                        self._clusterer.assign(features, previous_story=previous_story or None)
                        if features
                        else previous_story
                    )
        self._seen = articles[-1].article_seq if articles else None
        return self._clusterer.merged

    def _catch_up(self, connection: Connection) -> None:
        """Rebuild the clusterer from SQL after a start, a batch that was not stored, or work by another replica."""
        order = classifications.c.article_seq
        if self._seen == (connection.scalar(select(func.max(order))) or 0):
            return
        self._clusterer = StoryClusterer()
        usable = store.ARTICLES.where(classifications.c.embedder == self._classifier.embedder)
        latest = usable.where(order > store.before_latest(connection, RECENT_ARTICLES)).order_by(order)
        for row in connection.execute(latest).yield_per(500):
            article = ClassifiedArticle(*row)
            self._clusterer.restore(_features(article), article.story)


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


def _needs_story(article: ClassifiedArticle, old: ClassifiedArticle | None) -> bool:
    """Whether it has to be placed in a story, or placed again."""
    clustered_on = attrgetter("text", "publisher", "published_at")
    return not article.deleted and (old is None or clustered_on(old) != clustered_on(article))


def _features(article: ClassifiedArticle) -> StoryFeatures:
    publisher = article.publisher.casefold()
    return StoryFeatures(article.id, publisher, article.published_at, article.text, article.language, article.vector)
