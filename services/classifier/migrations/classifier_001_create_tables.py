"""Create tables"""

import sqlalchemy as sa
from alembic import op

revision = "classifier_001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "classifications",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("deleted_at", sa.Double(), nullable=True),
        sa.Column("article_seq", sa.BigInteger(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("publisher", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("published_at", sa.Double(), nullable=False),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("given", sa.JSON(), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), nullable=False),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("story", sa.Text(), nullable=False),
        sa.Column("categories", sa.JSON(), nullable=False),
        sa.Column("top_category", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_classifications_category", "classifications", ["top_category", "article_seq"], unique=False)
    op.create_index(
        "ix_classifications_latest",
        "classifications",
        ["article_seq", "deleted", "story", "published_at"],
        unique=False,
    )
    op.create_index(op.f("ix_classifications_deleted_at"), "classifications", ["deleted_at"], unique=False)
    op.create_index(
        "ix_classifications_lessons", "classifications", ["origin", "top_category", "article_seq"], unique=False
    )
    op.create_index(op.f("ix_classifications_seq"), "classifications", ["seq"], unique=False)
    op.create_index("ix_classifications_origin", "classifications", ["origin", "article_seq"], unique=False)
    op.create_index(op.f("ix_classifications_story"), "classifications", ["story"], unique=False)
    op.create_table(
        "corrections",
        sa.Column("article", sa.Text(), nullable=False),
        sa.Column("categories", sa.JSON(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("corrected_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("article"),
    )
    op.create_table(
        "models",
        sa.Column("version", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("embedder", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("tallies", sa.JSON(), nullable=False),
        sa.Column("examples", sa.Integer(), nullable=False),
        sa.Column("labelled", sa.Integer(), nullable=False),
        sa.Column("trained_at", sa.Double(), nullable=False),
        sa.Column("predictor", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "renames",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("successor", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_renames_seq"), "renames", ["seq"], unique=False)
    op.create_table(
        "schemes",
        sa.Column("version", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("scheme", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
    )
