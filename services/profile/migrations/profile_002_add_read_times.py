"""Add read times, and fill them from the last week of events"""

import struct
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from services.common.text.hashing import hash63

revision = "profile_002"
down_revision = "profile_001"

_LATEST_READS = sa.text(
    "SELECT article, max(at) FROM events"
    " WHERE type = 'read' AND at >= (SELECT max(at) FROM events WHERE type = 'read') - 7 * 86400"
    " GROUP BY reader, article"
)


def upgrade() -> None:
    read_times = op.create_table(
        "read_times",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("reads", sa.LargeBinary(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_read_times_seq"), "read_times", ["seq"], unique=False)
    op.create_index(op.f("ix_read_times_start"), "read_times", ["start"], unique=False)

    slices: defaultdict[int, bytearray] = defaultdict(bytearray)
    for article, at in op.get_bind().execute(_LATEST_READS):
        slices[int(at // 15) * 15] += struct.pack("<dq", at, hash63(article))
    if slices:
        rows = [
            {"id": str(start), "start": start, "reads": bytes(slices[start]), "seq": seq, "deleted": False}
            for seq, start in enumerate(sorted(slices), 1)
        ]
        op.bulk_insert(read_times, rows)
        op.execute(sa.text("INSERT INTO counters (name, value) VALUES ('read_times', :seq)").bindparams(seq=len(rows)))
