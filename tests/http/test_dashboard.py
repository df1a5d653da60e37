"""The dashboard in a real browser, against a real server."""

import csv
import json
import re
from datetime import datetime, timedelta, timezone

import pytest
from playwright.sync_api import expect
from support.browser import BreakingRelay, button, chromium, panel, tab, visit
from support.harness import EVENTS
from support.samples import START, event, iso
from support.servers import eventually
from support.web import Server

TARGET = 200
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as one:
        yield one


@pytest.fixture
def page(browser):
    with tab(browser) as one:
        yield one


def hourly(tenant, count, note="n"):
    times = (iso(START + timedelta(hours=n)) for n in range(count))
    return [event(tenant, at, f"{n:05}", f"r{n}", note) for n, at in enumerate(times)]


def filled(db, rows):
    """Loaded under a high target, so that its buckets stay months."""
    options = ("--ref-column", "ref", "--target-rows", 10**9, "--target-bytes", "1000GB")
    table = db.create(EVENTS, *options)
    db.load(table, rows)
    return table


def overfull(db, tenant="acme"):
    """One bucket of three times the target, which a read has reported."""
    table = filled(db, hourly(tenant, 3 * TARGET) + hourly("small", 3))
    db.run("set", table, "--target-rows", TARGET)
    db.run("export", table)
    return table


def rows_of(page):
    return panel(page, "Events").locator("tbody tr")


def exported(page):
    with page.expect_download() as download:
        button(page, "Export").click()
    return download.value.path().read_text().splitlines()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def make_token(db, name, *options):
    return db.run("token", name, *options, "--tokens", db.folder / "tokens").stdout.strip()


def test_empty_loading_and_error_states(page, sqlite):
    with Server(sqlite) as server:
        visit(page, server)
        expect(page.get_by_text("No tables yet")).to_be_visible()
        table = sqlite.create()
        page.get_by_role("link", name=table).click()
        expect(panel(page, "Tenants by width")).to_contain_text("No tenant has written yet")

        visit(page, server, "tenant", table=table, tenant="nobody")
        expect(panel(page, "Buckets")).to_contain_text("no buckets")
        expect(panel(page, "Events")).to_contain_text("No events")
        visit(page, server, "table", table="missing")
        expect(page.get_by_role("alert")).to_contain_text("missing")

        held = []
        page.route("**/v1/moves*", lambda route: held.append(route))
        page.get_by_role("link", name="Moves").click()
        eventually(lambda: page.get_by_role("status").all_text_contents() == ["Loading…"] and held)
        held[0].continue_()
        page.unroute("**/v1/moves*")
        expect(page.get_by_text("No moves yet")).to_be_visible()

    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_text("No moves yet")).to_be_visible()


def test_an_advised_case_is_shown_and_applied(page, sqlite):
    table = overfull(sqlite)
    with Server(sqlite) as server:
        visit(page, server)
        largest = panel(page, "Largest partitions").get_by_role("listitem").first
        expect(largest).to_contain_text(re.compile("acme.*2024-01.*300%"))
        widths = panel(page, "Tenants by width").get_by_role("listitem")
        expect(widths.locator(".label, strong")).to_have_text(["1 month", "2"])

        autopilot = panel(page, "Autopilot")
        expect(autopilot).to_contain_text(re.compile("advised.*acme split 2024-01"))
        button(autopilot, "Apply").click()
        expect(autopilot).to_contain_text(re.compile("done.*acme split 2024-01"))
        autopilot.get_by_role("link", name="its move").click()
        expect(page.get_by_role("article")).to_contain_text("by the autopilot")
    assert max(one["rows"] for one in sqlite.rows("partitions", table)) <= TARGET


def test_who_crosses_next_is_shown_and_advice_is_applied(page, sqlite):
    table = sqlite.create(EVENTS, "--target-rows", 2000, "--width", "1y")
    with Server(sqlite) as server:
        now = datetime.now(timezone.utc)
        rows = [event("acme", iso(now - timedelta(seconds=n / 20)), str(n)) for n in range(1500)]
        server.call("POST", f"/v1/tables/{table}/events", rows)
        visit(page, server)
        expect(panel(page, "Next to cross the target")).to_contain_text("acme")

        advice = panel(page, "Advice")
        button(advice, "Measure").click()
        expect(advice).to_contain_text("1,500 rows")
        button(advice, "Apply to acme").click()
        button(page.get_by_role("dialog"), "Apply").click()
        expect(page.get_by_text("Started 1 move")).to_be_visible()
        eventually(lambda: sqlite.rows("width", table, "--tenant", "acme")[-1]["width"] != "1y")


