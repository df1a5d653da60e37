"""Each rule of the check on includes can fail."""

import subprocess

import pytest
from support.servers import ROOT

MAP = "## The folders\n\n| `table` | tables |\n| `layout` | buckets |\n"
SOUND = {"table/a.c": ["table/a", "table/b", "layout/c"], "table/b.h": [], "layout/c.h": []}


def check(folder, files, contributing=MAP):
    (folder / "docs").mkdir()
    (folder / "docs/contributing.md").write_text(contributing)
    for name, includes in files.items():
        path = folder / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("/* A file. */\n" + "".join(f'#include "{one}.h"\n' for one in includes))
    return subprocess.run([ROOT / "scripts/check-includes", folder], capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    done = check(tmp_path, SOUND)

    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"layout/c.h": ["table/b"]}, "src/layout/c.h:2: layout may not include from table"),
        ({"table/b.h": ["table/a"]}, "tsort: table/b"),
        ({"table/inner/d.c": []}, "does not list table/inner"),
        ({f"table/{number}.c": [] for number in range(19)}, "src/table has more than 20 files"),
    ],
    ids=["upwards", "circle", "unlisted", "hub"],
)
def test_a_fault_is_named(tmp_path, changed, message):
    done = check(tmp_path, {**SOUND, **changed})

    assert done.returncode == 1 and message in done.stderr


def test_a_listed_folder_must_exist(tmp_path):
    done = check(tmp_path, SOUND, MAP + "| `gone` | nothing |\n")

    assert done.returncode == 1 and "lists gone, which has no source" in done.stderr
