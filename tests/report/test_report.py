"""`report`: the page, as Chromium shows it."""

import json
import shutil

import pytest

from browser import Browser
from harness import ROOT, SCHEDULER, configmap, kubetape, make_tape, node, pod

OVERTAKEN = """
role: scheduler
given:
  - node: {name: a}
  - node: {name: spare, cpu: 100m}
  - pod: {name: web, cpu: 900m, node: a}
steps:
  - fault: hold resource=nodes
  - fault: recreate-node name=a
  - create: {pod: {name: logs, cpu: 50m, node: a}}
  - await: {delivered: resource=pods name=logs}
  - end: hold
  - sync: nodes
  - create: {pod: {name: database, cpu: 900m}}
  - expect: {pod: database, unschedulable: true}
"""
SELECTED = '.row[aria-selected="true"]'


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("NO CHROMIUM: run tools/setup --tests")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.problems() == []
    assert [url for url in chromium.requested() if not url.startswith(("file:", "data:"))] == []


def page_of(tape):
    kubetape("report", tape, "-o", tape.with_suffix(".html"), timeout=900)
    return tape.with_suffix(".html")


def chart(browser):
    return browser.evaluate("document.getElementById('chart').ariaLabel")


def click_mark(browser, lane, text):
    """On the canvas, where the item is drawn."""
    x, y = browser.evaluate(f"""{{
        const item = view.axis.items.find((item) =>
            item.lane.brief === {json.dumps(lane)} && item.text.includes({json.dumps(text)}));
        const box = document.getElementById("timeline").getBoundingClientRect();
        [box.x + view.axis.xOf(item), box.y + item.lane.y];
    }}""")
    browser.click_at(x, y)


def test_a_failed_scenario_gets_a_page_that_tells_its_story(browser, tmp_path):
    (tmp_path / "mine.yaml").write_text(OVERTAKEN)
    faulty = [SCHEDULER, "--bug", "forget-pods-of-deleted-node"]
    assert (
        "report: results/mine.html" in kubetape("test", "mine.yaml", "--", *faulty, code=1).stdout
    )
    browser.open(tmp_path / "results/mine.html")

    assert "no-overcommit default/database was bound to node a" in browser.text("#failures")
    assert "POST pods/database/binding to a" in browser.text(SELECTED)
    browser.shows("#detail table", 'spec.nodeName+ "a"')
    assert chart(browser) == "node a: 1850m of 1000m; node spare: 0m of 100m"
    lanes = ["faults", "the truth", "shown to the subject", "requests of the subject"]
    assert browser.texts("#lane option")[1:] == lanes

    browser.click("#whole")
    click_mark(browser, "truth", "node a is deleted")
    browser.shows("#detail", "Shown to the subject at")
    assert chart(browser).startswith("node a: 900m, no node")

    browser.set("#search", "overtaken")
    assert browser.texts(".row > :nth-child(3)") == ["DELETED node a", "ADDED node a"]
    browser.set("#search", "")
    browser.set("#lane", "2")
    shown = ["ADDED pod default/logs", "DELETED node a", "ADDED node a"]
    assert browser.texts(".row > :nth-child(3)")[:3] == shown

    browser.set("#lane", "")
    browser.set("#search", "canary")
    assert browser.texts(".row") == []
    browser.click("#routine")
    assert browser.texts(".row") != []

    kubetape("test", "mine.yaml", "--", SCHEDULER)
    assert list((tmp_path / "results").iterdir()) == []


