from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text

metadata = MetaData()


def _reader() -> Column[str]:
    return Column("reader", Text, ForeignKey("readers.id", ondelete="CASCADE"), primary_key=True)


readers = Table(
    "readers",
    metadata,
    Column("id", Text, primary_key=True),
    # Changes with anything that could change the reader's lists, and is never used twice.
    Column("version", BigInteger, nullable=False),
    Column("categories", JSON, nullable=False, default=dict),
    Column("created_at", Double, nullable=False),
)

events = Table(
    "events",
    metadata,
    _reader(),
    Column("id", Text, primary_key=True),
    Column("article", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("at", Double, nullable=False),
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

# Copies of what ingest and the classifier publish. Either may arrive first.
articles = Table(
    "articles",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("embargo_until", Double),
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
