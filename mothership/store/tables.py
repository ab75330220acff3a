"""The schema. A change here needs a migration in `migrations/versions`; a test compares them."""

from datetime import UTC, datetime

import sqlalchemy as sa

# The constraints that settle races between replicas. See constraints.py.
UNIQUE_SANDBOX = "conversations_by_sandbox"
UNIQUE_RUN_ID = "runs_pkey"  # PostgreSQL's name for the key that the first migration made.
WITHIN_QUOTA = "within_quota"


class UtcTime(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite does not store the zone, so this adds it again."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


metadata = sa.MetaData()

conversations = sa.Table(
    "conversations",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("agent", sa.Text, nullable=False),
    sa.Column("title", sa.Text),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("updated_at", UtcTime, nullable=False),
    sa.Column("attended_at", UtcTime, nullable=False),
    sa.Column("last_seq", sa.BigInteger, nullable=False),
    sa.Column("sandbox", sa.Text),
    sa.Column("sandbox_state", sa.Text, nullable=False),
    sa.Column("sandbox_detail", sa.Text, nullable=False),
    sa.Column("run", sa.Text),
    sa.Column("attached", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("receipts", sa.Integer, nullable=False, server_default="0"),
    sa.Column("token_digest", sa.Text),
    sa.Column("version", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("stored", sa.BigInteger, nullable=False, server_default="0"),  # See quota.py.
    sa.Column("quota", sa.BigInteger),
    sa.Column("save_id", sa.BigInteger),
    sa.Column("files_kept_until", UtcTime),
    sa.Column("files", sa.Text),
    sa.Index("conversations_by_files_expiry", "files_kept_until"),
    sa.Index("conversations_by_user", "user_id", "created_at", "id"),
    sa.Index(UNIQUE_SANDBOX, "sandbox", unique=True),
)

events = sa.Table(
    "events",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("seq", sa.BigInteger),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("json", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("conversation_id", "seq"),
)

# Which events are receipts, so that they are found without reading a long transcript.
receipt_events = sa.Table(
    "receipt_events",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("seq", sa.BigInteger),
    sa.PrimaryKeyConstraint("conversation_id", "seq"),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("id", sa.Text),
    sa.Column("number", sa.BigInteger, nullable=False),
    sa.Column("sandbox", sa.Text, nullable=False),
    sa.Column("origin", sa.Text),
    sa.Column("epoch", sa.Text),  # See epochs.py.
    sa.Column("question", sa.Text),  # See listing.py.
    sa.PrimaryKeyConstraint("conversation_id", "id", name=UNIQUE_RUN_ID),
    sa.Index("runs_in_order", "conversation_id", "number", unique=True),
)

attachments = sa.Table(
    "attachments",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("id", sa.Text),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("sha256", sa.Text),  # If set, `content` is empty, and the bytes are in the bucket.
    sa.PrimaryKeyConstraint("conversation_id", "id"),
)


def _blobs(name: str) -> sa.Table:
    """Define a table that records blobs. blobs.py explains the columns."""
    pending = sa.text("writable_until IS NOT NULL")
    return sa.Table(
        name,
        metadata,
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="SET NULL")),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("in_bucket", sa.Boolean, nullable=False),
        sa.Column("writable_until", UtcTime),
        sa.Column("emptied", sa.Boolean, nullable=False),
        sa.Index(f"{name}_by_hash", "conversation_id", "sha256"),
        sa.Index(
            f"{name}_pending", "writable_until", postgresql_where=pending, sqlite_where=pending
        ),
    )


attached_blobs = _blobs("attached_blobs")

# A backup leaves out the rows of every table whose name starts with `saved_`. Otherwise a restore
# could bring back files that were closed since.
saved_blobs = _blobs("saved_blobs")

saved_pieces = sa.Table(
    "saved_pieces",
    metadata,
    sa.Column("key", sa.ForeignKey(saved_blobs.c.key, ondelete="CASCADE")),
    sa.Column("number", sa.Integer),
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("key", "number"),
)

saved_entries = sa.Table(
    "saved_entries",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("key", sa.LargeBinary),  # See entries.py.
    sa.Column("path", sa.LargeBinary, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("mode", sa.Integer, nullable=False),
    sa.Column("mtime_ns", sa.BigInteger, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("sha256", sa.Text),
    sa.Column("target", sa.LargeBinary),
    sa.Column("listed", sa.Boolean, nullable=False),  # Whether the workspace's listing shows it.
    sa.Column("added", sa.Integer),  # This and the next are generations. See staging.py.
    sa.Column("removed", sa.Integer),
    sa.PrimaryKeyConstraint("conversation_id", "key", "added"),
    sa.Index("saved_entries_by_hash", "conversation_id", "sha256"),
)

# The sums of a conversation's entries, so that a small change need not read them all.
saved_totals = sa.Table(
    "saved_totals",
    metadata,
    sa.Column("conversation_id", sa.ForeignKey(conversations.c.id, ondelete="CASCADE")),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("entries", sa.Integer, nullable=False),
    sa.Column("list_bytes", sa.Integer, nullable=False),
    sa.Column("generation", sa.Integer, nullable=False, server_default="0"),
    sa.Column("claim", sa.BigInteger),
    sa.PrimaryKeyConstraint("conversation_id"),
)

# These rows record spending, so they outlive their conversation. They hold no content.
model_calls = sa.Table(
    "model_calls",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("conversation_id", sa.Text, nullable=False),
    sa.Column("run_number", sa.BigInteger),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("ended_at", UtcTime, nullable=False),
    sa.Column("complete", sa.Boolean, nullable=False),
    sa.Column("input_tokens", sa.BigInteger, nullable=False),
    sa.Column("output_tokens", sa.BigInteger, nullable=False),
    sa.Column("cache_read_input_tokens", sa.BigInteger, nullable=False),
    sa.Column("cache_creation_input_tokens", sa.BigInteger, nullable=False),
    sa.Column("reason", sa.Text, nullable=False, server_default="profile"),
    sa.Column("cost_usd", sa.Double),
    sa.Index("model_calls_by_conversation", "conversation_id"),
    sa.Index("model_calls_by_user", "user_id"),
)

allowances = sa.Table(
    "allowances",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("tokens", sa.BigInteger, nullable=False),
)

# Only triggers write to it. See quota.py.
storage = sa.Table(
    "storage",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("bytes", sa.BigInteger, nullable=False),
    sa.Column("quota", sa.BigInteger),
    sa.CheckConstraint("quota IS NULL OR bytes <= quota", name=WITHIN_QUOTA),
)

memory_settings = sa.Table(
    "memory_settings",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("enabled", sa.Boolean, nullable=False),
)

# An accepted fact belongs to the user, and outlives the conversation that it came from.
facts = sa.Table(
    "facts",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("user_id", sa.ForeignKey(memory_settings.c.user_id), nullable=False),
    sa.Column("agent", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("conversation_id", sa.Text, nullable=False),
    sa.Column("run_id", sa.Text, nullable=False),
    sa.Column("proposed_at", UtcTime, nullable=False),
    sa.Column("accepted_at", UtcTime),
    sa.Index("facts_by_user", "user_id", "agent"),
    sa.Index("facts_by_conversation", "conversation_id"),
)
