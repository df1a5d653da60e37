"""The check that includes point one way can fail."""

import subprocess

from support.servers import ROOT


def test_an_include_that_points_upwards_is_found(tmp_path):
    (tmp_path / "layout").mkdir()
    (tmp_path / "layout/a.c").write_text('#include "runtime/arena.h"\n#include "table/table.h"\n')

    found = subprocess.run([ROOT / "scripts/check-includes", tmp_path], capture_output=True)

    assert found.returncode == 1
    assert found.stdout.endswith(b"a.c:2: layout may not include from table\n")
    assert b"runtime" not in found.stdout
