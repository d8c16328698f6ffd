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
    false,
)

from services.common.tables import published_columns

metadata = MetaData()

classifications = Table(
    "classifications",
    metadata,
    Column("id", Text, primary_key=True),
    *published_columns(),
    Column("deleted_at", Double, index=True),
    # Copied from the article.
    Column("article_seq", BigInteger, nullable=False),
    Column("title", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("publisher", Text, nullable=False),
    Column("language", Text),
    Column("published_at", Double, nullable=False),
    Column("section", Text),
    Column("given", JSON, nullable=False),
    # Computed by the classifier.
    Column("embedding", LargeBinary, nullable=False),
    Column("embedder", Text, nullable=False),
    Column("story", Text, nullable=False, index=True),
    Column("categories", JSON, nullable=False),
    Column("top_category", Text, nullable=False),
    Column("former_categories", JSON, nullable=False, server_default="[]"),
    Column("origin", Text, nullable=False),
    Index("ix_classifications_latest", "article_seq", "deleted", "story", "published_at"),
    Index("ix_classifications_category", "top_category", "article_seq"),
    Index("ix_classifications_origin", "origin", "article_seq"),
    Index("ix_classifications_lessons", "origin", "top_category", "article_seq"),
)

corrections = Table(
    "corrections",
    metadata,
    Column("article", Text, primary_key=True),
    Column("categories", JSON, nullable=False),
    # As they were when corrected, so that the training example outlives the article.
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("corrected_at", Double, nullable=False),
)

# The site's own categories, if it has any: one row.
taxonomies = Table(
    "schemes",
    metadata,
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("scheme", JSON, nullable=False),
)

# Each former category, and the one that took over its readers.
renames = Table(
    "renames",
    metadata,
    Column("id", Text, primary_key=True),
    *published_columns(),
    Column("successor", Text, nullable=False),
    Column("merged", Boolean, nullable=False, server_default=false()),
)

# The model that every replica uses: one row.
models = Table(
    "models",
    metadata,
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("method", Text, nullable=False),
    Column("embedder", Text, nullable=False),
    # A digest of the taxonomy and the settings that it was made by.
    Column("recipe", Text, nullable=False),
    # The value of each `TrainingCounter` when training began.
    Column("tallies", JSON, nullable=False),
    Column("examples", Integer, nullable=False),
    Column("labelled", Integer, nullable=False),
    Column("trained_at", Double, nullable=False),
    Column("predictor", LargeBinary, nullable=False),
)
