"""weft report, with its page in a real browser"""

import json
from pathlib import Path

import pytest

from support import trace, weft
from support.archives import generate
from support.browser import Browser
from support.commands import refusal
from support.databases import make_database
from support.jobs import puppet
from support.other_tools import kineto, span, write_json
from support.page import events_on_timeline, timeline_data
from support.scenes import Scene

PAGE = Path("out_report.html")
LIMIT = 20_000_000
EPOCH = 1_700_000_000_123_456_789  # too large for a double
SHIFT = 8
LABELS, FIRST_ROW = 140, 43  # pixels of the timeline
MATRIX_LABELS = 46


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium):
    chromium.complaints.clear()
    yield chromium
    assert not chromium.complaints


def report(*inputs):
    weft("report", "-d", ".", *inputs)
    assert PAGE.stat().st_size < LIMIT
    return PAGE


def spot(page, share, y=FIRST_ROW):
    """The place on the screen that is that far across the timeline."""
    box = page.box("#timeline canvas")
    return box["x"] + LABELS + share * (box["width"] - LABELS), box["y"] + y


def hover(page, *place):
    page.mouse("Moved", *spot(page, *place))
    return page.text("#tooltip")


@pytest.fixture
def starved_gpu():
    """Ten steps of 1 ms, in each of which the host prepares for long and the GPU computes briefly."""
    scene = Scene()
    for step in range(10):
        start = EPOCH + step * 1_000_000
        scene.push("prepare", start, start + 790_000)
        launch = scene.call("hipLaunchKernel", start + 790_000, start + 795_000)
        scene.kernel(("gemm", "scale")[step % 3 == 2], start + 800_000 + step, start + 1_000_000, call=launch)
    return scene.write()


def test_the_page_has_the_findings_of_analyze_and_leads_to_their_place(page, starved_gpu):
    page.open(report(starved_gpu))
    findings = json.loads(weft("analyze", "-f", "json", starved_gpu).stdout)["findings"]
    assert findings
    assert page.texts(".finding h3") == [finding["title"] for finding in findings]
    assert "% busy" in page.text("#devices")
    assert not page.texts("#aggregates, #messages, #warnings")
    page.click(".finding .link")
    assert "from" in page.text("#view")


def test_hovering_gives_exact_times(page, starved_gpu):
    page.open(report(starved_gpu))
    tip = hover(page, 0.29)
    for fact in ("scale", "199,998 ns", "2,800,002 ns", str(EPOCH + 2_800_002), "GPU 0"):
        assert fact in tip
    assert not hover(page, 0.25)


def test_times_stay_exact_though_they_lie_years_apart(page):
    page.open(report(make_database("in.db", ranges=[("early", 1, 5), ("late", EPOCH, EPOCH + 3)])))
    assert f"Timestamp{EPOCH}" in hover(page, 0.999)


def test_the_pointer_zooms_and_pans(page, starved_gpu):
    page.open(report(starved_gpu))
    assert page.text("#view") == "10.0 ms, the whole trace"
    page.mouse("Wheel", *spot(page, 0.29), deltaX=0, deltaY=-200)
    assert page.text("#view").startswith("5.49 ms")
    assert "scale" in hover(page, 0.29)
    page.drag(spot(page, 0.29), spot(page, 0.1))
    assert "scale" in hover(page, 0.1)
    page.click("[data-do=reset]")
    page.drag(spot(page, 0.2), spot(page, 0.7), modifiers=SHIFT)
    assert page.text("#view").startswith("5.00 ms, from 2.00 ms")


def test_the_keyboard_zooms_and_finds(page, starved_gpu):
    page.open(report(starved_gpu))
    page.evaluate("document.querySelector('.scroller').focus()")
    page.press("w", "w", "ArrowRight")
    assert page.text("#view") == "4.44 ms, from 3.67 ms to 8.11 ms"
    page.press("0")
    page.click("#timeline input")
    page.press(*"SCA", "Enter", "Enter")
    assert "5,800,005 ns" in page.text("#tooltip")


