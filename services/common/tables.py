"""Tables that every service has a copy of, beside its own."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, MetaData, Table, Text

metadata = MetaData()

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

# How far others have applied this service's topics.
followers = Table(
    "followers",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("seen_at", Double, nullable=False),
)

# How far this service has applied others' topics.
positions = Table(
    "positions",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# Each replica's worker, as it last reported. `troubles` is its `ServiceContext.failures`.
workers = Table(
    "workers",
    metadata,
    Column("replica", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("memory", BigInteger, nullable=False),
    Column("troubles", JSON, nullable=False),
)


def published_columns() -> list[Column[int] | Column[bool]]:
    """What a table needs, beside `id`, to be published as a topic. A deleted row stays, as a tombstone."""
    return [
        Column("seq", BigInteger, nullable=False, index=True),
        Column("deleted", Boolean, nullable=False, default=False),
    ]
