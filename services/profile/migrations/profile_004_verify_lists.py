"""Mark the events of lists that we did not serve, and keep each guest's network and who reports with a token"""

import sqlalchemy as sa
from alembic import op

revision = "profile_004"
down_revision = "profile_003"


def upgrade() -> None:
    op.add_column("events", sa.Column("verified", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("readers", sa.Column("network_hash", sa.Text(), nullable=True))
    op.add_column("readers", sa.Column("self_reported", sa.Boolean(), nullable=False, server_default=sa.false()))