def test_the_timeline_marks_widths_shards_and_splits_and_takes_the_keyboard(page, sqlite):
    table = filled(sqlite, hourly("acme", 24 * (31 + 29 + 2)))
    sqlite.run("set", table, "--target-rows", 700)
    acme = (table, "--tenant", "acme", "--keep", "0")
    sqlite.run("split", *acme, "--bucket", "2024-01")
    sqlite.run("width", *acme, "1d", "--shards", 2, "--from", "2024-03")

    with Server(sqlite, "--autopilot", "off") as server:
        visit(page, server)
        page.get_by_label("Tenant: tenant").fill("acme")
        page.keyboard.press("Enter")
        timeline = page.get_by_role("listbox")
        expect(timeline).to_contain_text("split")
        expect(timeline.locator(".band").last).to_have_text("1 day × 2 shards")

        february = timeline.get_by_role("option", name="2024-02, 1 month").locator(".column")
        day = timeline.get_by_role("option").last.locator(".column")
        assert february.bounding_box()["height"] > 20 * day.first.bounding_box()["height"]

        figures = panel(page, "Buckets").locator(".figures")
        expect(figures).to_contain_text(re.compile("2024-03-02.*2 shards.*24 rows"))
        timeline.press("ArrowLeft")
        timeline.press("ArrowLeft")
        expect(figures).to_contain_text(re.compile("2024-02.*696 rows"))
        timeline.press("Home")
        expect(figures).to_contain_text("part of a split")

        server.call("POST", f"/v1/tables/{table}/events", event("acme", "2024-03-09", "late"))
        expect(timeline.get_by_role("option", name="2024-03-09")).to_be_attached()
        expect(timeline).to_be_focused()
        expect(figures).to_contain_text("part of a split")


def test_buckets_are_spread_over_the_nodes_of_a_cluster(page, cassandra):
    table = filled(cassandra, hourly("acme", 24 * 40))
    with Server(cassandra, "--autopilot", "off") as server:
        visit(page, server, "tenant", table=table, tenant="acme")
        nodes = panel(page, "Spread over nodes").get_by_role("listitem")
        expect(nodes.first).to_contain_text("127.0.0.")
        shares = [int(text.split()[0]) for text in nodes.locator(".detail").all_text_contents()]
        assert sum(shares) == 2


def test_events_are_paged_searched_and_kept_current(page, sqlite):
    table = filled(sqlite, hourly("acme", 30))
    with Server(sqlite) as server:
        visit(page, server, "tenant", table=table, tenant="acme")
        expect(rows_of(page).first).to_contain_text("00029")
        button(page, "Older").click()
        expect(rows_of(page)).to_have_count(5)
        button(page, "Newer").click()
        expect(rows_of(page)).to_have_count(25)

        search = page.get_by_label("Reference")
        search.fill("r1")
        server.call("POST", f"/v1/tables/{table}/events", event("acme", "2025-01-01", "fresh"))
        expect(rows_of(page).first).to_contain_text("fresh")
        expect(search).to_be_focused()

        page.keyboard.type("7\n")
        expect(rows_of(page)).to_have_text([re.compile("00017")])
        page.keyboard.type("0\n")
        expect(panel(page, "Events")).to_contain_text("No event has the reference r170")


def test_a_composite_tenant_is_opened_and_its_numbers_are_exact(page, sqlite):
    table = sqlite.create(
        "region text, shop bigint, at timestamp, big bigint, price decimal, "
        "parts frozen<list<varint>>, note text, PRIMARY KEY ((region, shop), at)"
    )
    big, price, note = 2**63 - 1, "0.10000000000000000000001", 'say "12" \\'
    row = {"region": "e,u", "shop": big, "at": iso(START), "big": big, "price": price}
    sqlite.load(table, [{**row, "parts": [10**30 + 1, -2], "note": note}])

    with Server(sqlite) as server:
        visit(page, server)
        page.get_by_label("Tenant: region").fill("e,u")
        page.get_by_label("Tenant: shop").fill(str(big))
        button(page, "Open tenant").click()
        cells = rows_of(page).get_by_role("cell")
        expect(cells).to_have_count(5)
        assert {str(big), price, f"[{10**30 + 1}, -2]", note} < set(cells.all_text_contents())


def test_a_range_of_days_is_exported(page, sqlite):
    table = filled(sqlite, hourly("acme", 24 * 5, note="=1+1") + hourly("other", 24 * 5))
    with Server(sqlite) as server:
        visit(page, server, "tenant", table=table, tenant="acme")
        page.get_by_label("First day").fill("2024-01-02")
        page.get_by_label("Last day").fill("2024-01-03")
        rows = list(csv.DictReader(exported(page)))
        assert [int(row["id"]) for row in rows] == list(range(24, 72))
        assert {row["note"] for row in rows} == {"'=1+1"}

        page.get_by_label("Format").select_option("JSON Lines")
        assert [json.loads(line)["note"] for line in exported(page)] == ["=1+1"] * 48

        page.get_by_label("Last day").fill("2024-01-01")
        button(page, "Export").click()
        expect(page.get_by_role("alert")).to_contain_text("before the first")


