"""The demo fleet's plan and a result's events, in one form."""

from datetime import UTC, datetime, timedelta

from skylight_api import demo
from skylight_api.demo import inshore, plan

ANYWHERE = object()


def demo_days():
    today = datetime.now(UTC).date()
    return [today - timedelta(days=back) for back in range(demo.DAYS, 0, -1)]


def trips(days):
    return [trip for day in days for trip in inshore.trips(day)]


def planned(days, zone=ANYWHERE, types=plan.EVENTS):
    offshore = [
        (each.doing, each.ground.zone, each.start, each.end, each.ships)
        for day in days
        for each in plan.activities(day)
    ]
    day_boats = [("fishing", "Panama", e.start, e.end, [e.boat.ship]) for e in trips(days)]
    return sorted(
        (doing, f"{start.isoformat()}Z", f"{end.isoformat()}Z", sorted(e.name for e in ships))
        for doing, where, start, end, ships in offshore + day_boats
        if doing in types and zone in (ANYWHERE, where)
    )


def as_planned(events):
    return sorted(
        (e["type"], e["start"], e["end"], sorted(filter(None, [e["name"], e["other_name"]])))
        for e in events
    )
