"""How many receipts each conversation has, and where they are in its transcript."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column(
        "conversations", sa.Column("receipts", sa.Integer, nullable=False, server_default="0")
    )
    op.create_table(
        "receipt_events",
        sa.Column(
            "conversation_id", sa.Text, sa.ForeignKey("conversations.id", ondelete="CASCADE")
        ),
        sa.Column("seq", sa.BigInteger),
        sa.PrimaryKeyConstraint("conversation_id", "seq"),
    )
