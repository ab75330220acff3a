"""A system call filter that keeps a sandbox from the kernel's keyrings.

No namespace covers those: a sandbox would inherit its user's session keys, and could leave keys of
its own for other sandboxes. Container runtimes refuse the same calls.
"""

import errno
import platform
import struct

from mothership.errors import SetupError

# The audit architecture, and the number of add_key, which request_key and keyctl follow.
MACHINES = {"x86_64": (0xC000003E, 248), "aarch64": (0xC00000B7, 217)}
X32_CALLS = 0x40000000

LOAD, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE = 0, 4
ALLOW, REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM


def program() -> bytes:
    """Build the filter as classic BPF.

    Each instruction is an operation, how many instructions to skip if its comparison is true, how
    many if it is false, and an operand.
    """
    if platform.machine() not in MACHINES:
        raise SetupError(f"Embedded mode runs on {' and '.join(MACHINES)} machines only.")
    architecture, add_key = MACHINES[platform.machine()]
    instructions = [
        (LOAD, 0, 0, ARCHITECTURE),
        (IF_EQUAL, 0, 4, architecture),  # Another calling convention has other numbers.
        (LOAD, 0, 0, NUMBER),
        (IF_AT_LEAST, 2, 0, X32_CALLS),
        (IF_AT_LEAST, 0, 2, add_key),
        (IF_AT_LEAST, 1, 0, add_key + 3),
        (RETURN, 0, 0, REFUSE),
        (RETURN, 0, 0, ALLOW),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in instructions)
