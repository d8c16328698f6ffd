"""Reporting events: whose they may be, and which are dropped."""

from typing import Annotated, Any

from fastapi import Query, Request

from services.common import clock
from services.common.auth.access import PrivateParam, allow, api_router, caller_of
from services.common.auth.callers import Caller
from services.common.changefeed.publisher import WAITABLE
from services.common.errors import InvalidError
from services.common.http.app import component
from services.profile.events.crawlers import is_crawler
from services.profile.events.models import Accepted, Event, EventsIn
from services.profile.events.recorder import EventRecorder

router = api_router("readers")


@router.post("/v1/events", dependencies=[WAITABLE])
@allow("own")
async def record_events(
    body: EventsIn,
    request: Request,
    recorder: Annotated[EventRecorder, component(EventRecorder)],
    private: PrivateParam = False,
    count: Annotated[bool, Query(description="With false, they are left out of articles' views and reads.")] = True,
) -> Accepted:
    """Report what readers did. An event may arrive before its reader or its article. A crawler's are dropped."""
    caller, now = caller_of(request), clock.now()
    rows = [_row(event, place, caller, now) for place, event in enumerate(body.events)]
    if private or (caller.kind != "server" and is_crawler(request)):
        return Accepted(accepted=0, duplicates=0)
    accepted = await recorder.record(rows, caller, count=count)
    return Accepted(accepted=accepted, duplicates=len(rows) - accepted)


def _row(event: Event, place: int, caller: Caller, now: float) -> dict[str, Any]:
    if (reader := caller.reader_for(event.reader)) is None:
        raise InvalidError("Field required, unless the caller is the reader", field=f"events[{place}].reader")
    return vars(event) | {"reader": reader, "at": min(event.at or now, now), "verified": True}
