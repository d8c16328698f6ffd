from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text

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
    # Last, so that SQLite reads the other columns without walking through these.
    Column("body", Text, nullable=False),
    Column("body_html", Text, nullable=False),
    # None begins with `deleted`, or SQLite would walk it in place of looking a few ids up.
    Index("ix_articles_newest", "published_at", "id"),
    Index("ix_articles_source", "source", "published_at", "id"),
    Index("ix_articles_section", "section", "published_at", "id"),
    Index("ix_articles_oldest", "from_feed", "arrived_at"),
)


def _article(*, primary_key: bool) -> Column[str]:
    owner = ForeignKey("articles.id", ondelete="CASCADE")
    return Column("article", Text, owner, primary_key=primary_key, nullable=False, index=True)


# Everything that an article has been known by; identity.py makes the keys.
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
    sqlite_with_rowid=False,
)

# What a feed, or a feed file, last said about an article.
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
    # The address that the operator typed is the trusted one; `url` follows discovery and permanent redirects.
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
    # "Poll now" raises the first, and a poll that began after that raises the second to match.
    Column("polls_asked", Integer, nullable=False, default=1),
    Column("polls_answered", Integer, nullable=False, default=0),
)

# Articles whose page is still to be read.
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
