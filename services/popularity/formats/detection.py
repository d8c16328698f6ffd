"""Detects which format a JSON record is in, and reads it with that format's reader."""

from collections.abc import Callable

from services.popularity.formats import bluesky, mastodon, x
from services.popularity.formats.rows import RowReader
from services.popularity.formats.shared import JsonObject
from services.popularity.models import Delivery, Post

# Keys under which APIs and saving tools put a post, or a list of them.
_WRAPPERS = ("posts", "statuses", "feed", "results", "tweets", "tweet", "status")
# Beside `posts` in the body of a request.
_DELETIONS = ("deleted", "deleted_authors")
# A tweet has these, but so may a row of ours, which is then recognised by the fields that no tweet has.
_LIKE_A_TWEET = {"author_id", "conversation_id"}
_ONLY_OURS = Post.model_fields.keys() - {"id", "text", "created_at", "source", "author"}


def _nothing(_: JsonObject) -> Delivery:
    return Delivery()


def _tweet(tweet: JsonObject) -> Delivery:
    return x.read_v2({"data": tweet})


# The first entry whose keys a record has all of says what it is.
_READERS: list[tuple[set[str], Callable[[JsonObject], Delivery]]] = [
    ({"id_str", "entities"}, x.read_v1),
    ({"id_str", "user"}, x.read_v1),
    ({"delete"}, x.read_v1),
    *(({"id", "text", key}, _tweet) for key in ("entities", "edit_history_tweet_ids", "referenced_tweets")),
    ({"did", "kind"}, bluesky.read_event),
    ({"$type", "payload"}, bluesky.read_event),
    ({"uri", "record"}, bluesky.read_view),
    ({"uri", "account"}, mastodon.read_status),
    ({"event", "payload"}, mastodon.read_event),
    ({"url", "history"}, mastodon.read_trend),
]
# The same, for records that have no text of their own.
_ENVELOPES: list[tuple[set[str], Callable[[JsonObject], Delivery]]] = [
    ({"data"}, x.read_v2),
    ({"post"}, bluesky.read_view),
    *(({notice}, _nothing) for notice in ("limit", "meta", "errors", "scrub_geo", "status_withheld", "disconnect")),
]


def read_record(record: object, *, place: str, rows: RowReader | None = None) -> Delivery:
    """`place` is where the record stands in its file, which tells equal posts with no id apart."""
    if isinstance(record, list):
        delivery = Delivery()
        for position, item in enumerate(record):
            delivery.extend(read_record(item, place=f"{place}.{position}", rows=rows))
        return delivery
    if isinstance(record, str):
        record = {"text": record}
    if not isinstance(record, dict):
        raise TypeError(record)
    fields = {name.strip().lower(): value for name, value in record.items()}
    if read := _platform_reader(record, fields):
        return read(record)
    deletions = {name: fields[name] for name in _DELETIONS if isinstance(fields.get(name), list)}
    if deletions and "text" not in fields:
        delivery = Delivery.model_validate(deletions)
        delivery.extend(read_record(fields.get("posts") or [], place=place, rows=rows))
        return delivery
    for wrapper in () if "text" in fields else _WRAPPERS:
        if isinstance(fields.get(wrapper), dict | list):
            return read_record(fields[wrapper], place=place, rows=rows)
    return Delivery(posts=[(rows or RowReader()).post(fields, place)])


def _platform_reader(record: JsonObject, fields: JsonObject) -> Callable[[JsonObject], Delivery] | None:
    for keys, read in _READERS if "text" in fields else [*_READERS, *_ENVELOPES]:
        if keys <= record.keys():
            return read
    is_ours = not _ONLY_OURS.isdisjoint(fields) or isinstance(fields.get("author"), str)
    like_a_tweet = {"id", "text"} <= record.keys() and not _LIKE_A_TWEET.isdisjoint(record)
    return _tweet if like_a_tweet and not is_ours else None
