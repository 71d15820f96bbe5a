"""The page of a saved run: who asked what, and what each client was really sent."""

import json

import pytest

from harness import (
    COLLECTOR,
    CONTROLLER,
    MAPS,
    NODES,
    PODS,
    ROOT,
    SCHEDULER,
    configmap,
    kubetape,
    node,
    pod,
)
from lib.client import wait_for
from live import Live, start_proxy
from reports import SELECTED, follow_story, lanes, page_of, rows, selected
from webhook import certify, configuration, configurations, deny, serving

pytestmark = pytest.mark.xdist_group("saved runs")

SWEPT = f"""
role: controller
given: [file: {ROOT / "examples/fleet/definition.yaml"}]
steps:
  - create: {{fleet: {{name: web, with: {{spec: {{size: 1}}}}}}}}
  - sync: subject
  - fault: gap
  - delete: {{pod: web-0}}
  - heal: subject
"""


def find(browser, words, text):
    browser.set("#search", words)
    browser.click(".row", text)
    return browser.text("#detail")


@pytest.mark.parametrize("is_proxy", [False, True], ids=["serve", "proxy"])
def test_a_client_is_said_to_know_only_what_it_was_sent(browser, is_proxy, start, serve, tmp_path):
    options = ["--save", "run.tape"]
    running = start_proxy(start, serve(), *options) if is_proxy else start("serve", *options)
    live = Live(running)
    live.other.call("POST", MAPS, configmap("private"))
    live.other.call("POST", live.maps, live.configmap("mine"))
    assert live.other.send("POST", live.maps, live.configmap("mine")).code == 409
    version = live.client.get(live.maps)["metadata"]["resourceVersion"]
    with live.client.watch(f"{live.maps}?resourceVersion={version}") as watch:
        gap = live.add("gap resource=configmaps client=victim")
        live.other.call("PATCH", f"{live.maps}/mine", {"metadata": {"labels": {"a": "2"}}})
        live.client.get(f"{live.maps}/mine")
        live.remove(gap)
        assert next(watch)["object"]["code"] == 410
    running.stop()
    browser.open(page_of(tmp_path / "run.tape"))

    assert "subject" not in browser.text("header") + "".join(lanes(browser))
    assert {"shown to victim", "requests of victim", "requests of bystander"} <= set(lanes(browser))
    unseen = f"brought it to victim, which asks for configmaps only of {live.namespace}."
    assert unseen in find(browser, "private", "configmap default/private")
    read = "Victim read it" if is_proxy else "Sent to victim in an answer"
    assert read in find(browser, "mine", "is changed")
    assert "No watch or list brought it to victim." in browser.text("#detail")
    assert browser.text(f"{SELECTED} .remark") == "by bystander"
    assert rows(browser).count(f"POST configmaps mine in {live.namespace}") == 2

    assert "Sent to victim in a list" in find(browser, "mine", "is created")
    browser.click('#detail a[href^="#list"]')
    assert selected(browser) == f"a list of configmaps in {live.namespace}"
    assert browser.texts("#detail li") == [f"configmap {live.namespace}/mine"]
    browser.set("#search", "410")
    watched = f"WATCH configmaps in {live.namespace}"
    assert f"{watched} ends with ERROR 410" in rows(browser)


def test_behind_a_proxy_a_story_leads_to_what_was_there_before(browser, start, serve, tmp_path):
    cluster = serve()
    cluster.call("POST", NODES, {**node("a", "2"), "spec": {"unschedulable": True}})
    cluster.call("POST", PODS, pod("first", "900m", on="a"))
    options = ["--as", "scheduler", "--save", "run.tape"]
    running = start_proxy(start, cluster, *options, "--", SCHEDULER, "--bug", "ignore-cordons")
    running.says("checks have begun")
    cluster.call("POST", PODS, pod("second", "900m"))
    running.says("respects-cordon")
    running.stop(1)
    browser.open(page_of(tmp_path / "run.tape"))
    follow_story(browser)
    assert "Sent to the subject in a list" in find(browser, "first", "is there at the start")
    browser.click('#detail a[href^="#list"]')
    assert browser.texts("#detail li") == ["pod default/first"]


