"""Makes one edition's digests."""

import asyncio
from collections.abc import Iterable, Sequence

from more_itertools import chunked

from services.common.context import Context
from services.common.errors import InvalidError
from services.hybrid import cursors
from services.hybrid.boxes import Box
from services.hybrid.briefs import brief_for
from services.hybrid.digests import store
from services.hybrid.digests.models import MAX_ITEMS, DigestsIn
from services.hybrid.digests.store import Record
from services.hybrid.models import Listing, Recommendation
from services.hybrid.newsstand import Newsstand
from services.hybrid.rack import Item, as_report
from services.hybrid.tastes import readers_now
from services.ranking.reader import Reader, Taste

_AT_ONCE = 200
_RECORDED = ["id", "story", *(field for field in Recommendation.model_fields if field not in Listing.model_fields)]


class Mailing:
    def __init__(self, context: Context, newsstand: Newsstand, asked: DigestsIn) -> None:
        self.placement = newsstand.desk.placement(asked.placement)
        self._context = context
        self._newsstand = newsstand
        self._asked = asked
        if len(asked.readers) * (asked.limit or self.placement.limit) > MAX_ITEMS:
            raise InvalidError(f"one call gives {MAX_ITEMS:,} items at most; send fewer at a time", field="readers")

    async def digests(self) -> list[Item]:
        records: dict[str, Record] = {reader: {} for reader in self._asked.readers}
        due = list(records)
        while due:
            for some in chunked(due, _AT_ONCE):
                records |= await self._records(some)
            # An article may have been withdrawn while the later readers were being done.
            fit = self._fit_to_send(records.values())
            due = [reader for reader, record in records.items() if not _intact(record, fit)]
        return [{"reader": reader, **record, "items": _dressed(record, fit)} for reader, record in records.items()]

    async def _records(self, ids: Sequence[str]) -> dict[str, Record]:
        database, edition = self._context.database, self._asked.edition
        earlier = await asyncio.to_thread(store.load, database, edition, ids)
        fit = self._fit_to_send(earlier.records.values())
        records = {reader: record for reader, record in earlier.records.items() if _intact(record, fit)}
        # No fallback here: a newsletter can wait for profile, and cannot be taken back.
        for reader in await readers_now(self._context.peers, [each for each in ids if each not in records]):
            served = cursors.served_of(earlier.sent[reader.id])
            if record := earlier.records.get(reader.id):
                records[reader.id] = self._topped_up(reader, served, record, fit)
            else:
                records[reader.id] = self._new(reader, served)
            await asyncio.sleep(0)  # the site's lists are served in between
        if not self._asked.preview and (
            lost := await asyncio.to_thread(store.save, database, edition, records, earlier)
        ):
            records |= await self._records(lost)
        return records

    def _new(self, reader: Reader, served: cursors.Served) -> Record:
        box = self._box(reader, self._asked.limit)
        box.pin(served)
        box.fill(cursors.adding(served, box.items))
        head = {"id": box.brief.new_id(), "experiment": box.brief.experiment, "variant": box.brief.variant}
        return head | {"items": _recorded(box)}

    def _topped_up(self, reader: Reader, served: cursors.Served, record: Record, fit: dict[str, Item]) -> Record:
        box = self._box(reader, len(record["items"]))
        box.pinned = list(enumerate(_dressed(record, fit)))
        box.fill(served)
        return record | {"items": _recorded(box)}

    def _box(self, reader: Reader, limit: int | None) -> Box:
        brief = brief_for(self.placement, reader.id, limit=limit, filters=self._asked)
        return Box(self._newsstand, brief, Taste(reader, self._newsstand.catalog))

    def _fit_to_send(self, records: Iterable[Record]) -> dict[str, Item]:
        """By id, the listings of those of their articles that may still go out."""
        newsstand = self._newsstand
        fit = newsstand.visible()
        if (unblocked := newsstand.desk.orders(self.placement.name).unblocked) is not None:
            fit &= unblocked
        named = {each for record in records for item in record["items"] for each in (item["id"], *item["also"])}
        rows = {each: newsstand.catalog.rows.get(each) for each in named}
        return {each: newsstand.listings[row] for each, row in rows.items() if row is not None and fit[row]}


def _intact(record: Record, fit: dict[str, Item]) -> bool:
    return all(item["id"] in fit for item in record["items"])


def _recorded(box: Box) -> list[Item]:
    return [
        {field: item[field] for field in _RECORDED} | {"also": [report["id"] for report in item["also"]]}
        for item in box.items
    ]


def _dressed(record: Record, fit: dict[str, Item]) -> list[Item]:
    def reports(ids: list[str]) -> list[Item]:
        return [as_report(fit[other]) for other in ids if other in fit]

    return [fit[item["id"]] | item | {"also": reports(item["also"])} for item in record["items"] if item["id"] in fit]
