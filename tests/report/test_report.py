"""`report`: the page of a recording, and the controls that every page has."""

import json
import shutil

import pytest

import tapefile
from browser import Chromium
from harness import ROOT, configmap, kubetape, make_tape, manifest, node, pod
from reports import SELECTED, chart, lanes, page_of, rows, selected

pytestmark = pytest.mark.xdist_group("report")

# 2026-03-01T23:30:00Z
START = 1772407800 * 10**9
LONG_NAME = "checkout-service-6d4cf56db6-x%04d"


def at(seconds):
    return START + int(seconds * 10**9)


def declared(stream, plural, kind):
    entry = {"name": plural, "kind": kind, "namespaced": plural != "nodes"}
    return tapefile.RESOURCE, stream, START, 0, {"apiVersion": "v1", "resource": entry}


def gap(stream, since, until):
    since = f"2026-03-01T23:30:{since:02}Z"
    return tapefile.GAP, stream, at(until), 0, {"from": since, "reason": "the history was lost"}


def web(name, **labels):
    return pod(name, "500m", on="a", metadata={"namespace": "default", "labels": labels})


@pytest.fixture
def hour(tmp_path):
    """Past midnight, with a change each minute."""

    def version(number, minute):
        metadata = {"namespace": "payments-production", "labels": {"minute": str(minute)}}
        return pod(LONG_NAME % number, metadata=metadata)

    changes = [(tapefile.MODIFIED, 0, at(60 * m), m, version(m % 4, m)) for m in range(1, 61)]
    tapefile.write(
        "hour.tape",
        declared(0, "pods", "Pod"),
        *((tapefile.ADDED, 0, START, 0, version(number, 0)) for number in range(4)),
        (tapefile.READY, 0, START, 0, {}),
        *changes,
        (tapefile.DELETED, 0, at(3600), 61, version(1, 60)),
    )
    return page_of(tmp_path / "hour.tape")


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
    assert lanes(browser) == ["the truth"]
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
    assert rows(browser) == ["node a is there at the start"]


def test_no_difference_is_too_fine_to_show(browser, tmp_path):
    def thing(number, order):
        spec = {"id": number, "order": [{"name": name} for name in order]}
        return manifest("Thing", "t", "example.com/v1", spec=spec)

    changes = [(1, "MODIFIED", thing(2**53 + 1, "ab")), (2, "MODIFIED", thing(2**53 + 1, "ba"))]
    browser.open(page_of(make_tape(tmp_path / "t.tape", [thing(2**53, "ab")], *changes)))
    browser.click(".row", "is changed")
    assert browser.texts("#detail tr") == [f"spec.id\N{MINUS SIGN} {2**53}+ {2**53 + 1}"]
    browser.click("#detail summary")
    browser.press("ArrowDown")
    assert browser.texts("#detail tr") == ["the order of spec.order\N{MINUS SIGN} a, b+ b, a"]
    assert str(2**53 + 1) in browser.text("#detail details[open] pre")


