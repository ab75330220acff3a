"""The backup commands as programs: their arguments, streams and errors."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from mothership import programs
from mothership.errors import SetupError
from tests.support.processes import ROOT, clean_environment

TABLES = "CREATE TABLE conversations (sandbox_state); CREATE TABLE facts (text);"


def backup(*arguments, stdin=b""):
    command = [sys.executable, "-m", "mothership.jobs.sqlite", *arguments]
    return subprocess.run(
        command, cwd=ROOT, env=clean_environment(), input=stdin, capture_output=True
    )


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
        return database.execute("SELECT text FROM facts").fetchall()


def test_a_backup_goes_through_the_standard_streams(tmp_path):
    old, new = tmp_path / "old.db", tmp_path / "new.db"
    execute(old, f"{TABLES} INSERT INTO facts VALUES ('kept')")
    execute(new, TABLES)
    assert backup("restore", new, stdin=backup("save", old).stdout).returncode == 0
    assert execute(new, "") == [("kept",)]


def test_wrong_arguments_get_the_usage():
    done = backup("save")
    assert (done.returncode, done.stderr[:6]) == (1, b"usage:")


def test_a_failure_is_reported_in_one_line(tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database. " * 100)
    done = backup("save", tmp_path / "notes.txt")
    assert done.returncode == 1
    assert done.stderr == b"mothership: The save failed: file is not a database\n"


def test_an_error_cannot_drive_the_terminal():
    def main():
        raise SetupError("first\r\n\x1b[2Jsecond")

    with pytest.raises(SystemExit) as ended:
        programs.run(main, "tool")
    assert ended.value.code == "tool: first\n\N{REPLACEMENT CHARACTER}[2Jsecond"
