"""The researcher's routes, and then the participant's."""

import asyncio
import hmac
from typing import Annotated, Any

from fastapi import Depends, Response
from sqlalchemy import Row, delete, select, update

from services.common.auth.access import allow, api_router
from services.common.contracts.fields import Id, Page
from services.common.errors import ConflictError, ForbiddenError, UnavailableError
from services.common.http.app import ContextDep, component
from services.common.http.versions import PreconditionDep
from services.hybrid.cache.reader_cache import fetch_readers
from services.hybrid.cache.sync import ArticleCacheDep, CacheSync
from services.hybrid.editorial.models import Placement, Slug
from services.hybrid.editorial.routes import EditorialDep
from services.hybrid.editorial.store import change_placement
from services.hybrid.studies import models, participants, pools, report, store
from services.hybrid.studies.models import Participation, Study, StudyReport
from services.hybrid.tables import studies

router = api_router("studies")


def _study(study: Slug, context: ContextDep) -> Row[Any]:
    with context.database.read() as connection:
        return store.find(connection, study)


StudyDep = Annotated[Row[Any], Depends(_study)]


class Csv(Response):
    media_type = "text/csv"


@router.post("/v1/studies")
@allow("editorial")
async def make_study(
    body: models.StudyIn,
    context: ContextDep,
    article_cache: ArticleCacheDep,
    cache_sync: Annotated[CacheSync, component(CacheSync)],
) -> Study:
    """Freeze a set of articles, with their categories and popularity, for participants to rate."""
    if unavailable_services := cache_sync.unavailable_services():
        raise UnavailableError(
            f"The scores may be out of date while {' and '.join(sorted(unavailable_services))} cannot be reached."
        )
    articles = store.snapshot_articles(article_cache, body)
    return await context.database.write_async(lambda connection: store.add(connection, body, articles))


@router.get("/v1/studies")
@allow("editorial")
def list_studies(context: ContextDep) -> Page[Study]:
    """Every study, newest first."""
    with context.database.read() as connection:
        rows = connection.execute(select(studies).order_by(studies.c.created_at.desc())).all()
        return Page(items=[store.described(connection, row) for row in rows])


@router.get("/v1/studies/{study}")
@allow("editorial")
def get_study(found: StudyDep, context: ContextDep) -> Study:
    """One study, with its invitation code and how many have finished."""
    with context.database.read() as connection:
        return store.described(connection, found)


@router.patch("/v1/studies/{study}")
@allow("editorial")
def change_study(found: StudyDep, body: models.StudyPatch, context: ContextDep, precondition: PreconditionDep) -> Study:
    """Close a study, or open it again."""
    with context.database.write() as connection:
        precondition.check(store.described(connection, store.find(connection, found.id)), "this study")
        connection.execute(update(studies).filter_by(id=found.id).values(open=body.open))
        return store.described(connection, store.find(connection, found.id))


@router.delete("/v1/studies/{study}", status_code=204)
@allow("editorial")
def delete_study(found: StudyDep, context: ContextDep, precondition: PreconditionDep) -> None:
    """Delete a study with all its ratings."""
    with context.database.write() as connection:
        precondition.check(store.described(connection, store.find(connection, found.id)), "this study")
        connection.execute(delete(studies).filter_by(id=found.id))


@router.post("/v1/studies/{study}/participants")
@allow("editorial")
def invite_participants(found: StudyDep, body: models.Invitees, context: ContextDep) -> Page[Participation]:
    """Invite readers by id, so that they need no code. The reply lists all the participants."""
    with context.database.write() as connection:
        participants.invite(connection, found, body.readers)
    return list_participants(found, context)


@router.get("/v1/studies/{study}/participants")
@allow("editorial")
def list_participants(found: StudyDep, context: ContextDep) -> Page[Participation]:
    """How far each participant has got."""
    with context.database.read() as connection:
        return Page(items=participants.participations(connection, study=found.id))


@router.get("/v1/studies/{study}/report")
@allow("editorial")
def get_study_report(found: StudyDep, context: ContextDep) -> StudyReport:
    """MAWP by α and by rank, with paired t-tests between popularity, the profile and the best blend."""
    with context.database.read() as connection:
        return report.report(connection, found)


@router.get("/v1/studies/{study}/rows.csv", response_class=Csv)
@allow("editorial")
def export_study(found: StudyDep, context: ContextDep) -> Csv:
    """A row for each participant, α and rank, with its article and rating."""
    disposition = f'attachment; filename="study-{found.id}.csv"'
    return Csv(report.as_csv(context, found), headers={"Content-Disposition": disposition})


@router.post("/v1/studies/{study}/apply")
@allow("editorial")
async def apply_study(
    found: StudyDep,
    body: models.Application,
    context: ContextDep,
    editorial: EditorialDep,
    precondition: PreconditionDep,
) -> Placement:
    """Make a placement rank by `hybrid` with the study's best α. Its other settings stay.

    `If-Match` takes the placement's version.
    """
    alpha = (await asyncio.to_thread(get_study_report, found, context)).best_alpha
    if alpha is None:
        raise ConflictError("No participant has finished yet, so there is no best α.")
    await change_placement(context, body.placement, precondition, strategy="hybrid", alpha=alpha)
    return editorial.placement(body.placement)


@router.get("/v1/participations")
@allow("own")
def list_participations(reader: Id, context: ContextDep) -> Page[Participation]:
    """The studies that a reader has been invited to or has joined."""
    with context.database.read() as connection:
        return Page(items=participants.participations(connection, reader=reader))


@router.post("/v1/studies/{study}/join")
@allow("own")
def join_study(found: StudyDep, reader: Id, body: models.Joining, context: ContextDep) -> Participation:
    """Join with the study's invitation code."""
    if not hmac.compare_digest(body.invitation.strip().encode(), found.invitation.encode()):
        raise ForbiddenError("That is not this study's invitation code.")
    with context.database.write() as connection:
        participants.invite(connection, found, [reader])
        return participants.participation(connection, found, reader)


@router.post("/v1/studies/{study}/pool")
@allow("own")
async def open_pool(found: StudyDep, reader: Id, context: ContextDep) -> models.Pool:
    """The articles for a participant to rate. The first call makes them from the profile, and later ones resume."""
    (participant,) = await fetch_readers(context.service_client, [reader])
    return await asyncio.to_thread(pools.open_pool, context, found, reader, participant.categories)


@router.post("/v1/studies/{study}/ratings")
@allow("own")
def rate_pool(found: StudyDep, reader: Id, body: models.PoolRatings, context: ContextDep) -> Participation:
    """Rate some or all of the pool. A rating can be changed until the study closes, and never alters the profile."""
    with context.database.write() as connection:
        return participants.rate(connection, found, reader, body.ratings)
