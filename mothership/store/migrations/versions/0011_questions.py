"""Each run's question, for searching. A search fills it in for older runs, so no data moves."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("runs", sa.Column("question", sa.Text))
