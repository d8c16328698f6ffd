"""What an editor looks through: articles' categories, corrections, stories and the model."""

from sqlalchemy import Connection, func, select

from services.classifier import store
from services.classifier.learning import MODEL
from services.classifier.models import Classification, Correction, ModelStatus, Story
from services.classifier.reclassifying import STALE
from services.classifier.tables import classifications, corrections
from services.classifier.verdicts import Origin
from services.common.errors import UnavailableError
from services.common.wire import Page

c = classifications.c


def articles(
    connection: Connection, *, category: str | None, origin: Origin | None, before: int | None, limit: int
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
    shared = select(c.story).where(~c.deleted).group_by(c.story).having(func.count() > 1)
    ids = connection.scalars(shared.order_by(func.max(c.published_at).desc(), c.story).limit(limit))
    found = {story: Story(id=story, articles=[]) for story in ids}
    for article in store.load(connection, store.ARTICLES.where(c.story.in_(found)).order_by(c.published_at, c.id)):
        found[article.story].articles.append(Classification.model_validate(article))
    return list(found.values())


def model_status(connection: Connection) -> ModelStatus:
    requested = store.tallies(connection)["requested"]
    model = connection.execute(MODEL).first()
    if not model:
        raise UnavailableError("The first category model is still being trained, which takes a few seconds.")
    stale = connection.scalar(STALE.with_only_columns(func.count()))
    return ModelStatus(**model._asdict(), training=requested > model.tallies["requested"], reclassifying=stale)
