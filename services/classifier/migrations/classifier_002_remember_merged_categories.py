"""Remember merged categories"""

import sqlalchemy as sa
from alembic import op

revision = "classifier_002"
down_revision = "classifier_001"


def upgrade() -> None:
    op.add_column("classifications", sa.Column("former_categories", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("renames", sa.Column("merged", sa.Boolean(), nullable=False, server_default=sa.false()))
