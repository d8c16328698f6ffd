from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, MetaData, Table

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