def test_a_bystander_is_not_taken_for_a_silent_subject(browser, start, tmp_path):
    running = start("serve", "--save", "run.tape", "--", "sleep", "600")
    running.client("kubectl/v1.34.3").call("POST", MAPS, configmap("by-hand"))
    running.process.terminate()
    running.process.wait(60)
    browser.open(page_of(tmp_path / "run.tape"))
    assert "subject: sleep" in browser.text("#facts")
    browser.click(".row", "by-hand is created")
    assert browser.text(f"{SELECTED} .remark") == "by kubectl"
    assert "requests of kubectl" in lanes(browser)


def test_companions_and_webhooks_have_lanes_of_their_own(browser, start, tmp_path):
    with serving(*certify(tmp_path)) as hooks:
        running = start(
            "serve", "--save", "run.tape", "--companion", SCHEDULER, "--", "sleep", "600"
        )
        live = Live(running)
        guard = configuration("Validating", "guard", hooks.hook("guard", deny(code=403)))
        live.truth.call("POST", configurations("Validating"), guard)
        assert live.client.send("POST", MAPS, configmap("refused")).code == 403
        wait_for("the companion", lambda: "reference-scheduler" in live.run("clients").stdout)
        running.process.terminate()
        running.process.wait(60)
    browser.open(page_of(tmp_path / "run.tape"))
    assert {"calls to webhooks", "requests of companion reference-scheduler"} <= set(lanes(browser))
    browser.click(".row", "POST configmaps refused")
    browser.click("#detail a", "validate default/refused by webhook guard.example.com")
    assert "For the request POST configmaps refused in default" in browser.text("#detail")


def test_an_end_state_stands_beside_the_clean_one(browser, tmp_path):
    (tmp_path / "s.yaml").write_text(SWEPT)
    kubetape("test", "s.yaml", "--", CONTROLLER, "--bug", "miss-deletions", code=1)
    browser.open(tmp_path / "results/s.html")
    assert browser.texts(".differences td")[:3] == ["pod default/web-0", "present", "absent"]
    follow_story(browser)
    browser.click(".differences a")
    assert selected(browser) == "pod default/web-0 is deleted"


def test_a_suite_gets_one_page_that_leads_to_its_reports(browser, tmp_path):
    scenarios = ["scheduler/cordoned-node", "scheduler/tainted-node"]
    command = ["test", *scenarios, "--json", "-o", "my #1 results", "--", SCHEDULER]
    run = kubetape(*command, "--bug", "ignore-taints", code=1)
    assert json.loads(run.stdout)["counts"]["failed"] == 1
    assert "all results are in my #1 results/index.html" in run.stderr
    (tmp_path / "my #1 results").rename("moved")
    browser.open(tmp_path / "moved/index.html")
    assert browser.texts("h2") == [
        "failed scheduler/tainted-node",
        "passed scheduler/cordoned-node",
    ]
    assert "respects-taints" in browser.text("li p")
    browser.follow("a", "report")
    assert browser.text("#name") == "scheduler/tainted-node"

    (tmp_path / "moved").rename("my #1 results")
    kubetape(*command)
    assert not (tmp_path / "my #1 results/index.html").exists()


def test_a_name_in_an_index_stays_text_and_leads_to_its_file(browser, tmp_path):
    name = '<b id=planted> "#1?'
    (tmp_path / f"{name}.yaml").write_text("role: gc\nsteps: [expect: {secret: s, within: 1ms}]")
    kubetape("test", f"{name}.yaml", "--repeat", 2, "--", COLLECTOR, code=1)
    browser.open(tmp_path / "results/index.html")
    assert browser.texts("h2") == [f"failed {name}", f"failed {name}, run 2"]
    browser.follow("a", "report")
    assert browser.text("#name") == name


def test_an_index_replaces_nobody_s_file(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/index.html").write_text("mine")
    scenarios = ["scheduler/cordoned-node", "scheduler/tainted-node"]
    run = kubetape("test", *scenarios, "--", SCHEDULER, "--bug", "ignore-taints", code=1)
    assert "results/index.html" in run.stderr
    assert (tmp_path / "results/index.html").read_text() == "mine"
