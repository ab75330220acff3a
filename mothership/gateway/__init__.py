"""A sandbox's only way out. It checks the sandbox's token, and adds the real credentials."""
