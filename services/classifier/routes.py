import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Query
from sqlalchemy import Connection

from services.classifier import queries, store
from services.classifier.categories import corrections
from services.classifier.categories.classifier import Classifier
from services.classifier.categories.labels import LabelOrigin
from services.classifier.categories.taxonomy import CategoryName
from services.classifier.categories.taxonomy_replacement import replace_taxonomy
from services.classifier.models import (
    Categories,
    Classification,
    Correction,
    CorrectionIn,
    ModelStatus,
    Prediction,
    Predictions,
    Replacement,
    Scheme,
    Stories,
    TextsIn,
)
from services.common.auth.access import CallerDep, allow, api_router
from services.common.changefeed.publisher import WAITABLE, wait_for_followers
from services.common.contracts.fields import Id, Page
from services.common.contracts.patterns import with_message
from services.common.contracts.topics import EDITORIAL, RENAMES
from services.common.errors import ForbiddenError, UnavailableError
from services.common.http.app import ContextDep, component
from services.common.http.versions import Precondition, PreconditionDep
from services.common.jobs.stall_timeout import StallTimeout

router = api_router("categories")

ClassifierDep = Annotated[Classifier, component(Classifier)]
LimitParam = Annotated[int, Query(ge=1, le=1000)]
CursorParam = Annotated[
    str | None, Query(pattern=with_message(r"^[0-9]{1,15}$", "the `next_cursor` of the page before"))
]

# The largest taxonomy takes about two minutes to train on.
_STALL_SECONDS = 300.0


async def _until_retrained(
    classifier: ClassifierDep,
    context: ContextDep,
    wait: Annotated[bool, Query(description="Reply once every article has been through the new model.")] = False,
) -> AsyncIterator[None]:
    yield
    timeout = StallTimeout(_STALL_SECONDS)
    while wait:
        status = await asyncio.to_thread(get_category_model, classifier)
        if not (status.training or status.reclassifying):
            await wait_for_followers(context, [RENAMES, EDITORIAL])
            return
        if timeout.has_expired(status):
            raise UnavailableError("The request is stored, but training has stalled; the server's log says why.")
        await asyncio.sleep(0.2)


# They finish in reverse order: the new model first, then its followers.
_RETRAINS = [WAITABLE, Depends(_until_retrained, scope="function")]


@router.post("/v1/classify")
@allow("articles", "editorial")
def classify(body: TextsIn, classifier: ClassifierDep) -> Predictions:
    """The top three categories of each text. Nothing is stored."""
    return Predictions(results=[Prediction(categories=each) for each in classifier.classify(body.texts)])


@router.get("/v1/categories", response_model_exclude_unset=True)
@allow("read")
def list_categories(
    classifier: ClassifierDep,
    caller: CallerDep,
    details: Annotated[bool, Query(description="Add each one's sections, topics and examples.")] = False,
) -> Categories:
    """The categories that articles and profiles are in."""
    if details and not caller.may("editorial"):
        raise ForbiddenError("`details` takes the scope `editorial`.")
    with classifier.database.read() as connection:
        return Categories.of(classifier.taxonomy(connection), details=details)


@router.put("/v1/categories", dependencies=_RETRAINS)
@allow("editorial")
def replace_categories(body: Scheme, classifier: ClassifierDep, precondition: PreconditionDep) -> Replacement:
    """Replace the categories with your own. Every article is then classified again, in the background."""
    return _replace(classifier, body, precondition)


@router.delete("/v1/categories", dependencies=_RETRAINS)
@allow("editorial")
def reset_categories(classifier: ClassifierDep, precondition: PreconditionDep) -> Replacement:
    """Go back to the categories that Broadsheet ships with."""
    return _replace(classifier, None, precondition)


@router.get("/v1/categories/model")
@allow("editorial")
def get_category_model(classifier: ClassifierDep) -> ModelStatus:
    """What the classifier has learned from."""
    with classifier.database.read() as connection:
        return queries.model_status(connection)


@router.post("/v1/categories/model", dependencies=_RETRAINS, status_code=204)
@allow("editorial")
def retrain_category_model(classifier: ClassifierDep) -> None:
    """Train on the latest labels now, and classify every article again, in the background."""
    with classifier.database.write() as connection:
        store.increment(connection, store.RETRAINS_REQUESTED)


@router.get("/v1/categories/articles")
@allow("editorial")
def list_classifications(
    classifier: ClassifierDep,
    category: Annotated[CategoryName | None, Query(description="Only those whose top category is this.")] = None,
    origin: LabelOrigin | None = None,
    limit: LimitParam = 50,
    cursor: CursorParam = None,
) -> Page[Classification]:
    """Articles with their categories, the last to arrive or change first."""
    with classifier.database.read() as connection:
        category = category and classifier.taxonomy(connection).require(category, field="category")
        return queries.articles(connection, category=category, origin=origin, before=int(cursor or 0), limit=limit)


@router.get("/v1/categories/articles/{article:path}")
@allow("editorial")
def get_classification(article: Id, classifier: ClassifierDep) -> Classification:
    """One article's categories, and where they came from."""
    with classifier.database.read() as connection:
        return Classification.model_validate(corrections.find(connection, article))


@router.get("/v1/categories/corrections")
@allow("editorial")
def list_corrections(classifier: ClassifierDep, limit: LimitParam = 50, cursor: CursorParam = None) -> Page[Correction]:
    """The newest first."""
    with classifier.database.read() as connection:
        return queries.all_corrections(connection, skip=int(cursor or 0), limit=limit)


@router.put("/v1/categories/corrections/{article:path}", dependencies=[WAITABLE])
@allow("editorial")
def correct_categories(
    article: Id, body: CorrectionIn, classifier: ClassifierDep, precondition: PreconditionDep
) -> Classification:
    """Set an article's categories for good. The model learns from it."""
    with classifier.database.write() as connection:
        _check_correction(connection, article, precondition)
        return Classification.model_validate(corrections.correct(connection, classifier, article, body.categories))


@router.delete("/v1/categories/corrections/{article:path}", dependencies=[WAITABLE], status_code=204)
@allow("editorial")
def withdraw_correction(article: Id, classifier: ClassifierDep, precondition: PreconditionDep) -> None:
    """Take a correction back, so that the article is classified as before."""
    with classifier.database.write() as connection:
        _check_correction(connection, article, precondition)
        corrections.withdraw(connection, classifier, article)


@router.get("/v1/stories")
@allow("editorial")
def list_stories(classifier: ClassifierDep, limit: LimitParam = 50) -> Stories:
    """Events that have several reports, the most recently reported first."""
    with classifier.database.read() as connection:
        return Stories(items=queries.stories(connection, limit=limit))


def _replace(classifier: Classifier, own: Scheme | None, precondition: Precondition) -> Replacement:
    with classifier.database.write() as connection:
        old = classifier.taxonomy(connection)
        precondition.check(Categories.of(old, details=False), "the taxonomy")
        return replace_taxonomy(connection, old, own)


def _check_correction(connection: Connection, article: str, precondition: Precondition) -> None:
    """An article with no correction has a version too, but `If-None-Match: *` asks only whether it has one."""
    found = store.by_id(connection, [article]).get(article)
    exists = found and (found.origin == "correction" or precondition.if_match is not None)
    precondition.check(Classification.model_validate(found) if exists else None, "this article's categorisation")
