"""Create tables"""

import sqlalchemy as sa
from alembic import op

revision = "hybrid_001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "ranking_models",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("trained_until", sa.Double(), nullable=False),
        sa.Column("trained_on", sa.Integer(), nullable=False),
        sa.Column("tested_on", sa.Integer(), nullable=False),
        sa.Column("challenger_auc", sa.Double(), nullable=False),
        sa.Column("champion_auc", sa.Double(), nullable=False),
        sa.Column("won", sa.Boolean(), nullable=False),
        sa.Column("weights", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
