"""Converts between a `Conversation` and its row."""

from typing import Any

import sqlalchemy as sa

from mothership.store.file_state import FileState
from mothership.store.records import Conversation, OpenRun

NO_FILES = FileState()


def from_row(row: sa.RowMapping) -> Conversation:
    fields: dict[str, Any] = dict(row)
    del fields["stored"], fields["quota"]  # Triggers change these without a new version.
    fields["run"] = row["run"] and OpenRun.model_validate_json(row["run"])
    fields["files"] = FileState.model_validate_json(row["files"]) if row["files"] else NO_FILES
    return Conversation(**fields)


def to_row(conversation: Conversation) -> dict[str, Any]:
    run, files = conversation.run, conversation.files
    return vars(conversation) | {
        "run": run and run.model_dump_json(),
        "files": None if files == NO_FILES else files.model_dump_json(),
    }


def to_update(conversation: Conversation) -> dict[str, Any]:
    """Return the parameters of an update, with the id as `this`.

    Setting the id, even to itself, would make SQLite read every row that refers to it.
    """
    row = to_row(conversation)
    row["this"] = row.pop("id")
    return row
