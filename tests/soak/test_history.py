"""The soak's checker finds each kind of wrong answer, and passes what the rules allow."""

import itertools

import pytest

from soak.history import EXPIRING, GRACE_SECONDS, TTL_SECONDS, History, Read, reference_of

KEPT, REPLACED, DELETED, ERASED, DOUBTFUL = ((at, "a") for at in (10, 20, 30, 40, 50))
ALL = Read("t", 0, 100, 9)


def row(key, note):
    return key, reference_of(key), note


RIGHT = [row(KEPT, "old"), row(REPLACED, "new")]


@pytest.fixture
def history():
    history = History(itertools.count(step=GRACE_SECONDS / 100).__next__)
    for key in (KEPT, REPLACED, DELETED, ERASED):
        history.end([history.begin("t", key, "old")], True)
    history.end([history.begin("t", REPLACED, "new"), history.begin("t", DELETED, None)], True)
    history.end([history.begin_range_delete("t", 40, 41)], True)
    history.end([history.begin("t", DOUBTFUL, "perhaps")], False)
    return history


@pytest.mark.parametrize(
    ("read", "rows"),
    [
        (ALL, RIGHT),
        (ALL, [*RIGHT, row(DOUBTFUL, "perhaps")]),
        (Read("t", 0, 100, 1), RIGHT[:1]),
        (Read("t", 0, 100, 1, newest_first=True), RIGHT[1:]),
        (Read("t", 0, 100, 9, reference=reference_of(KEPT)), RIGHT[:1]),
    ],
)
def test_it_passes_a_possible_answer(history, read, rows):
    assert history.faults(read, history.clock(), rows) == []


@pytest.mark.parametrize(
    ("read", "rows", "fault"),
    [
        (ALL, RIGHT[1:], "is lost"),
        (Read("t", 0, 100, 1), RIGHT[1:], "is lost"),
        (Read("t", 0, 100, 1, newest_first=True), RIGHT[:1], "is lost"),
        (ALL, [RIGHT[0], row(REPLACED, "old")], "shows old"),
        (ALL, [*RIGHT, row(DELETED, "old")], "shows old"),
        (ALL, [*RIGHT, row(ERASED, "old")], "shows old"),
        (ALL, [*RIGHT, row((60, "a"), "old")], "never written"),
        (ALL, [*RIGHT, RIGHT[1]], "repeated"),
        (ALL, RIGHT[::-1], "out of order"),
        (ALL, [(KEPT, None, "old"), RIGHT[1]], "torn"),
    ],
)
def test_it_finds_a_wrong_answer(history, read, rows, fault):
    (found,) = history.faults(read, history.clock(), rows)

    assert fault in found


@pytest.mark.parametrize(
    ("seconds", "is_shown", "is_right"),
    [
        (1, True, True),
        (1, False, False),
        (4 * TTL_SECONDS, False, True),
        (4 * TTL_SECONDS, True, False),
    ],
)
def test_a_row_with_a_ttl_must_neither_go_early_nor_stay(seconds, is_shown, is_right):
    history, key = History(lambda: 0), (10, EXPIRING)
    write = history.begin("t", key, "brief")
    history.end([write], True)
    history.expire("t", key, write)
    history.clock = lambda: seconds

    assert (history.faults(ALL, seconds, [row(key, "brief")] * is_shown) == []) == is_right
