"""The work for tools/bench-growth that is a few writes to one object with N entries."""

from lib.client import Client, Json
from lib.growth_requests import CORE, DEFINITIONS, Requests, definition, named, pod

MAP = f"{CORE}/configmaps/n0"
STRATEGIC = "strategic-merge-patch+json"


def patch(client: Client, path: str, kind: str, body: object) -> None:
    answer = client.send("PATCH", path, body, {"Content-Type": f"application/{kind}"})
    if answer.code >= 300:
        raise RuntimeError(answer.body.decode())


def apply(client: Client, path: str, manager: str, body: Json) -> None:
    patch(client, f"{path}?fieldManager={manager}&force=true", "apply-patch+yaml", body)


def entries(count: int, value: str) -> Json:
    return {f"k{number}": value for number in range(count)}


def template(count: int, value: str) -> Json:
    variables = [{"name": name, "value": value} for name in entries(count, value)]
    spec = {"containers": [{"name": "main", "image": "pause", "env": variables}]}
    return named("PodTemplate", 0, template={"spec": spec})


def merge_variables(client: Client, count: int) -> None:
    client.call("POST", f"{CORE}/podtemplates", template(count, "a"))
    patch(client, f"{CORE}/podtemplates/n0", STRATEGIC, template(count, "b"))


def apply_variables(client: Client, count: int) -> None:
    for manager in "ab":
        apply(client, f"{CORE}/podtemplates/n0", manager, template(count, manager))


def retain_keys(client: Client, count: int) -> None:
    data = entries(count, "a")
    client.call("POST", f"{CORE}/configmaps", named("ConfigMap", 0, data=data))
    patch(client, MAP, STRATEGIC, {"data": {"$retainKeys": list(data)}})


def move_keys(client: Client, count: int) -> None:
    data = entries(count, "a")
    client.call("POST", f"{CORE}/configmaps", named("ConfigMap", 0, data=data))
    moves = [{"op": "move", "from": f"/data/{key}", "path": f"/data/new-{key}"} for key in data]
    patch(client, MAP, "json-patch+json", moves)


def take_over(client: Client, count: int) -> None:
    data = entries(count, "a")
    managers: list[Json] = [
        {
            "manager": key,
            "operation": ("Apply", "Update")[number % 2],
            "apiVersion": "v1",
            "fieldsType": "FieldsV1",
            "fieldsV1": {"f:data": {f"f:{key}": {}}},
        }
        for number, key in enumerate(data)
    ]
    client.call("POST", f"{CORE}/configmaps", named("ConfigMap", 0, data=data))
    client.call("PATCH", MAP, {"metadata": {"managedFields": managers}})
    apply(client, MAP, "last", named("ConfigMap", 0, data=entries(count, "b")))


def update_pod(client: Client, count: int) -> None:
    names = [f"example.com/{key}" for key in entries(count, "")]
    tolerations = [{"key": name, "operator": "Exists"} for name in names]
    gates = [{"name": name} for name in names]
    thing = pod(0, "", {"finalizers": names})
    thing["spec"] |= {"tolerations": tolerations, "schedulingGates": gates}
    stored = client.call("POST", f"{CORE}/pods", thing)["spec"]
    client.call("DELETE", f"{CORE}/pods/n0")
    spec = {"tolerations": stored["tolerations"][::-1], "schedulingGates": gates[1:]}
    client.call("PATCH", f"{CORE}/pods/n0", {"spec": spec})


def select_labels(client: Client, count: int) -> None:
    labels = entries(count, "a")
    pods = {"metadata": {"labels": labels}, "spec": pod(0, "")["spec"]}
    spec = {"selector": {"matchLabels": labels}, "template": pods}
    thing = named("Deployment", 0, apiVersion="apps/v1", spec=spec)
    client.call("POST", "/apis/apps/v1/namespaces/default/deployments", thing)


def validate_entries(client: Client, count: int) -> None:
    word = {"type": "string", "maxLength": 10}
    schema = {
        "type": "array",
        "maxItems": count,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name"],
        "x-kubernetes-validations": [{"rule": "self.map(e, e.name).all(name, name != '')"}],
        "items": {
            "type": "object",
            "required": ["name"],
            "properties": {"name": word, "value": word},
            "x-kubernetes-validations": [{"rule": "self.value >= oldSelf.value"}],
        },
    }
    client.call("POST", DEFINITIONS, definition("example.com", spec=schema))
    for value in "ab":
        spec = [{"name": name, "value": value} for name in entries(count, value)]
        thing = named("Thing", 0, apiVersion="example.com/v1", spec=spec)
        apply(client, "/apis/example.com/v1/things/n0", "one", thing)


OBJECTS = {
    "creating an `env` list, and one strategic merge of it": Requests(400, merge_variables),
    "applying an `env` list, as one manager and then as another": Requests(400, apply_variables),
    "a strategic merge with `$retainKeys`": Requests(1000, retain_keys),
    "a JSON patch that moves each key of a map": Requests(1000, move_keys),
    "an apply that takes a field from each manager": Requests(400, take_over),
    "an update of a pod with tolerations, gates and finalizers": Requests(400, update_pod),
    "creating a Deployment whose selector has many labels": Requests(1000, select_labels),
    "applying a custom resource twice, with CEL rules on its list": Requests(400, validate_entries),
}
