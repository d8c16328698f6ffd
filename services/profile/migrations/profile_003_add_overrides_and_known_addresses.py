"""Add what typed weights override, accounts' known addresses, and an index of embargoes"""

import sqlalchemy as sa
from alembic import op

revision = "profile_003"
down_revision = "profile_002"


def upgrade() -> None:
    op.add_column("readers", sa.Column("typed_last", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("readers", sa.Column("overridden_at", sa.Double(), nullable=True))
    op.add_column("accounts", sa.Column("known_addresses", sa.JSON(), nullable=False, server_default="[]"))
    op.create_index("ix_articles_embargo_until", "articles", ["embargo_until"], unique=False)