@pytest.mark.parametrize("is_cut", [False, True], ids=["whole", "cut"])
def test_what_a_recording_lacks_is_shown(browser, is_cut, tmp_path):
    stub = {"kind": "Pod", "apiVersion": "v1", "metadata": {"name": "old", "namespace": "default"}}
    problem = {"note": "problem", "resource": "secrets", "message": "403"}
    tapefile.write(
        "whole.tape",
        declared(0, "pods", "Pod"),
        declared(1, "nodes", "Node"),
        (tapefile.ADDED, 0, START, 0, web("old")),
        (tapefile.ADDED, 1, START, 0, node("a")),
        (tapefile.READY, 0, START, 0, {}),
        (tapefile.NOTE, 0, at(1), 0, problem),
        (tapefile.NOTE, 0, at(2), 0, {"note": "recovered", "resource": "secrets"}),
        gap(1, 4, 12),
        (tapefile.MARK, 1, at(12), 20, {}),
        gap(0, 3, 13),
        (
            tapefile.ADDED,
            0,
            at(13),
            0,
            pod("big", "900m", on="a", metadata={"namespace": "default"}),
        ),
        (tapefile.DELETED, 0, at(13), 0, stub),
        (tapefile.MARK, 0, at(13), 20, {}),
        (tapefile.ADDED, 0, at(13.1), 21, pod("new", metadata={"namespace": "default"})),
        (tapefile.NOTE, 0, at(20), 0, {**problem, "resource": "the cluster", "message": "refused"}),
        (tapefile.MARK, 0, at(40), 21, {}),
    )
    kubetape("tape", "cut", "whole.tape", "-o", "cut.tape")
    browser.open(page_of(tmp_path / ("cut.tape" if is_cut else "whole.tape")))
    assert ("cut from another" in browser.text("#caveats")) == is_cut
    assert "1 gap · 2 problems" in browser.text("#facts")
    assert browser.texts(".loss") == [
        "a problem with secrets from 23:30:01.0 to 23:30:02.0 (1.0s): 403",
        "a gap in nodes, pods from 23:30:03.0 to 23:30:13.0 (10.0s): the history was lost",
        "a problem with the cluster from 23:30:20.0 to the tape's end (20.0s): refused",
    ]
    assert browser.evaluate("view.axis.to") >= 40
    browser.type("#time", "23:30:08", "Enter")
    assert chart(browser) == "node a: 500m of 1000m, when last seen"
    browser.click(".loss a", "a gap")
    assert browser.texts("#detail li") == [
        "pod default/big is created, on a",
        "pod default/old is deleted",
    ]
    browser.click("#detail li a", "big")
    assert chart(browser) == "node a: 900m of 1000m"
    browser.press("ArrowDown")
    assert browser.text(f"{SELECTED} .remark") == "found after a gap"
    assert '"nodeName": "a"' in browser.text("#detail pre")


def test_a_node_that_the_tape_lacks_is_not_called_gone(browser, tmp_path):
    browser.open(page_of(make_tape(tmp_path / "t.tape", [web("p")])))
    assert chart(browser) == "node a: 500m, node not recorded"


def test_an_hour_is_told_by_the_clock(browser, hour):
    browser.open(hour)
    assert "2026-03-01 23:30:00 UTC" in browser.text("#facts")
    browser.type("#time", "00:15:30", "Enter")
    assert browser.text(f"{SELECTED} .time") == "00:15:00.000"
    browser.click("#tab-cluster")
    assert browser.text("#detail h2") == "The cluster at 00:15:30.000"
    browser.click("#detail a", LONG_NAME % 2)
    assert browser.text(f"{SELECTED} .time") == "00:12:00.000"
    browser.type("#time", "1h", "Enter")
    browser.click("#tab-cluster")
    assert [name[-1] for name in browser.texts("#detail a")] == ["0", "2", "3"]

    box = browser.evaluate("document.getElementById('overview').getBoundingClientRect().toJSON()")
    browser.click_at(box["x"] + 165, box["y"] + 10)
    assert browser.texts(".row .time")[0] == "23:30:00.000"


def test_a_name_finds_that_object_alone(browser, tmp_path):
    tape = make_tape(tmp_path / "t.tape", [web("web-1", app="shop"), web("web-10", app="shopper")])
    browser.open(page_of(tape))
    for words, found in [
        ("web-1", ["web-1"]),
        ("default/web-1", ["web-1"]),
        ("web-1*", ["web-1", "web-10"]),
        ("web -web-1", ["web-10"]),
        ("app=shop", ["web-1"]),
        ("shopper", ["web-10"]),
    ]:
        browser.set("#search", words)
        assert [row.split()[1].removeprefix("default/") for row in rows(browser)] == found, words


