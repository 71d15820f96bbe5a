"""Scale, eviction, resizing, tokens and reviews."""

from differential.samples import BOX, LABELS, box_with, sample
from differential.transcript import JSON_PATCH, STRATEGIC, case, cases, merged
from harness import manifest

SCALABLE = ("Deployment", "ReplicaSet", "StatefulSet", "ReplicationController")
AUTHORIZATION = "/apis/authorization.k8s.io/v1"


@cases("scale", {kind.lower(): kind for kind in SCALABLE})
def scale(ask, kind):
    thing = sample(kind)
    path = ask.address(thing) + "/scale"
    ask("GET", path)
    ask.create(thing)
    first = ask("GET", path)
    ask("PUT", path, merged(first, {"spec": {"replicas": 3}}))
    ask("PUT", path, merged(first, {"spec": {"replicas": 4}}))
    ask("GET", ask.address(thing))
    ask("PUT", path, manifest("Scale", "x", "autoscaling/v1"))
    ask("PATCH", path, {"spec": {"replicas": -1}})
    ask("PATCH", path, {"spec": {"replicas": 5}}, STRATEGIC)
    ask(
        "PATCH",
        path + "?dryRun=All",
        [{"op": "replace", "path": "/spec/replicas", "value": 6}],
        JSON_PATCH,
    )
    ask("GET", ask.address(thing))


@case
def scale_spells_the_selector(ask):
    expressions = [
        {"key": "z", "operator": "NotIn", "values": ["b", "a"]},
        {"key": "b", "operator": "DoesNotExist"},
    ]
    thing = sample("Deployment", spec={"selector": {"matchExpressions": expressions}})
    ask.create(thing)
    ask("GET", ask.address(thing) + "/scale")


def run(ask, name, ready="True"):
    thing = sample("Pod", name, metadata={"labels": LABELS}, spec={"nodeName": "n"})
    ask.create(thing)
    ask.patch(
        thing,
        {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]}},
        "/status",
    )


def evict(ask, name, **members):
    ask(
        "POST",
        ask.path(f"pods/{name}/eviction"),
        manifest("Eviction", name, "policy/v1", **members),
    )
    ask("GET", ask.path(f"pods/{name}"))


def budget(ask, allowed, name="x"):
    thing = sample("PodDisruptionBudget", name)
    ask.create(thing)
    status = {
        "observedGeneration": 1,
        "disruptionsAllowed": allowed,
        "currentHealthy": 1 + allowed,
        "desiredHealthy": 1,
    }
    ask.patch(thing, {"status": status}, "/status")


@case
def eviction(ask):
    evict(ask, "absent")
    run(ask, "p")
    ask("POST", ask.path("pods/p/eviction"), manifest("Eviction", "q", "policy/v1"))
    evict(ask, "p", deleteOptions={"dryRun": ["All"]})
    evict(ask, "p")
    evict(ask, "p", deleteOptions={"gracePeriodSeconds": 0})


@case
def eviction_spends_the_budget(ask):
    budget(ask, 1)
    for name in "pq":
        run(ask, name)
        evict(ask, name)
    status = ask.client.get(ask.address(sample("PodDisruptionBudget")))["status"]
    ask.lines.append(
        (
            status["disruptionsAllowed"],
            list(status["disruptedPods"]),
            status["conditions"][0]["reason"],
        )
    )


@case
def eviction_of_what_does_not_count(ask):
    budget(ask, 0)
    run(ask, "unready", "False")
    evict(ask, "unready")
    ask.create(sample("Pod", "pending", metadata={"labels": LABELS}))
    evict(ask, "pending")


@case
def eviction_with_unclear_budgets(ask):
    run(ask, "p")
    ask.create(sample("PodDisruptionBudget"))
    evict(ask, "p")
    budget(ask, 1, "y")
    evict(ask, "p")


@case
def ephemeral_containers(ask):
    thing, path = sample("Pod"), "/ephemeralcontainers"
    ask.create(thing)
    for containers in (
        [BOX],
        [BOX | {"name": "e", "ports": [{"containerPort": 1}]}],
        [BOX | {"name": "e"}],
        [BOX | {"name": "e", "image": "other"}],
    ):
        ask.patch(thing, {"spec": {"ephemeralContainers": containers}}, path, STRATEGIC)
    ask("GET", ask.address(thing) + path)


@case
def resize(ask):
    thing = box_with(resources={"requests": {"cpu": "1"}})
    ask.create(thing)
    whole = {"cpu": "1", "memory": "1Gi"}
    for resources in (
        {"requests": {"cpu": "2"}},
        {"requests": whole, "limits": whole},
        {"requests": {"ephemeral-storage": "1Gi"}},
        {"requests": {"cpu": None, "memory": "1Gi"}},
    ):
        ask.patch(
            thing,
            {"spec": {"containers": [{"name": "main", "resources": resources}]}},
            "/resize",
            STRATEGIC,
        )


@case
def finalize(ask):
    thing = sample("Namespace")
    ask.create(thing)
    going = ask("DELETE", ask.address(thing))
    ask("PUT", ask.address(thing) + "/finalize", merged(going, {"spec": {"finalizers": []}}))
    ask("GET", ask.address(thing))


@case
def tokens(ask):
    path = ask.path("serviceaccounts/x/token")
    ask("POST", path, {})
    ask.create(sample("ServiceAccount"))
    ask("POST", path, {"spec": {"expirationSeconds": 1}})
    issued = ask.client.call("POST", path, {})
    ask.lines.append((issued["kind"], issued["spec"], sorted(issued["status"])))
    ask.lines.append(
        ask.client.send(
            "GET", "/api", headers={"Authorization": "Bearer " + issued["status"]["token"]}
        ).code
    )


@case
def access_reviews(ask):
    spec = {"resourceAttributes": {"namespace": ask.namespace, "verb": "get", "resource": "pods"}}
    master = {"groups": ["system:masters"]}  # the real server here lets everyone do everything
    for path, more in (
        (f"{AUTHORIZATION}/selfsubjectaccessreviews", {}),
        (f"{AUTHORIZATION}/subjectaccessreviews", master),
        (ask.path("localsubjectaccessreviews", AUTHORIZATION), master),
    ):
        review = ask.client.call("POST", path, {"spec": spec | more})
        ask.lines.append((review["kind"], review["spec"], review["status"]))


@case
def a_budgets_selector_is_patched_whole(ask):
    thing = sample("PodDisruptionBudget")
    ask.create(thing)
    ask.patch(thing, {"spec": {"selector": {"matchLabels": {"other": "1"}}}}, headers=STRATEGIC)
