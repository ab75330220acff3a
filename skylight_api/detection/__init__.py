"""Finds events in tracks, by the rules in `rules`.

Each day is reduced by itself to pieces, and pieces are then stitched into events. So new
positions cost only their own vessels and days, and the result does not depend on how they arrived.
"""
