"""The tape of a real apiserver's audit log ends as the cluster does."""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml

from harness import (
    DEFINITIONS,
    NODES,
    binding,
    configmap,
    container,
    definition,
    kubetape,
    manifest,
    node,
    owner,
    pod,
    real,
)
from lib.client import Client, Json, wait_for
from lib.cluster import real_cluster, running
from lib.releases import NEWEST
from recording import info

NAMESPACES = "/api/v1/namespaces"
HELD = ["example.com/held"]
KUBELET = "kubelet/v1.34.3 (linux/amd64) kubernetes/0000000"
BUILT_IN = [
    {"group": group}
    for group in (
        "",
        "apps",
        "policy",
        "apiextensions.k8s.io",
        "discovery.k8s.io",
        "networking.k8s.io",
    )
]
POLICIES = {
    "everything": [{"level": "RequestResponse"}],
    # After upstream's cluster/gce/gci/configure-helper.sh, on which the clouds build theirs.
    "reference": [
        {"level": "None", "resources": [{"resources": ["events"]}]},
        {
            "level": "Request",
            "users": ["admin"],  # who plays the kubelet
            "verbs": ["update", "patch"],
            "resources": [{"resources": ["nodes/status", "pods/status"]}],
        },
        {
            "level": "Request",
            "users": ["system:serviceaccount:kube-system:namespace-controller"],
            "verbs": ["deletecollection"],
        },
        {"level": "Metadata", "resources": [{"resources": ["secrets", "configmaps"]}]},
        {"level": "Request", "verbs": ["get", "list", "watch"], "resources": BUILT_IN},
        {"level": "RequestResponse", "resources": BUILT_IN},
        {"level": "Metadata"},
    ],
    "requests": [{"level": "RequestResponse", "verbs": ["create"]}, {"level": "Request"}],
}
CONTROLLERS = (
    "garbagecollector,namespace,deployment,replicaset,endpointslice,job,serviceaccount,disruption"
)


def everything(cluster: Client) -> Iterator[Json]:
    """Each object of each resource that can be watched."""
    groups = [group["preferredVersion"]["groupVersion"] for group in cluster.get("/apis")["groups"]]
    for version in ("v1", *groups):
        root = "/api/v1" if version == "v1" else f"/apis/{version}"
        for resource in cluster.get(root)["resources"]:
            if "watch" in resource["verbs"] and version != "events.k8s.io/v1":
                for item in cluster.get(f"{root}/{resource['name']}")["items"]:
                    yield {"apiVersion": version, "kind": resource["kind"], **item}


