"""Ctrl-C and SIGTERM end a command, which first gives its lease back."""

import signal

import pytest
from support.harness import in_key_order
from support.samples import skewed_events
from support.servers import eventually

ROWS = in_key_order(skewed_events(2400))


def holds_lease(db, process):
    return f"process {process.popen.pid}" in db.run("nodes").stdout


@pytest.mark.slow_on_cassandra
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_move_that_is_interrupted_keeps_no_lease(db, number):
    table = db.create()
    db.load(table, ROWS)
    width = ("width", table, "--tenant", "big", "1d", "--from", "2000")
    mover = db.start(*width, "--max-rate", 1, "--lease", "forever")
    eventually(lambda: db.rows("moves", table))
    assert holds_lease(db, mover)

    mover.popen.send_signal(number)

    mover.finish(-number)
    assert not holds_lease(db, mover)
    assert "taking up" in db.run(*width, "--max-rate", 0).stderr
    assert in_key_order(db.rows("export", table)) == ROWS


def test_nor_does_an_export_whose_reader_has_stopped(sqlite):
    table = sqlite.create()
    sqlite.load(table, [{**row, "note": "x" * 500} for row in ROWS])
    export = sqlite.start("export", table, "--lease", "forever")
    export.popen.stdout.read(1)
    assert holds_lease(sqlite, export)

    export.popen.send_signal(signal.SIGINT)

    assert export.popen.wait(60) == -signal.SIGINT
    assert not holds_lease(sqlite, export)
