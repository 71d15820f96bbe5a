"""Checks on a subject that keeps running: on the fake, and in front of a real apiserver."""

import contextlib
import json
from functools import partial

import pytest

from harness import COLLECTOR, NODES, PODS, binding, node, owner, pod, real, take
from lib.client import wait_for
from lib.cluster import real_cluster
from lib.releases import NEWEST
from live import Live, start_proxy, unique
from tapefile import notes

pytestmark = pytest.mark.xdist_group("judged")


@pytest.fixture
def old_cluster(tmp_path):
    real("1.18.8", "kube-apiserver")
    (tmp_path / "cluster").mkdir()
    with real_cluster("1.18.8", tmp_path / "cluster") as client:
        yield client


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    """It has no watch cache, without which it can stream lists on any etcd."""
    real(NEWEST, "kube-apiserver")
    with real_cluster(NEWEST, tmp_path_factory.mktemp("judged"), "--watch-cache=false") as client:
        yield client


@pytest.fixture
def cluster(shared_cluster):
    """Without nodes or pods."""
    for path in (NODES, PODS):
        shared_cluster.call("DELETE", f"{path}?gracePeriodSeconds=0")
    return shared_cluster


def scheduled(live, name):
    """Its node, or "" once the scheduler has refused it."""

    def decided():
        found = live.truth.get(f"{PODS}/{name}")
        conditions = found["status"].get("conditions", [])
        return any(c["type"] == "PodScheduled" for c in conditions) and found

    return wait_for(f"a decision on {name}", decided)["spec"].get("nodeName", "")


def catch_up(live, label):
    """A pod that selects a new label shows that the scheduler has seen the nodes up to now."""
    live.truth.call("PATCH", f"{NODES}/tiny", {"metadata": {"labels": {label: "yes"}}})
    live.truth.call("POST", PODS, pod(label, "1m", nodeSelector={label: "yes"}))
    wait_for(label, lambda: live.truth.get(f"{PODS}/{label}")["spec"].get("nodeName"))


@pytest.mark.parametrize("mode", ["serve", "proxy"])
def test_recreating_a_node_makes_kube_scheduler_1_18_overcommit(start, request, mode):
    words = ["--as", "scheduler", "--", real("1.18.8", "kube-scheduler")]
    upstream = request.getfixturevalue("old_cluster") if mode == "proxy" else None
    live = Live(start_proxy(start, upstream, *words) if upstream else start(mode, *words), upstream)
    before = live.truth.call("POST", NODES, node("a"))["metadata"]["uid"]
    live.truth.call("POST", NODES, node("tiny", "10m"))
    live.running.says("checks have begun")
    live.truth.call("POST", PODS, pod("first", "900m"))
    assert scheduled(live, "first") == "a"
    catch_up(live, "settled")
    assert "FAIL" not in live.run("checks").stdout

    live.run("fault", "add", "recreate-node name=a")
    catch_up(live, "recreated")
    live.truth.call("POST", PODS, pod("second", "900m"))
    failure = "default/second was bound to node a, which now holds 1800m of 1000m cpu"
    live.running.says(failure)
    assert failure in live.run("checks", code=1).stdout
    assert (live.truth.get(f"{NODES}/a")["metadata"]["uid"] == before) == (mode == "proxy")
    live.running.stop(code=1)
    assert live.running.stdout.startswith(f"FAIL {mode}")
    assert "recreate-node name=a" in live.running.stdout


def test_a_sound_scheduler_passes_through_the_proxy_and_its_run_is_saved(start, cluster):
    scheduler = real("1.34.3", "kube-scheduler")
    words = ["--as", "scheduler", "--json", "--save", "run.tape", "--", scheduler]
    cluster.call("POST", NODES, node("a"))
    cluster.call("POST", NODES, node("tiny", "10m"))
    live = Live(start_proxy(start, cluster, *words), cluster)
    live.running.says("checks have begun")
    cluster.call("POST", PODS, pod("first", "900m"))
    assert scheduled(live, "first") == "a"
    live.add("recreate-node name=a")
    live.remove(live.add("gap resource=nodes,pods"))
    catch_up(live, "recreated")
    cluster.call("POST", PODS, pod("second", "900m"))
    assert scheduled(live, "second") == ""
    live.running.stop()
    assert json.loads(live.running.stdout)["outcome"] == "pass"
    authors = {note["author"] for note in notes("run.tape") if note["note"] == "author"}
    assert authors >= {"subject", "fault", "cluster"}


def test_collectors_are_judged_through_the_proxy(start, cluster):
    """A cluster-scoped object names a namespaced owner. A correct collector leaves it alone."""
    sound, unsound = [real(NEWEST, "kube-controller-manager")], [COLLECTOR, "--bug", "wrong-scope"]
    for command in (sound, unsound):
        live = Live(start_proxy(start, cluster, "--as", "gc", "--", *command), cluster)
        live.running.says("checks have begun")
        parent = cluster.call("POST", live.maps, live.configmap("parent"))
        absent = owner(node("absent"))
        cluster.call("POST", NODES, node(unique("child"), ownerReferences=[owner(parent), absent]))
        cluster.call("POST", live.maps, live.configmap("orphan", ownerReferences=[absent]))
        orphan = f"{live.maps}/orphan"
        wait_for("the orphan to go", lambda path=orphan: cluster.send("GET", path).code == 404)
        if command is sound:
            wait_for("the answer", partial(deletions, live))
            watches = live.control("GET", "requests?verb=watch&resource=configmaps")["requests"]
            assert "sendInitialEvents=true" in watches[0]["path"]
        else:
            live.running.says("which is cluster-scoped, was deleted")
        live.running.stop(code=0 if command is sound else 1)


def deletions(live):
    return [r for r in live.control("GET", "requests?verb=delete")["requests"] if "code" in r]


def test_what_the_proxy_may_not_write_limits_the_verdict(start, cluster):
    """The test is the subject: a scheduler that watches, and leaves a fitting pod unbound."""
    cluster.call("POST", NODES, node("a", labels={"was": "here"}))
    cluster.call("POST", PODS, pod("p"))

    @contextlib.contextmanager
    def watching(*words):
        words = ["--as", "scheduler", "--subject", "victim", "--deadline", "1s", *words]
        live = Live(start_proxy(start, cluster, *words), cluster)
        with live.client.watch(NODES) as nodes, live.client.watch(PODS) as pods:
            assert take(nodes, 1) + take(pods, 1) == [("ADDED", "a"), ("ADDED", "p")]
            live.running.says("checks have begun")
            yield live

    with watching("--read-only") as live:
        assert "fitting-pod-binds" not in live.run("checks").stdout
        assert live.client.send("POST", f"{PODS}/p/binding", binding("p", "a")).code == 403
        live.running.stop(code=3)
    assert "could not be judged" in live.running.stdout
    assert cluster.get(f"{NODES}/a")["metadata"]["labels"] == {"was": "here"}
    with watching("--poke") as live:
        live.running.says("default/p is still unbound")
        live.running.stop(code=1)
    assert "kubetape-poke" in cluster.get(f"{NODES}/a")["metadata"]["labels"]
