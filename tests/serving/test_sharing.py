"""Turns, pace and the count of JSON values, without a server."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mothership import json_nodes, turns
from mothership.errors import TooManyRequests
from mothership.limits import Pace
from mothership.shares import Shares
from mothership.turns import Turns
from tests.support.talking import eventually


class Holders:
    def __init__(self, turns):
        self.turns, self.served, self.tasks = turns, [], {}

    async def ask(self, name, amount=1):
        """Ask as the user that the name's first letter stands for, and hold on until released."""

        async def hold():
            async with self.turns.take(name[0], amount):
                self.served.append(name)
                await asyncio.Future()

        self.tasks[name] = asyncio.create_task(hold())
        await self._settle()

    async def release(self, *names):
        for name in names:
            self.tasks.pop(name).cancel()
        await self._settle()

    async def _settle(self):
        for _ in range(6):
            await asyncio.sleep(0)


async def test_a_newcomer_goes_before_the_queue_of_a_user_who_asks_for_much():
    users = Holders(Turns("test", total=1, per_user=1))
    for name in ("a1", "a2", "a3", "b1", "b2"):
        await users.ask(name)
    for _ in range(5):
        await users.release(users.served[-1])
    assert users.served == ["a1", "b1", "a2", "b2", "a3"]


async def test_one_user_never_holds_everything_and_a_waiter_who_leaves_takes_nothing():
    users = Holders(Turns("test", total=10, per_user=6))
    for name, amount in (("a1", 4), ("a2", 4), ("a3", 2), ("b1", 4)):
        await users.ask(name, amount)
    assert users.served == ["a1", "b1"]
    await users.release("a2")
    assert users.served == ["a1", "b1", "a3"]
    await users.release("a1", "a3", "b1")
    await users.ask("c1", 1000)
    await users.ask("d1", 4)
    assert users.served[3:] == ["c1", "d1"]
    await users.release("c1", "d1")


async def test_a_full_queue_refuses_only_its_own_user():
    users = Holders(Turns("test", total=2, per_user=1, waiting=1))
    for name in ("a1", "a2", "a3", "b1"):
        await users.ask(name)
    assert isinstance(users.tasks.pop("a3").exception(), TooManyRequests)
    assert users.served == ["a1", "b1"]
    await users.release("a1", "a2", "b1")


@pytest.mark.parametrize(
    ("has_company", "waiting", "rests"), [(True, 4, True), (True, 3, False), (False, 4, False)]
)
async def test_a_user_with_a_long_queue_rests_between_turns_if_others_are_there(
    monkeypatch, has_company, waiting, rests
):
    monkeypatch.setattr(turns, "_cores", turns._Cores())
    users = Holders(Turns("test", total=2, per_user=1, rests=True))
    for name in ["b1"] * has_company + [f"a{n}" for n in range(1 + waiting)]:
        await users.ask(name)
    await asyncio.sleep(0.3)

    await users.release("a0")

    assert ("a1" not in users.served) == rests
    await eventually(lambda: asyncio.sleep(0, "a1" in users.served))
    await users.release(*users.tasks)


def test_rests_add_up_across_kinds_of_work_but_one_long_turn_costs_only_its_length():
    cores = turns._Cores()
    cores.note_active("ana")
    assert cores.rest_after("ana", 2, has_long_queue=False) == 0
    cores.note_active("ben")
    rests = [cores.rest_after("ana", 2, has_long_queue=False) for _ in range(5)]
    assert rests == pytest.approx([2, 8, 12, 12, 12], abs=0.5)
    assert cores.rest_after("ana", 30, has_long_queue=False) == 20
    assert cores.rest_after("ana", 0.5, has_long_queue=False) == 0
    assert cores.rest_after("ben", 2, has_long_queue=False) == 2


def test_a_pace_allows_a_burst_and_then_spreads_one_users_work():
    now = 0
    pace = Pace(4, clock=lambda: now)
    assert [pace.charge("ana", 1) for _ in range(12)] == [0] * 9 + [0.25, 0.5, 0.75]
    assert pace.charge("ben", 400) == 0
    assert pace.charge("ben", 1) == 98
    now = 3
    assert pace.charge("ana", 1) == 0


def test_a_loop_that_runs_late_slows_only_those_who_have_used_up_their_burst():
    pace = Pace(1, clock=lambda: 0)
    pace.charge("ana", 3)

    def seconds_for_one():
        before = pace.charge("ana", 1)
        return pace.charge("ana", 0) - before

    for _ in range(50):
        pace.note_lateness(0.1)
    assert seconds_for_one() == Pace.MOST_SLOWDOWN
    assert [pace.charge("ben", 1) for _ in range(3)] == [0, 0, 0]
    for _ in range(50):
        pace.note_lateness(0)
    assert seconds_for_one() == 1


def test_a_bounded_wait_leaves_no_debt_behind():
    now = 0
    pace = Pace(4, clock=lambda: now)
    assert max(pace.charge("", 1, longest_wait=1) for _ in range(10_000)) == 1
    now = 2
    assert pace.charge("", 1, longest_wait=1) == 0


def test_a_nameless_flood_waits_for_itself_and_little_for_probes_and_other_addresses():
    shares = Shares(requests_per_second=1)
    assert max(shares.delay_for_anonymous("a", is_probe=False) for _ in range(100)) == 30
    assert shares.delay_for_anonymous("a", is_probe=True) == 1
    assert shares.delay_for_anonymous("b", is_probe=False) == 0
    assert max(shares.delay_for_anonymous(f"{n}", is_probe=False) for n in range(200)) == 30


TEXT = st.text('"\\,[{]}a\n', max_size=12)
DOCUMENTS = st.recursive(
    st.none() | TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=30
)


def values_in(document):
    inside = document.values() if isinstance(document, dict) else document
    return 1 + sum(map(values_in, inside)) if isinstance(document, dict | list) else 1


@given(DOCUMENTS, st.integers(1, 60))
def test_no_text_inside_a_string_hides_values_or_passes_for_them(document, most):
    counted, real = json_nodes.count(json.dumps(document).encode(), most), values_in(document)
    if counted <= most:
        assert real <= counted + 1
    else:
        assert 2 * real > most  # An empty list or object counts twice.


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_values_cannot_hide_in_another_encoding(encoding):
    # One of this character's bytes is that of a quote.
    document = json.dumps(["\u2200", *[[]] * 1000], ensure_ascii=False).encode(encoding)
    assert json_nodes.count(document, 100) > 100
