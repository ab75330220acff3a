"""Deciding on facts in a terminal."""

import os
import pty
import subprocess
import uuid

import pytest

from tests.support.processes import MOTHERSHIP, clean_environment

PROPOSE = "!agent remember Reports in knots."


@pytest.fixture
def environment(embedded_as_user):
    token = embedded_as_user.token(f"ana-{uuid.uuid4().hex}")
    return clean_environment(MOTHERSHIP_URL=embedded_as_user.url, MOTHERSHIP_TOKEN=token)


@pytest.fixture
def mothership(environment):
    def run(*arguments, stdin=""):
        options = {"env": environment, "input": stdin, "capture_output": True, "text": True}
        return subprocess.run([MOTHERSHIP, *arguments], **options)

    return run


@pytest.mark.slow
def test_a_script_accepts_nothing_and_the_commands_do(mothership):
    told = mothership("chat", PROPOSE, stdin="yes\n").stderr
    assert "would like to remember: Reports in knots." in told
    fact = told.split()[-1]
    assert f"{fact}  pending   shippy: Reports in knots." in mothership("memory").stdout

    assert mothership("memory", "off").returncode == 0
    assert "Memory is switched off" in mothership("memory", "accept", fact).stderr
    assert mothership("memory", "on").returncode == 0
    assert mothership("memory", "accept", fact).returncode == 0
    assert f"{fact}  accepted" in mothership("memory", "list").stdout
    assert mothership("memory", "delete", fact).returncode == 0
    assert mothership("memory").stderr == "Nothing is remembered or proposed.\n"


@pytest.mark.parametrize(("answer", "listed"), [("yes", ["accepted"]), ("no", [])])
def test_a_person_is_asked(mothership, environment, answer, listed):
    ours, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([MOTHERSHIP, "chat", PROPOSE], env=environment, **ends) as chat:
        os.close(theirs)
        shown = b""
        while b"Remember it?" not in shown:
            shown += os.read(ours, 1024)
        os.write(ours, f"{answer}\r".encode())
        assert chat.wait() == 0
    os.close(ours)

    assert mothership("memory").stdout.split()[1:2] == listed
