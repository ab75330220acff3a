"""The `collars` command reports on animals' GPS tracks. It never prints coordinates."""
