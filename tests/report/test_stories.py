"""A failure's story: what it tells, and where its lines lead on the page."""

import contextlib
import json
import shutil

import pytest

from browser import Firefox
from harness import COLLECTOR, ROOT, SCHEDULER, kubetape, real
from reports import SELECTED, chart, follow_story, lanes, page_of, rows, selected

pytestmark = pytest.mark.xdist_group("stories")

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
SECOND_POD = """
role: controller
controllers: replicaset
steps:
  - fault: hold resource=pods
  - create:
      replicaset:
        name: r
        with:
          spec:
            selector: {matchLabels: {app: x}}
            template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: i}]}}
  - await: {pods: "*"}
  - wait: 305s
  - patch: {replicaset: r, annotations: {again: "1"}}
  - expect: {pods: "*", count: 2, never: 5s}
"""


def failure_of(scenario, *subject, folder):
    """Gives the first failure, and the page."""
    if "\n" in scenario:
        (folder / "mine.yaml").write_text(scenario)
        scenario = "mine.yaml"
    run = kubetape("test", "--json", scenario, "--", *subject, code=None)
    [result] = json.loads(run.stdout)["results"]
    assert result["outcome"] == "fail", result
    return result["failures"][0], folder / result["report"]


def culprits(failure):
    return [line["text"] for line in failure["story"] if line.get("culprit")]


def click_mark(browser, text):
    """On the canvas, where the item is drawn."""
    x, y = browser.evaluate(f"""((item, box) => [box.x + view.axis.xOf(item), box.y + item.lane.y])(
        view.axis.items.find((item) => item.text === {json.dumps(text)}),
        document.getElementById("timeline").getBoundingClientRect())""")
    browser.click_at(x, y)


def test_a_failed_scenario_gets_a_page_that_tells_its_story(browser, tmp_path):
    faulty = [SCHEDULER, "--bug", "forget-pods-of-deleted-node"]
    failure, page = failure_of(OVERTAKEN, *faulty, folder=tmp_path)
    assert [line["text"].split(maxsplit=1)[1] for line in failure["story"][2:7]] == [
        "recreate-node name=a",
        "hold resource=nodes",
        "node a is deleted",
        "node a is created",
        "pod default/logs (50m) runs on a",
    ]
    browser.open(page)
    assert "subject: reference-scheduler" in browser.text("#facts")
    assert "no-overcommit default/database was bound to node a" in browser.text("#failures")
    assert selected(browser) == "POST pods/database/binding to a, in default"
    assert "This fails no-overcommit" in browser.text("#detail")
    assert 'spec.nodeName+ "a"' in browser.text("#detail table")
    assert chart(browser) == "node a: 1850m of 1000m; node spare: 0m of 100m"
    assert lanes(browser) == [
        "faults and steps",
        "the truth",
        "shown to the subject",
        "requests of the subject",
    ]
    follow_story(browser)

    browser.click("#whole")
    click_mark(browser, "node a is deleted")
    assert "Sent to the subject by a watch" in browser.text("#detail")
    assert browser.texts("#detail li") == ["fault: hold resource=nodes"]
    assert chart(browser).startswith("node a: 900m, node gone")
    browser.click("#tab-checks")
    assert "no-overcommit (failed)2" in browser.texts("#detail tr")
    assert "recreate-node name=a1" in browser.texts("#detail tr")

    browser.set("#search", "overtaken")
    assert rows(browser) == ["DELETED node a", "ADDED node a"]
    browser.set("#search", "")
    browser.set("#lane", "2")
    assert rows(browser)[:3] == ["ADDED pod default/logs", "DELETED node a", "ADDED node a"]
    browser.set("#lane", "")
    browser.set("#search", "canary")
    assert rows(browser) == []
    browser.click("#routine")
    assert rows(browser) != []
    browser.set("#search", "default/database")
    assert "POST pods/database/binding to a, in default" in rows(browser)

    kubetape("test", "mine.yaml", "--", SCHEDULER)
    assert list((tmp_path / "results").iterdir()) == []


