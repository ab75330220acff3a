"""Builds a runtime's frames of a save as raw JSON, so that they may be wrong."""

import base64
import json


def encoded(path):
    return base64.urlsafe_b64encode(path).decode()


def entry(path=b"workspace/a", kind="file", mode=0o644, size=0, sha256=None, target=None):
    return [encoded(path), kind, mode, 0, size, sha256, target and encoded(target)]


def offer(*contents, **fields):
    return json.dumps({"type": "offer", "contents": contents, **fields})


def changes(*entries, removed=(), **fields):
    removed = list(map(encoded, removed))
    return json.dumps({"type": "changes", "entries": entries, "removed": removed, **fields})