@pytest.mark.parametrize("key", ["Enter", "ArrowDown"])
def test_a_key_leads_from_the_filter_to_the_list(browser, hour, key):
    browser.open(hour)
    browser.type("#search", "x0002", key)
    assert browser.evaluate("document.activeElement.id") == "list"
    assert selected(browser).endswith("x0002 is there at the start")
    browser.press("ArrowDown")
    assert browser.text(f"{SELECTED} .time") == "23:32:00.000"


def test_the_page_follows_its_address(browser, tmp_path):
    lease = manifest("Lease", "leader", "coordination.k8s.io/v1")
    lease["metadata"]["namespace"] = "default"
    page = page_of(make_tape(tmp_path / "t.tape", [web("p")], (2, "ADDED", lease)))
    browser.open(page, "#change-1")
    assert selected(browser) == "lease default/leader is created"
    browser.evaluate("location.hash = '#change-0'")
    browser.shows(SELECTED, "pod default/p is there")
    browser.evaluate("location.hash = '#change-7'")
    browser.shows("#lost:not([hidden])", "no such event")


def test_long_names_are_told_apart_on_a_phone(browser, hour):
    if not isinstance(browser, Chromium):
        pytest.skip("Firefox has no window that narrow")
    browser.resize(375, 700)
    try:
        browser.open(hour)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 375
        whole_parts = browser.evaluate("""[...document.querySelectorAll(".phrase span")]
            .filter((part) => part.scrollWidth <= part.clientWidth)
            .map((part) => part.textContent)""")
        for number in range(4):
            assert any(f"x{number:04}" in part for part in whole_parts)
        labels = browser.evaluate("view.model.changes.slice(0, 4).map((change) => change.label)")
        assert len(set(labels)) == 4
    finally:
        browser.resize(1400, 900)


@pytest.mark.parametrize("last_words", ['<div id="last', 'class="objects">H4', "class Timeline"])
def test_a_page_that_is_cut_short_says_so(browser, hour, last_words):
    hour.write_text("".join(hour.read_text().partition(last_words)[:2]))
    browser.navigate("about:blank")
    browser.navigate(hour.as_uri())
    has_script = last_words != "class Timeline"
    browser.shows("h1", "its file is cut short" if has_script else "the file is cut short")
    assert rows(browser) == []


def test_so_does_a_tape(browser, start, tmp_path):
    running = start("serve", "--save", "run.tape")
    running.says("serving")
    running.process.kill()
    running.process.wait(60)
    browser.open(page_of(tmp_path / "run.tape"))
    assert "This tape is cut short" in browser.text("#caveats")


def test_what_a_cluster_says_stays_text(browser, tmp_path):
    markup = "</script><b id=planted>bold</b><!-- ${1} \u2028"
    thing = {**configmap("<i id=planted>", annotations={markup: markup}), "data": {"k": markup}}
    tape = make_tape(tmp_path / "<u id=planted>.tape", [], (1, "ADDED", thing))
    page = page_of(tape)
    assert "planted" not in page.read_text()
    browser.open(page)
    browser.click(".row", "<i id=planted>")
    browser.shows("#detail pre", markup)
    assert browser.text("#name") == "<u id=planted>.tape"
    assert browser.evaluate("document.getElementById('planted')") is None


def test_a_mark_that_reorders_text_is_spelt_out(browser, tmp_path):
    thing = {**configmap("c"), "data": {"k": "pay \\\u202e001"}}
    browser.open(page_of(make_tape(tmp_path / "t.tape", [], (1, "ADDED", thing))))
    browser.click(".row", "default/c")
    browser.shows("#detail pre", "\\u202e001")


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
    assert browser.text("#count") == "100,101 of 100,101 events"
    assert browser.evaluate("document.querySelectorAll('main *').length") < 500
    browser.press("End", "ArrowUp")
    browser.shows("#detail table", f'"{count - 5001}"+ "{count - 1}"')
    assert "default/p-4999" in browser.text(SELECTED)
    browser.set("#search", "p-1234 changed")
    assert browser.text("#count") == "19 of 100,101 events"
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
