"""Brings stale articles up to the current model, the newest first."""

from dataclasses import replace

from sqlalchemy import Connection, func, select

from services.classifier import store
from services.classifier.categories.classifier import Classifier
from services.classifier.store import ClassifiedArticle
from services.classifier.tables import classifications
from services.common.changefeed.change_log import counter
from services.common.db.database import upsert
from services.common.db.lookups import AnySelect
from services.common.tables import counters
from services.common.text.embedding import pack_embedding

_BATCH = 200
# A smaller change in weight is not published, because every follower and Solr would have to apply it.
_MIN_PUBLISHED_SHIFT = 0.05

# Two counters hold the range of `article_seq` that is stale. With a flag on each row, every new model would rewrite
# the whole table twice.
_SPAN = "stale after", "stale until"
_ORDER = classifications.c.article_seq


def mark_stale(connection: Connection, *, after: int) -> None:
    """Mark every article since this `article_seq` as stale, in addition to those that are already."""
    unfinished_after, unfinished_until = _span(connection)
    after = min(after, unfinished_after) if unfinished_after < unfinished_until else after
    _set_span(connection, after, connection.scalar(select(func.max(_ORDER))) or 0)


def count_stale(connection: Connection) -> int:
    after, until = _span(connection)
    return connection.scalar(_between(after, until).with_only_columns(func.count())) or 0


def reclassify(classifier: Classifier) -> bool:
    """Reclassify one batch, and return whether anything was stale."""
    with classifier.database.read() as connection:
        after, until = span = _span(connection)
        if until <= after:
            return False
        classifier.model_version(connection)
        stale = store.load(connection, _between(after, until).order_by(_ORDER.desc()).limit(_BATCH))
    outdated = [article.text for article in stale if article.embedder != classifier.embedder]
    embeddings = dict(zip(outdated, map(pack_embedding, classifier.embed(outdated)), strict=True))

    with classifier.database.write() as connection:
        # They may have been rewritten or withdrawn meanwhile.
        before = store.by_id(connection, [article.id for article in stale])
        articles = [replace(article) for article in before.values()]
        for article in articles:
            if article.text in embeddings:
                article.embedding, article.embedder = embeddings[article.text], classifier.embedder
        classifier.assign_categories(connection, articles)
        names = set(classifier.taxonomy(connection).names)
        store.publish(connection, [each for each in articles if _is_worth_publishing(before[each.id], each, names)])
        store.increment(
            connection,
            store.EXAMPLES_CHANGED,
            sum(each.training_example != before[each.id].training_example for each in articles),
        )
        # A newer model may have begun again from the top.
        if _span(connection) == span:
            _set_span(connection, after, stale[-1].article_seq - 1 if len(stale) == _BATCH else after)
    return True


def _is_worth_publishing(was: ClassifiedArticle, now: ClassifiedArticle, names: set[str]) -> bool:
    old, new = was.categories, now.categories
    shift = max(abs(old.get(name, 0) - new.get(name, 0)) for name in old | new)
    basis = (was.origin, was.embedder, was.top_category) != (now.origin, now.embedder, now.top_category)
    basis = basis or was.former_categories != now.former_categories
    return basis or shift >= _MIN_PUBLISHED_SHIFT or bool(old.keys() - new.keys() - names)


def _between(after: int, until: int) -> AnySelect:
    return store.ARTICLES.where(_ORDER.between(after + 1, until))


def _span(connection: Connection) -> tuple[int, int]:
    after, until = (counter(connection, name) for name in _SPAN)
    return after, until


def _set_span(connection: Connection, *span: int) -> None:
    upsert(connection, counters, [{"name": name, "value": value} for name, value in zip(_SPAN, span, strict=True)])