def test_tables_sort_and_each_name_has_a_histogram(page, starved_gpu):
    page.open(report(starved_gpu))
    page.click("#profile .kinds :last-child")
    assert page.texts("#profile td:first-child") == ["prepare", "gemm", "scale", "hipLaunchKernel"]
    page.click("#profile th:first-child button")
    assert page.texts("#profile td:first-child") == ["gemm", "hipLaunchKernel", "prepare", "scale"]
    page.click("#profile th:last-child button")
    page.click("#profile th:last-child button")
    assert page.texts("#profile td:last-child") == ["5.00 \u00b5s", "200 \u00b5s", "200 \u00b5s", "790 \u00b5s"]
    page.evaluate("scrollTo(0, 0)")
    page.drag(spot(page, 0.29), spot(page, 0.29))
    assert page.text("aside h3") == "scale"
    assert page.texts(".histogram i")


@pytest.mark.parametrize(
    ("ranks", "side", "tip"),
    [(4, 4, "From rank 0 to rank 1Messages3"), (200, 100, "From ranks 0\u20131 to ranks 2\u20133Messages3")],
)
def test_the_matrix_tells_who_sent_to_whom_in_blocks_if_there_are_many(page, ranks, side, tip):
    page.open(report(generate("job", ranks, 3)))
    page.click("#messages canvas")
    box = page.box("#messages canvas")
    cell = (box["width"] - MATRIX_LABELS) / side
    page.mouse("Moved", box["x"] + MATRIX_LABELS + 1.5 * cell, box["y"] + MATRIX_LABELS + 0.5 * cell)
    assert page.text("#tooltip").startswith(tip)
    assert ("aggregates" in page.text("#messages figcaption")) == (side < ranks)


def test_a_narrow_dark_window_needs_no_sideways_scrolling(page, starved_gpu):
    page.open(report(starved_gpu), width=380, scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.click("#theme")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != dark


def test_names_stay_text(page):
    names = [
        "</script><script>alert(1)</script>",
        "<!--<script>",
        '<img src=x onerror="alert(1)">',
        "\\\"'%s\n\u2028&lt;",
    ]
    scene = Scene(host=names[2])
    for index, name in enumerate([*names, "\u00e9<" * 30_000]):
        scene.push(name, index * 1000, index * 1000 + 999 - index)
    page.open(report(scene.write()))
    *shown, long = page.texts("#profile td:first-child")
    assert shown == names
    assert long.endswith("\u2026")
    assert names[2] in page.text("#subtitle")
    assert hover(page, 0.1).startswith(names[0])
    assert page.evaluate("[document.images.length, document.scripts.length]") == [0, 3]


def test_an_empty_trace_gets_a_page_that_says_so(page):
    page.open(report(make_database("in.db", ranges=())))
    assert "holds no events" in page.text("#empty")
    assert not page.texts("section")


def test_a_killed_run_is_marked(page):
    trace(*puppet("push stuck raise 9"), status=None)
    page.open(report("out_results.db"))
    assert "unfinished" in page.text("#warnings")


def test_a_large_trace_keeps_its_long_events_and_says_that_it_sums_the_rest(page):
    trace(*puppet("push whole ranges 400000"))
    page.open(report("out_results.db"))
    single, summed = events_on_timeline(PAGE)
    assert single + summed == 400_001
    assert f"{summed:,} of the 400,001 events" in page.text("#aggregates")
    assert hover(page, 0.5).startswith("whole")
    page.click("[data-do=in]")
    report("out_results.db", *page.text("#aggregates code").split())
    assert 0 < sum(events_on_timeline(PAGE)) <= 400_001


def test_many_long_names_and_threads_fit(page):
    events = [span("user_annotation", f"{number}{'<' * 500}", number, 1, (1, number)) for number in range(8000)]
    page.open(report(write_json("in.json", kineto(events))))
    assert sum(events_on_timeline(PAGE)) == 8000
    assert timeline_data(PAGE)["tracks"][-1]["label"] == "other threads"
    assert "of 8,000" in page.text("#profile .note")


def test_what_nests_or_overlaps_too_deep_is_summed():
    nested = [("call", depth, 1000 - depth) for depth in range(100)]
    overlapping = [("request", 2000 + number, 3000 + number) for number in range(100)]
    report(make_database("in.db", ranges=nested + overlapping))
    assert events_on_timeline(PAGE) == (32 + 1, 68 + 99)  # the calls fill all rows but that of the first request


def test_bad_input_leaves_no_page():
    Path("in.db").write_bytes(make_database("whole.db").read_bytes()[:3000])
    assert "in.db" in refusal("report", "-d", ".", "in.db", status=1)