def test_an_export_that_breaks_is_an_error_and_saves_nothing(page, sqlite):
    table = filled(sqlite, hourly("acme", 500, note="n" * 1000))
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    with Server(sqlite) as server, BreakingRelay(server, allowance=100_000) as relay:
        visit(page, relay, "tenant", table=table, tenant="acme")
        button(page, "Export").click()
        expect(panel(page, "Export").get_by_role("alert")).to_contain_text("Nothing was saved")
    assert downloads == []


def test_a_move_is_watched_paused_resumed_and_rolled_back(page, sqlite):
    table = filled(sqlite, hourly("acme", 600))
    with Server(sqlite, "--autopilot", "off") as server:
        wish = {"tenant": "acme", "width": "1w", "from": "2024", "to": "2025", "max_rate": 5}
        (move,) = server.call("PUT", f"/v1/tables/{table}/widths", wish, status=202)["moves"]
        path = f"/v1/moves/{move['id']}"
        visit(page, server, "moves")
        card = page.get_by_role("article")
        expect(card.get_by_role("progressbar")).to_be_visible()

        button(card, "Pause").press("Enter")
        expect(button(card, "Resume")).to_be_focused()
        assert server.call("GET", path)["paused"]
        server.call("PATCH", path, {"max_rate": 0})
        page.keyboard.press("Enter")
        expect(card).to_contain_text("the source is kept for a rollback")
        expect(card).to_contain_text("checksums match")
        expect(card.locator("code")).to_have_text([server.call("GET", path)["source_checksum"]] * 2)

        button(card, "Roll back").click()
        expect(button(page.get_by_role("dialog"), "Cancel")).to_be_focused()
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert server.call("GET", path)["phase"] == "completed"

        button(card, "Roll back").click()
        button(page.get_by_role("dialog"), "Roll back").click()
        expect(card).to_contain_text("the destination is gone")

        page.get_by_role("link", name="Audit").click()
        expect(page.get_by_role("row").filter(has_text="rollback").first).to_contain_text("HTTP")
    assert [one["rows"] for one in sqlite.rows("partitions", table)] == [600]


def test_each_token_gets_what_it_may_see_and_do(page, sqlite):
    overfull(sqlite)
    admin = make_token(sqlite, "ada", "--role", "admin")
    reader = make_token(sqlite, "rob", "--role", "read")
    customer = make_token(sqlite, "sam", "--role", "read", "--tenant", "small")

    with Server(sqlite, "--tokens", sqlite.folder / "tokens") as server:
        visit(page, server)
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("does not accept")

        sign_in(page, reader)
        expect(panel(page, "Autopilot")).to_contain_text("advised")
        expect(button(page, "Apply")).to_have_count(0)
        expect(page.get_by_role("link", name="Audit")).to_have_count(0)
        button(page, "Sign out").click()

        sign_in(page, admin)
        expect(button(page, "Apply")).to_be_visible()
        page.reload()
        expect(page.get_by_role("link", name="Audit")).to_be_visible()
        button(page, "Sign out").click()

        sign_in(page, customer)
        expect(page.get_by_role("heading", level=1)).to_have_text("small")
        expect(rows_of(page)).to_have_count(3)
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(0)
        expect(panel(page, "Buckets")).to_have_count(0)
        assert [row["tenant"] for row in csv.DictReader(exported(page))] == ["small"] * 3


def test_markup_in_names_and_values_stays_text(page, sqlite):
    tenant = f"{HOSTILE} a/b?c=d&e#f+%20"
    table = overfull(sqlite, tenant)
    sqlite.load(table, [event(tenant, "2025-01-01", HOSTILE, HOSTILE, HOSTILE)])
    sqlite.run("width", table, "--tenant", tenant, "1d")

    def assert_text_in(place):
        expect(place).to_contain_text(HOSTILE)
        expect(page.locator("[onerror]")).to_have_count(0)

    with Server(sqlite) as server:
        visit(page, server)
        button(page, "Measure").click()
        for title in ("Largest partitions", "Tenants by width", "Autopilot", "Advice"):
            assert_text_in(panel(page, title))

        panel(page, "Largest partitions").get_by_role("link", name=HOSTILE).first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text(tenant)
        assert_text_in(rows_of(page).first)
        page.get_by_role("link", name="Moves").click()
        assert_text_in(page.get_by_role("article"))


def test_it_follows_the_system_into_the_dark_and_fits_a_phone(page, sqlite):
    overfull(sqlite)
    with Server(sqlite) as server:
        page.set_viewport_size({"width": 390, "height": 800})
        visit(page, server)
        expect(panel(page, "Largest partitions")).to_contain_text("acme")
        assert page.locator("html").evaluate("node => node.scrollWidth") == 390

        def brightness(scheme):
            page.emulate_media(color_scheme=scheme)
            colour = page.locator("body").evaluate("node => getComputedStyle(node).backgroundColor")
            return int(re.search(r"\d+", colour)[0])

        assert brightness("dark") < 64 and brightness("light") > 192
