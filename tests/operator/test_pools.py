"""The pool's decisions, against an API in memory and a watch that shows whatever a test likes."""

import copy
import itertools
from datetime import UTC, datetime, timedelta

import pytest

from mothership.operator import pool_planning
from mothership.operator.pools import Pools
from mothership.sandboxes.kube_api import ApiRefusal
from mothership.sandboxes.objects import PROFILE, parse_sandbox
from tests.operator.samples import SETTINGS


class Api:
    def __init__(self):
        self.profile = {"metadata": {"name": "shippy", "uid": "1"}, "spec": {"image": "a:1"}}
        self.members, self.writes, self.before_delete = {}, 0, lambda: None
        self.began, self.seconds, self.refusal = datetime.now(UTC), 0, None
        self._versions = map(str, itertools.count())

    async def get(self, kind, name):
        return copy.deepcopy(self.profile)

    async def items(self, kind, labels):
        return copy.deepcopy(list(self.members.values()))

    async def create(self, kind, manifest):
        self.writes += 1
        if self.refusal:
            raise ApiRefusal("POST", "Forbidden", self.refusal)
        manifest["metadata"] |= {
            "namespace": "sandboxes",
            "uid": "1",
            "resourceVersion": next(self._versions),
            "creationTimestamp": datetime.now(UTC),
        }
        self.members[manifest["metadata"]["name"]] = manifest

    async def delete(self, kind, name, version):
        self.writes += 1
        self.before_delete()
        if self.members[name]["metadata"]["resourceVersion"] != version:
            raise ApiRefusal("DELETE", "Conflict", "")
        del self.members[name]

    async def set_status(self, kind, name, uid, status):
        assert kind == PROFILE
        self.writes += 1
        self.profile["status"] = status

    def change(self, name, part, **fields):
        member = self.members[name]
        member[part] = member.get(part, {}) | fields
        member["metadata"]["resourceVersion"] = next(self._versions)

    def start(self, phase="Ready", names=()):
        """What the reconciler and the kubelet do with those members, or with the new ones."""
        cause = {"type": "Ready", "status": "False", "reason": "ImageUnavailable", "message": "No."}
        conditions = [cause | {"lastTransitionTime": datetime.now(UTC)}] * (phase == "Failed")
        for name in names or [name for name, each in self.members.items() if "status" not in each]:
            spec = copy.deepcopy(self.profile["spec"])
            self.change(name, "status", phase=phase, profile=spec, conditions=conditions)

    def resize(self, size):
        self.profile["spec"]["warmPool"] = {"size": size}


@pytest.fixture
def api():
    return Api()


@pytest.fixture
def tend(api):
    pools = Pools(api, SETTINGS.model_copy(update={"pool_ceiling": 15}))

    async def tend(watched=None, rounds=1):
        for _ in range(rounds):
            shown = api.members.values() if watched is None else watched
            profiles = {"shippy": api.profile} if api.profile else {}
            now = api.began + timedelta(seconds=api.seconds)
            await pools.tend(profiles, map(parse_sandbox, shown), now)
        return set(api.members)

    return tend


async def fill(api, tend):
    await tend()
    api.start()
    return await tend()


async def test_it_never_overshoots_though_the_watch_shows_none_of_its_work(api, tend):
    api.resize(5)
    assert len(await tend(watched=[], rounds=20)) == 5


async def test_it_fills_in_steps_up_to_the_ceiling_says_so_and_then_writes_nothing(api, tend):
    api.resize(40)
    assert len(await tend(rounds=3)) == pool_planning.MOST_STARTING
    api.start()
    assert len(await fill(api, tend)) == api.profile["status"]["warm"] == 15
    assert api.profile["status"]["poolProblem"].startswith("AtCeiling")
    writes = api.writes
    await tend(rounds=3)
    assert api.writes == writes


async def test_an_edit_rolls_it_over_and_scaling_does_not(api, tend):
    before = await fill(api, tend)
    api.resize(3)
    assert before < await tend()
    api.resize(2)
    assert await tend() == before

    api.profile["spec"]["model"] = "other"
    after = await tend()
    assert (len(after), after & before) == (2, set())


async def test_an_old_member_is_replaced(api, tend):
    old, young = await fill(api, tend)
    api.change(old, "spec", expiresAt=datetime.now(UTC) - timedelta(seconds=1))
    after = await tend()
    assert (len(after), after & {old, young}) == (2, {young})


async def test_a_member_that_is_claimed_as_it_is_being_removed_is_spared(api, tend):
    api.resize(1)
    (name,) = await fill(api, tend)
    api.before_delete = lambda: api.change(name, "spec", user="ana", conversation="c")
    api.resize(0)
    assert await tend(rounds=3) == {name}


@pytest.mark.parametrize("change", ["deleted", "candidate"])
async def test_a_profile_that_is_gone_or_hidden_has_no_pool(api, tend, change):
    await fill(api, tend)
    api.profile["spec"]["evaluators"] = ["ana"]
    api.profile = None if change == "deleted" else api.profile
    assert await tend() == set()


@pytest.mark.parametrize("cure", ["an edit", "time"])
async def test_it_backs_off_from_a_broken_image_and_recovers(api, tend, cure):
    attempts = []
    api.resize(4)
    for second in range(1000):
        api.seconds = second
        attempts += [second] * len(await tend())
        api.start("Failed")
    assert attempts == [0, 0, 0, 0, 1, 7, 18, 39, 80, 161, 322, 623, 924]
    assert api.profile["status"]["poolProblem"] == "ImageUnavailable: No."

    if cure == "an edit":
        api.profile["spec"]["image"] = "a:2"
    else:
        api.seconds += 300
    assert len(await fill(api, tend)) == 4
    assert "poolProblem" not in api.profile["status"]


async def test_it_backs_off_from_members_that_fail_soon_after_they_are_ready(api, tend):
    api.resize(1)
    attempts = []
    for second in range(0, 400, 2):
        api.seconds = second
        if made := await fill(api, tend):
            attempts.append(second)
            api.start("Failed", made)
    assert attempts == [0, 2, 10, 22, 44, 86, 168, 330]


async def test_members_that_are_lost_one_by_one_are_each_replaced_at_once(api, tend):
    api.resize(8)
    for name in await fill(api, tend):
        api.start("Failed", [name])
        assert len(await fill(api, tend) - {name}) == 8


async def test_a_failure_long_after_the_last_is_a_first_one(api, tend):
    api.resize(1)
    for second in range(0, 1000, 200):
        api.seconds = second
        api.start("Failed", await fill(api, tend))
        assert len(await fill(api, tend)) == 1


async def test_it_backs_off_from_refusals_and_shows_them(api, tend):
    api.refusal = "exceeded quota: count"
    for second in range(100):
        api.seconds = second
        await tend()
    problem = "SandboxRefused: exceeded quota: count"
    assert api.profile["status"] == {"evaluated": False, "warm": 0, "poolProblem": problem}
    assert api.writes == 2 + 6

    api.refusal, api.seconds = None, 400
    assert len(await fill(api, tend)) == 2


async def test_a_status_field_of_a_later_release_causes_no_write(api, tend):
    await fill(api, tend)
    api.profile["status"]["novelty"], before = "unset", api.writes
    await tend(rounds=3)
    assert api.writes == before
