"""The sentences that say why a sandbox is in its state, and the codes for them."""

RESTORING = "Restoring the saved files."
ASLEEP = "The sandbox is asleep."
UNUSED = "Nobody was using the sandbox."
EXPIRED = "The sandbox expired."
VANISHED = "The sandbox has stopped, as it does after a restart or at its time limit."
LOST_IN_RESTART = "The sandbox was lost in a restart or a restore."
CLOSED = "The sandbox was closed."
FILES_EXPIRED = "The saved files expired."
RESTORE_FAILED = "RestoreFailed"
"""This one is followed by a colon and the cause."""

REASONS = {
    ASLEEP: "idle",
    UNUSED: "idle",
    EXPIRED: "expired",
    VANISHED: "expired",
    "The sandbox expired or was deleted.": "expired",  # What the first release stored for that.
    LOST_IN_RESTART: "expired",
    CLOSED: "closed",
    FILES_EXPIRED: "files_expired",
    RESTORE_FAILED: "restore_failed",
}


def reason(detail: str) -> str | None:
    return REASONS.get(detail.partition(":")[0])
