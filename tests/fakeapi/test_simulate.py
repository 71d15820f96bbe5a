"""The kubelets and controllers that --simulate plays."""

import pytest

from differential.samples import sample
from harness import (
    DEFINITIONS,
    MAPS,
    NODES,
    PODS,
    configmap,
    definition,
    kubetape,
    manifest,
    names,
    node,
    owner,
    pod,
)
from lib.client import wait_for
from live import CONTROL

NAMESPACES = "/api/v1/namespaces"
CLAIMS = f"{NAMESPACES}/default/persistentvolumeclaims"
VOLUMES = "/api/v1/persistentvolumes"


def reaches(client, path, phase):
    def status():
        found = client.get(path).get("status", {})
        return found if found.get("phase") == phase else None

    return wait_for(f"{path} to be {phase}", status)


def goes(client, path):
    wait_for(f"{path} to go", lambda: client.send("GET", path).code == 404)


def test_nothing_is_simulated_unless_asked_for(serve):
    fake = serve("--simulate", "namespaces", "--nodes", "3")
    first, *_ = hosts = names(fake.get(NODES)["items"])
    assert len(hosts) == 3
    parent = fake.call("POST", MAPS, configmap("parent"))
    fake.call("POST", PODS, pod("p", on=first, metadata={"ownerReferences": [owner(parent)]}))
    fake.call("DELETE", f"{MAPS}/parent")
    fake.call("POST", NAMESPACES, manifest("Namespace", "later"))
    fake.call("DELETE", f"{NAMESPACES}/later")
    goes(fake, f"{NAMESPACES}/later")
    assert fake.get(f"{PODS}/p")["status"]["phase"] == "Pending"


def test_a_wrong_word_is_named():
    assert "kubelet" in kubetape("serve", "--simulate", "gc,kublet", code=2).stderr


def test_a_kubelet_runs_what_fits_and_fails_the_rest(serve):
    fake = serve("--simulate", "kubelet")
    fake.call("POST", NODES, node("a", cpu="1"))
    fake.call("POST", PODS, pod("fits", on="a"))
    status = reaches(fake, f"{PODS}/fits", "Running")
    assert {c["type"]: c["status"] for c in status["conditions"]}["Ready"] == "True"
    assert status["podIP"]
    fake.call("POST", PODS, pod("extra", on="a"))
    assert reaches(fake, f"{PODS}/extra", "Failed")["reason"] == "OutOfcpu"

    assert fake.call("DELETE", f"{PODS}/fits")["metadata"]["deletionTimestamp"]
    goes(fake, f"{PODS}/fits")
    fake.call("POST", PODS, pod("next", on="a"))
    reaches(fake, f"{PODS}/next", "Running")


def test_a_node_s_room_follows_a_reset_and_a_pod_that_ends(serve):
    fake = serve("--simulate", "kubelet")

    def start(name, phase):
        fake.call("POST", PODS, pod(name, on="a"))
        reaches(fake, f"{PODS}/{name}", phase)

    fake.call("POST", NODES, node("a", cpu="1"))
    fake.call("PUT", f"{CONTROL}/snapshots/empty")
    start("first", "Running")
    fake.call("PUT", f"{CONTROL}/snapshots/full")
    fake.call("POST", f"{CONTROL}/reset", {"snapshot": "empty"})
    start("second", "Running")
    fake.call("POST", f"{CONTROL}/reset", {"snapshot": "full"})
    start("third", "Failed")
    ending = {"annotations": {"kubetape/succeeds-after": "2s"}}
    fake.call("PATCH", f"{PODS}/first", {"metadata": ending})
    reaches(fake, f"{PODS}/first", "Succeeded")
    start("fourth", "Running")


def test_a_pod_waits_for_its_node(serve):
    fake = serve("--simulate", "kubelet")
    fake.call("POST", PODS, pod("p", on="late"))
    assert fake.get(f"{PODS}/p")["status"]["phase"] == "Pending"
    fake.call("POST", NODES, node("late"))
    reaches(fake, f"{PODS}/p", "Running")


def test_node_leases_renew(serve):
    fake = serve("--simulate", "kubelet", "--nodes", "1")
    leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
    with fake.watch(leases) as watch:
        first, second = (next(watch)["object"] for _ in range(2))
    assert names([first]) == names(fake.get(NODES)["items"])
    assert first["spec"]["renewTime"] < second["spec"]["renewTime"]


def family(fake, **child):
    parent = fake.call("POST", MAPS, configmap("parent"))
    references = [owner(parent, blockOwnerDeletion=True)]
    middle = fake.call("POST", MAPS, configmap("child", ownerReferences=references, **child))
    fake.call("POST", MAPS, configmap("grandchild", ownerReferences=[owner(middle)]))
    return parent


