"""Views and reads by the list that they came from, for hybrid's click rates."""

from sqlalchemy import case, func, select

from services.common.access import api_router
from services.common.readers import CLICKS_PATH, ClicksQuery
from services.common.service import ContextDep
from services.profile.tables import events
from services.ranking.experiments import Clicks

router = api_router()


@router.post(CLICKS_PATH)
def clicks_by_list(query: ClicksQuery, context: ContextDep) -> dict[str, Clicks]:
    list_id = events.c.list_id
    # A click and the time spent are two events but one read, and a read shows that there was a view.
    views = (
        select(
            func.substr(list_id, 1, func.length(list_id) - query.unique_length).label("kind"),
            events.c.reader,
            func.max(case((events.c.type == "read", 1), else_=0)).label("read"),
        )
        .where(events.c.at.between(query.since, query.until), events.c.type.in_(["shown", "read"]))
        .where(func.length(list_id) > query.unique_length, list_id.startswith(query.prefix, autoescape=True))
        .group_by(events.c.reader, list_id, events.c.article)
        .subquery()
    )
    by_reader = select(views.c.kind, func.count(), func.sum(views.c.read)).group_by(views.c.kind, views.c.reader)
    kind, shown, reads = by_reader.subquery().c
    sums = map(func.sum, (shown, reads, shown * shown, reads * reads, shown * reads))
    with context.database.read() as connection:
        rows = connection.execute(select(kind, func.count(), *sums).group_by(kind))
        return {row[0]: Clicks(*map(int, row[1:])) for row in rows}
