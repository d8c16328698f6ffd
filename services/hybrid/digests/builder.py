"""Makes one edition's digests."""

import asyncio
from collections.abc import Iterable, Sequence

from more_itertools import chunked

from services.common.auth.list_ids import ListSigner
from services.common.context import ServiceContext
from services.common.errors import InvalidError
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.filter_index import ItemData, as_report
from services.hybrid.cache.reader_cache import fetch_readers
from services.hybrid.digests import store
from services.hybrid.digests.models import MAX_ITEMS, DigestsIn
from services.hybrid.digests.store import DigestRecord
from services.hybrid.recommendations import cursors
from services.hybrid.recommendations.list_builder import ListBuilder
from services.hybrid.recommendations.list_spec import list_spec
from services.hybrid.recommendations.models import Listing, Recommendation
from services.ranking.readers.reader import Reader, ReaderFeatures

_BATCH_SIZE = 200
_STORED_FIELDS = ["id", "story", *(field for field in Recommendation.model_fields if field not in Listing.model_fields)]


class DigestBuilder:
    def __init__(
        self, context: ServiceContext, article_cache: ArticleCache, list_signer: ListSigner, request: DigestsIn
    ) -> None:
        self.placement = article_cache.editorial.placement(request.placement)
        self._context = context
        self._article_cache = article_cache
        self._list_signer = list_signer
        self._request = request
        if len(request.readers) * (request.limit or self.placement.limit) > MAX_ITEMS:
            raise InvalidError(f"one call gives {MAX_ITEMS:,} items at most; send fewer at a time", field="readers")

    async def digests(self) -> list[ItemData]:
        records: dict[str, DigestRecord] = {reader: {} for reader in self._request.readers}
        pending = list(records)
        while pending:
            for batch in chunked(pending, _BATCH_SIZE):
                records |= await self._records(batch)
            # An article may have been withdrawn while the later readers were being done.
            sendable = self._sendable_listings(records.values())
            pending = [reader for reader, record in records.items() if not _is_sendable(record, sendable)]
        return [self._digest(reader, record, sendable) for reader, record in records.items()]

    def _digest(self, reader: str, record: DigestRecord, sendable: dict[str, ItemData]) -> ItemData:
        """A record holds the short id, which is signed here because a withdrawn article may have been replaced."""
        items = _with_listings(record, sendable)
        return {"reader": reader, **record, "id": self._list_signer.sign(record["id"], reader, items), "items": items}

    async def _records(self, ids: Sequence[str]) -> dict[str, DigestRecord]:
        database, edition = self._context.database, self._request.edition
        earlier = await asyncio.to_thread(store.load, database, edition, ids)
        sendable = self._sendable_listings(earlier.records.values())
        records = {reader: record for reader, record in earlier.records.items() if _is_sendable(record, sendable)}
        # There is no fallback when profile is down, because a newsletter can wait but cannot be recalled.
        for reader in await fetch_readers(self._context.service_client, [each for each in ids if each not in records]):
            served = cursors.served_of(earlier.sent[reader.id])
            if record := earlier.records.get(reader.id):
                records[reader.id] = self._refilled(reader, served, record, sendable)
            else:
                records[reader.id] = self._new(reader, served)
            await asyncio.sleep(0)  # the site's lists are served in between
        if not self._request.preview and (
            overtaken := await asyncio.to_thread(store.save, database, edition, records, earlier)
        ):
            records |= await self._records(overtaken)
        return records

    def _new(self, reader: Reader, served: cursors.Served) -> DigestRecord:
        builder = self._builder(reader, self._request.limit)
        builder.pin(served)
        builder.fill(cursors.adding(served, builder.items))
        head = {"id": builder.spec.new_id(), "experiment": builder.spec.experiment, "variant": builder.spec.variant}
        return head | {"items": _items_to_store(builder)}

    def _refilled(
        self, reader: Reader, served: cursors.Served, record: DigestRecord, sendable: dict[str, ItemData]
    ) -> DigestRecord:
        builder = self._builder(reader, len(record["items"]))
        builder.pinned = list(enumerate(_with_listings(record, sendable)))
        builder.fill(served)
        return record | {"items": _items_to_store(builder)}

    def _builder(self, reader: Reader, limit: int | None) -> ListBuilder:
        spec = list_spec(self.placement, reader.id, limit=limit, filters=self._request)
        return ListBuilder(self._article_cache, spec, ReaderFeatures(reader, self._article_cache.catalog))

    def _sendable_listings(self, records: Iterable[DigestRecord]) -> dict[str, ItemData]:
        """The listings, by id, of the articles in these records that may still be sent."""
        article_cache = self._article_cache
        allowed = article_cache.visible()
        if (unblocked := article_cache.editorial.effects(self.placement.name).unblocked) is not None:
            allowed &= unblocked
        named = {each for record in records for item in record["items"] for each in (item["id"], *item["also"])}
        rows = {each: article_cache.catalog.rows.get(each) for each in named}
        return {each: article_cache.listings[row] for each, row in rows.items() if row is not None and allowed[row]}


def _is_sendable(record: DigestRecord, sendable: dict[str, ItemData]) -> bool:
    return all(item["id"] in sendable for item in record["items"])


def _items_to_store(builder: ListBuilder) -> list[ItemData]:
    return [
        {field: item.get(field) for field in _STORED_FIELDS} | {"also": [report["id"] for report in item["also"]]}
        for item in builder.items
    ]


def _with_listings(record: DigestRecord, sendable: dict[str, ItemData]) -> list[ItemData]:
    def reports(ids: list[str]) -> list[ItemData]:
        return [as_report(sendable[other]) for other in ids if other in sendable]

    return [
        sendable[item["id"]] | item | {"also": reports(item["also"])}
        for item in record["items"]
        if item["id"] in sendable
    ]