def test_dependents_are_collected_unless_another_owner_lives(serve):
    fake = serve("--simulate", "gc")
    parent, other = family(fake), fake.call("POST", MAPS, configmap("other"))
    fake.call("POST", MAPS, configmap("shared", ownerReferences=[owner(parent), owner(other)]))
    fake.call("DELETE", f"{MAPS}/parent")
    goes(fake, f"{MAPS}/grandchild")
    assert names(fake.get(MAPS)["items"]) == ["other", "shared"]
    assert fake.get(f"{MAPS}/shared")["metadata"]["ownerReferences"] == [owner(other)]


def test_orphans_stay(serve):
    fake = serve("--simulate", "gc")
    family(fake)
    fake.call("DELETE", f"{MAPS}/parent", {"propagationPolicy": "Orphan"})
    goes(fake, f"{MAPS}/parent")
    assert "ownerReferences" not in fake.get(f"{MAPS}/child")["metadata"]
    assert fake.get(f"{MAPS}/grandchild")["metadata"]["ownerReferences"]


def test_a_foreground_deletion_waits_for_what_blocks_it(serve):
    fake = serve("--simulate", "gc")
    family(fake, finalizers=["example.com/hold"])
    fake.call("DELETE", f"{MAPS}/parent", {"propagationPolicy": "Foreground"})
    goes(fake, f"{MAPS}/grandchild")
    assert names(fake.get(MAPS)["items"]) == ["child", "parent"]
    fake.call("PATCH", f"{MAPS}/child", {"metadata": {"finalizers": None}})
    goes(fake, f"{MAPS}/parent")


def test_a_namespace_is_emptied_and_waits_for_finalizers(serve):
    fake = serve("--simulate", "all")
    shop = f"{NAMESPACES}/shop"
    widgets = "/apis/example.com/v1/namespaces/shop/widgets"
    fake.call("POST", DEFINITIONS, definition("widgets", "Widget"))
    fake.call("POST", NAMESPACES, manifest("Namespace", "shop"))
    held = {"finalizers": ["example.com/hold"]}
    fake.call("POST", widgets, manifest("Widget", "w", "example.com/v1", metadata=held))
    fake.call("POST", f"{shop}/secrets", sample("Secret"))
    fake.call("DELETE", shop)
    goes(fake, f"{shop}/secrets/x")
    assert fake.get(shop)["status"]["phase"] == "Terminating"
    fake.call("PATCH", f"{widgets}/w", {"metadata": {"finalizers": None}})
    goes(fake, shop)


def test_a_namespace_waits_for_what_a_reset_has_brought_back(serve):
    fake = serve("--simulate", "namespaces")
    shop, neighbour = f"{NAMESPACES}/shop", f"{NAMESPACES}/shop2"
    for name in ("shop", "shop2"):
        fake.call("POST", NAMESPACES, manifest("Namespace", name))
        for thing, finalizers in (("held", ["example.com/hold"]), ("loose", [])):
            body = configmap(thing, namespace=name, finalizers=finalizers)
            fake.call("POST", f"{NAMESPACES}/{name}/configmaps", body)
    fake.call("PUT", f"{CONTROL}/snapshots/full")
    for _ in range(2):
        fake.call("DELETE", shop)
        goes(fake, f"{shop}/configmaps/loose")
        assert fake.get(shop)["spec"]["finalizers"] == ["kubernetes"]
        fake.call("PATCH", f"{shop}/configmaps/held", {"metadata": {"finalizers": None}})
        goes(fake, shop)
        assert names(fake.get(f"{neighbour}/configmaps")["items"]) == ["held", "loose"]
        fake.call("POST", f"{CONTROL}/reset", {"snapshot": "full"})


@pytest.mark.parametrize("is_provisioned", [False, True])
def test_a_claim_binds(serve, is_provisioned):
    fake = serve("--simulate", "volumes")
    spec = {"storageClassName": "x" if is_provisioned else ""}
    fake.call("POST", CLAIMS, sample("PersistentVolumeClaim", spec=spec))
    if is_provisioned:
        fake.call("POST", "/apis/storage.k8s.io/v1/storageclasses", sample("StorageClass"))
    else:
        small = sample("PersistentVolume", "small", spec={"capacity": {"storage": "1Mi"}})
        for volume in (small, sample("PersistentVolume")):
            fake.call("POST", VOLUMES, volume)
    assert reaches(fake, f"{CLAIMS}/x", "Bound")["capacity"] == {"storage": "1Gi"}
    volume = f"{VOLUMES}/{fake.get(f'{CLAIMS}/x')['spec']['volumeName']}"
    assert fake.get(volume)["spec"]["claimRef"]["name"] == "x"

    fake.call("DELETE", f"{CLAIMS}/x")
    goes(fake, f"{CLAIMS}/x")
    if is_provisioned:
        goes(fake, volume)
    else:
        reaches(fake, volume, "Released")
