"""Holds many conversations on the test cluster, and fails if a guarantee did not hold."""

import argparse
import asyncio
import logging
import sys
import time

from tests.cluster import installing
from tests.cluster.kubectl import Kubectl
from tests.cluster.providers import choose_cluster
from tests.soak.soaking import MEMORY_FROM, Plan, soak


def main():
    parser, default = argparse.ArgumentParser(description=__doc__), Plan()
    for name in ("conversations", "users", "at_once", "seed"):
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=getattr(default, name))
    parser.add_argument("--no-kills", dest="kills", action="store_false", help="and watch memory")
    plan = Plan(**vars(parser.parse_args()))
    if not plan.kills and plan.conversations <= MEMORY_FROM:
        parser.error(f"memory is compared with that after {MEMORY_FROM} conversations: hold more")
    logging.disable(logging.WARNING)  # The client reports each reconnection.

    # The suite shortens the operator's waits. Here they are the chart's defaults. Sleep comes so
    # soon that it races with messages and uploads.
    system = Kubectl(choose_cluster(), installing.NAMESPACE)
    values = installing.installed_values(system) | {
        "broker": {"replicas": 2, "unattendedSeconds": 1},
        "operator": {},
        "limits": installing.LIFTED_LIMITS,
    }
    installing.install_release(system, installing.RELEASE, values)
    began = time.monotonic()

    def progress(done):
        if done % 50 == 0:
            print(f"{done} conversations in {time.monotonic() - began:.0f} s", flush=True)

    report = asyncio.run(soak(plan, progress))
    ends = [end["type"] for s in report.stories for each in s.endings().values() for end in each]
    print(f"{plan}: {len(ends)} runs, of which {ends.count('RUN_ERROR')} failed")
    sightings = [seen for story in report.stories for seen in story.sightings]
    print(f"{sum(story.sleeps for story in report.stories):5} sleeps")
    print(f"{sum(len(seen.expected) for seen in sightings):5} checks of an upload")
    unsaved = {mark for story in report.stories for mark in story.missing_marks}
    print(f"{len(unsaved):5} finished runs whose write was not found later")
    for kind, names in sorted(report.killed.items()):
        print(f"{len(names):5} kills of a {kind}")
    for pod in report.memory[-1] if report.memory else ():
        print(f"      {pod}: {' MB, then '.join(f'{m.get(pod, 0):.1f}' for m in report.memory)} MB")
    for name, cases in report.faults.items():
        print(f"{len(cases):5} {name}", *cases[:10], sep="\n        ")
    sys.exit(bool(report.broken))


if __name__ == "__main__":
    main()
