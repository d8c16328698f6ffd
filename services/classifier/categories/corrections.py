"""Editors' corrections. Each decides its article's categories at once, and is a training example for the next model."""

from sqlalchemy import Connection, delete, update

from services.classifier import store
from services.classifier.categories.classifier import Classifier
from services.classifier.categories.labels import best_first
from services.classifier.learning.predictors import CategoryWeights
from services.classifier.store import ClassifiedArticle
from services.classifier.tables import corrections
from services.common import clock
from services.common.db.database import upsert
from services.common.errors import NotFoundError


def find(connection: Connection, article_id: str) -> ClassifiedArticle:
    if article := store.by_id(connection, [article_id]).get(article_id):
        return article
    raise NotFoundError(f'No article "{article_id}" has been classified: it is unknown, withdrawn or still on its way.')


def correct(
    connection: Connection, classifier: Classifier, article_id: str, weights: CategoryWeights
) -> ClassifiedArticle:
    taxonomy, article, total = classifier.taxonomy(connection), find(connection, article_id), sum(weights.values())
    shares = best_first(
        (taxonomy.require(name, field="categories"), weight / total) for name, weight in weights.items()
    )
    row = {"categories": shares, "title": article.title, "text": article.text, "corrected_at": clock.now()}
    upsert(connection, corrections, [{"article": article_id, **row}])
    _republish(connection, classifier, [article])
    return article


def withdraw(connection: Connection, classifier: Classifier, article_id: str) -> None:
    if connection.execute(delete(corrections).where(corrections.c.article == article_id)).rowcount:
        _republish(connection, classifier, list(store.by_id(connection, [article_id]).values()))


def transfer(connection: Connection, classifier: Classifier, old: str, new: str) -> None:
    """Move a correction to the article that replaces its own, unless that one has a correction already."""
    if store.corrections_of(connection, [old, new]).keys() == {old}:
        connection.execute(update(corrections).where(corrections.c.article == old).values(article=new))
        _republish(connection, classifier, list(store.by_id(connection, [new]).values()))


def erase_text(connection: Connection, withdrawn: list[str]) -> None:
    """The categories stay, in case an article is posted again. The next model no longer learns from them."""
    erasing = update(corrections).where(corrections.c.article.in_(withdrawn)).values(title="", text="")
    if withdrawn and connection.execute(erasing).rowcount:
        store.increment(connection, store.CORRECTIONS_CHANGED)


def _republish(connection: Connection, classifier: Classifier, articles: list[ClassifiedArticle]) -> None:
    classifier.assign_categories(connection, articles)
    store.publish(connection, articles)
    store.increment(connection, store.CORRECTIONS_CHANGED)
