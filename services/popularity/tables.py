from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

from services.common.tables import published_columns

metadata = MetaData()


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


posts = Table(
    "posts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("alias", Text),
    Column("source", Text, nullable=False),
    Column("account", BigInteger, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("original", Text),
    Column("reposts", Integer, nullable=False),
    Column("likes", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("edited_at", Double),
    Column("received_at", Double, nullable=False, index=True),
    # Both are null once matching no longer needs them.
    Column("text", Text),
    Column("links", JSON(none_as_null=True)),
    # The post's position in the queue for matching, and null once it is matched.
    Column("ticket", BigInteger),
    # Article id -> score, for its own text and links.
    Column("hits", JSON(none_as_null=True)),
    # Whether it was matched with MATCHING=plain.
    Column("plain", Boolean, nullable=False, server_default="0"),
    # The fingerprint of its text, which duplicates share: see `text_fingerprint`.
    Column("wording", BigInteger),
    Column("deleted", Boolean, nullable=False, server_default="0"),
    Index("ix_posts_waiting", "ticket", **_where("ticket IS NOT NULL")),
    Index("ix_posts_with_text", "received_at", **_where("text IS NOT NULL")),
    Index("ix_posts_original", "original", **_where("original IS NOT NULL")),
    Index("ix_posts_alias", "alias", **_where("alias IS NOT NULL")),
)

# A post and an article that it is about. The caps and the trending counts are worked out from these.
mentions = Table(
    "mentions",
    metadata,
    Column("post", Text, nullable=False, index=True),
    Column("article", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("account", BigInteger, nullable=False),
    # The fingerprint of the post's text, as in `posts`.
    Column("wording", BigInteger),
    Column("at", Double, nullable=False),
    # How many mentions the row stands for: the post itself, and the reposts that its platform reported.
    Column("voices", Integer, nullable=False),
    Column("plain", Boolean, nullable=False),
    # What is left of the post's score after the caps.
    Column("credit", Double, nullable=False),
    Index("ix_mentions_article", "article", "plain", "at"),
    # A window's scores are read from this index alone.
    Index("ix_mentions_window", "plain", "at", "article", "credit"),
    Index("ix_mentions_account", "account"),
    Index("ix_mentions_wording", "wording", **_where("wording IS NOT NULL")),
)

# Each way of matching has its own sum, so that changing the setting never mixes them.
totals = Table(
    "totals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("plain", Double, nullable=False),
    # Decayed to `at`, the time of the article's newest post.
    Column("checked", Double, nullable=False),
    Column("at", Double, nullable=False, index=True),
    *published_columns(),
)

# What checked matching needs of ingest's articles and the classifier's embeddings.
articles = Table(
    "articles",
    metadata,
    Column("id", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    # A hash of its canonical URL.
    Column("link", BigInteger, nullable=False, index=True),
    Column("arrived_at", Double, nullable=False, index=True),
    # Whether the posts that arrived before it have been searched for any that should be matched again.
    Column("screened", Boolean, nullable=False, index=True),
    Column("language", Text, nullable=False),
    Column("evidence", LargeBinary, nullable=False),
    # Its headline and first sentences, to embed if the classifier's embedding has not arrived.
    Column("opening", Text, nullable=False),
    Index("ix_articles_seq", "seq", "arrived_at"),
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("embedding", LargeBinary, nullable=False),
)

sources = Table(
    "sources",
    metadata,
    Column("id", Text, primary_key=True),
    # Changes with the settings, which restarts the source.
    Column("version", BigInteger, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("token", Text),
    Column("cursor", JSON, nullable=False),
    Column("status", Text, nullable=False),
    Column("received", BigInteger, nullable=False),
    Column("per_minute", Double, nullable=False),
    Column("last_post_at", Double),
    Column("last_error", Text),
    Column("last_error_at", Double),
    Column("retry_at", Double),
)

# Posts that X has charged for. It outlives its source, so that adding one again does not renew the budget.
spending = Table(
    "spending",
    metadata,
    Column("source", Text, primary_key=True),
    Column("day", Integer, nullable=False),
    Column("posts", Integer, nullable=False),
)
