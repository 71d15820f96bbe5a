"""Verdicts through the proxy when its own view is late, partial or refused.

The cluster here is `kubetape serve`, whose faults can be aimed at the proxy's mirror.
The test is the subject."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NODES, PODS, manifest, names, node, owner, take
from lib.client import wait_for
from live import Live, start_proxy

MIRROR = "client=kubetape/"


@pytest.fixture
def behind(start):
    return Live(start("serve"))


@pytest.fixture
def collecting(start, behind):
    """Gives a proxy whose subject watches a node and its dependent."""

    @contextlib.contextmanager
    def collecting():
        words = ["--as", "gc", "--subject", "victim"]
        live = Live(start_proxy(start, behind.truth, *words), behind.truth)
        boss = behind.truth.call("POST", NODES, node("boss"))
        behind.truth.call("POST", live.maps, live.configmap("a", ownerReferences=[owner(boss)]))
        with live.client.watch(NODES) as nodes, live.client.watch(live.maps) as maps:
            assert take(nodes, 1) + take(maps, 1) == [("ADDED", "boss"), ("ADDED", "a")]
            live.running.says("checks have begun")
            yield live

    return collecting


def test_a_collector_that_is_ahead_of_the_mirror_is_not_blamed(collecting, behind):
    with collecting() as live, ThreadPoolExecutor() as pool:
        hold = behind.add(f"hold resource=nodes {MIRROR}")
        behind.truth.call("DELETE", f"{NODES}/boss")
        assert names(live.client.get(NODES)["items"]) == []
        deletion = pool.submit(live.client.send, "DELETE", f"{live.maps}/a")
        inquiries = f"requests?verb=get&name=boss&{MIRROR}"
        wait_for(
            "a question", lambda: deletion.done() or behind.control("GET", inquiries)["requests"]
        )
        behind.remove(hold)
        assert deletion.result().code == 200
        live.running.stop()
    assert live.running.stdout.startswith("PASS")


@pytest.mark.parametrize(
    ("fault", "path", "code", "words"),
    [
        (None, "/a", 1, "its owner, Node boss, is there"),
        (f"status code=500 verb=get name=boss {MIRROR}", "/a", 3, "could not be judged"),
        (None, "", 3, "could not be judged"),
    ],
    ids=["owner-confirmed", "owner-unconfirmed", "whole-collection"],
)
def test_a_wrong_deletion_never_passes(collecting, behind, fault, path, code, words):
    with collecting() as live:
        if fault:
            behind.add(fault)
        live.client.call("DELETE", live.maps + path)
        live.running.stop(code=code)
    assert words in live.running.stdout


def test_a_dry_run_is_no_deletion(collecting):
    with collecting() as live:
        live.client.call("DELETE", f"{live.maps}/a", {"dryRun": ["All"]})
        live.running.stop()
    assert live.running.stdout.startswith("PASS")


def test_what_the_mirror_may_not_list_makes_the_run_inconclusive(collecting, behind):
    behind.add(f"status code=403 resource=configmaps {MIRROR}")
    with collecting() as live:
        behind.truth.call("DELETE", f"{NODES}/boss")
        live.running.stop(code=3)
    assert "could not follow configmaps" in live.running.stdout


@pytest.mark.parametrize("leaves_orphan", [True, False])
def test_a_refusal_excuses_undone_work_but_earns_no_pass(collecting, behind, leaves_orphan):
    behind.add("status code=403 resource=secrets")
    with collecting() as live:
        assert live.client.send("GET", live.path("secrets") + "/s").code == 403
        if leaves_orphan:
            with live.client.watch(live.from_now(NODES)) as watch:
                behind.truth.call("DELETE", f"{NODES}/boss")
                assert take(watch, 1) == [("DELETED", "boss")]
        live.running.stop(code=3 if leaves_orphan else 0)
    assert ("had been refused" in live.running.stdout) == leaves_orphan


@pytest.mark.parametrize(("version", "code"), [("batch/v1beta1", 3), ("batch/v1", 0)])
def test_references_are_resolved_as_the_cluster_would(start, version, code):
    """1.18 has no CronJob in batch/v1, so no collector can tell that such an owner is gone."""
    cluster = start("serve", "--api-version", "1.18").client()
    live = Live(start_proxy(start, cluster, "--as", "gc", "--subject", "victim"), cluster)
    absent = owner(manifest("CronJob", "absent", version))
    cluster.call("POST", live.maps, live.configmap("a", ownerReferences=[absent]))
    live.client.get("/apis/batch/v1beta1/cronjobs")
    with live.client.watch(live.maps) as maps:
        assert take(maps, 1) == [("ADDED", "a")]
        live.running.says("checks have begun")
        live.running.stop(code=code)
    assert ("work to do" in live.running.stdout) == bool(code)


def test_a_subject_whose_checks_never_began_does_not_pass(start):
    live = Live(start("serve", "--as", "scheduler", "--subject", "victim"))
    live.add("disconnect resource=nodes for=1h")
    with live.client.watch(PODS):
        with contextlib.suppress(OSError), live.client.watch(NODES):
            pass
        live.running.stop(code=3)
    assert "before its checks had begun" in live.running.stdout