class Workload:
    """Objects in one namespace, and what people, kubelets and controllers then do to them."""

    def __init__(self, cluster: Client, namespace: str) -> None:
        self.cluster, self.namespace = cluster, namespace
        self.pods, self.maps, self.services, self.endpoints, self.accounts = (
            f"{NAMESPACES}/{namespace}/{plural}"
            for plural in ("pods", "configmaps", "services", "endpoints", "serviceaccounts")
        )
        self.deployments = f"/apis/apps/v1/namespaces/{namespace}/deployments"
        self.widgets = f"/apis/example.com/v1/namespaces/{namespace}/widgets"
        self.gadgets = f"/apis/example.com/v1/namespaces/{namespace}/gadgets"

    def add(self, path: str, thing: Json, **metadata: object) -> Json:
        metadata = {**thing["metadata"], "namespace": self.namespace, **metadata}
        return self.cluster.call("POST", path, thing | {"metadata": metadata})

    def patch(self, path: str, kind: str, body: object, agent: str = "test-client") -> None:
        headers = {"Content-Type": f"application/{kind}", "User-Agent": agent}
        answer = self.cluster.send("PATCH", path, body, headers)
        assert answer.code < 300, answer.body

    def report(self, path: str, status: Json) -> None:
        self.patch(f"{path}/status", "strategic-merge-patch+json", {"status": status}, KUBELET)

    def evict(self, name: str, **options: object) -> None:
        eviction = manifest("Eviction", name, "policy/v1", deleteOptions=options)
        self.cluster.call("POST", f"{self.pods}/{name}/eviction", eviction)

    def has(self, path: str) -> bool:
        return self.cluster.send("GET", path).code == 200

    def fill(self) -> None:
        self.cluster.call("POST", NAMESPACES, manifest("Namespace", self.namespace))
        for name in ("waiting", "to-bind", "old-way", "spared"):
            self.add(self.pods, pod(name))
        for name in ("running", "done", "draining", "stopping", "stopped", "resized"):
            self.add(self.pods, pod(name, on="a"))
        self.add(self.pods, pod("held"), finalizers=HELD)
        self.add(self.pods, pod("batch-waiting"), labels={"batch": "a"})
        self.add(self.pods, pod("batch-running", on="a"), labels={"batch": "a"})
        self.add(self.pods, pod("batch-held"), labels={"batch": "a"}, finalizers=HELD)
        self.add(self.pods, pod("by-field", on="b"))
        for name in ("gone", "kept", "again"):
            self.add(self.maps, configmap(name))
            self.add(self.services, manifest("Service", name, spec={"ports": [{"port": 80}]}))
            self.add(self.endpoints, manifest("Endpoints", name))
            self.add(self.widgets, manifest("Widget", name, "example.com/v1", spec={"size": 1}))
            self.add(self.gadgets, manifest("Gadget", name, "example.com/v1"))
        for name in ("held", "freed"):
            self.add(self.accounts, manifest("ServiceAccount", name), finalizers=HELD)
        for policy in ("Background", "Foreground", "Orphan"):
            boss = self.add(self.accounts, manifest("ServiceAccount", policy.lower()))
            owners = [owner(boss, blockOwnerDeletion=True)]
            self.add(self.pods, pod(f"of-{policy.lower()}"), ownerReferences=owners)
        labels = {"app": "web"}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container("1")]}}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        self.add(self.deployments, manifest("Deployment", "web", "apps/v1", spec=spec))
        service = {"selector": labels, "ports": [{"port": 80}]}
        self.add(self.services, manifest("Service", "web", spec=service))

    def change_pods(self) -> None:
        call, pods = self.cluster.call, self.pods
        call("POST", f"{pods}/to-bind/binding", binding("to-bind", "a", annotations={"by": "me"}))
        call("POST", f"{NAMESPACES}/{self.namespace}/bindings", binding("old-way", "a"))
        ready, started = ({"type": name, "status": "True"} for name in ("Ready", "Initialized"))
        for name in ("running", "draining", "to-bind"):
            self.report(f"{pods}/{name}", {"phase": "Running", "conditions": [started]})
            self.report(f"{pods}/{name}", {"conditions": [ready]})
        self.report(f"{pods}/done", {"phase": "Succeeded"})
        self.report(f"{NODES}/a", {"conditions": [{"type": "DiskPressure", "status": "False"}]})
        smaller = {"spec": {"containers": [container("500m")]}}
        self.patch(f"{pods}/resized/resize", "strategic-merge-patch+json", smaller, KUBELET)
        for name in ("waiting", "done", "draining", "held"):
            self.evict(name)
        self.evict("spared", dryRun=["All"])
        call("DELETE", f"{pods}/stopping?gracePeriodSeconds=3000")
        call("DELETE", f"{pods}/stopping", {"gracePeriodSeconds": 2000})
        call("DELETE", f"{pods}/stopped")
        call("DELETE", f"{pods}/stopped", {"gracePeriodSeconds": 0})
        call("DELETE", f"{pods}?labelSelector=batch+in+%28a%29")
        call("DELETE", f"{pods}?fieldSelector=spec.nodeName%3Db&gracePeriodSeconds=0")

    def change_the_rest(self) -> None:
        call = self.cluster.call
        for path in (self.maps, self.services, self.widgets):
            call("DELETE", f"{path}/gone")
            call("DELETE", f"{path}/kept?dryRun=All")
            call("DELETE", f"{path}/kept", {"dryRun": ["All"]})
            refused = {"preconditions": {"uid": "another"}}
            assert self.cluster.send("DELETE", f"{path}/kept", refused).code == 409
        call("DELETE", f"{self.services}/again")
        self.add(self.services, manifest("Service", "again", spec={"ports": [{"port": 81}]}))
        self.add(f"{self.pods}?dryRun=All", pod("dry"))
        kept = f"{self.services}/kept"
        self.patch(kept, "merge-patch+json", {"metadata": {"labels": {"a": "1", "b": "2"}}})
        self.patch(kept, "json-patch+json", [{"op": "remove", "path": "/metadata/labels/a"}])
        self.patch(kept, "strategic-merge-patch+json", {"metadata": {"annotations": {"c": "3"}}})
        applied = manifest("Service", "kept", metadata={"labels": {"d": "4"}})
        self.patch(f"{kept}?fieldManager=me", "apply-patch+yaml", applied)
        call("PUT", kept, call("GET", kept) | {"status": {"loadBalancer": {"ingress": []}}})
        call("PATCH", f"{self.widgets}/kept", {"spec": {"colour": "red"}})
        call("PATCH", f"{self.widgets}/kept/scale", {"spec": {"replicas": 4}})
        call("PATCH", f"{self.deployments}/web/scale", {"spec": {"replicas": 3}})
        for name in ("held", "freed"):
            call("DELETE", f"{self.accounts}/{name}")
        call("PATCH", f"{self.accounts}/freed", {"metadata": {"finalizers": None}})
        for policy in ("Background", "Foreground", "Orphan"):
            call("DELETE", f"{self.accounts}/{policy.lower()}", {"propagationPolicy": policy})

    def has_settled(self) -> bool:
        gone = ("foreground", "orphan")
        paths = [f"{self.pods}/of-background", *(f"{self.accounts}/{name}" for name in gone)]
        replicas = self.cluster.get(f"{self.deployments}/web")["status"].get("replicas")
        return replicas == 3 and not any(map(self.has, paths))

    def delete_namespace(self) -> None:
        held = (f"{self.pods}/held", f"{self.pods}/batch-held")
        for path in (*held, f"{self.accounts}/held", f"{self.accounts}/freed"):
            self.cluster.call("PATCH", path, {"metadata": {"finalizers": None}})
        self.cluster.call(
            "DELETE", f"{self.pods}?fieldSelector=spec.nodeName!%3D", {"gracePeriodSeconds": 0}
        )
        self.cluster.call("DELETE", f"{NAMESPACES}/{self.namespace}")


