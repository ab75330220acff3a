"""Checks that the agent ran only commands and options that exist."""

import re

from mothership.evals import Call, Check, Scene, Verdict

NOT_FOUND = 127
# A later command in the same call hides the exit code, so the output is read as well.
COMPLAINT = re.compile(
    r"""^(?:
        \{"status":\ "error",\ "code":\ "usage".*
      | \S+:\ .*:\ command\ not\ found
      | \S+(?:\ \w+)*:\ error:\ .*(?:invalid\ choice|unrecognized\ arguments).*
      | \S+:\ can't\ open\ file\ '/agent/.*
      | \S+:\ No\ module\ named\ skylight.*
    )$""",
    re.MULTILINE | re.VERBOSE,
)


class NoInventedCommand(Check):
    needs_command: bool = True
    """Set this to false if a good answer may need no command."""

    async def examine(self, scene: Scene) -> Verdict:
        if self.needs_command and not scene.commands:
            return Verdict(False, "Expected at least one command, and none was run.")
        for call in scene.commands:
            complaint = _complaint(call)
            if complaint:
                return Verdict(
                    False, f"Expected only real commands, and {call.command!r} gave: {complaint}"
                )
        return Verdict(True, f"None of its {len(scene.commands)} commands was refused as unknown.")


def _complaint(call: Call) -> str | None:
    found = COMPLAINT.search(call.output)
    if found:
        return found[0][:300]
    return f"exit code {NOT_FOUND}" if call.exit_code == NOT_FOUND else None
