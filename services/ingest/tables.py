from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    false,
    true,
)

from services.common.contracts.articles import TEXT_FIELDS
from services.common.tables import published_columns

metadata = MetaData()

articles = Table(
    "articles",
    metadata,
    Column("id", Text, primary_key=True),
    *published_columns(),
    Column("from_feed", Boolean, nullable=False),
    Column("restricted", Boolean, nullable=False),
    Column("published_at", Double, nullable=False),
    Column("arrived_at", Double, nullable=False),
    Column("updated_at", Double),
    Column("deleted_at", Double),
    Column("embargo_until", Double),
    Column("expires_at", Double),
    Column("live_until", Double),
    Column("replaced_by", Text),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    *(Column(name, Text) for name in TEXT_FIELDS),
    Column("tags", JSON, nullable=False),
    Column("feeds", JSON, nullable=False),
    Column("categories", JSON(none_as_null=True)),
    Column("summary", Text, nullable=False),
    # The long texts come last, so that SQLite can read the other columns without scanning past them.
    Column("body", Text, nullable=False),
    Column("body_html", Text, nullable=False),
    # No index begins with `deleted`, because SQLite would then scan it instead of looking up a few ids.
    Index("ix_articles_newest", "published_at", "id"),
    Index("ix_articles_source", "source", "published_at", "id"),
    Index("ix_articles_section", "section", "published_at", "id"),
    Index("ix_articles_oldest", "from_feed", "arrived_at"),
)


def _article(*, primary_key: bool) -> Column[str]:
    owner = ForeignKey("articles.id", ondelete="CASCADE")
    return Column("article", Text, owner, primary_key=primary_key, nullable=False, index=True)


# Every match key that an article has had. `articles.deduplication` makes the keys.
article_keys = Table(
    "article_keys",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    _article(primary_key=False),
    sqlite_with_rowid=False,
)

# All that is kept of a purged article, so that it does not return as new.
purged_keys = Table(
    "purged_keys",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("withdrawn", Boolean, nullable=False, server_default=false()),
    sqlite_with_rowid=False,
)

# The feed that speaks for each feed article. `articles.ownership` explains the columns.
owners = Table(
    "owners",
    metadata,
    Column("article", Text, ForeignKey("articles.id", ondelete="CASCADE"), primary_key=True),
    Column("feed", Text, nullable=False),
    Column("publisher", BigInteger),
    Column("evidence", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# Each `updated_at` that was in the future when the API got it, and when that was.
future_versions = Table(
    "future_versions",
    metadata,
    Column("article", Text, ForeignKey("articles.id", ondelete="CASCADE"), primary_key=True),
    Column("updated_at", Double, primary_key=True),
    Column("arrived_at", Double, nullable=False),
)

# A sighting is what one feed, or one imported feed file, last said about one article.
sightings = Table(
    "sightings",
    metadata,
    Column("feed", Text, primary_key=True),
    _article(primary_key=True),
    Column("guid", BigInteger),
    Column("fingerprint", BigInteger, nullable=False),
    Column("published_at", Double, nullable=False),
    Column("among_newest", Boolean, nullable=False, default=False),
    Index("ix_sightings_newest", "feed", "published_at", "article"),
    Index("ix_sightings_marked", "feed", "among_newest", "article"),
)

feeds = Table(
    "feeds",
    metadata,
    Column("id", Text, primary_key=True),
    # `added_url` is the address that was typed; `url` follows discovery and permanent redirects.
    Column("added_url", Text, nullable=False),
    Column("url", Text, nullable=False, index=True),
    Column("title", Text),
    Column("site_url", Text),
    Column("folder", Text),
    Column("section", Text),
    Column("full_text", Boolean, nullable=False),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("digest", Text),
    Column("interval", Double),
    Column("failures", Integer, nullable=False, default=0),
    Column("last_error", Text),
    Column("last_attempt_at", Double),
    Column("last_success_at", Double),
    Column("next_attempt_at", Double, index=True),
    # A request to poll now increments `polls_asked`. A poll that began after it sets `polls_answered` to match.
    Column("polls_asked", Integer, nullable=False, default=1),
    Column("polls_answered", Integer, nullable=False, default=0),
    # The admin added it, so the server at `added_url` may be a private one.
    Column("trusted", Boolean, nullable=False, server_default=true()),
    # Set while a poll parses and stores the feed, so a poll that finds it set follows a crash.
    Column("parsing", Boolean, nullable=False, server_default=false()),
)

# The queue of articles whose web page is still to be fetched for its full text.
pages = Table(
    "pages",
    metadata,
    Column("article", Text, ForeignKey("articles.id", ondelete="CASCADE"), primary_key=True),
    Column("feed", Text, ForeignKey("feeds.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("host", Text, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("failures", Integer, nullable=False, default=0),
    Index("ix_pages_due", "host", "due_at"),
)
