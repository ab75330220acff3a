"""Saves the sandbox's files with the broker, and restores them in a new sandbox.

`server.py` exchanges the frames of `save_protocol.py`. To save, `scanning.py` finds what changed,
with hints from `watching.py`; `fitting.py` decides what there is room for; and `outgoing.py` reads
it. `unpacking.py` restores. They reach the disk through `tree.py`, which follows no link.
"""
