"""The first release, built from its commit, beside this pail and before it, on one cluster."""

import os
import subprocess
import uuid
from contextlib import closing

import pytest
from support.harness import QUICK_BUILD, Database, in_key_order
from support.proxies import Proxy
from support.samples import event, skewed_events
from support.servers import ROOT
from support.wire import INVALID

pytestmark = pytest.mark.slow

FIRST_RELEASE = "81bf07c"
ROWS = in_key_order(skewed_events(600))


class Released(Database):
    def launch(self, kind, _, *rest, **settings):
        return super().launch(kind, self.program, *rest, **settings)


@pytest.fixture(scope="module")
def first_release():
    folder = ROOT / "build" / FIRST_RELEASE
    folder.mkdir(exist_ok=True)
    source = subprocess.check_output(["git", "-C", ROOT, "archive", FIRST_RELEASE])
    subprocess.run(["tar", "-xC", folder], input=source, check=True)
    subprocess.run(["cmake", "-S", folder, "-B", folder / "build", QUICK_BUILD], check=True)
    build = ["cmake", "--build", folder / "build", "--parallel", str(os.cpu_count())]
    subprocess.run([*build, "--target", "pail"], check=True)
    return folder / "build/pail"


@pytest.fixture
def both(first_release, cluster, tmp_path):
    control = f"pail_upgrade_{uuid.uuid4().hex[:8]}"
    place = (tmp_path, ["--db", cluster.url, "--control-keyspace", control], cluster.keyspace)
    with (
        closing(Released(*place, cluster.session)) as old,
        closing(Database(*place, cluster.session)) as new,
    ):
        old.program = first_release
        yield old, new
    cluster.session.execute(f"DROP KEYSPACE {control}", timeout=120)


def test_what_it_stored_opens_whole_with_its_open_moves_and_archives(both, tmp_path):
    old, new = both
    table = old.adopt(ROWS, "--ref-column", "ref", "--target-rows", 100)
    gone = next(row for row in ROWS if row["tenant"] == "small-03")
    old.run("erase", table, "--tenant", "small-03", "--ref", gone["ref"], "--yes")
    rows = [row for row in ROWS if (row["tenant"], row["ref"]) != ("small-03", gone["ref"])]
    old.run("migrate", table, "--tenant", "big", "--yes")
    old.run("move", old.move(table)["id"], "reclaim")
    cold = ("--before", "2024-01-04", "--into", tmp_path / "cold", "--yes")
    old.run("archive", table, "--tenant", "big", *cold)
    old.run("width", table, "--tenant", "big", "4h", "--from", "2024-01-08", "--to", "2024-01-10")
    old.run("migrate", table, "--tenant", "small-03", "--yes")
    old.run("migrate", table, "--tenant", "small-04", "--detach", "--yes")

    assert in_key_order(new.rows("export", table)) == rows
    with Proxy(new) as proxy:
        values = f"'small-03', '{gone['at']}', '{gone['id']}', 'back'"
        replay = f"INSERT INTO {table} (tenant, at, id, note) VALUES ({values}) USING TIMESTAMP 1"
        proxy.wire().query(replay).ok()
        new.run("work", table)
        for move in new.rows("moves", table):
            if move["phase"] == "completed":
                new.run("move", move["id"], "close")
        proxy.wire().query(replay).ok()
    new.run("restore", table, "--yes")
    new.run("verify", table)

    assert in_key_order(new.rows("export", table)) == rows
    assert "use a newer pail" in old.run("export", table, status=1).stderr


def test_no_new_format_is_written_while_it_runs(both):
    old, new = both
    table = old.create()
    old.load(table, ROWS)
    late = event("big", "2024-01-02T00:00:00Z", "late", None, "x")
    insert = f"INSERT INTO {table} (tenant, at, id, note) VALUES ('big', '{late['at']}', %s, 'x')"

    with Proxy(old) as old_proxy, Proxy(new) as new_proxy:
        made = new.create()
        new.run("width", table, "--tenant", "big", "1d", "--from", "2020", "--yes")
        old_proxy.wire().query(insert % "'late'").ok()
        assert old.rows("export", made) == []

        for step in ("close", "reclaim"):
            refusal = new.run("move", new.move(table)["id"], step, status=1).stderr
            assert "an older pail is still running" in refusal
        assert old.move(table)["phase"] == "completed"
        assert in_key_order(old.rows("export", table)) == in_key_order([*ROWS, late])

        old_proxy.stop()
        new.run("width", table, "--tenant", "big", "1w", "--from", "2020", "--keep", 0, "--yes")
        assert new_proxy.wire().query(insert % "'old'" + " USING TIMESTAMP 1").error == INVALID

    assert "use a newer pail" in old.run("tables", status=1).stderr
    assert in_key_order(new.rows("export", table)) == in_key_order([*ROWS, late])
