from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, MetaData, Table, Text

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
    # Only of those that won.
    Column("weights", JSON(none_as_null=True)),
)

# Placements and rules.
desk = Table(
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
