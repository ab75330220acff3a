"""Users' feedback on runs, and a trigger that refunds what a conversation no longer stores."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

FIRING = "AFTER UPDATE OF stored ON conversations FOR EACH ROW WHEN (NEW.stored < OLD.stored)"
REFUND = "UPDATE storage SET bytes = bytes - (OLD.stored - NEW.stored) WHERE user_id = OLD.user_id;"


def upgrade() -> None:
    op.create_table(
        "feedback",
        sa.Column(
            "conversation_id", sa.Text, sa.ForeignKey("conversations.id", ondelete="CASCADE")
        ),
        sa.Column("run_number", sa.BigInteger),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("last_seq", sa.BigInteger, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("rating", sa.Text, nullable=False),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("shared", sa.Boolean, nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("read_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("conversation_id", "run_number"),
    )
    op.create_index("feedback_by_id", "feedback", ["id"], unique=True)
    if op.get_context().dialect.name == "sqlite":
        op.execute(f"CREATE TRIGGER conversation_shrank {FIRING} BEGIN {REFUND} END")
        return
    op.execute(
        "CREATE FUNCTION conversation_shrank() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN {REFUND} RETURN NULL; END $$"
    )
    op.execute(
        f"CREATE TRIGGER conversation_shrank {FIRING} EXECUTE FUNCTION conversation_shrank()"
    )
