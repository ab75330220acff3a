"""How many receipts each conversation has, which gives the next one its id."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column(
        "conversations", sa.Column("receipts", sa.Integer, nullable=False, server_default="0")
    )
