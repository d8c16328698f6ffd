"""The read queries behind the editors' routes: articles' categories, corrections, stories and the model."""

from sqlalchemy import Connection, func, select

from services.classifier import store
from services.classifier.categories.labels import LabelOrigin
from services.classifier.categories.reclassification import count_stale
from services.classifier.learning.trainer import MODEL
from services.classifier.models import Classification, Correction, ModelStatus, Story
from services.classifier.stories.clustering import RECENT_ARTICLES
from services.classifier.tables import classifications, corrections
from services.common.contracts.fields import Page
from services.common.errors import UnavailableError

c = classifications.c


def articles(
    connection: Connection, *, category: str | None, origin: LabelOrigin | None, before: int | None, limit: int
) -> Page[Classification]:
    query = store.ARTICLES.order_by(c.article_seq.desc()).limit(limit + 1)
    if category:
        query = query.where(c.top_category == category)
    if origin:
        query = query.where(c.origin == origin)
    if before:
        query = query.where(c.article_seq < before)
    found = store.load(connection, query)
    cursor = str(found[limit - 1].article_seq) if len(found) > limit else None
    return Page(items=[Classification.model_validate(each) for each in found[:limit]], next_cursor=cursor)


def all_corrections(connection: Connection, *, skip: int, limit: int) -> Page[Correction]:
    newest = select(corrections).order_by(corrections.c.corrected_at.desc(), corrections.c.article)
    found = connection.execute(newest.offset(skip).limit(limit + 1)).all()
    cursor = str(skip + limit) if len(found) > limit else None
    return Page(items=[Correction.model_validate(each) for each in found[:limit]], next_cursor=cursor)


def stories(connection: Connection, *, limit: int) -> list[Story]:
    """Stories with several articles. Only recent articles are read, so the cost does not grow with the archive."""
    latest = select(c.story, c.published_at).where(~c.deleted).order_by(c.article_seq.desc()).limit(RECENT_ARTICLES)
    story, published_at = latest.subquery().c
    shared = select(story).group_by(story).having(func.count() > 1)
    ids = connection.scalars(shared.order_by(func.max(published_at).desc(), story).limit(limit))
    found = {each: Story(id=each, articles=[]) for each in ids}
    for article in store.load(connection, store.ARTICLES.where(c.story.in_(found)).order_by(c.published_at, c.id)):
        found[article.story].articles.append(Classification.model_validate(article))
    return list(found.values())


def model_status(connection: Connection) -> ModelStatus:
    requested = store.training_counters(connection)[store.RETRAINS_REQUESTED]
    model = connection.execute(MODEL).first()
    if not model:
        raise UnavailableError("The first category model is still being trained, which takes a few seconds.")
    stale = count_stale(connection)
    return ModelStatus(
        **model._asdict(), training=requested > model.tallies[store.RETRAINS_REQUESTED], reclassifying=stale
    )
