"""One-off programs in the broker's image, each run as `python -m mothership.jobs.NAME`."""
