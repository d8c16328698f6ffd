"""Add each model's served recall, and the features that it was trained on"""

import sqlalchemy as sa
from alembic import op

revision = "hybrid_002"
down_revision = "hybrid_001"


def upgrade() -> None:
    op.add_column("ranking_models", sa.Column("features", sa.BigInteger(), nullable=True))
    op.add_column("ranking_models", sa.Column("challenger_recall", sa.Double(), nullable=True))
    op.add_column("ranking_models", sa.Column("champion_recall", sa.Double(), nullable=True))
