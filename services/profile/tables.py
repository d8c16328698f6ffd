from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    func,
    true,
)

from services.common import clock
from services.common.tables import published_columns

metadata = MetaData()


def _reader() -> Column[str]:
    return Column("reader", Text, ForeignKey("readers.id", ondelete="CASCADE"), primary_key=True)


readers = Table(
    "readers",
    metadata,
    Column("id", Text, primary_key=True),
    # Changes with anything that could change the reader's lists, and is never used twice.
    Column("version", BigInteger, nullable=False),
    # The last version that did more than add or replace interaction summaries. A cache that holds an earlier version
    # must be sent the whole reader.
    Column("rewritten", BigInteger, nullable=False),
    # Category shares from typed weights, and from the questionnaire.
    Column("typed", JSON, nullable=False, default=dict),
    Column("rated", JSON, nullable=False, default=dict),
    # What the typed weights override, as in `StatedInterests`.
    Column("typed_last", Boolean, nullable=False, server_default=false()),
    Column("overridden_at", Double),
    # Lists of [kind, name].
    Column("follows", JSON, nullable=False, default=list),
    Column("mutes", JSON, nullable=False, default=list),
    # What the reader did up to this time no longer shows an interest.
    Column("reset_at", Double),
    Column("stated_at", Double),
    Column("created_at", Double, nullable=False),
    # Null for all but guests.
    Column("guest_active_at", Double, index=True),
    # For a guest who has reported events: a keyed hash of the network that asked for the guest.
    Column("network_hash", Text),
    # Whether any of their events came with a token, and not with a server key.
    Column("self_reported", Boolean, nullable=False, server_default=false()),
)

events = Table(
    "events",
    metadata,
    _reader(),
    Column("id", Text, primary_key=True),
    Column("article", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("at", Double, nullable=False, index=True),
    Column("arrived_at", Double, nullable=False),
    Column("seconds", Double),
    Column("rating", Integer),
    Column("list_id", Text),
    # False if a browser claimed a list that we did not serve to this reader with this article.
    Column("verified", Boolean, nullable=False, server_default=true()),
    # The reader comes first, so that the events of one visit are written side by side.
    Index("ix_events_reader_article", "reader", "article"),
)

# Interaction summaries: one row for all of a reader's events on one article, with the fields of `InteractionSummary`.
# The table's name in SQL, in backups and in a reader's export is "traces".
interactions = Table(
    "traces",
    metadata,
    _reader(),
    Column("article", Text, primary_key=True),
    Column("weight", Double, nullable=False),
    Column("at", Double, nullable=False),
    Column("read", Boolean, nullable=False),
    Column("dismissed", Boolean, nullable=False),
    Column("shown", Integer, nullable=False),
    Column("shown_at", Double, nullable=False),
    Column("rated", Double, nullable=False),
    Column("saved", Boolean, nullable=False),
    # The article's categories, kept here so that a profile outlives its articles.
    Column("categories", JSON(none_as_null=True)),
    # The reader's version when the row was written.
    Column("version", BigInteger, nullable=False),
    # Nine rows in ten are only views. Their `at` is 0, so this index can leave them out without reading the table.
    Index("ix_traces_article", "article", "at"),
    Index("ix_traces_changes", "reader", "version"),
    sqlite_with_rowid=False,
)

# How many articles each reader saw and opened in each hour, by the part of the list's id that is not random.
list_views = Table(
    "list_views",
    metadata,
    Column("kind", Text, primary_key=True),
    _reader(),
    Column("hour_at", Double, primary_key=True),
    Column("shown", Integer, nullable=False),
    Column("reads", Integer, nullable=False),
    Index("ix_list_views_reader", "reader"),
    sqlite_with_rowid=False,
)

# Each article's views, exposure and reads at several half-lives, decayed to `at`. The table's name in SQL is "tallies".
decayed_counts = Table(
    "tallies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("counts", JSON, nullable=False),
    *published_columns(),
)

# The times of readers' latest reads of articles, without the readers' ids, in slices of time.
read_times = Table(
    "read_times",
    metadata,
    # `start` as text, since a topic's ids are.
    Column("id", Text, primary_key=True),
    Column("start", BigInteger, nullable=False, index=True),
    # An array of `ranking.catalog.recent_reads.READ`.
    Column("reads", LargeBinary, nullable=False),
    *published_columns(),
)

ratings = Table(
    "ratings",
    metadata,
    _reader(),
    Column("article", Text, primary_key=True),
    # As it was when rated, so that a profile outlives its articles.
    Column("category", Text, nullable=False),
    Column("rating", Integer, nullable=False),
)

accounts = Table(
    "accounts",
    metadata,
    _reader(),
    Column("username", Text, nullable=False),
    # The username as it is compared.
    Column("folded", Text, nullable=False, unique=True),
    Column("password_hash", Text, nullable=False, info={"secret": True}),
    Column("role", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    # Keyed hashes of the addresses that it last signed in from, the latest first.
    Column("known_addresses", JSON, nullable=False, server_default="[]"),
)

invitations = Table(
    "invitations",
    metadata,
    # A hash of the code.
    Column("id", Text, primary_key=True),
    Column("role", Text, nullable=False),
    # Printed by a start, and good only until there is an admin.
    Column("first", Boolean, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# What was issued. A key itself is never stored.
keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("scopes", JSON, nullable=False),
    Column("hint", Text, nullable=False),
    # The fingerprint of the signing key that it was made with.
    Column("signer", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

revocations = Table(
    "revocations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("until", Double),
    *published_columns(),
)

# Copies of what ingest and the classifier publish. Either may arrive first.
articles = Table(
    "articles",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("url", Text, nullable=False),
    # A job clears it once it has passed.
    Column("embargo_until", Double, index=True),
    Column("expires_at", Double),
)

classifications = Table(
    "classifications",
    metadata,
    Column("id", Text, primary_key=True),
    Column("categories", JSON, nullable=False),
    Column("top_category", Text, nullable=False),
    Column("labelled", Boolean, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("story", Text, nullable=False),
    Index("ix_classifications_surest", "top_category", "labelled", "confidence"),
)


# Whom a limit on weight applies to: a reader, or all the guests of one network together.
ORIGIN = func.coalesce(readers.c.network_hash, readers.c.id)
IS_GUEST = readers.c.guest_active_at.is_not(None)
# No limit applies to a reader whom only server keys report on.
IS_TRUSTED = ~IS_GUEST & ~readers.c.self_reported


def is_published() -> ColumnElement[bool]:
    """A condition on `articles`. Readers can name any id, so an embargoed or expired one must not reveal its title."""
    now = clock.now()
    return (func.coalesce(articles.c.embargo_until, now) <= now) & (func.coalesce(articles.c.expires_at, now) >= now)
