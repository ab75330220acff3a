"""`python -m mothership.agents NAME_OR_DIR DESTINATION`, which Dockerfile.agent runs."""

import sys
from pathlib import Path

from mothership import programs
from mothership.agents import assemble, read

programs.run(lambda: assemble(read(sys.argv[1]), Path(sys.argv[2])))
