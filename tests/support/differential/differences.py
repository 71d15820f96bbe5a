"""The rows of docs/reference/differences.md: a probe, the real server's answer, and kubetape's."""

from differential.samples import BOX, sample
from differential.transcript import TABLE, merged
from harness import DEFINITIONS, definition, manifest
from lib.client import wait_for

DIFFERENCES = {}
DRY = "?dryRun=All"


def differs(what, theirs, ours):
    def register(probe):
        DIFFERENCES[what] = (probe, theirs, ours)
        return probe

    return register


def post(ask, thing, query=""):
    return ask.client.send("POST", ask.collection(thing) + query, ask.own(thing))


def warns(answer):
    assert answer.code == 201, answer.body
    return any("kubetape" in warning for warning in answer.headers.get_all("Warning", []))


def widgets(ask, **properties):
    schema = {"type": "object", "properties": properties}
    return ask.define(definition("widgets", "Widget", schema=schema))


@differs("quotas", False, True)
def idle_quota(ask):
    return warns(post(ask, sample("ResourceQuota"), DRY))


@differs("aggregated API servers", False, True)
def idle_api_service(ask):
    spec = {"group": "far.example.com", "version": "v1"}
    spec |= {"groupPriorityMinimum": 1, "versionPriority": 1}
    spec |= {"service": {"namespace": "default", "name": "far"}}
    thing = manifest("APIService", "v1.far.example.com", "apiregistration.k8s.io/v1", spec=spec)
    return warns(ask.client.send("POST", ask.collection(thing) + DRY, thing))


@differs("`log`, `exec`, `attach`, `portforward`, `proxy`", [False] * 9, [True] * 9)
def no_containers(ask):
    ask.create(sample("Pod"))
    words = ("log", "exec", "attach", "portforward", "proxy")
    asks = [("GET", word) for word in words] + [("POST", word) for word in words[1:]]
    return [ask.client.send(verb, ask.path(f"pods/x/{word}")).code == 501 for verb, word in asks]


@differs("validation of less common kinds and fields", 422, 201)
def lenient(ask):
    spec = {"devices": {"requests": [{"name": "Not a name"}]}}
    return post(ask, manifest("ResourceClaim", "x", "resource.k8s.io/v1", spec=spec)).code


@differs("fields behind a feature gate that is off", None, "db")
def gated(ask):
    made = post(ask, sample("Pod", spec={"hostnameOverride": "db"}), DRY)
    return made.json["spec"].get("hostnameOverride")


@differs("a CronJob's `timeZone`", 422, 201)
def unknown_city(ask):
    return post(ask, sample("CronJob", spec={"timeZone": "Europe/Atlantis"}), DRY).code


@differs("limit ranges of type Pod or PersistentVolumeClaim", (False, 403), (True, 201))
def pod_limits(ask):
    limits = [{"type": "Pod", "max": {"cpu": "1"}}, {"type": "Container", "min": {"memory": "1Mi"}}]
    made = post(ask, sample("LimitRange", spec={"limits": limits}))
    small, large = (
        sample("Pod", spec={"containers": [BOX | {"resources": {"limits": {"cpu": cpu}}}]})
        for cpu in "12"
    )
    ask.when(small, lambda answer: b'"memory":"1Mi"' in answer.body)
    return warns(made), post(ask, large).code


@differs("two definitions with one kind", "False", "True")
def same_kind(ask):
    widgets(ask)
    group = f"{ask.namespace}.example.com"
    change = {"metadata": {"name": f"twins.{group}"}, "spec": {"group": group}}
    ask.client.call("POST", DEFINITIONS, merged(definition("twins", "Widget"), change))

    def accepted():
        conditions = ask.client.get(f"{DEFINITIONS}/twins.{group}")["status"]["conditions"] or []
        return next((c["status"] for c in conditions if c["type"] == "NamesAccepted"), None)

    return wait_for("the names to be judged", accepted)


@differs("tables of less common kinds", 4, 2)
def plain_table(ask):
    ask.create(sample("ResourceQuota"))
    table = ask.client.send("GET", ask.path("resourcequotas"), headers=TABLE).json
    return len(table["columnDefinitions"])


@differs("OpenAPI", (200, True), (501, False))
def terse_openapi(ask):
    schemas = ask.client.get("/openapi/v3/apis/apps/v1")["components"]["schemas"]
    is_described = "description" in schemas["io.k8s.api.apps.v1.Deployment"]
    return ask.client.send("GET", "/openapi/v2").code, is_described


@differs("`managedFields` of what kubetape makes itself", True, False)
def untracked(ask):
    return "managedFields" in ask.client.get("/api/v1/namespaces/kube-system")["metadata"]
