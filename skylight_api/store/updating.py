"""Brings a day's digest up to date with new rows, so that it equals one made from all of them.

A sender's part of a digest rests only on its own rows, so only the senders that new rows touch are
redone. Each is redone for the whole day, since the rules fit its fishing speeds and its anchorages
to the whole day. Meetings rest on all vessels, and are redone only at the moments that changed.
"""

import numpy as np
import pyarrow as pa

from skylight_api import columns
from skylight_api.database import Connection
from skylight_api.geometry import Mask
from skylight_api.identities.tracks import PER_SENDER
from skylight_api.store import digests
from skylight_api.store.digests import DayRows, Tables


def update(db: Connection, old: Tables, rows: DayRows, new_rows: list[str]) -> Tables:
    """Return the digest of `rows`. `new_rows` is SQL for those that `old` was made without."""
    from skylight_api.detection import days, meetings  # They import SciPy, which takes a second.

    touched = _touched(db, old["contexts"], rows, new_rows)
    if not len(touched):
        return old
    db.register("touched", pa.table({"sender": touched}))
    redone = digests.of_senders(db, rows.only("touched"))
    outdated = {name: np.isin(_senders(old[name]), touched) for name in redone}
    tables = {name: _replace(old[name], outdated[name], redone[name]) for name in redone}

    replaced = old["samples"].filter(outdated["samples"])
    moments = meetings.changed_moments(columns.of(replaced), columns.of(redone["samples"]))
    samples = tables["samples"].filter(np.isin(tables["samples"]["moment"], moments))
    pairs = pa.table(meetings.close_pairs(columns.of(samples)))
    pairs = _replace(old["pairs"], np.isin(old["pairs"]["moment"], moments), pairs)
    return tables | days.of_pairs(columns.of(pairs), rows.midnight)


def _touched(db: Connection, contexts: pa.Table, rows: DayRows, new_rows: list[str]) -> np.ndarray:
    """Find the senders with a new row on the day, or a new fix in their context."""
    db.register("old_contexts", contexts)
    arrived = " UNION ALL ".join(f"SELECT sender, time, lon FROM {each}" for each in new_rows)
    touched = db.sql(f"""
        SELECT DISTINCT sender FROM ({arrived}) LEFT JOIN old_contexts USING (sender)
        WHERE time::DATE = '{rows.day}' OR {digests.IN_CONTEXT}
    """)
    return np.asarray(touched.fetchnumpy()["sender"])


def _senders(table: pa.Table) -> np.ndarray:
    if "sender" in table.column_names:
        return np.asarray(table["sender"])
    return np.asarray(table["track"].to_numpy() // PER_SENDER)


def _replace(table: pa.Table, outdated: Mask, new: pa.Table) -> pa.Table:
    return pa.concat_tables([table.filter(~outdated), new.cast(table.schema)]).combine_chunks()
