"""SQLite on a small disk of its own. It needs root, or unprivileged user namespaces."""

import errno
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest
from support.harness import Database, Process
from support.samples import event

NOTE = "x" * 1500


class Confined(Database):
    """Each pail runs where the small disk is mounted."""

    def start(self, *words, **settings):
        enter = ["nsenter", "--preserve-credentials", "--user", "--mount", "-t", str(self.holder)]

        def confined(command, environment, **streams):
            return Process([*enter, *command], environment, **streams)

        return self.launch(confined, "pail", words, **settings)


@pytest.fixture
def db(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=40m tmpfs '{disk}' && echo mounted && read end"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(command, **pipes) as holder,
        closing(Confined(tmp_path, ["--db", str(disk / "pail.db")])) as database,
    ):
        if not holder.stdout.readline():
            pytest.skip("this system lets no user mount a disk")
        database.holder, database.disk = holder.pid, Path(f"/proc/{holder.pid}/root{disk}")
        yield database


def rows_of(tenant, count=1000):
    rows = (event(tenant, "2024-01-01T00:00:00Z", str(i)) for i in range(count))
    return [{**row, "ref": row["id"], "note": NOTE} for row in rows]


def fill(disk):
    """As another program would."""
    with suppress(OSError), open(disk / "filler", "ab", buffering=0) as filler:
        while filler.write(bytes(1 << 16)):
            pass
    with pytest.raises(OSError) as raised:
        (disk / "more").write_text("x")
    assert raised.value.errno == errno.ENOSPC


def test_an_erase_makes_room_on_a_disk_that_rows_have_filled(db):
    table = db.create()
    db.run("set", table, "--ref-column", "ref")
    db.load(table, rows_of("kept"))
    flood = db.file("".join(f"flood,2024-01-01,{i},{NOTE}\n" for i in range(30000)))
    flood.write_text("tenant,at,id,note\n" + flood.read_text())
    for _ in range(2):
        assert "the disk is full" in db.run("import", table, flood, status=1).stderr

    db.run("erase", table, "--tenant", "flood", "--yes")

    db.run("erase", table, "--tenant", "flood", "--check")
    db.load(table, rows_of("new"))
    assert len(db.rows("export", table)) == 2000
    db.run("verify", table)


@pytest.mark.parametrize(
    "removal", [["erase", "--tenant", "old"], ["retain", "--keep", "30d"], ["drop"]]
)
def test_more_can_be_removed_than_the_room_that_is_left(db, removal):
    table, other = db.create(), db.create()
    db.load(table, rows_of("old", 4000))
    db.load(other, rows_of("kept", 10))
    with open(db.disk / "pail.db-reserve", "r+b") as reserve:
        reserve.truncate(2 << 20)  # as small beside the rows as that of a large file is
    fill(db.disk)
    assert len(db.rows("export", other)) == 10

    db.run(removal[0], table, *removal[1:], "--yes")

    assert len(db.rows("export", other)) == 10
    assert (db.disk / "pail.db").read_bytes().count(NOTE.encode()) <= 10
