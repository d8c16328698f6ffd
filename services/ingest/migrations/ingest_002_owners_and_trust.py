"""Record who owns each article, future versions, withdrawn keys, trusted feeds and unfinished polls"""

from collections import Counter
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa
from alembic import op

from services.common import clock

revision = "ingest_002"
down_revision = "ingest_001"


def upgrade() -> None:
    op.add_column("purged_keys", sa.Column("withdrawn", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("feeds", sa.Column("trusted", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("feeds", sa.Column("parsing", sa.Boolean(), nullable=False, server_default=sa.false()))
    owners = op.create_table(
        "owners",
        sa.Column("article", sa.Text(), sa.ForeignKey("articles.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("publisher", sa.BigInteger()),
        sa.Column("evidence", sa.Integer(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.bulk_insert(owners, _likeliest_owners())
    op.create_table(
        "future_versions",
        sa.Column("article", sa.Text(), sa.ForeignKey("articles.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("updated_at", sa.Double(), primary_key=True),
        sa.Column("arrived_at", sa.Double(), nullable=False),
    )
    future = "WHERE NOT from_feed AND (updated_at > :now OR updated_at > deleted_at)"
    for statement in (
        f"INSERT INTO future_versions SELECT id, updated_at, arrived_at FROM articles {future}",
        f"UPDATE articles SET updated_at = arrived_at {future}",
    ):
        op.get_bind().execute(sa.text(statement), {"now": clock.now()})


def _likeliest_owners() -> list[dict[str, Any]]:
    """Of an article's feeds: one on its site, else one that names that site, else the one that links there most."""
    connection = op.get_bind()
    feeds = {row.id: row for row in connection.execute(sa.text("SELECT id, url, site_url FROM feeds"))}
    query = "SELECT feed, article, source FROM sightings JOIN articles ON id = article WHERE from_feed"
    sightings = connection.execute(sa.text(query)).all()
    carried, of_source = Counter(row.feed for row in sightings), Counter((row.feed, row.source) for row in sightings)
    ranks = {}
    for (feed, source), count in of_source.items():
        hosted, named = (feed in feeds and _is_on(getattr(feeds[feed], url), source) for url in ("url", "site_url"))
        share = count / carried[feed]
        ranks[feed, source] = 4 * hosted + 2 * (named or share > 0.5), named, share, count
    best = {row.article: row for row in sorted(sightings, key=lambda row: ranks[row.feed, row.source])}
    return [
        {"article": row.article, "feed": row.feed, "evidence": ranks[row.feed, row.source][0]} for row in best.values()
    ]


def _is_on(url: str | None, host: str | None) -> bool:
    return f".{urlsplit(url or '').hostname}".endswith(f".{host}")
