"""Help, misuse and questions."""

import json
import os
import pty
import re
import shlex

import pytest
from support.harness import EVENTS, Database
from support.samples import event
from support.servers import ROOT


def commands(sqlite):
    return re.findall(r"^  ([a-z]+)  ", sqlite.run("--help").stdout, re.MULTILINE)


def test_every_command_has_help_whose_examples_parse(sqlite):
    assert {"import", "export", "erase", "width"} <= set(commands(sqlite))
    for command in commands(sqlite):
        text = sqlite.run(command, "--help").stdout
        examples = re.findall(rf"pail {command}\b[^|\n]*", text.split("examples:")[1])
        assert examples and sqlite.run("help", command).stdout == text
        for example in examples:
            for option in (word for word in shlex.split(example) if re.match("--[a-z]", word)):
                assert option in text.split("examples:")[0] or option in ("--db", "--keyspace")


def test_the_manual_has_every_command_and_option(sqlite):
    manual = "".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))

    for command in ["", *commands(sqlite)]:
        text = sqlite.run(*command.split(), "--help").stdout
        assert f"pail {command}" in manual
        for option in re.findall(r"--[a-z][a-z-]+", text):
            assert option in manual


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "give a command"),
        ("frobnicate", "unknown command"),
        ("export", "usage: pail export TABLE"),
        ("export x --nope", "unknown option --nope"),
        ("export x --ten a", "unknown option --ten"),
        ("export x --ten", "unknown option --ten"),
        ("export x --nope=1", "unknown option --nope\n"),
        ("export x -qz", "unknown option -q\n"),
        ("drop x --yes=no", "--yes takes no value"),
        ("drop x -yh", "--yes takes no value"),
        ("export x -n", "--limit needs a value"),
        ("export x --width 1d", "export takes no --width"),
        ("export x --from", "needs a value"),
        ("export x --to 2020 --to 2021", "given twice"),
        ("export x --format xml", "table|csv|jsonl"),
        ("export x --from 2025 --to 2024", "later than"),
        ("export x --from 01/02/2024", "--time-format"),
        ("export x --timezone Mars/Olympus", "unknown time zone"),
        ("export x --consistency most", "LOCAL_QUORUM"),
        ("export x --lease soon", "--lease"),
        ("export my-table", "not a table's name"),
        ("latest x", "--tenant"),
        ("latest x --tenant a -n -1", "whole number"),
        ("erase x --yes", "--tenant"),
        ("erase x --tenant '' --yes", "is empty"),
        ("erase x --tenant a --to '' --yes", "--to"),
        ("width x --tenant a 5h", "divide a day"),
        ("width x --tenant a 1M", "not a width"),
        ("width x --tenant a --shards 65", "from 1 to 64"),
        ("split x --tenant a", "--bucket"),
        ("split x --tenant a --bucket 2024 --strategy size", "time|hash"),
        ("width x --tenant a 1d --keep soon", "--keep"),
        ("adopt x", "only a cluster"),
        ("migrate x --all --wide", "give one of"),
        ("release x", "--into"),
        ("move one pause", "not a move's number"),
        ("move 1 undo", "rollback"),
        ("verify x --range 9/8", "I/N"),
        ("set x", "something to set"),
        ("import y -", "--tenant-column"),
    ],
)
def test_misuse_exits_with_2(sqlite, words, cause):
    sqlite.run("create", "-", stdin="CREATE TABLE x (t text, at date, PRIMARY KEY (t, at))")

    result = sqlite.run(*shlex.split(words), status=2)

    assert cause in result.stderr and result.stdout == ""


def test_options_stand_anywhere_and_a_negative_number_is_an_operand(sqlite):
    table = sqlite.create(EVENTS, "--ref-column", "ref")
    rows = [event("a", "2024-01-01T00:00:00Z", ref, ref) for ref in ("--x", "-5")]
    sqlite.load(table, rows)

    def printed(*words):
        result = sqlite.run("--format=jsonl", *words, environment={"POSIXLY_CORRECT": "1"})
        return [json.loads(line) for line in result.stdout.splitlines()]

    assert printed("--tenant", "a", "find", table, "-5", "-n1") == rows[1:]
    assert printed("find", "--tenant=a", "--", table, "--x") == rows[:1]


def test_the_database_comes_from_the_option_the_environment_or_the_default(tmp_path):
    bare = Database(tmp_path, [])
    demo = ("demo", "--rows", 10)

    assert "no table" in bare.run("export", "x", cwd=tmp_path, status=1).stderr
    assert list(tmp_path.iterdir()) == []
    bare.run(*demo, cwd=tmp_path)
    bare.run(*demo, cwd=tmp_path, environment={"PAIL_DB": "inherited.db"})
    bare.run(*demo, "--db", ":memory:", cwd=tmp_path, environment={"PAIL_DB": "unused.db"})
    files = {name.removesuffix("-reserve") for name in os.listdir(tmp_path)}
    assert files == {":memory:", "inherited.db", "pail.db"}


@pytest.mark.parametrize(("answer", "status", "left"), [("y", 0, 0), ("n", 1, 1), ("", 1, 1)])
def test_erase_asks_at_a_terminal(sqlite, answer, status, left):
    table = sqlite.create()
    sqlite.load(table, [event("a", "2024-01-01T00:00:00Z", "1")])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())

    asked = sqlite.start("erase", table, "--tenant", "a", stdin=terminal).finish(status)

    os.close(keyboard)
    os.close(terminal)
    assert "erase 1 row" in asked.stderr
    assert len(sqlite.rows("export", table)) == left
