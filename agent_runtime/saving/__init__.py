"""Saves the sandbox's files with the broker, and restores them in a new sandbox.

`server.py` exchanges the frames of `save_protocol.py`. To save, `scanning.py` finds what changed,
`fitting.py` decides what there is room for, and `outgoing.py` reads it. `unpacking.py` restores.
All of them reach the disk through `tree.py`, which follows no link.
"""
