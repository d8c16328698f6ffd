"""Add each model's trial on real readers"""

import sqlalchemy as sa
from alembic import op

revision = "hybrid_003"
down_revision = "hybrid_002"


def upgrade() -> None:
    op.add_column("ranking_models", sa.Column("trial", sa.Text(), nullable=True))
    op.add_column("ranking_models", sa.Column("trial_ended_at", sa.Double(), nullable=True))
    op.add_column("ranking_models", sa.Column("trial_clicks", sa.JSON(none_as_null=True), nullable=True))