def test_firefox_follows_a_story_too(tmp_path):
    _, page = failure_of(
        "scheduler/tainted-node", SCHEDULER, "--bug", "ignore-taints", folder=tmp_path
    )
    (tmp_path / "firefox").mkdir()
    with contextlib.closing(Firefox(tmp_path / "firefox")) as firefox:
        firefox.open(page)
        assert "This fails respects-taints" in firefox.text("#detail")
        follow_story(firefox)
        assert firefox.problems() == []


@pytest.mark.parametrize(
    ("scenario", "program", "marked"),
    [
        (
            "scheduler/pod-recreated-on-other-node",
            "kube-scheduler",
            "the subject exited with code 255",
        ),
        ("scheduler/pod-recreated-on-same-node", "kube-scheduler", "expect fails"),
        ("gc/wrong-scope-400", "kube-controller-manager", "GET frameworks/f with no namespace"),
        ("gc/wrong-scope-404", "kube-controller-manager", "DELETE clusterroles/p"),
    ],
)
def test_the_mark_is_on_what_failed(browser, scenario, program, marked, tmp_path):
    failure, page = failure_of(scenario, real("1.18.8", program), folder=tmp_path)
    browser.open(page)
    assert selected(browser) == marked
    assert browser.texts(".row.culprit .text") == [marked]
    assert f"subject: {program}/v1.18.8" in browser.text("#facts")
    if failure["check"] == "alive":
        last_line = page.with_suffix(".log").read_text().splitlines()[-1]
        assert browser.text("#detail .log").endswith(last_line.strip())
    follow_story(browser)


def test_a_second_create_is_not_folded_into_the_first(browser, tmp_path):
    subject = real("1.34.3", "kube-controller-manager")
    failure, page = failure_of(SECOND_POD, subject, folder=tmp_path)
    [culprit] = [line for line in failure["story"] if line.get("culprit")]
    assert culprit["text"].startswith("subject  POST pods r-")
    assert (culprit["seconds"] > 305, culprit["remark"]) == (True, "201")
    browser.open(page)
    assert selected(browser) == f"POST pods {culprit['text'].split()[-1]} in default"
    assert "were idle and skipped" in browser.text("#facts")
    follow_story(browser)


def test_repeats_are_folded_only_within_a_step(tmp_path):
    scenario = """
role: scheduler
given: [node: {name: a}]
steps:
  - fault: status code=500 verb=create resource=pods/binding
  - create: {pod: {name: p}}
  - await: {request: verb=create resource=pods/binding, code: 500, count: 2}
  - expect: {request: verb=create resource=pods/binding, code: 500, count: 3, never: 1m}
"""
    failure, _ = failure_of(scenario, SCHEDULER, folder=tmp_path)
    before, culprit = (line for line in failure["story"] if "POST pods/p/binding" in line["text"])
    assert before["remark"].startswith("500, 2 times since ")
    assert (culprit["remark"], culprit["culprit"]) == ("500", True)
    assert before["event"] != culprit["event"]


@pytest.mark.parametrize(
    ("expectation", "actual"),
    [
        ("configmap: c, labels: tier=new", 'c has the labels {"tier":"old"}'),
        ("configmap: c, matches: {data: {k: new}}", '"old"'),
        ("configmap: c, matches: {metadata: {finalizers: []}}", "(a list of 1)"),
        ("request: verb=list resource=configmaps, code: 500, since: start", "was answered 200"),
        ("configmap: absent", "there is none"),
        ("configmap: c, gone: true", "c is there, and not marked for deletion"),
    ],
)
def test_a_failed_expectation_says_what_is_so_instead(expectation, actual, tmp_path):
    scenario = f"""
role: gc
given:
  - configmap: {{name: c, labels: {{tier: old}}, finalizers: [a/b], with: {{data: {{k: old}}}}}}
steps: [expect: {{{expectation}, within: 10ms}}]
"""
    failure, _ = failure_of(scenario, COLLECTOR, folder=tmp_path)
    assert actual in failure["message"].partition("; ")[2]
    assert culprits(failure) == []


def test_a_run_of_the_first_release_gets_its_story_linked(browser, tmp_path):
    browser.open(page_of(shutil.copy(ROOT / "tests/data/format-1-run.tape", tmp_path / "t.tape")))
    assert selected(browser) == "POST pods/second/binding to a, in default"
    assert browser.text(f"{SELECTED} .time") == "3.009s"
    follow_story(browser)
