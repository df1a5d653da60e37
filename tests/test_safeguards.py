"""Shows that the tests can fail: takes each safeguard out of a copy, and sees its test go red."""

import os
import shutil
import subprocess
import sys

import pytest
from servers import ROOT

pytestmark = pytest.mark.slow

# The file, the text to change, what to put there, and the test that must notice.
SAFEGUARDS = {
    "an opener replays deletes": (
        "table/directory.c",
        "tasks_run(tenant_count,",
        "tasks_run(0,",
        "a_delete_that_passes_a_slow_insert_stays",
    ),
    "a request needs an unbroken lease": (
        "table/node.c",
        "(breaks == node->breaks && clock_steady() < node->lease_end)",
        "true",
        "a_writer_that_slept_through_a_change_writes_again",
    ),
    "a change waits for every node": (
        "table/barrier.c",
        "while (barrier->count > 0)",
        "while (false)",
        "endless_lease_is_waited_for",
    ),
    "a writer lifts the fence": (
        "table/route.c",
        "!spans_overlap(registration->fence, span)",
        "true",
        "a_write_into_the_time_calls_a_slow_change_off",
    ),
    "a changing record is not cached": (
        "table/route.c",
        "if (!registration->changing) {",
        "if (true) {",
        "does_not_cache_a_width_that_is_changing",
    ),
    "the time is checked again after the barrier": (
        "table/recut.c",
        "TRY(check_for_rows(change, error));\n    FAULT_POINT",
        "FAULT_POINT",
        "a_width_waits_for_a_write_under_way",
    ),
    "a generation is new": (
        "table/recut.c",
        "recut->cut, generation,",
        "recut->cut, 1,",
        "one_label_in_several_generations",
    ),
    "a read keeps to the live part of a bucket": (
        "table/read.c",
        "key_range_intersect(page->range, live)",
        "page->range",
        "one_label_in_several_generations",
    ),
    "a hit must still have the reference": (
        "table/find.c",
        "&& has_reference(search, page.rows[0])",
        "",
        "a_changed_reference_is_not_found",
    ),
    "keys are normalised": (
        "cql/sort_key.c",
        "varint_shortest(value)",
        "value",
        "different_bytes_of_one_key_are_one_row",
    ),
    "SQLite keeps tombstones": (
        "sqlite/mutation.c",
        "if (deleted) {",
        "if (false) {",
        "answers_as_a_plain_table and timestamp",
    ),
    "identical rows get ordinals": (
        "transfer/spool.c",
        "++spool->ordinal",
        "0",
        "without_an_id_every_row_is_kept_once",
    ),
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    for name in ("src", "tests", "bench"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "CMakeLists.txt", folder)
    subprocess.run(["cmake", "-S", folder, "-B", folder / "build", "-DPAIL_TESTING=ON"], check=True)
    return folder


def build_and_test(copy, selection):
    build = ["cmake", "--build", copy / "build", "--parallel", str(os.cpu_count())]
    subprocess.run([*build, "--target", "pail", "table_driver"], check=True, capture_output=True)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-x", "-m", "not slow", "-k", f"{selection} and sqlite"],
        cwd=ROOT,
        env={**os.environ, "PAIL_TEST_BUILD": str(copy / "build")},
        capture_output=True,
    ).returncode


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_a_test_fails_without_the_safeguard(copy, safeguard):
    name, present, absent, selection = SAFEGUARDS[safeguard]
    path = copy / "src" / name
    source = path.read_text()
    assert source.count(present) == 1

    assert build_and_test(copy, selection) == pytest.ExitCode.OK
    path.write_text(source.replace(present, absent))
    try:
        assert build_and_test(copy, selection) == pytest.ExitCode.TESTS_FAILED
    finally:
        path.write_text(source)
