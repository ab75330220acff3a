"""Saved files, and attachments that are in a bucket.

Every new column may be null, so a broker of the release before can go on writing.
"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("conversations", sa.Column("save_id", sa.BigInteger))
    op.add_column("conversations", sa.Column("files_kept_until", sa.DateTime(timezone=True)))
    op.add_column("conversations", sa.Column("files", sa.Text))
    op.create_index("conversations_by_files_expiry", "conversations", ["files_kept_until"])
    op.add_column("attachments", sa.Column("sha256", sa.Text))
    op.create_table(
        "saved_totals",
        _conversation("CASCADE"),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("entries", sa.Integer, nullable=False),
        sa.Column("list_bytes", sa.Integer, nullable=False),
        sa.Column("generation", sa.Integer, nullable=False, server_default="0"),
        sa.Column("claim", sa.BigInteger),
        sa.PrimaryKeyConstraint("conversation_id"),
    )
    op.create_table(
        "saved_entries",
        _conversation("CASCADE"),
        sa.Column("key", sa.LargeBinary),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("mode", sa.Integer, nullable=False),
        sa.Column("mtime_ns", sa.BigInteger, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("sha256", sa.Text),
        sa.Column("target", sa.LargeBinary),
        sa.Column("listed", sa.Boolean, nullable=False),
        sa.Column("added", sa.Integer),
        sa.Column("removed", sa.Integer),
        sa.PrimaryKeyConstraint("conversation_id", "key", "added"),
    )
    op.create_index("saved_entries_by_hash", "saved_entries", ["conversation_id", "sha256"])
    _create_blobs("saved_blobs")
    _create_blobs("attached_blobs")
    op.create_table(
        "saved_pieces",
        sa.Column("key", sa.Text, sa.ForeignKey("saved_blobs.key", ondelete="CASCADE")),
        sa.Column("number", sa.Integer),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("key", "number"),
    )
    if op.get_context().dialect.name == "postgresql":
        # By default, PostgreSQL would compress each piece, which takes longer than storing it.
        op.execute("ALTER TABLE saved_pieces ALTER COLUMN content SET STORAGE EXTERNAL")


def _conversation(on_delete: str) -> sa.Column[str]:
    key = sa.ForeignKey("conversations.id", ondelete=on_delete)
    return sa.Column("conversation_id", sa.Text, key)


def _create_blobs(name: str) -> None:
    op.create_table(
        name,
        sa.Column("key", sa.Text, primary_key=True),
        _conversation("SET NULL"),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("in_bucket", sa.Boolean, nullable=False),
        sa.Column("writable_until", sa.DateTime(timezone=True)),
        sa.Column("emptied", sa.Boolean, nullable=False),
    )
    op.create_index(f"{name}_by_hash", name, ["conversation_id", "sha256"])
    pending = sa.text("writable_until IS NOT NULL")
    op.create_index(
        f"{name}_pending", name, ["writable_until"], postgresql_where=pending, sqlite_where=pending
    )
