"""Views and reads by kind of list, as events arrive in any order and grouping."""

from itertools import permutations

from sqlalchemy import select

from services.common import clock
from services.profile.events import event_store
from services.profile.privacy.merging import merge
from services.profile.tables import list_views
from tests.profile.events.test_event_store import NOW, db, event  # noqa: F401

LIST = "front.spring.blend." + "a" * 24


def counted(connection, reader):
    rows = connection.execute(select(list_views).filter_by(reader=reader).where(list_views.c.shown > 0))
    return [(row.kind, (NOW - row.hour_at) / clock.HOUR, row.shown, row.reads) for row in rows]


def test_a_view_and_its_reads_count_once_in_the_hour_of_the_first(db):  # noqa: F811
    story = [("shown", "arts", 1.5), ("read", "arts", 0.5), ("read", "arts", 0.4), ("shown", "crime", 1.5)]
    for number, order in enumerate(permutations(story)):
        about = {"reader": str(number), "list_id": LIST}
        events = [event(kind, article, at=NOW - ago * clock.HOUR, **about) for kind, article, ago in order]
        for batch in events[:1], events[1:3], events:
            event_store.record(db, batch)
        assert counted(db, str(number)) == [("front.spring.blend", 2, 2, 1)]


def test_a_guests_views_go_with_them_and_other_lists_do_not_count(db):  # noqa: F811
    event_store.record(db, [event("read", "arts", list_id=LIST), event("shown", "crime", list_id=LIST, reader="guest")])
    event_store.record(db, [event("read", "sports", list_id="a" * 24), event("like", "sports", list_id=LIST)])
    merge(db, "guest", "ada")
    assert counted(db, "ada") == [("front.spring.blend", 1, 2, 1)]