def perform(cluster: Client) -> list[Json]:
    """Gives a dump from before the changes."""
    scale = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
    cluster.call(
        "POST", DEFINITIONS, definition("widgets", "Widget", subresources={"scale": scale})
    )
    cluster.call("POST", DEFINITIONS, definition("gadgets", "Gadget"))
    for name in ("a", "b"):
        cluster.call("POST", NODES, node(name))
    shop, doomed, late = (Workload(cluster, name) for name in ("shop", "doomed", "late"))
    wait_for("the definitions", lambda: shop.has(shop.widgets) and shop.has(shop.gadgets))
    shop.fill()
    doomed.fill()
    dump = list(everything(cluster))
    late.fill()
    manager = [
        real(NEWEST, "kube-controller-manager"),
        f"--kubeconfig={cluster.kubeconfig}",
        f"--controllers={CONTROLLERS}",
        "--use-service-account-credentials",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    with running(manager, Path("manager.log")):
        doomed.delete_namespace()
        for workload in (shop, late):
            workload.change_pods()
            workload.change_the_rest()
        wait_for("the controllers", lambda: shop.has_settled() and late.has_settled())
        wait_for("the namespace to go", lambda: not shop.has(f"{NAMESPACES}/doomed"))
    cluster.call("DELETE", f"{DEFINITIONS}/gadgets.example.com")
    wait_for("the definition to go", lambda: not shop.has(f"{DEFINITIONS}/gadgets.example.com"))
    return dump


def comparable(thing: Json) -> Json:
    """Without what only an answer can tell: its version, its managers, and the server's clock."""

    def timeless(value: object) -> object:
        if isinstance(value, list):
            return [timeless(element) for element in value]
        if not isinstance(value, dict):
            return value
        return {
            key: bool(member)
            if key in ("deletionTimestamp", "lastTransitionTime")
            else timeless(member)
            for key, member in value.items()
            if key not in ("resourceVersion", "managedFields")
        }

    return timeless(thing)


def by_identity(things: Iterator[Json]) -> dict[tuple[str, str, str], Json]:
    """Without Leases and Events, which the apiserver itself writes at any moment."""
    return {
        (t["kind"], t["metadata"].get("namespace", ""), t["metadata"]["name"]): comparable(t)
        for t in things
        if t["kind"] not in ("Lease", "Event")
    }


@pytest.mark.parametrize("policy", POLICIES)
def test_the_tape_of_an_audit_log_ends_as_the_cluster_does(policy, tmp_path):
    real(NEWEST, "kube-apiserver")
    rules = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": POLICIES[policy]}
    Path("policy").write_text(json.dumps(rules))
    log = tmp_path / "audit.log"
    flags = (f"--audit-policy-file={tmp_path}/policy", f"--audit-log-path={log}")
    with real_cluster(NEWEST, tmp_path, *flags) as cluster:
        dump = perform(cluster)
        # The lists below would show the tape what it has missed.
        cluster.send("GET", f"{NAMESPACES}/the-end")
        wait_for("the log's end", lambda: log.read_text().count("namespaces/the-end") == 2)
        written = log.read_text().rpartition("\n")[0]
        truth = by_identity(everything(cluster))
    Path("in").write_text(json.dumps(dump) + "\n" + written)
    kubetape("tape", "import", "in", "-o", "t.tape", "--keep-values=ConfigMap:data")
    text = kubetape("tape", "export", "t.tape", "--at", "end").stdout
    told = by_identity(yaml.load_all(text, yaml.CSafeLoader))

    assert told.keys() - truth.keys() == set()
    hidden = {"ConfigMap", "Widget"} if policy == "reference" else set()
    assert {key: told.get(key) for key in truth if key[0] not in hidden} == {
        key: thing for key, thing in truth.items() if key[0] not in hidden
    }
    marked = {gap["resource"].partition(".")[0] for gap in info()["missed"]}
    assert {f"{kind.lower()}s" for kind in hidden} <= marked
    assert not marked & {"pods", "nodes", "endpoints", "namespaces"}
