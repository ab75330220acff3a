"""What the readers of positions and of detections share: times, longitudes, and the tally."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from skylight_api.database import Connection
from skylight_api.reading import conventions, times
from skylight_api.reading.contents import Options
from skylight_api.reading.findings import MAX_EXAMPLES, Tally, shown
from skylight_api.reading.tables import NUMBERS, Batch, Table
from skylight_api.reading.verdicts import Rule

MAX_AHEAD = timedelta(days=1)
TAKEN_AS_UTC = (
    "Times with no zone were taken as UTC. If they are local, remove this load and give --tz."
)


class Judge:
    """Applies rules to one table's rows, a batch at a time, and counts what they find."""

    def __init__(
        self,
        connection: Connection,
        table: Table,
        options: Options,
        faults: Sequence[Rule],
        changes: Sequence[Rule],
    ) -> None:
        self.connection, self.table, self.options = connection, table, options
        self.unusable, self.adjusted = Tally(), Tally()
        self.kept = 0
        self._faults, self._changes = faults, changes
        self._took_utc = False

    def with_moments(self, rows: pa.Table) -> pa.Table:
        """Add the columns of `times.parse`. Times are slow to parse, so each is parsed once."""
        texts = rows["time_text"].combine_chunks().dictionary_encode()
        spelling = self._spelling(texts.dictionary)
        moments = times.parse(self.connection, texts.dictionary, spelling).take(texts.indices)
        return pa.table({name: e[name] for e in (rows, moments) for name in e.column_names})

    def verdicts(self, query: str, parsed: pa.Table, **own: object) -> pa.Table:
        """Run a query of the view `parsed`, with the parameters that the shared rules need."""
        lon = parsed["lon"]
        past_180 = pc.and_(pc.greater(lon, 180), pc.greater(pc.abs(pc.subtract(lon, 181)), 0.0001))
        parameters = {
            "latest": (datetime.now(UTC) + MAX_AHEAD).replace(tzinfo=None),
            "to_360": bool(pc.any(past_180).as_py()) and self._longitudes_run_to_360,
        }
        self.connection.register("parsed", parsed)
        return self.connection.sql(query, params=parameters | own).to_arrow_table()

    def usable(self, batch: Batch, parsed: pa.Table, verdicts: pa.Table) -> pa.Table:
        """Tally the faults and the changes, and return the verdicts that have no fault."""
        usable = pc.is_null(verdicts["fault"])
        for n, rule in enumerate(self._faults):
            self._count(self.unusable, rule, batch, parsed, pc.equal(verdicts["fault"], n))
        for n, rule in enumerate(self._changes):
            changed = pc.and_(usable, verdicts[f"change_{n}"])
            self._count(self.adjusted, rule, batch, parsed, changed)
        return verdicts.filter(usable)

    def note_zones(self, rows: pa.Table) -> None:
        self._took_utc |= bool(pc.any(rows["zoneless"]).as_py())

    def notes(self) -> list[str]:
        columns = self.table.columns
        assumed = self._took_utc and self.options.tz == "UTC" and not columns.in_utc
        return [*columns.notes, *[TAKEN_AS_UTC] * assumed]

    def _spelling(self, texts: pa.Array) -> times.Spelling:
        def any_is(pattern: str) -> bool:
            return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())

        return times.Spelling(
            zone="UTC" if self.table.columns.in_utc else self.options.tz,
            date_order=self._date_order if any_is(times.NUMERIC_DATE) else None,
            day_numbers=any_is(f"^{times.DAY_NUMBER}$") and self._times_are_day_numbers,
        )

    def _count(
        self, tally: Tally, rule: Rule, batch: Batch, parsed: pa.Table, applies: pa.ChunkedArray
    ) -> None:
        reason, cell, _ = rule
        if count := pc.sum(applies).as_py():
            chosen = pc.indices_nonzero(applies)[:MAX_EXAMPLES]
            first = parsed.take(chosen).to_pylist()
            for row, written in zip(first, batch.cells.take(chosen).to_pylist(), strict=True):
                row |= {f"{field}_text": written.get(field) for field in NUMBERS}
                row["position_text"] = f"lat {row['lat_text']}, lon {row['lon_text']}"
                if cell == "sender_text":
                    row[cell] = f"{row['mmsi_text'] or row['vessel_text']}, {row['station']}"
            examples = (f"{self.table.place} {row['place']}: {shown(row[cell])}" for row in first)
            tally.add(reason, *examples, count=count)

    @cached_property
    def _date_order(self) -> times.DateOrder:
        return conventions.date_order(self.table, self.options.date_order)

    @cached_property
    def _times_are_day_numbers(self) -> bool:
        return conventions.times_are_day_numbers(self.table)

    @cached_property
    def _longitudes_run_to_360(self) -> bool:
        layout = self.table.columns.layout
        return not layout.bounded_longitudes and conventions.longitudes_run_to_360(self.table)


def translated(texts: pa.ChunkedArray, translate: Callable[[str], str | None]) -> pa.Array:
    """Translate a column, each distinct text once."""
    encoded = texts.combine_chunks().dictionary_encode()
    meanings = pa.array(map(translate, encoded.dictionary.to_pylist()), pa.string())
    return meanings.take(encoded.indices)
