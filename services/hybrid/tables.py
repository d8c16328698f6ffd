"""The hybrid service's SQL tables."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from services.common.tables import published_columns

metadata = MetaData()

ranking_models = Table(
    "ranking_models",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("created_at", Double, nullable=False),
    # The time of the last list that it learned from.
    Column("trained_until", Double, nullable=False),
    Column("trained_on", Integer, nullable=False),
    Column("tested_on", Integer, nullable=False),
    Column("challenger_auc", Double, nullable=False),
    Column("champion_auc", Double, nullable=False),
    Column("won", Boolean, nullable=False),
    # Weights are stored only for models that won, or are on trial.
    Column("weights", JSON(none_as_null=True)),
    # A hash of the names of the features that it was trained on.
    Column("features", BigInteger),
    Column("challenger_recall", Double),
    Column("champion_recall", Double),
    # Null unless it had a trial on real readers: "running", "won", "lost" or "cancelled".
    Column("trial", Text),
    Column("trial_ended_at", Double),
    Column("trial_clicks", JSON(none_as_null=True)),
)

# The table stored as "desk" holds the editors' settings: a row for each placement ("placement/NAME") and for each
# rule ("rule/ID").
editorial_settings = Table(
    "desk",
    metadata,
    Column("id", Text, primary_key=True),
    Column("settings", JSON, nullable=False),
    Column("expires_at", Double),
    *published_columns(),
)

cursor_blocks = Table(
    "cursor_blocks",
    metadata,
    Column("id", LargeBinary, primary_key=True),
    Column("previous", LargeBinary, nullable=False),
    Column("served", LargeBinary, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
)

digests = Table(
    "digests",
    metadata,
    Column("reader", Text, primary_key=True),
    Column("edition", Text, primary_key=True),
    Column("created_at", Double, nullable=False, index=True),
    Column("sent", JSON, nullable=False),
    # A retry is answered from this. It is far larger than `sent`, so it is purged sooner.
    Column("record", JSON(none_as_null=True)),
)

studies = Table(
    "studies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("invitation", Text, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("articles", Integer, nullable=False),
    Column("popular_articles", Integer, nullable=False),
)

study_articles = Table(
    "study_articles",
    metadata,
    Column("study", Text, ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True),
    Column("article", Text, primary_key=True),
    # Newest first, which is how ties in score are broken.
    Column("position", Integer, nullable=False),
    Column("popularity", Double, nullable=False),
    Column("categories", JSON, nullable=False),
)

study_participants = Table(
    "study_participants",
    metadata,
    Column("study", Text, ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True),
    Column("reader", Text, primary_key=True, index=True),
    Column("invited_at", Double, nullable=False),
    # As it was when the participant's lists were made.
    Column("profile", JSON(none_as_null=True)),
)

study_rows = Table(
    "study_rows",
    metadata,
    Column("study", Text, ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True),
    Column("reader", Text, primary_key=True, index=True),
    Column("alpha", Double, primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("article", Text, nullable=False),
    Column("rating", Integer),
)
