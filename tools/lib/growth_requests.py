"""The work for tools/bench-growth that a client gives a server."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lib.client import Client, Json, wait_for

CORE = "/api/v1/namespaces/default"
CONTROL = "/kubetape/v1"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
ADMISSION = "admissionregistration.k8s.io/v1"
RBAC = "rbac.authorization.k8s.io"
FINALIZER = {"finalizers": ["example.com/wait"]}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def named(kind: str, number: int, metadata: Json | None = None, **members: object) -> Json:
    metadata = {"name": f"n{number}"} | (metadata or {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **members}


def pod(number: int, node: str, metadata: Json | None = None, **members: object) -> Json:
    spec = {"nodeName": node, "containers": [{"name": "main", "image": "pause"}]}
    return named("Pod", number, metadata, spec=spec, **members)


def maps(count: int) -> Iterator[Json]:
    return (named("ConfigMap", number) for number in range(count))


def release_each(client: Client, path: str, count: int, holder: str) -> None:
    """Lets the objects go, one by one, that the deleted one at `holder` waits for."""
    for number in range(count):
        client.call("PATCH", f"{path}/n{number}", {"metadata": {"finalizers": None}})
    wait_for("the deletion", lambda: client.send("GET", holder).code == 404)


def list_in_pages(client: Client, count: int) -> None:
    token, seen = "", 0
    while seen < count:
        page = client.get(f"{CORE}/configmaps?limit=500&continue={token.replace('+', '%2B')}")
        token, seen = page["metadata"].get("continue", ""), seen + len(page["items"])


def create_services(client: Client, count: int) -> None:
    for number in range(count):
        client.call(
            "POST", f"{CORE}/services", named("Service", number, spec={"ports": [{"port": 80}]})
        )


def create_claims(client: Client, count: int, spec: Json = CLAIM) -> None:
    for number in range(count):
        claim = named("PersistentVolumeClaim", number, spec=spec)
        client.call("POST", f"{CORE}/persistentvolumeclaims", claim)


def wait_until_bound(client: Client) -> None:
    def are_bound() -> bool:
        claims = client.get(f"{CORE}/persistentvolumeclaims")["items"]
        return all(claim["status"]["phase"] == "Bound" for claim in claims)

    wait_for("the claims", are_bound)


def provision(client: Client, count: int) -> None:
    create_claims(client, count)
    wait_until_bound(client)


def supply(client: Client, count: int) -> None:
    create_claims(client, count, CLAIM | {"storageClassName": ""})
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "hostPath": {"path": "/v"},
    }
    for number in range(count):
        client.call(
            "POST", "/api/v1/persistentvolumes", named("PersistentVolume", number, spec=spec)
        )
    wait_until_bound(client)


def list_each_name(client: Client, count: int) -> None:
    for number in range(count):
        client.get(f"{CORE}/configmaps?fieldSelector=metadata.name=n{number}")


def create_maps(client: Client, count: int) -> None:
    for thing in maps(count):
        client.call("POST", f"{CORE}/configmaps", thing)


def delete_and_reset(client: Client, _: int) -> None:
    client.call("DELETE", f"{CORE}/configmaps")
    client.call("POST", f"{CONTROL}/reset")


def watch_each(client: Client, count: int) -> None:
    with contextlib.ExitStack() as stack:
        paths = (f"{CORE}/configmaps?fieldSelector=metadata.name=n{n}" for n in range(count))
        watches = [stack.enter_context(client.watch(path)) for path in paths]
        create_maps(client, count)
        for watch in watches:
            next(watch)


def hold_events(client: Client, count: int) -> None:
    client.call("POST", f"{CONTROL}/faults", {"fault": "hold resource=configmaps"})
    with client.watch(f"{CORE}/configmaps") as watch:
        create_maps(client, count)
        client.call("DELETE", f"{CONTROL}/faults")
        for _ in range(count):
            next(watch)


def spread_pods(count: int) -> Iterator[Json]:
    return (pod(number, f"n{number % count}") for number in range(3 * count))


def list_each_node(client: Client, count: int) -> None:
    for number in range(count):
        client.get(f"/api/v1/pods?fieldSelector=spec.nodeName=n{number}")


def guarded_namespaces(count: int) -> Iterator[Json]:
    for number in range(count):
        inside = {"namespace": f"n{number}"}
        yield named("Namespace", number)
        yield named("LimitRange", 0, inside, spec={"limits": []})
        yield named("PodDisruptionBudget", 0, inside, apiVersion="policy/v1", spec={})
        yield pod(0, "n0", inside, status={"phase": "Running"})


def evict_and_replace(client: Client, count: int) -> None:
    level = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}
    for number in range(count):
        path = f"/api/v1/namespaces/n{number}"
        client.call("PATCH", path, level)
        client.call(
            "POST", f"{path}/pods/n0/eviction", named("Eviction", 0, apiVersion="policy/v1")
        )
        client.call("POST", f"{path}/pods", pod(1, "n0"))


def roles(count: int) -> Iterator[Json]:
    view = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}
    for number in range(count):
        user = {"apiGroup": RBAC, "kind": "User", "name": f"n{number}"}
        yield named("ClusterRole", number, apiVersion=f"{RBAC}/v1")
        yield named(
            "ClusterRoleBinding", number, apiVersion=f"{RBAC}/v1", roleRef=view, subjects=[user]
        )


def list_as_each_user(client: Client, count: int) -> None:
    for number in range(count):
        answer = client.send("GET", f"{CORE}/pods", None, {"Impersonate-User": f"n{number}"})
        if answer.code != 200:
            raise RuntimeError(answer.body.decode())


def create_webhooks(client: Client, count: int) -> None:
    webhook = {
        "name": "check.example.com",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "default", "name": "check"}},
    }
    for number in range(count):
        thing = named(
            "ValidatingWebhookConfiguration", number, apiVersion=ADMISSION, webhooks=[webhook]
        )
        client.call("POST", f"/apis/{ADMISSION}/validatingwebhookconfigurations", thing)
    create_maps(client, 100)


def create_policies(client: Client, count: int) -> None:
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["*"]}
    for number in range(count):
        spec: Json = {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": f"object.metadata.name != 'bad-{number}'"}],
        }
        policy = named("ValidatingAdmissionPolicy", number, apiVersion=ADMISSION, spec=spec)
        client.call("POST", f"/apis/{ADMISSION}/validatingadmissionpolicies", policy)
        spec = {"policyName": f"n{number}", "validationActions": ["Deny"]}
        binding = named("ValidatingAdmissionPolicyBinding", number, apiVersion=ADMISSION, spec=spec)
        client.call("POST", f"/apis/{ADMISSION}/validatingadmissionpolicybindings", binding)
    create_maps(client, 20)


def definition(group: str, **properties: Json) -> Json:
    schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
    spec = {
        "group": group,
        "scope": "Cluster",
        "names": {"plural": "things", "kind": "Thing"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    return named(
        "CustomResourceDefinition",
        0,
        {"name": f"things.{group}"},
        apiVersion="apiextensions.k8s.io/v1",
        spec=spec,
    )


def define_and_discover(client: Client, count: int) -> None:
    for number in range(count):
        client.call("POST", DEFINITIONS, definition(f"n{number}.example.com"))
    aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
    for accept in ["application/json", aggregated] * 5:
        client.send("GET", "/apis", None, {"Accept": accept})


def held_things(count: int) -> Iterator[Json]:
    yield definition("example.com")
    for number in range(count):
        yield named("Thing", number, FINALIZER, apiVersion="example.com/v1")


def delete_definition(client: Client, count: int) -> None:
    path = f"{DEFINITIONS}/things.example.com"
    client.call("DELETE", path)
    release_each(client, "/apis/example.com/v1/things", count, path)


def held_namespace(count: int) -> Iterator[Json]:
    yield named("Namespace", 0)
    for number in range(count):
        yield named("ConfigMap", number, FINALIZER | {"namespace": "n0"})


def delete_namespace(client: Client, count: int) -> None:
    client.call("DELETE", "/api/v1/namespaces/n0")
    release_each(client, "/api/v1/namespaces/n0/configmaps", count, "/api/v1/namespaces/n0")


def held_dependents(count: int) -> Iterator[Json]:
    owner = {"apiVersion": "v1", "kind": "Secret", "name": "n0", "uid": "owner"}
    yield named("Secret", 0, {"uid": "owner"})
    for number in range(count):
        owned = {"ownerReferences": [owner | {"blockOwnerDeletion": True}]}
        yield named("ConfigMap", number, FINALIZER | owned)


def delete_owner(client: Client, count: int) -> None:
    client.call("DELETE", f"{CORE}/secrets/n0", {"propagationPolicy": "Foreground"})
    release_each(client, f"{CORE}/configmaps", count, f"{CORE}/secrets/n0")


def run_pods(client: Client, count: int) -> None:
    client.call("POST", "/api/v1/nodes", named("Node", 0))
    for number in range(count):
        client.call("POST", f"{CORE}/pods", pod(number, "n0"))
    pending = f"{CORE}/pods?fieldSelector=status.phase=Pending"
    wait_for("the pods", lambda: not client.get(pending)["items"])


def add_faults(client: Client, count: int) -> None:
    for _ in range(count):
        client.call("POST", f"{CONTROL}/faults", {"fault": "status code=500 resource=pods"})
        client.send("GET", f"{CORE}/pods")
        client.call("DELETE", f"{CONTROL}/faults")


def add_many_faults(client: Client, count: int) -> None:
    for number in range(count):
        fault = f"status code=500 resource=pods name=n{number}"
        client.call("POST", f"{CONTROL}/faults", {"fault": fault})
    client.get(f"{CONTROL}/faults")
    client.call("DELETE", f"{CONTROL}/faults")


def wait_for_checks(client: Client, state: str) -> None:
    wait_for(f"the checks to be {state}", lambda: bool(client.get(f"{CONTROL}/checks")[state]))


def families(count: int) -> Iterator[Json]:
    for number in range(count):
        owner = {"apiVersion": "v1", "kind": "Secret", "name": f"n{number}", "uid": f"u{number}"}
        yield named("Secret", number, {"uid": owner["uid"]})
        yield named("ConfigMap", number, {"ownerReferences": [owner]})


def collect_orphans(client: Client, count: int) -> None:
    with client.watch(f"{CORE}/secrets"), client.watch(f"{CORE}/configmaps"):
        wait_for_checks(client, "ready")
        for number in range(count):
            client.call("DELETE", f"{CORE}/secrets/n{number}")
            client.call("DELETE", f"{CORE}/configmaps/n{number}")


def keep_finalizers(client: Client, count: int) -> None:
    with client.watch(f"{CORE}/secrets"):
        wait_for_checks(client, "ready")
        for number in range(count):
            client.call("PATCH", f"{CORE}/configmaps/n{number}", {"metadata": FINALIZER})
        client.call("DELETE", f"{CORE}/configmaps")
        wait_for_checks(client, "waiting")


@dataclass
class Requests:
    """`size` is N. The server starts with `options`, and with the objects that `given` yields."""

    size: int
    work: Callable[[Client, int], None]
    given: Callable[[int], Iterator[Json]] = lambda _: iter([named("Secret", 0)])
    options: str = ""


REQUESTS = {
    "a list in pages of 500": Requests(15_000, list_in_pages, maps),
    "a list of each object, by `metadata.name`": Requests(500, list_each_name, maps),
    "a list of each node's pods": Requests(300, list_each_node, spread_pods),
    "creating Services": Requests(400, create_services),
    "deleting a collection, and a reset that brings it back": Requests(
        2000, delete_and_reset, maps
    ),
    "a watch of each object, and an event for each": Requests(50, watch_each),
    "events that a fault holds back, and then lets go": Requests(500, hold_events),
    "namespaces, each with Pod Security, an eviction under a budget and a LimitRange": Requests(
        300, evict_and_replace, guarded_namespaces
    ),
    "a request of each user, with a ClusterRoleBinding and a ClusterRole for each": Requests(
        200, list_as_each_user, roles
    ),
    "creating webhook configurations, and 100 writes": Requests(200, create_webhooks),
    "creating admission policies, and 20 writes": Requests(100, create_policies),
    "creating definitions, and discovery": Requests(200, define_and_discover),
    "deleting a definition whose objects have finalizers": Requests(
        500, delete_definition, held_things
    ),
    "the same for a namespace, with `--simulate namespaces`": Requests(
        500, delete_namespace, held_namespace, "--simulate namespaces"
    ),
    "the same for an owner, with `--simulate gc`": Requests(
        500, delete_owner, held_dependents, "--simulate gc"
    ),
    "pods on one node, with `--simulate kubelet`": Requests(
        200, run_pods, options="--simulate kubelet"
    ),
    "claims that get a new volume, with `--simulate volumes`": Requests(
        200, provision, options="--simulate volumes"
    ),
    "claims that wait, and then their volumes": Requests(200, supply, options="--simulate volumes"),
    "adding a fault, a request, and removing the fault": Requests(1000, add_faults),
    "adding faults, and removing them all": Requests(200, add_many_faults),
    "deleting owners and their orphans, with `--as gc`": Requests(
        300, collect_orphans, families, "--as gc --subject test-client"
    ),
    "deleted objects that keep a finalizer, with `--as controller`": Requests(
        300, keep_finalizers, maps, "--as controller --subject test-client"
    ),
}
