"""`skylight`, the agent's deterministic tool. It runs in the sandbox."""

import sys

# httpx imports its own command line, with click and rich, if they are installed. That is slow.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
