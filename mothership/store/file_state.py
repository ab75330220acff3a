"""What a conversation's row records about its files, besides the id of the current save."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from mothership.api import Unsaved


class FileState(BaseModel):
    """How the files in the conversation's sandbox relate to its current save."""

    model_config = ConfigDict(frozen=True)

    holder: str | None = None
    """The sandbox that restored or made the current save. No other may replace that save."""
    entries: int = 0
    """How many files, folders and links the current save has."""
    saved_seq: int = 0
    """The conversation's `last_seq` when the last save began. After a later run, another is due."""
    unsaved: Unsaved | None = None
    lost_changes: bool = False
    """Whether a sandbox ended with changes that the save may lack, until the model is told."""
    transfers: dict[str, datetime] = {}
    """The uploads and long downloads in progress, each with the time at which it counts as dead."""
