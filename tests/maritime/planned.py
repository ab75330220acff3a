"""The demo fleet's plan and a result's events, in one form."""

from skylight_api.demo import plan
from skylight_api.scope import PUBLIC
from skylight_api.store import Store

ANYWHERE = object()


def demo_days(folder):
    (load,) = [each for each in Store(folder).partition(PUBLIC).read().loads if each.synthetic]
    return [
        day
        for day in sorted(Store(folder).partition(PUBLIC).read().days)
        if day >= load.first.date()
    ]


def planned(days, zone=ANYWHERE, types=plan.EVENTS):
    return sorted(
        (
            each.doing,
            f"{each.start.isoformat()}Z",
            f"{each.end.isoformat()}Z",
            sorted(f"{ship.mmsi:09d}" for ship in each.ships),
        )
        for day in days
        for each in plan.activities(day)
        if each.doing in types and zone in (ANYWHERE, each.ships[0].ground.zone)
    )


def as_planned(events):
    return sorted(
        (e["type"], e["start"], e["end"], sorted(filter(None, [e["mmsi"], e["other_mmsi"]])))
        for e in events
    )
