import asyncio
import json
import subprocess
import sys

from agent_runtime import protocol
from agent_runtime.agent_cli_server import AgentCliServer
from agent_runtime.errors import RunError
from agent_runtime.runs import Runs

SECRET = "cormorant"
NOISY = """\
import asyncio, logging, sys, threading, warnings
from agent_runtime import logs
logs.configure()
secret = sys.argv[1]
def fail(*_):
    raise ValueError(secret)
class Dying:
    __del__ = fail
async def careless():
    asyncio.get_running_loop().call_soon(fail, secret)
    await asyncio.sleep(0)
for _ in range(150):
    logging.getLogger("library").warning(f"got {secret}")
warnings.warn(secret)
asyncio.run(careless())
Dying()
(thread := threading.Thread(target=fail, name=secret)).start()
thread.join()
fail()
"""


class Harness:
    async def answer(self, run, emit):
        emit(protocol.TextMessageStart(message_id=SECRET))
        if "fail" in run.text:
            raise RunError("model_rejected", SECRET)
        if "break" in run.text:
            raise KeyError(SECRET)
        if "stall" in run.text:
            await asyncio.Future()


async def test_each_run_has_a_first_and_a_last_line_and_none_of_its_text(capsys):
    runs = Runs(asyncio.sleep(0, Harness()), shell=None, agent_cli=AgentCliServer(), run_seconds=60)
    for number, word in [(1, "go"), (5, "fail"), (9, "break"), (12, "stall")]:
        run = protocol.Run(number=number, id=SECRET, text=f"{word} {SECRET}")
        await runs.start(run).read(0)
        runs.start(run)
    await runs.cancel(12)

    written = capsys.readouterr().err
    lines = [json.loads(line) for line in written.splitlines()]
    assert [(line["run"], line["event"], line.get("outcome")) for line in lines] == [
        (1, "run started", None),
        (1, "run ended", "success"),
        (5, "run started", None),
        (5, "run ended", "model_rejected"),
        (9, "run started", None),
        (9, "harness failed", None),
        (9, "run ended", "harness_failed"),
        (12, "run started", None),
        (12, "run ended", "cancelled"),
    ]
    assert lines[1]["seconds"] >= 0
    assert lines[5]["error"] == "KeyError"
    assert lines[5]["stack"][-1].startswith(__file__)
    assert SECRET not in written


def test_libraries_and_python_itself_can_write_neither_text_nor_without_end():
    command = [sys.executable, "-c", NOISY, SECRET]
    written = subprocess.run(command, capture_output=True, text=True, check=False).stderr

    lines = [json.loads(line) for line in written.splitlines()]
    assert [(line["event"], line.get("count"), line.get("error")) for line in lines] == [
        *(("trouble", count, None) for count in (1, 10, 100, 1)),
        ("trouble", 1, "ValueError"),
        *[("uncaught exception", None, "ValueError")] * 3,
    ]
    assert SECRET not in written
