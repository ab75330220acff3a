"""Words what the user is told about files that are not saved. The caller adds the deadline."""

from agent_runtime import save_protocol
from mothership.api import Unsaved
from mothership.errors import MothershipError, NoRoom, Unavailable
from mothership.store.save_limits import SaveLimits

CAUSES = {
    "path_too_long": f"A path of over {save_protocol.MAX_PATH_BYTES:,} bytes cannot be saved.",
    "unreadable": "Some files or folders cannot be read. Change their permissions.",
    "changing": "Some files change while they are being saved. Stop the program that writes them.",
}


def _all_changes(code: str, message: str) -> Unsaved:
    return Unsaved(code=code, message=message, count=None, paths=[], until=None)


OLD_IMAGE = _all_changes(
    "cannot_save", "This agent's image is too old to save files. Download those that you need."
)
NOT_RESTORED = _all_changes(
    "cannot_save",
    "This sandbox was started during an upgrade, without your saved files. Those come back in the"
    " next one. Download any new files that you need.",
)
ENDED_BEFORE_SAVE = _all_changes(
    "save_failed",
    "The sandbox ended before it was saved. Any files that the last run changed are lost.",
)


def left_out(
    unsaved: save_protocol.Unsaved, limits: SaveLimits, room: save_protocol.Room
) -> Unsaved:
    """Describe the files that a save with that room had to leave out."""
    code: str = unsaved.code
    if code in CAUSES:
        message = CAUSES[code]
    else:
        refusal = limits.refusal(room, too_many_files=code == "too_many_files")
        code, message = refusal.code, str(refusal)
    return Unsaved(code=code, message=message, count=unsaved.count, paths=unsaved.paths, until=None)


def after_error(error: MothershipError) -> Unsaved:
    """Describe a save that failed as a whole."""
    if isinstance(error, NoRoom):
        return _all_changes(error.code, str(error))
    cause = "The sandbox did not send them properly."
    if isinstance(error, Unavailable):
        cause = str(error)
    return _all_changes("save_failed", f"The latest changes are not saved yet. {cause}")