def test_a_recording_shows_each_change_as_a_difference(browser, tmp_path):
    tape = make_tape(
        tmp_path / "t.tape",
        [node("a", "2"), pod("p", "500m", on="a", metadata={"labels": {"old": "1", "same": "1"}})],
        (1, "MODIFIED", pod("p", "500m", on="a", metadata={"labels": {"new": "2", "same": "1"}})),
        (
            2,
            "ADDED",
            pod("q", "250m", on="a", initContainers=[pod("", "1")["spec"]["containers"][0]]),
        ),
        (3, "MODIFIED", pod("p", "500m", on="a", phase="Succeeded")),
    )
    browser.open(page_of(tape))
    assert browser.texts("#lane option")[1:] == ["the truth"]
    browser.click(".row", "pod default/p is changed")
    browser.shows("#detail h2", "is changed")
    changed = ['metadata.labels.new+ "2"', 'metadata.labels.old\N{MINUS SIGN} "1"']
    assert browser.texts("#detail tr") == changed
    for reading in ("1500m", "1000m"):
        browser.press("ArrowDown")
        assert chart(browser) == f"node a: {reading} of 2000m"
    browser.set("#amount", "pods")
    assert chart(browser) == "node a: 1 of 110"
    browser.set("#resource", "nodes")
    assert browser.texts(".row > :nth-child(3)") == ["node a is there at the start"]
    browser.set("#spacing", "time")
    browser.open(page_of(tape), "#3")
    assert "pod default/q is created, on a" in browser.text(SELECTED)


def test_what_a_cluster_says_stays_text(browser, tmp_path):
    markup = "</script><b id=planted>bold</b><!-- ${1} \u2028"
    thing = {**configmap("<i id=planted>", annotations={markup: markup}), "data": {"k": markup}}
    tape = make_tape(tmp_path / "<u id=planted>.tape", [], (1, "ADDED", thing))
    page = page_of(tape)
    assert "planted" not in page.read_text()
    browser.open(page)
    browser.click(".row", "<i id=planted>")
    browser.shows("#detail table", markup)
    assert browser.text("#name") == "<u id=planted>.tape"
    assert browser.evaluate("document.getElementById('planted')") is None


def test_a_mark_that_reorders_text_is_spelt_out(browser, tmp_path):
    thing = {**configmap("c"), "data": {"k": "pay \\\u202e001"}}
    browser.open(page_of(make_tape(tmp_path / "t.tape", [], (1, "ADDED", thing))))
    browser.click(".row", "default/c")
    browser.shows("#detail table", "\\u202e001")


def test_a_hundred_thousand_events_stay_within_reach(browser, tmp_path):
    count = 100_000
    line = '{"time":"2025-01-01T%02d:%02d:%02dZ","type":"%s","object":%s}'
    template = json.dumps(
        pod("p-%d", "10m", on="n-%d", metadata={"uid": "u-%d", "labels": {"turn": "%d"}})
    )
    lines = [line % (0, 0, 0, "ADDED", json.dumps(node(f"n-{n}", uid=str(n)))) for n in range(100)]
    for number in range(count):
        seconds, which = 1 + number // 10, number % 5000
        clock = seconds // 3600, seconds // 60 % 60, seconds % 60
        thing = template % (which, which, number, which % 100)
        lines.append(line % (*clock, "ADDED" if number == which else "MODIFIED", thing))
    (tmp_path / "lines").write_text("\n".join(lines))
    kubetape("tape", "import", "lines", "-o", "t.tape", timeout=900)
    page = page_of(tmp_path / "t.tape")
    assert page.stat().st_size < 4_000_000

    browser.open(page)
    assert browser.text("#count") == "100,100 of 100,100 events"
    assert browser.evaluate("document.querySelectorAll('main *').length") < 500
    browser.press("End")
    browser.shows("#detail table", f'"{count - 5001}"+ "{count - 1}"')
    assert "default/p-4999" in browser.text(SELECTED)
    browser.set("#search", "p-1234 changed")
    assert browser.text("#count") == "19 of 100,100 events"
    browser.set("#node-search", "n-42")
    assert chart(browser) == "node n-42: 500m of 1000m"


def test_what_cannot_be_reported_is_refused(tmp_path):
    tape = shutil.copy(ROOT / "fixtures/tapes/full-node.tape", tmp_path / "t.tape")
    whole = tape.read_bytes()
    assert "-o FILE.html" in kubetape("report", tape, code=2).stderr
    assert "the tape itself" in kubetape("report", tape, "-o", "./t.tape", code=2).stderr
    assert "absent/page" in kubetape("report", tape, "-o", "absent/page", code=2).stderr
    assert tape.read_bytes() == whole
    tape.write_bytes(whole[: len(whole) // 2])
    assert "t.tape" in kubetape("report", tape, "-o", "page", code=2).stderr
    assert not (tmp_path / "page").exists()
