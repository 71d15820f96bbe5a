"""What the client libraries of examples/notes ask for, and no other case does."""

from differential.custom import ANYTHING, widgets
from differential.transcript import JSON_PATCH, METADATA, Transcript, case, cases, steady
from harness import DEFINITIONS, STREAMING, configmap, definition, manifest
from lib.client import Json, wait_for


@cases(
    "streaming_list",
    {
        "whole": ("", {}),
        "of_metadata": ("", {"Accept": METADATA.format("")}),
        "selected": ("&labelSelector=kept", {}),
        "of_any_version": ("&resourceVersion=0", {}),
    },
)
def streaming_list(ask: Transcript, row: tuple[str, Json]) -> None:
    query, headers = row
    make = widgets(ask, ANYTHING)
    for thing in (configmap("a"), make("a")):
        ask.create(thing)
        with ask.client.watch(f"{ask.collection(thing)}?{STREAMING}{query}", headers) as watch:
            for event in watch:
                ask.lines.append(steady(event))
                if event["type"] != "ADDED":
                    break
            ask.patch(thing, {"metadata": {"labels": {"kept": "yes"}}})
            ask.lines.append(steady(next(watch)))


@case
def finalizers_by_json_patch(ask: Transcript) -> None:
    """As kube-rs and kopf add and remove theirs. Each patch is sent twice."""
    thing = widgets(ask, ANYTHING)()
    version = ask.create(thing)["metadata"]["resourceVersion"]
    path, add = "/metadata/finalizers", {"op": "add", "value": ["example.com/a"]}
    for patch in (
        [
            {"op": "test", "path": "/metadata/resourceVersion", "value": version},
            add | {"path": path},
        ],
        [
            {"op": "test", "path": f"{path}/0", "value": "example.com/a"},
            {"op": "remove", "path": path},
        ],
        [{"op": "test", "path": path, "value": None}, add | {"path": path}],
    ):
        for _ in range(2):
            ask.patch(thing, patch, headers=JSON_PATCH)


@case
def rules_review(ask: Transcript) -> None:
    """The Java Operator SDK asks whether it may write its lease."""
    group = "authorization.k8s.io/v1"
    path = f"/apis/{group}/selfsubjectrulesreviews"
    review = manifest("SelfSubjectRulesReview", "mine", group, spec={"namespace": "default"})
    answer = ask.client.call("POST", path, review)
    # The real server here has no RBAC, which would add what every user may do.
    ask.lines.append((answer["metadata"], answer["spec"], answer["status"]["resourceRules"][0]))
    ask("POST", path, review | {"spec": {}})


@case
def custom_discovery(ask: Transcript) -> None:
    """A resource's hash depends on its group, which therefore is the same in every conversation."""
    thing = definition("hashes", "Hash", subresources={"status": {}})
    thing["metadata"]["name"] = "hashes.discovered.example.com"
    thing["spec"]["group"] = "discovered.example.com"
    [stored] = thing["spec"]["versions"]
    thing["spec"]["versions"].append(stored | {"name": "v2", "storage": False})
    path = "/apis/discovered.example.com/v2"
    ask.client.send("POST", DEFINITIONS, thing)
    wait_for("discovery", lambda: ask.client.send("GET", path).code == 200)
    ask("GET", path)
